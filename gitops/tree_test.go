package gitops_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
)

func TestAnyNameThatGitStoresWillDo(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	odd := files{"docs/Icon\r": "1", "two\nlines/a\tb": "2", "caf\xe9": "3", `back\..\slash`: "4", `\`: "5", "del\x7f": "6"}
	names := slices.Sorted(maps.Keys(odd))
	base := commit(t, dir, odd)
	mirror := fetched(t, gitops.Remote{URL: dir}, base)
	tree, err := mirror.Tree(base)
	must(t, err)
	listed, err := tree.Files()
	must(t, err)
	same(t, "the files", fmt.Sprintf("%q", listed), fmt.Sprintf("%q", names))

	workspace := checkout(t, mirror, base)
	for name, content := range odd {
		stored, err := tree.ReadFile(name)
		must(t, err)
		same(t, name, string(stored)+" "+tree.Mode(name), content+" 100644")
		write(t, workspace.Dir(), files{name: "new"})
	}
	changed := snapshot(t, workspace)
	grafted, err := mirror.Graft(ctx, base, changed, names)
	must(t, err)
	same(t, "the tree with every file grafted", grafted, changed)

	must(t, workspace.Reset(ctx, base))
	write(t, workspace.Dir(), files{"Icon\r": "", "Icon": ""})
	must(t, workspace.Exclude([]string{"Icon\r"}))
	changes, err := workspace.Changes(ctx)
	must(t, err)
	same(t, "what is not excluded", fmt.Sprint(changes), "[{Icon added}]")
}

func TestAFileStoredAgainstItsAttributesIsNoChange(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	commit(t, dir, files{"build.bat": "a\r\n", "mixed.bat": "a\r\nb\n", "dos.txt": "a\r\n", "edited.bat": "a\r\n", "program.bat": "a\r\n"})
	write(t, dir, files{".gitattributes": "*.bat text eol=crlf\n*.txt text\n"})
	base := sh(t, dir, "git add .gitattributes; git commit -qm attributes; git rev-parse HEAD")
	workspace := checkout(t, fetched(t, gitops.Remote{URL: dir}, base), base)
	sh(t, workspace.Dir(), `touch -d yesterday *; printf 'b\r\n' > edited.bat; chmod +x program.bat`)
	changes, err := workspace.Changes(t.Context())
	must(t, err)
	same(t, "the changes", fmt.Sprint(changes), "[{edited.bat modified} {program.bat modified}]")
}

func TestAFailureToLookIsNoAnswer(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	first := commit(t, dir, files{"src/a": "1"})
	second := commit(t, dir, files{"b": "2"})
	mirror, err := gitops.OpenMirror(ctx, filepath.Join(dir, ".git"))
	must(t, err)
	unrelated, err := mirror.Commit(ctx, gitops.Commit{Message: "Start"})
	must(t, err)
	lose := func(revision string) {
		id := sh(t, dir, `git rev-parse "$1"`, revision)
		must(t, os.Remove(filepath.Join(dir, ".git", "objects", id[:2], id[2:])))
	}
	for ancestor, want := range map[string]bool{first: true, unrelated: false} {
		got, err := mirror.IsAncestor(ctx, ancestor, second)
		must(t, err)
		same(t, "whether it is an ancestor", got, want)
	}
	_, err = mirror.MergeBase(ctx, second, unrelated)
	same(t, "the commits are unrelated", errors.Is(err, gitops.ErrUnrelated), true)

	lose("HEAD:src")
	lose(first)
	tree, err := mirror.Tree(second)
	must(t, err)
	failures := map[string]error{}
	_, failures["Files"] = tree.Files()
	_, failures["ReadFile"] = tree.ReadFile("src/a")
	_, failures["Graft"] = mirror.Graft(ctx, unrelated, second, []string{"src/a"})
	_, failures["IsAncestor"] = mirror.IsAncestor(ctx, first, second)
	_, failures["MergeBase"] = mirror.MergeBase(ctx, first, second)
	for name, err := range failures {
		if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, gitops.ErrUnrelated) {
			t.Errorf("with an object lost, %s gave %v", name, err)
		}
	}
}
