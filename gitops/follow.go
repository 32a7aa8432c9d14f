package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxUntracked is more new files than people write. So many are a build's, or those of a whole home folder.
const maxUntracked = 10_000

// Follow makes the workspace a copy of a clone's work tree, and gives the commit that holds the copy. Its parent is the
// clone's HEAD. Untracked files are in it; ignored ones, those over 32 MB and those below a hidden path are not.
//
// From then on the workspace converts no line endings, so its files and its trees hold the clone's very bytes.
func (w *Workspace) Follow(ctx context.Context, clone Clone, hidden ...string) (commit string, err error) {
	head, err := clone.Resolve(ctx, "HEAD")
	if err == nil && !w.mirror.Has(head) {
		_, err = w.mirror.Fetch(ctx, Remote{URL: clone.Dir}, head)
	}
	if err != nil {
		return "", err
	}
	info := filepath.Join(w.root, "git", "info")
	err = errors.Join(
		os.MkdirAll(info, 0o755),
		os.WriteFile(
			filepath.Join(info, "attributes"),
			[]byte("* -text -ident -filter -working-tree-encoding\n"),
			0o644,
		),
	)
	if err != nil {
		return "", err
	}
	tree, err := w.capture(ctx, clone, hidden)
	if err != nil {
		return "", fmt.Errorf("read the work tree: %w", err)
	}
	commit, err = w.mirror.Commit(ctx, Commit{Tree: tree, Parent: head, Message: "Uncommitted changes"})
	if err != nil {
		return "", err
	}
	return commit, w.Reset(ctx, commit)
}

// capture stores a clone's files. It keeps an index of its own, so that it only reads those again that have changed.
func (w *Workspace) capture(ctx context.Context, clone Clone, hidden []string) (tree string, err error) {
	git := command{
		gitDir:   w.git().gitDir,
		workTree: clone.Dir,
		env:      []string{"GIT_INDEX_FILE=" + filepath.Join(w.root, "followed")},
	}
	files, modules, err := clone.present(ctx, hidden)
	if err != nil {
		return "", err
	}
	known, err := git.fields(ctx, "ls-files", "-z")
	if err != nil {
		return "", err
	}
	var entries strings.Builder
	for _, name := range known {
		_, stays := slices.BinarySearch(files, name)
		if !stays {
			entries.WriteString(indexEntry(0, strings.Repeat("0", len(emptyTree)), name))
		}
	}
	git.stdin = entries.String() + modules
	_, err = git.run(ctx, "update-index", "-z", "--index-info")
	if err != nil {
		return "", err
	}
	git.stdin = strings.Join(files, "\x00")
	_, err = git.run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err != nil {
		return "", err
	}
	return git.line(ctx, "write-tree")
}

// present lists, in order, the files that can be copied, and gives the index entries of the submodules.
func (c Clone) present(ctx context.Context, hidden []string) (files []string, modules string, err error) {
	tracked, err := c.ask(ctx, "ls-files", "-z", "--stage")
	untracked, otherErr := c.ask(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	err = errors.Join(err, otherErr)
	if err != nil {
		return nil, "", err
	}
	files = names(untracked)
	if len(files) > maxUntracked {
		return nil, "", fmt.Errorf(
			"it has more than %d untracked files; add what does not belong to the project to .gitignore",
			maxUntracked,
		)
	}
	for _, entry := range names(tracked) {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about)
		if fields[0] == "160000" {
			modules += fields[0] + " " + fields[1] + "\t" + name + "\x00"
		} else {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	folders := map[string]bool{".": true}
	return slices.DeleteFunc(slices.Compact(files), func(name string) bool {
		file := filepath.Join(c.Dir, name)
		info, err := os.Lstat(file)
		if err != nil || !c.isFolder(path.Dir(name), folders) ||
			slices.ContainsFunc(hidden, func(top string) bool { return strings.HasPrefix(file+"/", top+"/") }) {
			return true
		}
		return info.Mode()&fs.ModeSymlink == 0 &&
			(!info.Mode().IsRegular() || info.Size() > maxFileSize || unix.Access(file, unix.R_OK) != nil)
	}), modules, nil
}

// isFolder reports whether a path leads to a folder without passing a link.
func (c Clone) isFolder(dir string, known map[string]bool) bool {
	_, seen := known[dir]
	if !seen {
		info, err := os.Lstat(filepath.Join(c.Dir, dir))
		known[dir] = err == nil && info.IsDir() && c.isFolder(path.Dir(dir), known)
	}
	return known[dir]
}

// Ignores gives those of the paths that git ignores in the clone, where its owner's own lists count too.
func (c Clone) Ignores(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var input strings.Builder
	for _, name := range paths {
		input.WriteString("./" + name + "\x00") // a leading colon would be a pattern's
	}
	out, err := c.tell(ctx, input.String(), "check-ignore", "-z", "--stdin")
	if answersNo(err) {
		return nil, nil
	}
	ignored := names(out)
	for i := range ignored {
		ignored[i] = strings.TrimPrefix(ignored[i], "./")
	}
	return ignored, err
}

func names(out string) []string { return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }) }
