package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Mirror is a bare repository that holds what was fetched and every commit made from it.
// Several goroutines and processes may use one at a time.
type Mirror struct {
	dir string
	// supplier is nil unless workspaces get extras.
	supplier *supplier
}

// OpenMirror opens the mirror in dir, and makes it if it is not there.
func OpenMirror(ctx context.Context, dir string) (*Mirror, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	err = os.MkdirAll(dir, 0o700)
	if err != nil {
		return nil, fmt.Errorf("make the mirror's folder: %w", err)
	}
	mirror := &Mirror{dir: dir}
	// The empty tree is stored last, so it marks a whole mirror. Git knows it without that, but go-git does not.
	_, err = os.Stat(filepath.Join(dir, "objects", emptyTree[:2], emptyTree[2:]))
	if err == nil {
		return mirror, nil
	}
	return mirror, mirror.locked(ctx, func() error {
		_, err := mirror.git().run(ctx, "init", "--quiet", "--bare", "--template=")
		if err != nil {
			return err
		}
		_, err = mirror.git().run(ctx, "hash-object", "-w", "-t", "tree", "--stdin")
		return err
	})
}

func (m *Mirror) git() command { return command{gitDir: m.dir} }

// locked runs change while no other process changes the mirror's refs.
func (m *Mirror) locked(ctx context.Context, change func() error) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	lock := flock.New(m.dir, flock.SetFlag(os.O_RDONLY))
	_, err := lock.TryLockContext(ctx, 20*time.Millisecond)
	if err != nil {
		return fmt.Errorf("wait for the mirror's lock: %w", cmp.Or(context.Cause(ctx), err))
	}
	defer func() { _ = lock.Close() }()
	return change()
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// ChangeKind says what happened to a file.
type ChangeKind string

// A rename is a deletion and an addition.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// Change is one file that differs.
type Change struct {
	Path string
	Kind ChangeKind
}

func changeKind(status byte) ChangeKind {
	switch status {
	case 'A', '?':
		return Added
	case 'D':
		return Deleted
	}
	return Modified
}

// Changes lists the files that differ between two commits or trees.
func (m *Mirror) Changes(ctx context.Context, from, to string) ([]Change, error) {
	fields, err := m.git().
		fields(ctx, "diff-tree", "-r", "-z", "--no-renames", "--name-status", "--end-of-options", from, to)
	var changes []Change
	for i := 0; i+1 < len(fields); i += 2 {
		changes = append(changes, Change{fields[i+1], changeKind(fields[i][0])})
	}
	return changes, err
}

// Diff is the unified diff between two commits or trees, with renames found. Paths narrow it.
func (m *Mirror) Diff(ctx context.Context, from, to string, paths ...string) (string, error) {
	args := []string{"diff-tree", "-r", "--patch", "--find-renames", "--end-of-options", from, to, "--"}
	return m.git().run(ctx, append(args, paths...)...)
}

// ErrUnrelated means that two commits have no ancestor in common.
var ErrUnrelated = errors.New("no common history here (a shallow clone needs `git fetch --unshallow`)")

// MergeBase is the newest commit that both commits descend from. If there is none, the error is ErrUnrelated.
func (m *Mirror) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := m.git().line(ctx, "merge-base", "--end-of-options", a, b)
	if answersNo(err) {
		return "", fmt.Errorf("%.12s and %.12s have %w", a, b, ErrUnrelated)
	}
	return base, err
}

// Author is who a commit is by. The zero value is Huginn.
type Author struct{ Name, Email string }

func (a Author) orHuginn() Author { return cmp.Or(a, Author{"Huginn", "huginn@localhost"}) }

// String gives the name and the address as git writes them.
func (a Author) String() string { return a.orHuginn().Name + " <" + a.orHuginn().Email + ">" }

// Commit describes a commit to make. The same description always gives the same commit.
type Commit struct {
	Tree string
	// Parent is empty for a repository's first commit.
	Parent string
	// Merged, if set, is a second parent.
	Merged  string
	Message string
	Author  Author
	Time    time.Time
}

// Commit stores a commit and returns its id. No branch moves. Without a tree it has no files, and without an author it
// is Huginn's.
func (m *Mirror) Commit(ctx context.Context, commit Commit) (string, error) {
	git := m.git()
	git.stdin = strings.TrimSpace(commit.Message) + "\n"
	commit.Author = commit.Author.orHuginn()
	date := fmt.Sprintf("@%d +0000", max(commit.Time.Unix(), 0))
	for _, who := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		git.env = append(git.env, who+"_NAME="+commit.Author.Name, who+"_EMAIL="+commit.Author.Email, who+"_DATE="+date)
	}
	args := []string{"commit-tree"}
	for _, parent := range []string{commit.Parent, commit.Merged} {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	return git.line(ctx, append(args, "--end-of-options", cmp.Or(commit.Tree, emptyTree))...)
}
