package verb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// runNamed is the verb run.
func runNamed(ctx context.Context, t *trigger.Trigger, words run.Post) error {
	name, words := firstWord(words)
	return RunLoop(ctx, t, name, words)
}

// RunLoop starts a loop by its name. One that cannot be used gets a reply, and makes no run.
func RunLoop(ctx context.Context, t *trigger.Trigger, name string, words run.Post) error {
	switch loop.KindOf(name) {
	case loop.KindFix, loop.KindRevise:
		return Fix(ctx, t, words)
	case loop.KindFeature:
		return work(ctx, t, run.Task{Loop: name, Request: words})
	case loop.KindReview:
		return review(ctx, t, words)
	case loop.KindVerify:
		return verify(ctx, t, words)
	case loop.KindAsk:
		return ask(ctx, t, words)
	case loop.KindReproduce:
		return reproduce(ctx, t, words)
	case loop.KindUpdate:
		return update(ctx, t, words)
	case loop.KindChat:
		return t.Reply(ctx, "A chat works on your own files, so it only runs in a terminal: type `huginn` in a clone.")
	}
	return runOwnLoop(ctx, t, name, words)
}

// runOwnLoop starts a loop that only the repository has.
func runOwnLoop(ctx context.Context, t *trigger.Trigger, name string, words run.Post) error {
	var found loop.Loop
	var invalid error
	var available []string
	err := t.GitHub.Catalog(ctx, t.Settings.Organisation, func(s catalog.Catalog) {
		available = slices.DeleteFunc(s.Loops(), func(name string) bool { return loop.KindOf(name) == loop.KindChat })
		found, invalid = s.Loop(name)
		if invalid == nil {
			invalid = catalog.CheckModels(found, t.Settings.Model)
		}
	})
	setback, _ := errors.AsType[run.Setback](err)
	switch {
	case setback.Cause == run.BadSettings:
		return t.Reply(ctx, "That loop cannot be run. "+markdown.Inline(setback.Reason))
	case err != nil:
		return err
	case name == "":
		return t.Reply(
			ctx,
			"Put a loop's name after "+t.Command("run")+": "+markdown.Inline(strings.Join(available, ", "))+".",
		)
	case invalid != nil:
		reason := markdown.Block("text", text.Cut(invalid.Error(), 4000))
		return t.Reply(ctx, "That loop cannot be run. Loops are read from the default branch.\n\n"+reason)
	case len(found.Given) > 0 && !t.Thread.IsPull:
		return t.Reply(ctx, "That loop is for pull requests.")
	}
	if found.Schedule != nil { // Huginn may have missed the push that added the schedule
		err = t.Reschedule(ctx)
		if err != nil {
			return err
		}
	}
	task := run.Task{Loop: name, Request: words}
	if found.Commits() {
		return work(ctx, t, task)
	}
	return t.Start(ctx, task, t.FromThread)
}
