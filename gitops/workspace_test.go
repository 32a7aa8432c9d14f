package gitops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
)

func TestASnapshotIsTheTreeThatGitWouldCommit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	base := commit(t, dir, files{
		"old": "moved\nwhole\n", "edited": "1\n", "script": "", "becomes-folder": "", "becomes-file/a": "", "becomes-link": "",
		".gitignore": "*.log\n", ".gitattributes": "*.bat text eol=crlf\n", "run.bat": "a\r\n",
	})
	mirror := fetched(t, gitops.Remote{URL: dir}, base)
	workspace := checkout(t, mirror, base)
	const work = `mv old new; echo 2 >> edited; chmod +x script; rm becomes-folder; mkdir becomes-folder; echo x > becomes-folder/a
		rm -r becomes-file; echo x > becomes-file; ln -sf edited becomes-link; printf 'b\r\n' >> run.bat; echo x > debug.log
		printf '\351\000' > "$1"; echo x > ./-n; echo x > ':(glob)*'`
	sh(t, workspace.Dir(), work, "odd \n\xe9")
	tree := snapshot(t, workspace)
	same(t, "the tree", tree, sh(t, dir, work+"; git add -A; git write-tree", "odd \n\xe9"))
	same(t, "a second snapshot", snapshot(t, workspace), tree)

	diff, err := mirror.Diff(t.Context(), base, tree)
	must(t, err)
	if !strings.Contains(diff, "rename from old\nrename to new") || !strings.Contains(diff, "new mode 100755") || !strings.Contains(diff, " 1\n+2\n") {
		t.Errorf("the diff lacks the rename, the mode or the edit:\n%s", diff)
	}

	part, err := mirror.Graft(t.Context(), base, tree, []string{"old", "script"})
	must(t, err)
	part, err = mirror.Edit(t.Context(), part, map[string][]byte{"script": []byte("new")})
	must(t, err)
	changes, err := mirror.Changes(t.Context(), base, part)
	must(t, err)
	same(t, "the grafted changes", fmt.Sprint(changes), "[{old deleted} {script modified}]")
	grafted, err := mirror.Tree(part)
	must(t, err)
	same(t, "the edited script's mode", grafted.Mode("script"), "100755")
}

func TestAResetUndoesWhatCommandsDid(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	base := commit(t, dir, files{"src/a": "a", "b": "b", ".gitignore": "*.log\n"})
	mirror := fetched(t, gitops.Remote{URL: dir}, base)
	for _, work := range []string{
		"echo x > b; rm src/a; git init -q nested; mkdir locked; touch locked/a; chmod 500 locked",
		"mv src moved; ln -s moved src",
		"rm .git; git init -q",
	} {
		workspace := checkout(t, mirror, base)
		sh(t, workspace.Dir(), "touch build.log; "+work)
		must(t, workspace.Reset(t.Context(), base))
		same(t, "after "+work, sh(t, workspace.Dir(), "git status --short --ignored"), "!! build.log")
		must(t, workspace.Scrub(t.Context(), base))
		same(t, "scrubbed after "+work, sh(t, workspace.Dir(), "git status --short --ignored"), "")
	}
}

func TestGitSettingsInTheWorkTreeRunNothing(t *testing.T) {
	t.Parallel()
	dir, outside := t.TempDir(), t.TempDir()
	base := commit(t, dir, files{"a": "", ".gitattributes": "* filter=mark\n"})
	workspace := checkout(t, fetched(t, gitops.Remote{URL: dir}, base), base)
	sh(t, workspace.Dir(), `rm .git; echo x > a; for d in . nested; do git init -q $d
		git -C $d config core.fsmonitor "touch $1/mark"; git -C $d config filter.mark.clean "touch $1/mark"; done`, outside)
	snapshot(t, workspace)
	must(t, workspace.Reset(t.Context(), base))
	same(t, "the mark", read(outside, "mark"), "absent")
}

func TestMergesAndPacks(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	base := commit(t, dir, files{"a": "base\n"})
	mirror, other := fetched(t, gitops.Remote{URL: dir}, base), fetched(t, gitops.Remote{URL: dir}, base)
	ours, theirs := child(t, mirror, base, "ours\n"), child(t, mirror, base, "theirs\n")
	same(t, "the same commit made again", child(t, mirror, base, "ours\n"), ours)
	_, conflicts, err := mirror.Merge(ctx, ours, theirs)
	must(t, err)
	same(t, "conflicts", fmt.Sprint(conflicts), "[a]")
	same(t, "descent", [2]bool{mirror.Descends(ctx, ours, base), mirror.Descends(ctx, ours, theirs)}, [2]bool{true, false})

	pack, err := mirror.Pack(ctx, base, ours)
	must(t, err)
	must(t, other.Unpack(ctx, pack))
	same(t, "the unpacked file", read(checkout(t, other, ours).Dir(), "a"), "ours\n")
}
