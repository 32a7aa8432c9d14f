package worktree

import (
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Parents lists the folders above a path, the outermost first.
func Parents(name string) (parents []string) {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		parents = append(parents, dir)
	}
	slices.Reverse(parents)
	return parents
}

// Folders describes those above some paths that are there now.
func (t Tree) Folders(names []string) map[string]run.Folder {
	folders := map[string]run.Folder{}
	for _, name := range names {
		for _, dir := range Parents(name) {
			info, err := t.root.Lstat(dir)
			if err != nil || !info.IsDir() {
				break
			}
			folders[dir] = run.Folder{Permissions: info.Mode() &^ fs.ModeDir, Owner: ownerOf(info)}
		}
	}
	return folders
}

// MakeFolders makes those of the folders above a path again that are gone.
func (t Tree) MakeFolders(name string, folders map[string]run.Folder) error {
	for _, dir := range Parents(name) {
		folder, known := folders[dir]
		if !known {
			return nil
		}
		err := t.root.Mkdir(dir, 0o700)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return plain(err)
		}
		t.give(dir, folder.Owner)
		err = t.root.Chmod(dir, folder.Permissions)
		if err != nil {
			return plain(err)
		}
	}
	return nil
}

// Prune removes the empty folders above a path, up to the first that is to be kept.
func (t Tree) Prune(name string, kept map[string]run.Folder) {
	present := t.Folders([]string{name}) // so that no link is passed
	for _, dir := range slices.Backward(Parents(name)) {
		_, isFolder := present[dir]
		_, isKept := kept[dir]
		if isFolder && (isKept || t.root.Remove(dir) != nil) {
			return
		}
	}
}
