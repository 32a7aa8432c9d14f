package datadir_test

import (
	"testing"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

func TestVersionsOutlastAChatAndHoldOnlyItsFiles(t *testing.T) {
	t.Parallel()
	d, ctx := newData(t), t.Context()
	chat, versions := d.open(1, 0), d.Versions(run.Repo{ID: 1}, "chat")
	store := func(content string) string {
		nothing, err := chat.Mirror.Commit(ctx, gitops.Commit{Message: "Nothing"})
		must(t, err)
		tree, err := chat.Mirror.Edit(ctx, nothing, map[string][]byte{"changed": []byte(content), "other": nil})
		must(t, err)
		return tree
	}
	earlier := store("as an earlier release kept it")
	must(t, d.Isolate(ctx, chat))
	from, to, err := versions.Keep(ctx, chat.Mirror, store("before"), store("after"), []string{"changed"})
	must(t, err)
	must(t, chat.Close())

	before, after, err := versions.Trees(ctx, from, to)
	must(t, err)
	old, _ := before.ReadFile("changed")
	changed, _ := after.ReadFile("changed")
	if string(old) != "before" || string(changed) != "after" || after.Mode("other") != "" {
		t.Errorf("got %q and %q, and the other file's mode %q", old, changed, after.Mode("other"))
	}
	_, _, err = versions.Trees(ctx, earlier, earlier)
	must(t, err)
}
