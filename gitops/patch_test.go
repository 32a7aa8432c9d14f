package gitops_test

import (
	"errors"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

func TestAPatchCarriesAnyChangeAsText(t *testing.T) {
	repo := sandboxtest.NewRepo(t)
	names := rapid.SampledFrom([]string{"a", "dir/b c", "é\"\n", "caf\xe9"})
	contents := rapid.SampledFrom([]string{"", "one\n", "one\r\ntwo", "caf\xe9\n", "\x00\x01", "--- a\n+++ b\n"})
	files := rapid.MapOf(names, contents)
	for seed := range 25 {
		before, after := repo.Add("", files.Example(seed)), repo.Add("", files.Example(seed+100))
		patch, err := repo.Patch(t.Context(), before, after)
		if err != nil || !utf8.ValidString(patch) {
			t.Fatalf("%v: %q", err, patch)
		}
		got, err := repo.Apply(t.Context(), before, patch)
		want, _ := repo.Tree(after)
		if err != nil || got != want.ID() {
			t.Fatalf("%v: another tree came of %q", err, patch)
		}
	}
}

func TestABadPatchIsToldFromAFault(t *testing.T) {
	repo := sandboxtest.NewRepo(t)
	base := repo.Add("", sandboxtest.Files{"a": "one\n"})
	for _, patch := range []string{"words", "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-other\n+two\n", "--- /dev/null\n+++ b/../out\n@@ -0,0 +1 @@\n+two\n"} {
		_, err := repo.Apply(t.Context(), base, patch)
		if !errors.Is(err, gitops.ErrBadPatch) {
			t.Errorf("%q gave %v", patch, err)
		}
	}
}

func TestTheLogLeavesMergesOut(t *testing.T) {
	repo := sandboxtest.NewRepo(t)
	base := repo.Add("", sandboxtest.Files{"a": "one\n"})
	tree, _ := repo.Tree(base)
	made := gitops.Commit{Tree: tree.ID(), Parent: base, Message: "Subject\n\nBody\n", Author: gitops.Author{Name: "A", Email: "a@b"}, Time: time.Unix(1000, 0).UTC()}
	side, err := repo.Commit(t.Context(), made)
	merge, mergeErr := repo.Commit(t.Context(), gitops.Commit{Tree: tree.ID(), Parent: base, Merged: side, Message: "Merge", Author: made.Author})
	log, logErr := repo.Log(t.Context(), merge, 2)
	err = errors.Join(err, mergeErr, logErr)
	if err != nil || len(log) != 2 || log[0] != (gitops.Logged{ID: side, Commit: made}) || log[1].ID != base {
		t.Fatalf("%v: %+v", err, log)
	}
}

func TestAnAuthorIsWrittenAsInASignOff(t *testing.T) {
	for author, want := range map[gitops.Author]string{{}: "Huginn <huginn@localhost>", {Name: "A", Email: "a@b"}: "A <a@b>"} {
		got := author.String()
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
