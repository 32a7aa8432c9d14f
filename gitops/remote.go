package gitops

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The reasons for which a remote does not take a push.
var (
	ErrBranchMoved = errors.New("someone else has changed the branch")
	ErrRejected    = errors.New("the push was rejected")
)

// ErrNoSuchRef means that the remote has no such branch or commit.
var ErrNoSuchRef = errors.New("no such branch or commit")

// Remote is a repository to fetch from and push to.
type Remote struct {
	// URL is an HTTP address without credentials, or a local path.
	URL string
	// Token, if set, gives the password for each use. With renew, the last one was refused.
	Token func(ctx context.Context, renew bool) (string, error)
}

func (r Remote) local() bool { return !strings.Contains(r.URL, "://") }

const tokenUser = "x-access-token"

func refusedToken(err error) bool {
	return strings.Contains(err.Error(), "could not read Username") ||
		strings.Contains(err.Error(), "Authentication failed")
}

// attempts is how often a command is tried over a connection that may fail.
const attempts = 3

// talk runs a command against the remote. The token reaches neither arguments, files nor errors.
func (c command) talk(ctx context.Context, remote Remote, args ...string) (out string, err error) {
	if remote.Token == nil {
		return c.run(ctx, args...)
	}
	for attempt := range attempts {
		refused := err != nil && refusedToken(err)
		pauseErr := pause(ctx, time.Duration(attempt*attempt)*500*time.Millisecond)
		if pauseErr != nil {
			return "", pauseErr
		}
		token, tokenErr := remote.Token(ctx, refused)
		if tokenErr != nil {
			return "", tokenErr
		}
		basic := base64.StdEncoding.EncodeToString([]byte(tokenUser + ":" + token))
		git := c
		git.settings = append(slices.Clip(c.settings), "http.extraHeader=Authorization: Basic "+basic)
		out, err = git.run(ctx, args...)
		if err == nil || ctx.Err() != nil {
			return out, err
		}
		err = errors.New(strings.NewReplacer(token, "[secret]", basic, "[secret]").Replace(err.Error()))
		if strings.Contains(out, "rejected]") || absent.MatchString(err.Error()) {
			break // an answer, not a fault
		}
	}
	return out, err
}

// Branches maps the remote's branch names to their commits.
func (m *Mirror) Branches(ctx context.Context, remote Remote) (map[string]string, error) {
	out, err := m.git().talk(ctx, remote, "ls-remote", "--heads", "--end-of-options", remote.URL)
	if err != nil {
		return nil, err
	}
	branches := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, found := strings.Cut(strings.TrimSuffix(line, "\n"), "\trefs/heads/")
		if found {
			branches[name] = commit
		}
	}
	return branches, nil
}

// Fetch brings full ref names or commit ids from the remote, and returns their commits.
// The mirror's tags become those of the remote that point at commits in the mirror.
// A fetch never fails for a tag's sake.
func (m *Mirror) Fetch(ctx context.Context, remote Remote, refs ...string) (commits []string, err error) {
	fetch := []string{
		"fetch",
		"--quiet",
		"--no-tags",
		"--no-recurse-submodules",
		"--no-write-fetch-head",
		"--update-shallow",
	}
	var refspecs []string
	resolve := []string{"rev-parse"}
	for _, ref := range refs {
		if strings.ContainsAny(ref, ":*") {
			return nil, fmt.Errorf("%w: %q", ErrNoSuchRef, ref)
		}
		refspecs = append(refspecs, "+"+ref+":"+keeper("fetched", ref))
		resolve = append(resolve, keeper("fetched", ref)+"^{commit}")
	}
	err = m.locked(ctx, func() error {
		// No other process is at work here, so a lock on a ref is a killed one's.
		for _, ref := range refs {
			_ = os.Remove(filepath.Join(m.dir, keeper("fetched", ref)+".lock"))
		}
		if m.IsShallow() { // the remote may have more of its history by now
			fetch = append(fetch, "--unshallow")
		}
		_, err := m.git().talk(ctx, remote, slices.Concat(fetch, []string{"--end-of-options", remote.URL}, refspecs)...)
		if err != nil {
			return err
		}
		m.markUsed(refs)
		_ = m.updateTags(ctx, remote) // the mirror keeps the tags that it had
		out, err := m.git().run(ctx, resolve...)
		commits = strings.Fields(out)
		return err
	})
	if err != nil && absent.MatchString(err.Error()) {
		return nil, fmt.Errorf("%w: %w", ErrNoSuchRef, err)
	} else if err != nil && strings.Contains(err.Error(), "from promisor remote") { // git goes on to speak of corruption
		return nil, errors.New(
			"the repository is a partial clone, and lacks files of its history; run `git fetch --refetch --no-filter` there",
		)
	}
	return commits, err
}

// IsShallow reports whether the mirror's history is cut off, because it was fetched from a shallow clone.
func (m *Mirror) IsShallow() bool {
	_, err := os.Stat(filepath.Join(m.dir, "shallow"))
	return err == nil
}

var absent = regexp.MustCompile(`couldn't find remote ref|not our ref|invalid refspec|unadvertised object`)

// keeper is a ref of the mirror's own for name. Hashing avoids clashes such as a/b beside a.
func keeper(kind, name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("refs/%s/%x", kind, sum[:12])
}

// Push moves the remote's branch from the commit old, or from nothing if old is empty, to commit.
// If the branch is anywhere else but at commit already, it is left alone and the error is ErrBranchMoved.
// The mirror keeps the commit whether or not the remote takes it.
func (m *Mirror) Push(ctx context.Context, remote Remote, branch, old, commit string) error {
	ref := "refs/heads/" + branch
	err := m.locked(ctx, func() error {
		_ = os.Remove(filepath.Join(m.dir, keeper("pushed", ref)+".lock"))
		_, err := m.git().run(ctx, "update-ref", "--end-of-options", keeper("pushed", ref), commit)
		return err
	})
	if err != nil {
		return err
	}
	out, err := m.git().talk(ctx, remote, "push", "--porcelain", "--no-verify", "--force-with-lease="+ref+":"+old,
		"--end-of-options", remote.URL, commit+":"+ref)
	switch {
	case err == nil:
		return nil
	case strings.Contains(out, "(stale info)"):
		return ErrBranchMoved
	case strings.Contains(out, "rejected]"):
		return fmt.Errorf("%w: %s", ErrRejected, rejection(out, err))
	}
	return err
}

// rejection picks the remote's own words out of what git printed.
func rejection(out string, err error) string {
	var said []string
	for line := range strings.Lines(strings.TrimPrefix(err.Error(), "git push: ")) {
		words, found := strings.CutPrefix(line, "remote:")
		if found && strings.TrimSpace(words) != "" {
			said = append(said, strings.TrimSpace(words))
		}
	}
	_, status, _ := strings.Cut(out, "rejected] ")
	status, _, _ = strings.Cut(status, "\n")
	return strings.Join(append(said, status), " ")
}
