// Package worktree is the only code that writes to a person's own files. It also says which of them a model may not be
// given.
//
// It changes a file only if that is still what the change was made from. It stays inside the work tree,
// follows no link and never enters .git.
package worktree

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// ErrChanged means that the person's file is no longer what a change was made from.
var ErrChanged = errors.New("it has been changed meanwhile")

// maxFile is the largest that a mirror's tree gives.
const maxFile = 32 << 20

// File is what is at a path. Its Kind is run.Deleted if nothing is.
type File struct {
	Kind run.EditKind
	// Content is a file's bytes, or a link's target.
	Content []byte
	// Permissions and Owner are zero where they are not known.
	Permissions fs.FileMode
	Owner       *run.Owner
	// shared is set if the file has further names, by hard links.
	shared bool
}

// In reads a file of a stored tree.
func In(tree *gitops.Tree, name string) (file File, err error) {
	file.Kind = map[string]run.EditKind{"": run.Deleted, "100755": run.Program, "120000": run.Symlink}[tree.Mode(name)]
	file.Kind = cmp.Or(file.Kind, run.File)
	if file.Kind != run.Deleted {
		file.Content, err = tree.ReadFile(name)
	}
	return file, err
}

// Same reports whether git would see no difference.
func (f File) Same(other File) bool {
	return f.Kind == other.Kind && bytes.Equal(f.Content, other.Content)
}

// Plain reports whether it is neither absent nor a link.
func (f File) Plain() bool { return f.Kind == run.File || f.Kind == run.Program }

// Tree is a work tree.
type Tree struct{ root *os.Root }

// Open opens the one whose top is dir.
func Open(dir string) (Tree, error) {
	root, err := os.OpenRoot(dir)
	return Tree{root}, err
}

// Close lets go of it.
func (t Tree) Close() error { return t.root.Close() }

// Read gives what is at a path now.
func (t Tree) Read(name string) (File, error) {
	parts := strings.Split(name, "/")
	isSpecial := func(part string) bool { return slices.Contains([]string{"", ".", "..", ".git"}, strings.ToLower(part)) }
	if slices.ContainsFunc(parts, isSpecial) {
		return File{}, errors.New("it is not a path in the work tree")
	}
	var info fs.FileInfo
	for i := range parts {
		var err error
		info, err = t.root.Lstat(path.Join(parts[:i+1]...))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return File{Kind: run.Deleted}, nil
		case err != nil:
			return File{}, plain(err)
		case i < len(parts)-1 && !info.IsDir():
			return File{}, fmt.Errorf("%s is a link or a file, not a folder", path.Join(parts[:i+1]...))
		}
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := t.root.Readlink(name)
		return File{Kind: run.Symlink, Content: []byte(target), Owner: ownerOf(info)}, plain(err)
	case !info.Mode().IsRegular() || info.Size() > maxFile:
		return File{}, errors.New("a folder, a special file or a very large one is in its place")
	}
	file := File{Kind: run.File, Permissions: info.Mode().Perm(), Owner: ownerOf(info)}
	file.shared = info.Sys().(*syscall.Stat_t).Nlink > 1
	if file.Permissions&0o100 != 0 {
		file.Kind = run.Program
	}
	content, err := t.root.ReadFile(name)
	file.Content = content
	return file, plain(err)
}

func ownerOf(info fs.FileInfo) *run.Owner {
	stat := info.Sys().(*syscall.Stat_t)
	return &run.Owner{User: int(stat.Uid), Group: int(stat.Gid)}
}

// plain leaves out the system call and the temporary name.
func plain(err error) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if ok {
		return errno
	}
	return err
}
