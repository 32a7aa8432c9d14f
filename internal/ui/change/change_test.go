package change

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAChatsWritesAreOneChangeWhosePatchApplies(t *testing.T) {
	ctx, dataDir := t.Context(), t.TempDir()
	r := &run.Run{ID: "chat", Task: run.Task{Repo: run.Repo{Name: "/home/ann/shop"}}}
	mirror, err := gitops.OpenMirror(ctx, t.TempDir())
	must(t, err)
	head, err := mirror.Commit(ctx, gitops.Commit{Message: "Nothing"})
	must(t, err)
	var tree string
	var last run.Applied
	write := func(files map[string][]byte) {
		tree, err = mirror.Edit(ctx, head, files)
		must(t, err)
		paths := slices.Sorted(maps.Keys(files))
		last = run.Applied{}
		last.From, last.To, err = datadir.FindVersions(dataDir, r.Task.Repo, r.ID).Keep(ctx, mirror, head, tree, paths)
		must(t, err)
		for _, path := range paths {
			diff, err := mirror.Diff(ctx, head, tree, path)
			must(t, err)
			last.Files = append(last.Files, run.Outcome{Write: run.Write{Path: path, Kind: run.File, Diff: diff}})
		}
		r.Chat.Made = append(r.Chat.Made, run.Made{Steps: []run.Applied{last}})
		head, err = mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: head, Message: "Step"})
		must(t, err)
	}
	write(map[string][]byte{"cart.py": []byte("one\n"), "same.txt": []byte("same\n")})
	base := head
	r.Chat.Made = nil
	write(map[string][]byte{"cart.py": []byte("two\n"), "logo.ico": []byte("\x00first"), "same.txt": []byte("other\n")})
	before := head
	write(map[string][]byte{"cart.py": []byte("three\n"), "logo.ico": []byte("\x00second"), "same.txt": []byte("same\n"), "größe alt.txt": []byte("caf\xe9\n")})

	cards := func(c Change) (all []string) {
		for _, file := range c.Files {
			all = append(all, fmt.Sprintf("%s %s +%d -%d", file.Path, file.Kind, file.Added, file.Removed))
		}
		return all
	}
	applied := func(c Change, onto string) string {
		patch, err := c.Patch(ctx, nil)
		must(t, err)
		made, err := mirror.Apply(ctx, onto, patch)
		must(t, err)
		return made
	}
	whole := Whole(r).Read(ctx, dataDir)
	got := cards(whole)
	if !slices.Equal(got, []string{"cart.py modified +1 -1", "größe alt.txt added +1 -0", "logo.ico added +0 -0"}) {
		t.Errorf("the files are %q: %s", got, whole.Note)
	}
	if applied(whole, base) != tree {
		t.Error("the whole patch gives other files")
	}
	whole.Files = whole.Files[2:]
	changed, err := mirror.Changes(ctx, base, applied(whole, base))
	if err != nil || len(changed) != 1 || changed[0].Path != "logo.ico" {
		t.Errorf("the binary file's patch changes %v: %v", changed, err)
	}

	held := &run.ApprovalRequest{From: last.From, To: last.To}
	for _, file := range last.Files {
		held.Writes = append(held.Writes, file.Write)
	}
	r.Wait = &run.Wait{Approval: held}
	if applied(ToApprove(r).Read(ctx, dataDir), before) != tree {
		t.Error("the held patch gives other files")
	}

	t.Log("a secret is not encoded, though another file makes git encode them all")
	write(map[string][]byte{"key.txt": []byte("hunter2-hunter2\n")})
	patch, err := Whole(r).Read(ctx, dataDir).Patch(ctx, text.NewMasker("hunter2-hunter2"))
	if err != nil || strings.Count(patch, "diff --git a/key.txt") != 1 || !strings.Contains(patch, "+hunter2-hunter2") {
		t.Errorf("the patch is %s: %v", patch, err)
	}

	t.Log("without the data folder, a file is still one, and a patch that would not apply is refused")
	copied := Whole(r).Read(ctx, t.TempDir())
	_, err = copied.Patch(ctx, nil)
	shown := cards(copied)
	if len(shown) != 5 || shown[0] != "cart.py modified +2 -2" || copied.Note == "" || !errors.Is(err, ErrIncomplete) {
		t.Errorf("the journal's copy has %q: %v", shown, err)
	}
	cut := Change{Files: []File{{Patch: text.Cut(strings.Repeat("+line\n", 1000), 500)}}}
	_, err = cut.Patch(ctx, nil)
	if !errors.Is(err, ErrIncomplete) {
		t.Errorf("a cut diff gave %v", err)
	}
}
