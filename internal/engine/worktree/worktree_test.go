package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

var nothing = File{Kind: run.Deleted}

func file(kind run.EditKind, content string) File { return File{Kind: kind, Content: []byte(content)} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (tree Tree, dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "clone")
	must(t, os.MkdirAll(filepath.Join(dir, ".git"), 0o755))
	tree, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { tree.Close() })
	return tree, dir
}

func TestNothingIsWrittenOutsideOrThroughALink(t *testing.T) {
	tree, dir := open(t)
	must(
		t,
		errors.Join(
			os.Symlink("..", filepath.Join(dir, "out")),
			os.Symlink(".git", filepath.Join(dir, "in")),
			os.Symlink(".git/config", filepath.Join(dir, "link")),
		),
	)
	for _, name := range []string{"../x", dir + "/x", "out/x", "in/x", "link", ".git/x", ".GIT/x", "a/.git/x", "a//x", "", "."} {
		err := tree.Replace(name, nothing, file(run.File, "x"))
		if err == nil {
			t.Errorf("%q was written", name)
		}
	}
	err := tree.Replace("link", file(run.Symlink, ".git/config"), file(run.File, "x"))
	must(t, err)
	for folder, want := range map[string]int{"..": 1, ".git": 0, ".": 4} {
		entries, _ := os.ReadDir(filepath.Join(dir, folder))
		if len(entries) != want {
			t.Errorf("%s holds %v", folder, entries)
		}
	}
}

func TestAFileIsOnlyReplacedIfItIsAsExpected(t *testing.T) {
	tree, dir := open(t)
	kinds := []File{
		nothing,
		file(run.File, ""),
		file(run.File, "a\r\n"),
		file(run.File, "a\n"),
		file(run.Program, "a\n"),
		file(run.Symlink, "a\n"),
	}
	now := nothing
	for _, there := range kinds {
		for _, next := range kinds[1:] {
			for _, step := range []File{next, there} {
				err := tree.Replace("a/b/c", now, step)
				must(t, err)
				now = step
			}
			err := tree.Replace("a/b/c", next, nothing)
			if next.Same(there) && err == nil {
				now = nothing
			} else if next.Same(there) || !errors.Is(err, ErrChanged) {
				t.Fatalf("deleting %v, where %v is: %v", next, there, err)
			}
			got, err := tree.Read("a/b/c")
			if err != nil || !got.Same(now) {
				t.Fatalf("got %v, %v; want %v", got, err, now)
			}
		}
	}
	tree.Prune("a/b/c", nil)
	entries, _ := os.ReadDir(dir)
	if len(entries) != 1 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestPermissionsAreKept(t *testing.T) {
	tree, dir := open(t)
	must(t, os.WriteFile(filepath.Join(dir, "key"), nil, 0o600))
	now := file(run.File, "")
	for _, step := range []struct {
		next File
		want fs.FileMode
	}{{file(run.File, "a"), 0o600}, {file(run.Program, "a"), 0o700}, {file(run.File, "a"), 0o600}, {nothing, 0}, {File{Kind: run.File, Permissions: 0o660}, 0o660}} {
		err := tree.Replace("key", now, step.next)
		must(t, err)
		now, err = tree.Read("key")
		if err != nil || now.Permissions != step.want {
			t.Errorf("got %v, %v; want %v", now.Permissions, err, step.want)
		}
	}
}

func TestASaveDuringTheWriteIsKept(t *testing.T) {
	tree, dir := open(t)
	must(t, os.WriteFile(filepath.Join(dir, "a"), []byte("saved"), 0o644))
	err := tree.put("a", file(run.File, "read before"), file(run.File, "the model's"))
	if !errors.Is(err, ErrChanged) {
		t.Errorf("got %v", err)
	}
	got, err := tree.Read("a")
	if err != nil || string(got.Content) != "saved" {
		t.Errorf("got %q, %v", got.Content, err)
	}
}

func TestAWriteKeepsTheOwnerAndTheHardLinks(t *testing.T) {
	tree, dir := open(t)
	owner := run.Owner{User: 1234, Group: 2345}
	if os.Geteuid() != 0 {
		t.Log("Keeping another user's ownership is NOT TESTED: it needs root.")
		owner = run.Owner{User: os.Geteuid(), Group: os.Getegid()}
	}
	for _, name := range []string{"alone", "linked"} {
		must(
			t,
			errors.Join(
				os.WriteFile(filepath.Join(dir, name), []byte("the old text"), 0o640),
				os.Chown(filepath.Join(dir, name), owner.User, owner.Group),
			),
		)
	}
	must(t, os.Link(filepath.Join(dir, "linked"), filepath.Join(dir, "twin")))
	for _, name := range []string{"alone", "linked"} {
		must(t, tree.Replace(name, file(run.File, "the old text"), file(run.Program, "new")))
	}
	for _, name := range []string{"alone", "linked", "twin"} {
		got, err := tree.Read(name)
		if err != nil || string(got.Content) != "new" || *got.Owner != owner || got.Permissions != 0o750 {
			t.Errorf("%s is %q, of %v with %v: %v", name, got.Content, got.Owner, got.Permissions, err)
		}
	}
}

func TestRecoveryPutsBackOnlyWhatACrashHasTorn(t *testing.T) {
	before, after := file(run.File, "the old text"), file(run.File, "a new one")
	for found, want := range map[string]string{"the old text": "the old text", "a neold text": "the old text", "a new oneext": "the old text", "a new one": "a new one", "my own": "my own"} {
		tree, dir := open(t)
		must(
			t,
			errors.Join(
				os.WriteFile(filepath.Join(dir, "a"), []byte(found), 0o644),
				os.WriteFile(filepath.Join(dir, draftOf("a", after)), nil, 0o644),
			),
		)
		unwritten := tree.Recover("a", before, after)
		got, err := tree.Read("a")
		entries, _ := os.ReadDir(dir)
		if err != nil || string(got.Content) != want || unwritten != got.Same(before) || len(entries) != 2 {
			t.Errorf("%q became %q, beside %v: %v", found, got.Content, entries, err)
		}
	}
}
