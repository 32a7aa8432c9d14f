package stage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// briefSize is the most bytes that a brief or one message may have: about a third of the window.
func briefSize(window int) int { return min(window*3/2, 200_000) }

// model gives the model for a kind of role, with its requests labelled as name's.
func (w *Worker) model(ctx context.Context, kind, name string) model.Model {
	count := w.Entry.Count
	if name != w.Entry.Stage {
		count = len(w.Visits) + 1
	}
	if w.Name != "" {
		name = w.Name + "." + name
	}
	return w.tuned(w.Models.For(ctx, kind, w.ID, fmt.Sprintf("%s/%d", name, count)))
}

// converse lets the role work until the journal holds its result.
func (w *Worker) converse(ctx context.Context) error {
	d, err := w.sit(ctx)
	if err != nil {
		return err
	}
	speaker := w.model(ctx, d.role.Model, w.Entry.Stage)
	brief, err := w.brief(ctx, briefSize(speaker.Profile.Window))
	if err != nil {
		return err
	}
	tools, err := d.workingTools(speaker.Profile)
	if err != nil {
		return err
	}
	closing, unspoken := w.closingTools()
	a := w.agent(ctx, speaker, slices.Concat(tools, closing), brief.Size)
	a.MaxSteps, a.Rules, a.Focus = w.maxSteps(), role.Rules(w.Settings.Rules), brief.Focus()
	a.News = func(ctx context.Context) ([]agent.Message, error) { return w.news(ctx, brief.Size) }
	a.Restate = func(ctx context.Context) (string, error) {
		diff, err := w.uncommitted(ctx)
		return brief.Restated(diff), err
	}
	if unspoken == nil {
		a.Reminder = "Nobody reads plain replies. Go on with a tool, or end the stage by calling " + closing[0].Spec().Name + " or give_up."
	}
	opening := []agent.Message{{Role: agent.RoleSystem, Text: d.role.System(speaker.Profile)}, {Role: agent.RoleUser, Text: brief.String()}}
	if w.Entry.Inherited > 0 { // servers only take a system prompt at the start
		opening = []agent.Message{{Role: agent.RoleUser, Text: brief.Continued(d.role)}}
	}
	said, err := a.Run(ctx, w.Entry.Messages, opening[min(len(w.Entry.Messages)-w.Entry.Inherited, len(opening)):]...)
	switch setback, ended := w.setback(err); {
	case w.Entry.Result != nil:
		return nil
	case ended:
		return w.abandon(ctx, setback)
	case err == nil:
		return w.Add(ctx, unspoken(said[len(said)-1].Text))
	}
	w.leaveDesk() // a call was cut short, so the checkout may be ahead of the journal
	return err
}

// agent has what all conversations share. Size is a brief's.
func (w *Worker) agent(ctx context.Context, speaker model.Model, tools []agent.Tool, size int) agent.Agent {
	return agent.Agent{
		Model: speaker, Summarizer: w.model(ctx, "summary", "compact"), Window: speaker.Profile.Window, Tools: tools,
		Allow: w.allow, OnUsage: w.afford, OnLoss: w.charge, Record: w.recorder(tools), Repeatable: w.repeatable,
		Filter: func(said string) string { return text.Cut(w.Masker.Mask(said), size*5/4) },
	}
}

// maxSteps leaves out those of earlier stages in the same conversation.
func (w *Worker) maxSteps() int {
	steps := w.Settings.Run.MaxSteps
	for _, message := range w.Entry.Messages[:w.Entry.Inherited] {
		if message.Role == agent.RoleAssistant {
			steps++
		}
	}
	return steps
}

