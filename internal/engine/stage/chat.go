package stage

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/project"
)

// Seat is a person at their own work tree.
type Seat struct {
	Clone gitops.Clone
	// Hidden are Huginn's own files and folders, which the model must not be given even if they lie in the work tree.
	Hidden []string
	// Stream, if set, is given the model's words as they arrive.
	Stream func(text string)
}

// chat takes one turn. The person's work tree is its only state, so the desk is never rebuilt from the journal:
// a turn lasts no longer than its worker.
func (w *Worker) chat(ctx context.Context) (left run.Left, err error) {
	switch {
	case w.Entry.Result != nil:
	case w.Chat.Turn.Undo:
		err = w.undo(ctx)
	default:
		err = w.reply(ctx)
	}
	if setback, ended := w.setback(err); ended {
		return run.Left{Ending: loop.Halted, Setback: setback}, nil
	}
	return run.Left{Ending: loop.Passed}, err
}

func (w *Worker) reply(ctx context.Context) (err error) {
	var changed []string
	begins := len(w.Entry.Messages) == w.Entry.Inherited
	if begins {
		changed, err = w.sitBeside(ctx)
	} else if w.desk == nil {
		err = run.Setback{Cause: run.Stopped, Reason: "The terminal was closed during the turn."}
	}
	if err != nil {
		return err
	}
	speaker := w.model(ctx, w.desk.role.Model, w.Entry.Stage)
	brief := role.Brief{Run: w.Run, Size: briefSize(speaker.Profile.Window), Runs: w.desk.role.Runs()}
	tools, err := w.desk.workingTools(speaker.Profile)
	if err != nil {
		return err
	}
	if w.Chat.Turn.Plan {
		tools = append(slices.DeleteFunc(tools, func(tool agent.Tool) bool { return !reads(tool.Spec().Name) }), w.submitPlan())
	}
	a := w.agent(ctx, speaker, tools, brief.Size)
	a.Rules, a.OnDelta = role.ChatRules(w.Settings.Rules), w.Origin.Seat.Stream
	a.News = func(ctx context.Context) ([]agent.Message, error) { return w.betweenSteps(ctx, brief.Size) }
	a.Restate = func(context.Context) (string, error) { return "The request under way:\n" + brief.Request(), nil }
	var opening []agent.Message
	if len(w.Entry.Messages) == 0 {
		opening = append(opening, agent.Message{Role: agent.RoleSystem, Text: brief.ChatSystem(w.desk.role)})
	}
	if begins {
		opening = append(opening, agent.Message{Role: agent.RoleUser, Text: brief.Turn(changed)})
	}
	said, err := a.Run(ctx, w.Entry.Messages, opening...)
	if err != nil || w.Entry.Result != nil {
		return err
	}
	return w.Add(ctx, run.Answered{Text: said[len(said)-1].Text})
}

// reads reports whether a tool is known to change nothing.
func reads(tool string) bool {
	return slices.Contains([]string{"read_file", "search", "list_files", "load_skill", role.MapTool}, tool) || strings.HasPrefix(tool, "lsp_") && tool != "lsp_rename"
}

// betweenSteps settles what the last reply's calls have changed, before the model is asked again.
func (w *Worker) betweenSteps(ctx context.Context, limit int) ([]agent.Message, error) {
	note, err := w.offer(ctx)
	if err != nil {
		return nil, err
	}
	news, err := w.news(ctx, limit)
	if note != "" {
		news = slices.Insert(news, 0, agent.Message{Role: agent.RoleUser, Text: note, Nudge: "writes"})
	}
	steps := slices.DeleteFunc(slices.Clone(w.Entry.Messages[w.Entry.Inherited:]), func(m agent.Message) bool { return m.Role != agent.RoleAssistant })
	switch rest := w.Entry.Rest; {
	case err != nil:
		return nil, err
	case rest != nil && !rest.Approved:
		err = run.Setback{Cause: run.Stopped, Reason: "The changes were rejected."}
	case len(steps) >= w.Settings.Run.MaxSteps:
		err = agent.ErrStepLimit
	default:
		return news, nil
	}
	for _, message := range news { // the next turn must know
		err = errors.Join(err, w.Add(ctx, run.Said{Message: message}))
	}
	return nil, err
}

// sitBeside makes the desk a copy of the person's work tree. It is kept from turn to turn, with its builds and its servers.
func (w *Worker) sitBeside(ctx context.Context) (changed []string, err error) {
	if d := w.desk; d != nil {
		d.entry, d.offered = w.Entry, ""
		return w.follow(ctx, d.commit)
	}
	d := &desk{entry: w.Entry}
	if d.role, err = role.Load(w.Stage().Role, w.Loop.Roles); err != nil {
		return nil, err
	}
	nothing, err := w.Site.Mirror.Commit(ctx, gitops.Commit{Message: "Nothing"})
	if err != nil {
		return nil, err
	}
	if d.workspace, err = w.Site.Checkout(ctx, "desk", nothing); err != nil {
		return nil, err
	}
	if err := w.copyWorkTree(ctx, d); err != nil {
		return nil, err
	}
	return nil, w.furnish(ctx, d)
}

// follow brings the desk up to the work tree, which also takes back whatever was not written there.
// It lists the files that are then not as in the given tree.
func (w *Worker) follow(ctx context.Context, expected string) ([]string, error) {
	d, before := w.desk, w.desk.commit
	if err := w.copyWorkTree(ctx, d); err != nil {
		return nil, err
	}
	all, err := w.Site.Mirror.Changes(ctx, before, d.commit)
	if err != nil {
		return nil, err
	}
	d.staleSetup = d.staleSetup || slices.ContainsFunc(pathsOf(all), func(path string) bool { return project.Classify(path) == project.Manifest })
	unexpected, err := w.Site.Mirror.Changes(ctx, expected, d.commit)
	return pathsOf(unexpected), err
}
