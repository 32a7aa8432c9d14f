package gitops

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxModuleDepth and maxModules bound what a commit can have checked out, since a submodule may list itself many times.
const (
	maxModuleDepth = 4
	maxModules     = 200
)

// module is a submodule whose commit has been fetched.
type module source

// gatherModules fetches a source's submodules, and gives those that arrived.
func (s *supplier) gatherModules(
	ctx context.Context,
	from source,
	links map[string]string,
	found *contents,
) (inner []source, err error) {
	tree, err := from.mirror.Tree(from.commit)
	if err != nil {
		return nil, err
	}
	addresses := tree.moduleAddresses()
	names := slices.Concat(slices.Collect(maps.Keys(addresses)), slices.Collect(maps.Keys(links)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		next := source{commit: links[name], at: path.Join(from.at, name), depth: from.depth + 1}
		next.remote, err = moduleRemote(from.remote, name, addresses[name])
		switch {
		case next.commit == "" && !errors.Is(err, errOtherHost): // it is only left over in .gitmodules
			continue
		case err != nil:
		case next.depth > maxModuleDepth || len(found.modules) >= maxModules:
			err = fmt.Errorf("only %d submodules are fetched, at most %d deep", maxModules, maxModuleDepth)
		case s.failed[next.commit] != nil:
			err = s.failed[next.commit]
		default:
			err = s.fetchSource(ctx, &next)
			s.failed[next.commit] = err
		}
		if err != nil {
			found.gaps = append(found.gaps, Gap{next.at, true, err.Error()})
		} else {
			inner = append(inner, next)
			found.modules = append(found.modules, module(next))
		}
	}
	return inner, nil
}

var (
	errOtherHost = errors.New("only the repository's own host is fetched from")
	// shortSSH matches an address such as git@host:owner/name.git.
	shortSSH = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.*)$`)
)

// moduleRemote finds a submodule. Of its address only the path is used, so git is never sent to another host or
// protocol.
func moduleRemote(parent Remote, name, address string) (Remote, error) {
	if parent.local() {
		dir := filepath.Join(parent.URL, name)
		_, err := os.Stat(filepath.Join(dir, ".git"))
		if err != nil || !filepath.IsLocal(name) {
			return Remote{}, errors.New("the clone lacks it; run `git submodule update --init --recursive` there")
		}
		return Remote{URL: dir}, nil
	}
	home, err := url.Parse(parent.URL)
	if err != nil || address == "" {
		return Remote{}, errors.New(".gitmodules gives no address for it")
	}
	if strings.HasPrefix(address, "./") || strings.HasPrefix(address, "../") {
		home.Path = path.Join("/", home.Path, address)
		return Remote{home.String(), parent.Token}, nil
	}
	given, err := url.Parse(shortSSH.ReplaceAllString(address, "ssh://$1/$2"))
	if err != nil {
		return Remote{}, errOtherHost
	}
	switch given.Scheme {
	case "http", "https":
		if !strings.EqualFold(given.Host, home.Host) {
			return Remote{}, errOtherHost
		}
	case "ssh", "git":
		if !strings.EqualFold(given.Hostname(), home.Hostname()) {
			return Remote{}, errOtherHost
		}
	default:
		return Remote{}, errOtherHost
	}
	home.Path = path.Join("/", given.Path)
	return Remote{home.String(), parent.Token}, nil
}

// fetchSource gives a submodule its mirror. One that Other has allowed is kept apart from the rest, since git takes a
// commit that it holds without asking the remote, and so would outlast the permission.
func (s *supplier) fetchSource(ctx context.Context, next *source) (err error) {
	var other *Remote
	if s.Other != nil && !next.remote.local() {
		address := strings.TrimSuffix(next.remote.URL, ".git")
		other, err = s.Other(ctx, path.Join(path.Base(path.Dir(address)), path.Base(address)))
	}
	if err != nil {
		return err
	}
	store := "modules.git"
	if other != nil {
		next.remote = *other
		store = fmt.Sprintf("modules-%.12x.git", sha256.Sum256([]byte(other.URL)))
	}
	next.mirror, err = fetchModule(ctx, filepath.Join(s.dir, store), next.remote, next.commit)
	return err
}

// fetchModule brings one commit, without its history, to the mirror in dir.
func fetchModule(ctx context.Context, dir string, remote Remote, commit string) (*Mirror, error) {
	store, err := OpenMirror(ctx, dir)
	if err != nil {
		return nil, err
	}
	ref := keeper("fetched", commit)
	_, err = os.Stat(filepath.Join(store.dir, ref))
	if err == nil { // git writes it last
		return store, nil
	}
	err = store.locked(ctx, func() error {
		_, _ = os.Remove(filepath.Join(store.dir, ref+".lock")), os.Remove(filepath.Join(store.dir, "shallow.lock"))
		git := store.git()
		git.settings = []string{"http.followRedirects=false"} // the token would go along
		_, err := git.talk(
			ctx,
			remote,
			"fetch",
			"--quiet",
			"--depth=1",
			"--no-tags",
			"--no-recurse-submodules",
			"--no-write-fetch-head",
			"--end-of-options",
			remote.URL,
			"+"+commit+":"+ref,
		)
		return err
	})
	switch {
	case err == nil:
		return store, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case absent.MatchString(err.Error()):
		return nil, fmt.Errorf("its repository has no commit %.12s", commit)
	case refusedToken(err) || strings.Contains(err.Error(), "not found"):
		return nil, errors.New("it is private or gone, and the token does not reach it")
	}
	return nil, err
}

// checkOut writes the submodule's files anew. It gets no git directory, which the work tree could control.
func (m module) checkOut(ctx context.Context, root *os.Root) error {
	err := errors.Join(root.RemoveAll(m.at), root.MkdirAll(m.at, 0o755))
	if err != nil {
		return err
	}
	git := command{gitDir: m.mirror.dir, workTree: filepath.Join(root.Name(), m.at)}
	return withIndex(ctx, git, m.commit, func(git command) error {
		_, err := git.run(ctx, "checkout-index", "--all", "--force")
		return err
	})
}
