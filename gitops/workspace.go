package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Workspace is a checkout that borrows its mirror's objects. It owns one folder:
//
//	repo/    the work tree
//	git/     git's data for it
//	objects  a link to the mirror's objects
//
// The links between the three are relative, so they hold wherever the three are mounted side by side.
type Workspace struct {
	root   string
	mirror *Mirror
	// replaced lists the LFS files that git has been told to pass over, each ended by NUL.
	replaced string
}

// Checkout makes a workspace in root with commit checked out, replacing whatever was there.
// It has the mirror's tags that are in that commit's history, and so it does after each Reset and Scrub.
func (m *Mirror) Checkout(ctx context.Context, root, commit string) (*Workspace, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	w := &Workspace{root: root, mirror: m}
	err = errors.Join(w.Remove(), w.lay(commit))
	if err != nil {
		return nil, fmt.Errorf("make a workspace: %w", err)
	}
	err = w.checkOut(ctx, commit)
	if err == nil {
		err = errors.Join(w.showTags(ctx, commit), w.fill(ctx, commit))
	}
	if err != nil {
		return nil, errors.Join(err, w.Remove())
	}
	return w, nil
}

func (w *Workspace) lay(commit string) error {
	at := func(name string) string { return filepath.Join(w.root, name) }
	return errors.Join(
		os.MkdirAll(at("git/refs"), 0o700),
		os.Mkdir(at("repo"), 0o755),
		os.Symlink(filepath.Join(w.mirror.dir, "objects"), at("objects")),
		os.Symlink("../objects", at("git/objects")),
		os.WriteFile(at("git/HEAD"), []byte(commit+"\n"), 0o644),
		os.WriteFile(at("git/config"), []byte("[core]\n\trepositoryformatversion = 0\n\tbare = false\n"), 0o644),
		w.link(),
	)
}

// link points the work tree at its git directory. Not every sandbox can keep a command from replacing that file.
func (w *Workspace) link() error {
	name := filepath.Join(w.Dir(), ".git")
	err := RemoveAll(name)
	if err != nil {
		return err
	}
	return os.WriteFile(name, []byte("gitdir: ../git\n"), 0o644)
}

func (w *Workspace) checkOut(ctx context.Context, commit string) error {
	shallow, err := os.ReadFile(filepath.Join(w.mirror.dir, "shallow"))
	if err == nil {
		err := os.WriteFile(filepath.Join(w.root, "git", "shallow"), shallow, 0o644)
		if err != nil {
			return err
		}
	}
	_, err = w.git().
		run(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", "--end-of-options", commit)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.root, "git", "HEAD"), []byte(commit+"\n"), 0o644)
}

// Root is the workspace's own folder. Others may keep things in it, which Remove removes too.
func (w *Workspace) Root() string { return w.root }

// Dir is the work tree.
func (w *Workspace) Dir() string { return filepath.Join(w.root, "repo") }

// GitPaths are what git must read to work in Dir, relative to Root. Untrusted code must not write them.
func (w *Workspace) GitPaths() []string { return []string{"git", "objects", "repo/.git"} }

func (w *Workspace) git() command {
	return command{gitDir: filepath.Join(w.root, "git"), workTree: w.Dir()}
}

// Changes lists how the work tree differs from its commit. Ignored files, submodules and nested repositories are left
// out.
func (w *Workspace) Changes(ctx context.Context) ([]Change, error) {
	// Looking into a submodule would run git with settings that the work tree controls.
	entries, err := w.git().
		fields(ctx, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
	var changes []Change
	for _, entry := range entries {
		if !strings.HasSuffix(entry, "/") {
			changes = append(changes, Change{entry[len("XY "):], changeKind(entry[1])})
		}
	}
	if err != nil {
		return nil, err
	}
	return w.withoutUntouched(ctx, changes)
}

// Files lists the files that are tracked, or new and not ignored.
func (w *Workspace) Files(ctx context.Context) ([]string, error) {
	paths, err := w.git().fields(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	slices.Sort(paths)
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }), err
}

// Untracked lists what the commit does not hold, ignored or not. A folder without tracked files is one entry.
func (w *Workspace) Untracked(ctx context.Context) ([]string, error) {
	paths, err := w.git().fields(ctx, "ls-files", "-z", "--others", "--directory", "--no-empty-directory")
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	return paths, err
}

// Exclude has git ignore these paths, in place of those of an earlier call.
func (w *Workspace) Exclude(paths []string) error {
	var patterns strings.Builder
	for _, path := range paths {
		patterns.WriteString(
			"/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "[\r]").
				Replace(path) +
				"\n",
		)
	}
	info := filepath.Join(w.root, "git", "info")
	return errors.Join(
		os.MkdirAll(info, 0o755),
		os.WriteFile(filepath.Join(info, "exclude"), []byte(patterns.String()), 0o644),
	)
}

// Snapshot stores the checked-out commit's tree with the given changes made to it, and returns the new tree.
// The workspace stays as it is.
func (w *Workspace) Snapshot(ctx context.Context, changes []Change) (string, error) {
	var deleted, written strings.Builder
	for _, change := range changes {
		if change.Kind == Deleted {
			deleted.WriteString(change.Path + "\x00")
		} else {
			written.WriteString(change.Path + "\x00")
		}
	}
	return writeTree(ctx, w.git(), "HEAD", func(git command) error {
		git.stdin = deleted.String()
		_, err := git.run(ctx, "update-index", "--force-remove", "-z", "--stdin")
		if err != nil {
			return err
		}
		git.stdin = written.String()
		_, err = git.run(ctx, "update-index", "--add", "--replace", "-z", "--stdin")
		return err
	})
}

// Reset checks out commit, by its full id, and drops every other change. Ignored files stay.
func (w *Workspace) Reset(ctx context.Context, commit string) error {
	return w.reset(ctx, commit, "-ffdq")
}

// Scrub is Reset, but ignored files go too: what is left is what a new Checkout would hold.
func (w *Workspace) Scrub(ctx context.Context, commit string) error {
	return w.reset(ctx, commit, "-ffdqx")
}

func (w *Workspace) reset(ctx context.Context, commit, cleanFlags string) error {
	attempt := func() error {
		err := errors.Join(w.link(), w.passOver(ctx, ""), w.checkOut(ctx, commit))
		if err != nil {
			return err
		}
		_, err = w.git().run(ctx, "clean", cleanFlags)
		if err != nil {
			return err
		}
		// Git took files for present that it saw through a link, which is now gone.
		err = w.checkOut(ctx, commit)
		if err != nil {
			return err
		}
		return errors.Join(w.showTags(ctx, commit), w.fill(ctx, commit))
	}
	err := attempt()
	if err == nil || ctx.Err() != nil {
		return err
	}
	unlock(w.Dir())
	return attempt()
}

// Remove deletes the workspace. Its commits stay in the mirror.
func (w *Workspace) Remove() error { return RemoveAll(w.root) }

// RemoveAll is os.RemoveAll for folders of which a build may have made parts read-only.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	unlock(dir)
	return os.RemoveAll(dir)
}

// unlock makes folders writable again that a test or a build left read-only.
func unlock(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
}
