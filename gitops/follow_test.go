package gitops_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
)

func TestAWorkspaceFollowsAWorkTreeByteForByte(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	head := commit(t, dir, files{".gitattributes": "*.bat eol=crlf\n* text=auto ident\n", ".gitignore": "*.log\n", "run.bat": "a\r\n", "gone": "x", "lib/a": "x", "swap": "x"})
	write(t, dir, files{"Icon\r": "", "new é": "\uFEFF$Id$\r\n", "build.log": "x", "data/password": "x", "own": "x", ".git/info/exclude": "own\n", "elsewhere/a": "y"})
	sh(t, dir, `git update-index --add --cacheinfo "160000,$1,module"; rm -r gone lib swap; ln -s elsewhere lib; mkdir swap module; echo z > swap/a
		mkfifo gone; git init -q nested; touch nested/a; truncate -s 33M large`, head)
	clone := gitops.Clone{Dir: dir}
	mirror := fetched(t, gitops.Remote{URL: dir}, head)
	workspace := checkout(t, mirror, head)
	follow := func() string {
		copied, err := workspace.Follow(t.Context(), clone, filepath.Join(dir, "data"))
		must(t, err)
		tree, err := mirror.Tree(copied)
		must(t, err)
		same(t, "the workspace's tree", snapshot(t, workspace), tree.ID())
		same(t, "the parent", sh(t, workspace.Dir(), "git rev-parse HEAD~"), sh(t, dir, "git rev-parse HEAD"))
		paths, err := tree.Files()
		must(t, err)
		for _, path := range paths {
			stored, _ := tree.ReadFile(path)
			if path != "lib" && (string(stored) != read(dir, path) || read(workspace.Dir(), path) != read(dir, path)) {
				t.Errorf("%q is stored as %q, and copied as %q", path, stored, read(workspace.Dir(), path))
			}
		}
		return strings.Join(paths, " ")
	}
	same(t, "the files", follow(), ".gitattributes .gitignore Icon\r elsewhere/a lib new é run.bat swap/a")

	write(t, workspace.Dir(), files{"run.bat": "rejected", "stray": "x"})
	sh(t, dir, "rm -r swap lib new*; git commit -qm more; echo b > elsewhere/a")
	same(t, "the files", follow(), ".gitattributes .gitignore Icon\r elsewhere/a run.bat")
	same(t, "a stray file", read(workspace.Dir(), "stray"), "absent")

	for _, paths := range [][]string{{"a.log", ":odd", "own", "kept"}, {"kept"}} {
		ignored, err := clone.Ignores(t.Context(), paths)
		must(t, err)
		same(t, "what is ignored", fmt.Sprint(ignored), map[int]string{4: "[a.log own]", 1: "[]"}[len(paths)])
	}
}

func TestAPartialCloneIsToldHowToBecomeWhole(t *testing.T) {
	t.Parallel()
	whole, partial := t.TempDir(), t.TempDir()
	mirror := fetched(t, gitops.Remote{URL: whole}, commit(t, whole, files{"a": "1"}))
	commit(t, whole, files{"a": "2"})
	head := commit(t, whole, files{"a": "3"})
	sh(t, partial, `git -C "$1" config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$1" .; git remote set-url origin "$1/gone"`, whole)
	_, err := mirror.Fetch(t.Context(), gitops.Remote{URL: partial}, head)
	if !strings.Contains(fmt.Sprint(err), "`git fetch --refetch --no-filter`") {
		t.Fatalf("got %v", err)
	}
	sh(t, partial, `git remote set-url origin "file://$1"; git fetch -q --refetch --no-filter`, whole)
	_, err = mirror.Fetch(t.Context(), gitops.Remote{URL: partial}, head)
	must(t, err)
}
