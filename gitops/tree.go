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
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// maxFileSize is the largest file that Tree.ReadFile holds in memory.
const maxFileSize = 32 << 20

// maxDepth is git's own limit on folders within folders.
const maxDepth = 2048

// ErrTooLarge is the error of a file that is there, but that Tree.ReadFile does not read.
var ErrTooLarge = fmt.Errorf("it is larger than %d MB", maxFileSize>>20)

// Tree reads the files of one commit or tree without checking them out. It is for one goroutine.
//
// It walks the folders itself, since go-git refuses names that git stores, such as those with a control character.
type Tree struct {
	root    *object.Tree
	mirror  *Mirror
	objects storer.EncodedObjectStorer
	// folders holds the entries of those that have been looked into, by name.
	folders map[plumbing.Hash]map[string]object.TreeEntry
}

func (m *Mirror) objects() storer.EncodedObjectStorer {
	options := filesystem.Options{LargeObjectThreshold: maxFileSize}
	return filesystem.NewStorageWithOptions(osfs.New(m.dir), cache.NewObjectLRU(8*cache.MiByte), options)
}

// Tree opens a commit or a tree by its full id.
func (m *Mirror) Tree(id string) (*Tree, error) {
	objects := m.objects()
	found, err := object.GetObject(objects, plumbing.NewHash(id))
	commit, ok := found.(*object.Commit)
	if ok && err == nil {
		found, err = commit.Tree()
	}
	if err != nil {
		return nil, fmt.Errorf("read %.12s from the mirror: %w", id, err)
	}
	root, ok := found.(*object.Tree)
	if !ok {
		return nil, fmt.Errorf("%.12s is neither a commit nor a tree", id)
	}
	return &Tree{root, m, objects, map[plumbing.Hash]map[string]object.TreeEntry{}}, nil
}

// find gives the entry at a path, whose mode is filemode.Empty if there is none.
func (t *Tree) find(path string) (object.TreeEntry, error) {
	entry := object.TreeEntry{Mode: filemode.Dir, Hash: t.root.Hash}
	for name := range strings.SplitSeq(path, "/") {
		if entry.Mode != filemode.Dir {
			return object.TreeEntry{}, nil
		}
		entries, err := t.folder(entry.Hash)
		if err != nil {
			return object.TreeEntry{}, fmt.Errorf("look for %s: %w", path, err)
		}
		entry = entries[name]
	}
	return entry, nil
}

func (t *Tree) folder(id plumbing.Hash) (map[string]object.TreeEntry, error) {
	entries, known := t.folders[id]
	if known {
		return entries, nil
	}
	folder, err := object.GetTree(t.objects, id)
	if err != nil {
		return nil, err
	}
	entries = make(map[string]object.TreeEntry, len(folder.Entries))
	for _, entry := range folder.Entries {
		entries[entry.Name] = entry
	}
	t.folders[id] = entries
	return entries, nil
}

// ID is the tree's own id. Two commits with the same files share it.
func (t *Tree) ID() string { return t.root.Hash.String() }

// ReadFile returns a file's bytes as they are stored, or fs.ErrNotExist. A symbolic link reads as its target's name.
func (t *Tree) ReadFile(path string) ([]byte, error) {
	entry, err := t.find(path)
	if err != nil {
		return nil, err
	} else if !entry.Mode.IsFile() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fs.ErrNotExist}
	}
	file, err := object.GetBlob(t.objects, entry.Hash)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if file.Size > maxFileSize {
		return nil, fmt.Errorf("read %s: %w", path, ErrTooLarge)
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
	entry, err := t.find(path)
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
		entry, err := t.find(path)
		if err == nil && entry.Mode == filemode.Submodule {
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
	paths, err := t.appendFiles(nil, "", t.root)
	if err != nil {
		return nil, fmt.Errorf("list the files of %.12s: %w", t.ID(), err)
	}
	return paths, nil
}

func (t *Tree) appendFiles(paths []string, prefix string, folder *object.Tree) ([]string, error) {
	if strings.Count(prefix, "/") > maxDepth {
		return nil, fmt.Errorf("its folders are more than %d deep", maxDepth)
	}
	for _, entry := range folder.Entries {
		if entry.Mode.IsFile() {
			paths = append(paths, prefix+entry.Name)
		}
		if entry.Mode != filemode.Dir {
			continue
		}
		inner, err := object.GetTree(t.objects, entry.Hash)
		if err != nil {
			return nil, fmt.Errorf("read the folder %s: %w", prefix+entry.Name, err)
		}
		paths, err = t.appendFiles(paths, prefix+entry.Name+"/", inner)
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// Graft returns the tree of onto with the given files as they are in from, where they may be absent.
func (m *Mirror) Graft(ctx context.Context, onto, from string, paths []string) (string, error) {
	source, err := m.Tree(from)
	if err != nil {
		return "", err
	}
	var entries strings.Builder
	for _, path := range paths {
		entry, err := source.find(path)
		if err != nil {
			return "", err
		} else if entry.Mode == filemode.Dir {
			entry = object.TreeEntry{}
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
		old, err := target.find(path)
		if err != nil {
			return "", err
		}
		mode := filemode.Regular
		if old.Mode == filemode.Executable {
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
		err = change(git)
		if err == nil {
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
	_, err = git.run(ctx, "read-tree", "--end-of-options", tree)
	if err != nil {
		return err
	}
	return use(git)
}
