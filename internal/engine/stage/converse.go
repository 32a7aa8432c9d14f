package stage

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/checkout"
	"github.com/huginn-bot/huginn/internal/engine/conversation"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/result"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/review"
)

// converse lets the role work until the journal holds its result.
func (w *Worker) converse(ctx context.Context) error {
	c, err := w.openCheckout(ctx)
	if err != nil {
		return err
	}
	speaker := w.models.For(ctx, c.Role.Model, w.run.Entry.Stage)
	brief, err := w.brief(ctx, conversation.BriefSize(speaker.Profile.Window))
	if err != nil {
		return err
	}
	results := w.resultTools(c)
	closing, fromReply := results.ForStage()
	closer := closing[0].Spec().Name
	working, err := c.WorkingTools(speaker.Profile)
	if err != nil {
		return err
	}
	tools := slices.Concat(working, closing)
	system := c.Role.System(speaker.Profile)
	team := w.teamOf(speaker)
	if team != nil {
		all, err := team.tools(c, results, speaker.Profile)
		if err != nil {
			return err
		}
		tools = inPlaceOf(all, tools, closer)
		system = role.TeamSystem()
		brief.Part = c.Role.Prompt + "\n\n" + barredAmong(tools)
	}
	opening, err := w.opening(ctx, system, brief)
	if err != nil {
		return err
	}
	a := w.models.Agent(ctx, speaker, role.RareOnDemand(tools, speaker.Profile), c.Edits)
	a.MaxSteps = w.maxSteps()
	a.Rules = role.Rules(w.run.Settings.Rules)
	a.Focus = brief.Focus()
	a.News = func(ctx context.Context) ([]agent.Message, error) { return w.news(ctx, brief.Size) }
	a.Restate = func(ctx context.Context) (string, error) {
		diff, err := w.checkout.Uncommitted(ctx)
		return brief.Restated(diff), err
	}
	if fromReply == nil {
		a.Reminder = "Nobody reads plain replies. Go on with a tool, or end the stage by calling " + closer + " or give_up."
	}
	said, err := a.Run(ctx, w.run.Entry.Messages, opening...)
	setback, ended := conversation.Setback(w.run.Run, err)
	switch {
	case w.run.Entry.Result != nil:
		return nil
	case ended:
		return results.Abandon(ctx, setback)
	case err == nil:
		return w.run.Add(ctx, fromReply(said[len(said)-1].Text))
	}
	w.closeCheckout() // a call was cut short, so the checkout may be ahead of the journal
	return err
}

func (w *Worker) resultTools(c *checkout.Checkout) *result.Tools {
	return result.New(w.run, w.repo, c, result.Deps{Diffs: w.diffs, Probes: w.probes, History: w.history})
}

// news is what writers have said since the model's last step, and what the search of the history has found.
func (w *Worker) news(ctx context.Context, size int) ([]agent.Message, error) {
	said, err := conversation.News(ctx, w.run, size)
	if err == nil {
		err = w.history.Await(ctx, 0)
	}
	return append(said, role.HistoryNews(w.run.Run, size)...), err
}

// opening gives those of the entry's first messages that the journal does not have yet.
func (w *Worker) opening(ctx context.Context, system string, brief role.Brief) ([]agent.Message, error) {
	entry := w.run.Entry
	said := entry.Messages[entry.Inherited:]
	switch {
	case slices.ContainsFunc(said, func(m agent.Message) bool { return m.Role == agent.RoleAssistant }):
		return nil, nil
	case entry.Inherited > 0 && len(said) > 0:
		return nil, nil
	case entry.Inherited > 0: // servers only take a system prompt at the start
		return []agent.Message{{Role: agent.RoleUser, Text: brief.Continued(w.checkout.Role)}}, nil
	}
	err := w.code.addTo(ctx, &brief, w.checkout)
	if err != nil {
		return nil, err
	}
	opening := append([]agent.Message{{Role: agent.RoleSystem, Text: system}}, brief.Opening()...)
	return opening[min(len(said), len(opening)):], nil
}

// maxSteps leaves out those of earlier stages in the same conversation.
func (w *Worker) maxSteps() int {
	steps := w.run.Settings.Run.MaxSteps
	for _, message := range w.run.Entry.Messages[:w.run.Entry.Inherited] {
		if message.Role == agent.RoleAssistant {
			steps++
		}
	}
	return steps
}

func (w *Worker) brief(ctx context.Context, size int) (role.Brief, error) {
	trusted, err := w.repo.Mirror.Tree(w.run.Trusted)
	if err != nil {
		return role.Brief{}, err
	}
	brief := role.Brief{Run: w.run.Run, Size: size, Trusted: trusted, Runs: w.checkout.Role.Runs()}
	brief.Compares = w.checkout.Role.Compares() && w.run.CanCompare()
	shown := role.Shown(w.run.Run)
	if !slices.Contains(shown, loop.Change) {
		red := w.run.Work.Red
		if red != nil && slices.Contains(shown, loop.Repro) {
			brief.Test, err = w.repo.Mirror.Diff(ctx, w.run.Work.Base, w.run.Work.Head, red.Files...)
		}
		return brief, err
	}
	files, err := w.diffs.Change(ctx, w.run.Run)
	switch w.run.Stage().Each {
	case loop.Parts:
		brief.Change = scope.Part(*w.run.Work.Review, w.run.Entry.Item-1, files, scope.Seen(w.run.Task))
		if w.run.Entry.Item == 1 {
			brief.Unshown = scope.Skipped(*w.run.Work.Review, files)
		}
	case loop.BlockingFindings:
		brief.Change = slices.DeleteFunc(
			slices.Clone(files),
			func(f review.File) bool { return f.Path != w.run.Finding().Path },
		)
	default:
		brief.Change = slices.DeleteFunc(
			slices.Clone(files),
			func(f review.File) bool { return f.Path == run.PlanFile },
		)
	}
	return brief, err
}
