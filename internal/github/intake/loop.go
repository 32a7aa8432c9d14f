package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

func (h *hearing) implement(ctx context.Context, words run.Post) error {
	return h.work(ctx, run.Task{Loop: "spec", Request: words})
}

func (h *hearing) build(ctx context.Context, words run.Post) error {
	return h.work(ctx, run.Task{Loop: "build", Request: words})
}

// firstWord takes a name off the start of a writer's words.
func firstWord(words run.Post) (string, run.Post) {
	end := strings.IndexFunc(words.Text+" ", unicode.IsSpace)
	name := strings.ToLower(strings.Trim(words.Text[:end], "`.,:;"))
	words.Text = strings.TrimSpace(words.Text[end:])
	return name, words
}

func (h *hearing) run(ctx context.Context, words run.Post) error {
	name, words := firstWord(words)
	return h.runLoop(ctx, name, words)
}

// runLoop starts a loop by its name. One that cannot be used gets a reply, and makes no run.
func (h *hearing) runLoop(ctx context.Context, name string, words run.Post) error {
	if command := map[string]func(context.Context, run.Post) error{
		"fix": h.fix, "revise": h.fix, "spec": h.implement, "build": h.build, "review": h.review, "verify": h.verify, "ask": h.ask, "update": h.update,
	}[name]; command != nil {
		return command(ctx, words)
	}
	if loop.KindOf(name) == loop.KindChat {
		return h.reply(ctx, "A chat works on your own files, so it only runs in a terminal: type `huginn` in a clone.")
	}
	var found loop.Loop
	var wrong error
	var names []string
	if err := h.repo.Shelf(ctx, func(s catalog.Catalog) {
		names = slices.DeleteFunc(s.Loops(), func(name string) bool { return loop.KindOf(name) == loop.KindChat })
		if found, wrong = s.Loop(name); wrong == nil {
			wrong = catalog.CheckModels(found, h.Settings.Model)
		}
	}); err != nil {
		return err
	}
	switch {
	case name == "":
		return h.reply(ctx, "Put a loop's name after "+h.command("run")+": "+markdown.Inline(strings.Join(names, ", "))+".")
	case wrong != nil:
		return h.reply(ctx, "That loop cannot be run. Loops are read from the default branch.\n\n"+markdown.Block("text", text.Cut(wrong.Error(), 4000)))
	case len(found.Given) > 0 && !h.Thread.IsPull:
		return h.reply(ctx, "That loop is for pull requests.")
	case found.Schedule != nil: // no push may have told of it yet
		if err := h.reschedule(ctx); err != nil {
			return err
		}
	}
	task := run.Task{Loop: name, Request: words}
	if found.Commits() {
		return h.work(ctx, task)
	}
	return h.start(ctx, task, func(task *run.Task) (string, error) {
		if h.Thread.IsPull {
			return h.aboutPull(ctx, task)
		}
		return h.aboutIssue(ctx, task)
	})
}

func (h *hearing) step(ctx context.Context, words run.Post) error {
	stage, words := firstWord(words)
	r, err := h.preferred(ctx, waiting, func(row store.Row) bool { return row.Branch != "" || !onlooker(row) }, anyRun)
	if err != nil {
		return err
	} else if r == nil {
		return h.reply(ctx, "There has been no run here.")
	}
	onPull, err := h.Store.Ledger.Thread(ctx, h.Repository.ID, cmp.Or(r.Pull, r.Task.Number))
	latest := slices.IndexFunc(onPull, func(row store.Row) bool { return row.ID == r.ID || row.Branch != "" })
	switch {
	case err != nil:
		return err
	case r.Resting() && h.busy():
		return errBusy
	case slices.ContainsFunc(onPull, func(row store.Row) bool { return row.ID == r.ID && (row.Merged || row.Closed) }):
		return h.unlessTold(ctx, "The run's pull request is closed.")
	case r.Conclusion != nil && r.Work.Branch != "" && r.Pull != 0 && latest >= 0 && onPull[latest].ID != r.ID: // it knows nothing of the later commits
		return h.unlessTold(ctx, fmt.Sprintf("The work has gone on in #%d, so ask there.", r.Pull))
	case r.Conclusion == nil && !r.AwaitsStageApproval():
		return h.unlessTold(ctx, "A stage can only be run again at a gate, or once the run has ended.")
	case !r.CanStep(stage):
		possible := slices.DeleteFunc(r.Loop.IDs(), func(id string) bool { return !r.CanStep(id) })
		return h.unlessTold(ctx, "Put one of these stages after "+h.command("step")+": "+markdown.Inline(cmp.Or(strings.Join(possible, ", "), "none has run"))+".")
	}
	if allowed, err := h.withinCaps(ctx, false); !allowed {
		return err
	}
	return h.tell(ctx, r.ID, run.Input{Step: &run.Step{Stage: stage, Words: words}})
}

// steering are the commands that keep their meaning while a run is at a gate or in an interview. There, any other with
// words after it is a sentence: "update the second criterion".
var steering = []string{"approve", "reject", "stop", "step", "remember", "forget"}

// listener is the thread's run that a comment can reach, or nil.
func (h *hearing) listener(ctx context.Context) (*run.Run, error) { return h.newest(ctx, listening) }

// answeredByReporter passes on what a reporter without write access says in an interview. It is only data.
func (h *hearing) answeredByReporter(ctx context.Context, r *run.Run) error {
	if r == nil || !r.Interviewing() || h.Sender.Login != h.Thread.Author.Login {
		return nil
	}
	return h.tell(ctx, r.ID, run.Input{Words: &run.Post{Author: h.Sender.Login, Text: h.Comment.Body}})
}
