package lang

import (
	"io/fs"
	"path"
	"slices"
)

// Linter is one that Huginn knows how to start and to read.
type Linter struct {
	// Name is what reports call it, and Program what has to be on PATH.
	Name, Program string
	// Folder gives the folder in which it starts for a file, if the project uses it there. If nil, that is the root.
	Folder func(tree fs.FS, file string) (dir string, found bool)
	// Line is the shell line that lints the files, which are relative to that folder.
	Line  func(files []string) string
	Parse func(stdout, stderr []byte) ([]Complaint, error)
	// Excused, if set, gives the messages that are no bug in a project, though they would be in another.
	Excused func(tree fs.FS) []string
	// CachesDependencies is set if it analyses every dependency, and keeps the result in the build cache.
	CachesDependencies bool
}

// Complaint is one thing that a linter says.
type Complaint struct {
	// Path is absolute, or relative to the folder in which the linter started.
	Rule, Path string
	Line       int
	Message    string
	// Bug is set for a likely bug, as opposed to a matter of style.
	Bug bool
}

// FolderWith makes a Linter's Folder: the nearest one above a file that has a name which matches the pattern.
func FolderWith(pattern string) func(tree fs.FS, file string) (dir string, found bool) {
	matches := func(entry fs.DirEntry) bool {
		matched, _ := path.Match(pattern, entry.Name())
		return matched
	}
	return func(tree fs.FS, file string) (string, bool) {
		for _, dir := range FoldersAbove(file) {
			entries, _ := fs.ReadDir(tree, dir) // what cannot be listed marks nothing
			if slices.ContainsFunc(entries, matches) {
				return dir, true
			}
		}
		return ".", false
	}
}

// FoldersAbove lists the folders that hold a file, the nearest first.
func FoldersAbove(file string) []string {
	dirs := []string{path.Dir(file)}
	for last := dirs[0]; last != path.Dir(last); last = path.Dir(last) {
		dirs = append(dirs, path.Dir(last))
	}
	return dirs
}