func (w *Worker) brief(ctx context.Context, size int) (role.Brief, error) {
	trusted, err := w.Site.Mirror.Tree(w.Trusted)
	if err != nil {
		return role.Brief{}, err
	}
	brief := role.Brief{Run: w.Run, Size: size, Trusted: trusted, Runs: w.desk.role.Runs()}
	if shown := role.Shown(w.Run); !slices.Contains(shown, loop.Change) {
		if red := w.Work.Red; red != nil && slices.Contains(shown, loop.Repro) {
			brief.Test, err = w.Site.Mirror.Diff(ctx, w.Work.Base, w.Work.Head, red.Files...)
		}
		return brief, err
	}
	files, err := w.change(ctx)
	switch w.Stage().Each {
	case loop.Parts:
		brief.Change = scope.Part(*w.Work.Review, w.Entry.Item-1, files, w.seen())
	case loop.BlockingFindings:
		brief.Change = slices.DeleteFunc(slices.Clone(files), func(f review.File) bool { return f.Path != w.Finding().Path })
	default:
		brief.Change = slices.DeleteFunc(slices.Clone(files), func(f review.File) bool { return f.Path == planFile })
	}
	return brief, err
}

// recorder notes the tools beside the first message, and again if a resumed entry has others.
func (w *Worker) recorder(tools []agent.Tool) func(context.Context, agent.Message) error {
	var offered []run.Tool
	for _, tool := range tools {
		offered = append(offered, run.Tool(tool.Spec()))
	}
	return func(ctx context.Context, message agent.Message) error {
		if slices.EqualFunc(offered, w.Entry.Tools, func(a, b run.Tool) bool { return a.Name == b.Name }) {
			return w.record(ctx, run.Said{Message: message})
		}
		return w.record(ctx, run.Said{Message: message, Tools: offered})
	}
}

func (w *Worker) record(ctx context.Context, said run.Said) error {
	// A chat's changes are offered to the person instead, and those of a search for a recipe are thrown away.
	keepsEdits := w.Stage().Produces != loop.Reply && !w.Searching()
	if said.Message.Role == agent.RoleTool && keepsEdits && w.desk.kit.Touched() {
		said.Edits = w.edits(context.WithoutCancel(ctx), w.desk)
	}
	return w.Add(ctx, said)
}

// news gives the model what writers have said since it last heard.
func (w *Worker) news(ctx context.Context, limit int) ([]agent.Message, error) {
	if err := w.Hear(ctx); err != nil {
		return nil, err
	}
	if w.Halt != nil || w.Retest != "" && w.canRetest() {
		return nil, ErrPaused
	}
	words := slices.DeleteFunc(slices.Clone(w.Talk[w.Entry.Told:]), func(r run.Remark) bool { return r.Questions != nil })
	if len(words) == 0 {
		return nil, nil
	}
	return []agent.Message{{Role: agent.RoleUser, Text: role.Talk(words, limit/4)}}, nil
}

// setback tells the errors with which a role has had its chance from those that are the machine's.
func (w *Worker) setback(err error) (run.Setback, bool) {
	in := "in the stage " + w.Entry.Stage
	if failure, ok := errors.AsType[*model.Failure](err); ok {
		return run.Setback{Cause: run.ModelError, Reason: failure.Reason}, true
	}
	switch {
	case errors.Is(err, agent.ErrStepLimit):
		return run.Setback{Cause: run.StepLimit, Reason: fmt.Sprintf("The model used all its %d steps %s.", w.Settings.Run.MaxSteps, in)}, true
	case errors.Is(err, agent.ErrStuck):
		return run.Setback{Cause: run.Stuck, Reason: "The model went round in circles " + in + "."}, true
	case errors.Is(err, agent.ErrNoToolCall):
		return run.Setback{Cause: run.Stuck, Reason: "The model kept answering without calling a tool " + in + "."}, true
	case errors.Is(err, agent.ErrOverflow):
		return run.Setback{Cause: run.ModelError, Reason: "The task does not fit the model's window " + in + "."}, true
	}
	return errors.AsType[run.Setback](err)
}

// abandon ends the role's part. If the tests could not be run, that is the reason, whatever the model made of it.
func (w *Worker) abandon(ctx context.Context, setback run.Setback) error {
	if obstacle := w.desk.obstacle; obstacle != nil {
		setback.Cause, setback.Reason, setback.Output = obstacle.Cause, obstacle.Reason+" "+setback.Reason, obstacle.Output
	}
	return w.Add(ctx, run.Abandoned{Setback: setback})
}
