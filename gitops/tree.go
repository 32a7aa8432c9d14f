package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/config"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// maxFileSize is the largest file that Tree.ReadFile holds in memory.
const maxFileSize = 32 << 20

// Tree reads the files of one commit or tree without checking them out. It is for one goroutine.
type Tree struct {
	root   *object.Tree
	mirror *Mirror
}

// Tree opens a commit or a tree by its full id.
func (m *Mirror) Tree(id string) (*Tree, error) {
	storage := filesystem.NewStorageWithOptions(osfs.New(m.dir), cache.NewObjectLRU(8*cache.MiByte),
		filesystem.Options{LargeObjectThreshold: maxFileSize})
	found, err := object.GetObject(storage, plumbing.NewHash(id))
	if commit, ok := found.(*object.Commit); ok && err == nil {
		found, err = commit.Tree()
	}
	if err != nil {
		return nil, fmt.Errorf("read %.12s from the mirror: %w", id, err)
	}
	root, ok := found.(*object.Tree)
	if !ok {
		return nil, fmt.Errorf("%.12s is neither a commit nor a tree", id)
	}
	return &Tree{root, m}, nil
}

// ID is the tree's own id. Two commits with the same files share it.
func (t *Tree) ID() string { return t.root.Hash.String() }

// ReadFile returns a file's bytes as they are stored, or fs.ErrNotExist. A symbolic link reads as its target's name.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	entry, err := t.root.FindEntry(path)
	if err != nil || !entry.Mode.IsFile() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	file, err := t.root.TreeEntryFile(entry)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if file.Size > maxFileSize {
		return nil, fmt.Errorf("read %s: it is larger than %d MB", path, maxFileSize>>20)
	}
	content, err := file.Reader()
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	data, err := io.ReadAll(content)
	return data, errors.Join(err, content.Close())
}

// Mode is a file's mode as git writes it, such as 100644, or empty if there is no such file.
func (t *Tree) Mode(path string) string {
	entry, err := t.root.FindEntry(path)
	if err != nil || !entry.Mode.IsFile() {
		return ""
	}
	return fmt.Sprintf("%o", uint32(entry.Mode))
}

// IsPointer reports whether a checkout holds an LFS pointer at path, and not the file that it names.
func (t *Tree) IsPointer(path string) bool {
	content, _ := t.ReadFile(path)
	object, isPointer := parsePointer(content)
	return isPointer && (t.mirror.supplier == nil || !object.storedIn(t.mirror.dir))
}

// Submodules maps the paths that .gitmodules lists to the commits that belong there.
func (t *Tree) Submodules() map[string]string {
	commits := map[string]string{}
	for path := range t.moduleAddresses() {
		if entry, err := t.root.FindEntry(path); err == nil && entry.Mode == filemode.Submodule {
			commits[path] = entry.Hash.String()
		}
	}
	return commits
}

// moduleAddresses reads .gitmodules, by path.
func (t *Tree) moduleAddresses() map[string]string {
	content, _ := t.ReadFile(".gitmodules")
	modules := config.NewModules()
	_ = modules.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF"))) // what does not parse names none
	addresses := map[string]string{}
	for _, module := range modules.Submodules {
		addresses[module.Path] = module.URL
	}
	return addresses
}

// Files lists every file and symbolic link.
func (t *Tree) Files() ([]string, error) {
	walker := object.NewTreeWalker(t.root, true, nil)
	defer walker.Close()
	var paths []string
	for {
		path, entry, err := walker.Next()
		if errors.Is(err, io.EOF) {
			return paths, nil
		} else if err != nil {
			return nil, fmt.Errorf("list the files of %.12s: %w", t.ID(), err)
		}
		if entry.Mode.IsFile() {
			paths = append(paths, path)
		}
	}
}

// Graft returns the tree of onto with the given files as they are in from, where they may be absent.
func (m *Mirror) Graft(ctx context.Context, onto, from string, paths []string) (string, error) {
	source, err := m.Tree(from)
	if err != nil {
		return "", err
	}
	var entries strings.Builder
	for _, path := range paths {
		entry, err := source.root.FindEntry(path)
		if err != nil || entry.Mode == filemode.Dir {
			entry = &object.TreeEntry{}
		}
		entries.WriteString(indexEntry(entry.Mode, entry.Hash.String(), path))
	}
	return m.rewrite(ctx, onto, entries.String())
}

// Edit returns the tree of onto with the given files' contents replaced or added.
func (m *Mirror) Edit(ctx context.Context, onto string, files map[string][]byte) (string, error) {
	target, err := m.Tree(onto)
	if err != nil {
		return "", err
	}
	var entries strings.Builder
	for path, content := range files {
		git := m.git()
		git.stdin = string(content)
		blob, err := git.line(ctx, "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		mode := filemode.Regular
		if old, err := target.root.FindEntry(path); err == nil && old.Mode == filemode.Executable {
			mode = old.Mode
		}
		entries.WriteString(indexEntry(mode, blob, path))
	}
	return m.rewrite(ctx, onto, entries.String())
}

// indexEntry is a line for `git update-index --index-info`. Mode 0 removes the path.
func indexEntry(mode filemode.FileMode, id, path string) string {
	return fmt.Sprintf("%o %s\t%s\x00", uint32(mode), id, path)
}

func (m *Mirror) rewrite(ctx context.Context, onto, entries string) (string, error) {
	return writeTree(ctx, m.git(), onto, func(git command) error {
		git.stdin = entries
		_, err := git.run(ctx, "update-index", "-z", "--index-info")
		return err
	})
}

// writeTree lets change work on a tree in a throwaway index, and stores the result.
func writeTree(ctx context.Context, git command, from string, change func(git command) error) (tree string, err error) {
	err = withIndex(ctx, git, from, func(git command) (err error) {
		if err = change(git); err == nil {
			tree, err = git.line(ctx, "write-tree")
		}
		return err
	})
	return tree, err
}

// withIndex loads a tree into an index that lasts as long as use does.
func withIndex(ctx context.Context, git command, tree string, use func(git command) error) error {
	scratch, err := os.MkdirTemp(git.gitDir, "index-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	git.env = []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	if _, err := git.run(ctx, "read-tree", "--end-of-options", tree); err != nil {
		return err
	}
	return use(git)
}
