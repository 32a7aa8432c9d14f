package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Extras says how a mirror gets what commits only point to: LFS objects, and submodules on the remote's own host.
type Extras struct {
	// Remote is where the commits came from. If it is a clone, only what that already holds is taken.
	Remote Remote
	// TimeLimit bounds the fetching for one commit, and MaxBytes the LFS objects in one checkout.
	TimeLimit time.Duration
	MaxBytes  int64
	// Other, if set, is asked for each submodule's owner/name. Where it gives a remote, that is fetched from in
	// place of the submodule's address with Remote's token.
	Other func(ctx context.Context, name string) (*Remote, error)
}

// Gap is an LFS file that a checkout holds as a pointer, or a submodule that it leaves empty.
type Gap struct {
	Path      string
	Submodule bool
	Reason    string
}

// WithExtras gives the same mirror, with LFS files and submodules in its workspaces. Changes to those are never
// listed, so their pointers stay as they are. What it fails to fetch, it does not try again.
func (m *Mirror) WithExtras(extras Extras) *Mirror {
	return &Mirror{
		m.dir,
		&supplier{Extras: extras, dir: m.dir, known: map[string]*contents{}, failed: map[string]error{}},
	}
}

// Gaps fetches a commit's extras, and lists those that its checkouts will lack.
func (m *Mirror) Gaps(ctx context.Context, commit string) ([]Gap, error) {
	found, err := m.contents(ctx, commit)
	return found.gaps, err
}

// supplier fetches a mirror's extras. They are stored by their digests, so no commit can alter another's.
type supplier struct {
	Extras
	dir string

	mu sync.Mutex
	// known is by commit, and failed by the id of an object or of a submodule's commit.
	known  map[string]*contents
	failed map[string]error
}

// contents are a commit's extras, with those of its submodules. Outer submodules come first.
type contents struct {
	modules []module
	files   []lfsFile
	gaps    []Gap
	bytes   int64
}

// source is one repository's commit in a checkout, in the folder at.
type source struct {
	mirror     *Mirror
	remote     Remote
	commit, at string
	depth      int
}

func (m *Mirror) contents(ctx context.Context, commit string) (*contents, error) {
	s, found := m.supplier, new(contents)
	if s == nil {
		return found, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.known[commit]
	if known != nil {
		return known, nil
	}
	err := s.gather(ctx, time.Now().Add(s.TimeLimit), source{mirror: m, remote: s.Remote, commit: commit}, found)
	if err == nil {
		s.known[commit] = found
	}
	return found, err
}

// gather adds one source's extras. Only fetching has the deadline, since missing it is no error.
func (s *supplier) gather(ctx context.Context, deadline time.Time, from source, found *contents) error {
	links, pointers, err := from.mirror.pointedTo(ctx, from.commit)
	if err != nil {
		return err
	}
	fetching, cancel := context.WithDeadlineCause(ctx, deadline, fmt.Errorf("fetching took more than %v", s.TimeLimit))
	defer cancel()
	s.gatherLFS(fetching, from, pointers, found)
	inner, err := s.gatherModules(fetching, from, links, found)
	if ctx.Err() != nil {
		clear(s.failed) // the remote is not to blame
		return context.Cause(ctx)
	}
	for i := 0; err == nil && i < len(inner); i++ {
		err = s.gather(ctx, deadline, inner[i], found)
	}
	return err
}

// pointedTo finds a commit's submodules, as commits by path, and its LFS pointers.
func (m *Mirror) pointedTo(
	ctx context.Context,
	commit string,
) (links map[string]string, pointers []lfsFile, err error) {
	entries, err := m.git().fields(ctx, "ls-tree", "-r", "-l", "-z", "--end-of-options", commit)
	if err != nil {
		return nil, nil, err
	}
	var small, attributes []string
	links = map[string]string{}
	for _, entry := range entries {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // mode, type, id and size
		size, _ := strconv.Atoi(fields[3])
		switch {
		case fields[1] == "commit":
			links[name] = fields[2]
		case path.Base(name) == ".gitattributes":
			attributes = append(attributes, name)
		case strings.HasPrefix(fields[0], "100") && size <= maxPointerSize:
			small = append(small, name)
		}
	}
	if len(attributes) > 0 {
		pointers, err = m.pointers(ctx, commit, attributes, small)
	}
	return links, pointers, err
}

// fill puts a commit's extras into a work tree that has just been given that commit.
func (w *Workspace) fill(ctx context.Context, commit string) error {
	found, err := w.mirror.contents(ctx, commit)
	if err != nil || len(found.modules)+len(found.files) == 0 {
		return err
	}
	root, err := os.OpenRoot(w.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	for _, module := range found.modules {
		err := module.checkOut(ctx, root)
		if err != nil {
			return fmt.Errorf("check out the submodule %s: %w", module.at, err)
		}
	}
	var own strings.Builder
	for _, file := range found.files {
		err = errors.Join(err, file.copyTo(root, w.mirror.dir))
		if !file.inModule {
			own.WriteString(file.path + "\x00")
		}
	}
	return errors.Join(err, w.passOver(ctx, own.String()))
}

// passOver keeps git, also in the sandbox, from taking these files for changed, in place of those of an earlier call.
func (w *Workspace) passOver(ctx context.Context, paths string) error {
	for _, mark := range [][2]string{{"--no-assume-unchanged", w.replaced}, {"--assume-unchanged", paths}} {
		git := w.git()
		git.stdin = mark[1]
		if git.stdin == "" {
			continue
		}
		_, err := git.run(ctx, "update-index", mark[0], "-z", "--stdin")
		if err != nil {
			return err
		}
	}
	w.replaced = paths
	return nil
}
