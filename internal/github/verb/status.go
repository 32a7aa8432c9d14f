package verb

import (
	"context"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

// anyRun leaves out the runs that only read a sentence, which people never see on the thread.
func anyRun(row store.Row) bool { return !isRouting(row) }

func status(ctx context.Context, t *trigger.Trigger, _ run.Post) error {
	filter := anyRun
	if t.Has(permit.Writing) { // a question may have been asked since it began
		filter = permit.Writing
	}
	return describe(ctx, t, filter, func(p page.Page) string { return p.Status(p.Run.Pull, "") })
}

func plan(ctx context.Context, t *trigger.Trigger, _ run.Post) error {
	mayHavePlan := func(row store.Row) bool { return row.Branch != "" || loop.KindOf(row.Loop) == loop.KindFix }
	return describe(ctx, t, mayHavePlan, page.Page.Plan)
}

// describe replies with a text about the latest run that passes a filter.
func describe(
	ctx context.Context,
	t *trigger.Trigger,
	filter func(store.Row) bool,
	write func(page.Page) string,
) error {
	r, err := t.Newest(ctx, filter)
	if err != nil {
		return err
	}
	if r == nil {
		return t.Reply(ctx, "There has been no such run here. "+t.Command("fix")+" starts one.")
	}
	shown := page.Page{Run: r, Handle: t.Settings.GitHub.Handle, Console: t.Settings.ConsoleHome()}
	return t.Reply(ctx, write(shown))
}
