// Package chat runs the loop in which a person and a model take turns on the person's own work tree.
//
// The model works on a copy. After each step its changes are offered to the person, and written if they are accepted.
package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/checkout"
	"github.com/huginn-bot/huginn/internal/engine/conversation"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/result"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/model"
)

// User is a person at their own work tree.
type User struct {
	Clone gitops.Clone
	// Hidden are Huginn's own files and folders, which the model must not be given even if they lie in the work tree.
	Hidden []string
	// Stream, if set, is given the model's words as they arrive.
	Stream func(text string)
}

// Chat takes the turns of one run.
type Chat struct {
	run    *run.Journal
	user   User
	data   *datadir.Dir
	config stage.Config
	models *conversation.Models
	writer writer

	// repo is nil until Start, and checkout until the first turn.
	repo     *datadir.Repo
	checkout *checkout.Checkout
	// offered is the tree whose changes wait for the person's answer.
	offered string
	// dropped are that step's changes which could not be offered.
	dropped []run.Outcome
	// unlocked tells the model of lockfiles that could not follow that step's changes.
	unlocked []agent.Message
	// screen finds the person's files that are to be left out of the copy.
	screen worktree.Screen
}

// New makes a chat. It starts nothing.
func New(j *run.Journal, user User, data *datadir.Dir, config stage.Config) *Chat {
	config.OwnFiles = true
	return &Chat{
		run:    j,
		user:   user,
		data:   data,
		config: config,
		models: conversation.NewModels(j, config.Models, config.Host.Allowance),
		writer: writer{run: j, dir: user.Clone.Dir, versions: data.Versions(j.Task.Repo, j.ID)},
	}
}

// Start gives the chat its repository, with a mirror of its own for the copies of the person's files.
func (c *Chat) Start(ctx context.Context, repo *datadir.Repo) error {
	err := c.data.Isolate(ctx, repo)
	if err != nil {
		return err
	}
	c.repo = repo
	return nil
}

// Advance does the one thing that the journal calls for next. A run.Setback among its errors ends the run.
func (c *Chat) Advance(ctx context.Context) error {
	succeeded, err := stage.FollowLoop(ctx, c.run, c.turn)
	if succeeded {
		return c.run.Add(ctx, run.Succeeded())
	}
	return err
}

// AfterInput writes the files that the person has accepted, so that none is lost if the run now ends.
func (c *Chat) AfterInput(ctx context.Context) error { return c.writer.writeAccepted(ctx) }

// Close ends what the model's tools have started.
func (c *Chat) Close() {
	if c.checkout != nil {
		c.checkout.Close()
	}
}

// turn takes one turn. The person's work tree is its only state, so the checkout is never rebuilt from the journal:
// a turn lasts no longer than its process.
func (c *Chat) turn(ctx context.Context) (left run.Left, err error) {
	switch {
	case c.run.Entry.Result != nil, c.run.Chat.Turn.Clear:
	case c.run.Chat.Turn.Compact:
		err = c.compact(ctx)
	case c.run.Chat.Turn.Undo:
		err = c.undo(ctx)
	default:
		err = c.reply(ctx)
	}
	setback, ended := conversation.Setback(c.run.Run, err)
	if ended {
		return run.Left{Ending: loop.Halted, Setback: setback}, nil
	}
	return run.Left{Ending: loop.Passed}, err
}

// speaker is the model that the person has chosen, or else the role's.
func (c *Chat) speaker(ctx context.Context, kind string) model.Model {
	return c.models.Named(ctx, cmp.Or(c.run.Chat.Turn.Model, c.models.NameFor(kind)), c.run.Entry.Stage)
}

func (c *Chat) compact(ctx context.Context) error {
	speaker := c.speaker(ctx, "")
	brief := role.Brief{Run: c.run.Run, Size: conversation.BriefSize(speaker.Profile.Window)}
	a := c.models.Agent(ctx, speaker, nil, nil)
	a.Restate = func(context.Context) (string, error) { return brief.AfterSummary(), nil }
	_, err := a.Compact(ctx, c.run.Entry.Messages)
	return err
}

// begin brings the copy up to the work tree, and finds what the model has to be told of it.
func (c *Chat) begin(ctx context.Context) (news role.TurnNews, err error) {
	news.Changed, err = c.refreshCopy(ctx)
	if err != nil {
		return news, err
	}
	news.Mentioned = mentioned(c.checkout.Tree, c.run.Chat.Turn.Words)
	changed, err := c.followGuidance(ctx)
	news.Guidance = changed && c.run.Chat.Reguided
	return news, err
}

func (c *Chat) reply(ctx context.Context) (err error) {
	var news role.TurnNews
	begins := len(c.run.Entry.Messages) == c.run.Entry.Inherited
	if begins {
		news, err = c.begin(ctx)
	} else if c.checkout == nil {
		err = run.Setback{Cause: run.Stopped, Reason: "The terminal was closed during the turn."}
	}
	if err != nil {
		return err
	}
	speaker := c.speaker(ctx, c.checkout.Role.Model)
	brief := role.Brief{
		Run:  c.run.Run,
		Size: conversation.BriefSize(speaker.Profile.Window),
		Runs: c.checkout.Role.Runs(),
	}
	tools, err := c.checkout.WorkingTools(speaker.Profile)
	if err != nil {
		return err
	}
	if c.run.Chat.Turn.Plan {
		tools = append(
			slices.DeleteFunc(tools, func(tool agent.Tool) bool { return !reads(tool.Spec().Name) }),
			result.SubmitPlan(c.run),
		)
	}
	tools = role.RareOnDemand(tools, speaker.Profile)
	a := c.models.Agent(ctx, speaker, tools, nil) // changes are offered to the person, not recorded as edits
	a.Rules = role.ChatRules(c.run.Settings.Rules)
	a.OnDelta = c.user.Stream
	a.News = func(ctx context.Context) ([]agent.Message, error) { return c.betweenSteps(ctx, brief.Size) }
	a.Restate = func(context.Context) (string, error) { return brief.AfterSummary(), nil }
	var opening []agent.Message
	if len(c.run.Entry.Messages) == 0 {
		opening = append(opening, agent.Message{Role: agent.RoleSystem, Text: brief.ChatSystem(c.checkout.Role)})
	}
	if begins {
		opening = append(opening, agent.Message{Role: agent.RoleUser, Text: brief.Turn(news)})
	}
	said, err := a.Run(ctx, c.run.Entry.Messages, opening...)
	if err != nil || c.run.Entry.Result != nil {
		return err
	}
	return c.run.Add(ctx, run.Answered{Text: said[len(said)-1].Text})
}

// reads reports whether a tool is known to change nothing.
func reads(tool string) bool {
	return slices.Contains([]string{"read_file", "search", "list_files", "load_skill", role.MapTool}, tool) ||
		strings.HasPrefix(tool, "lsp_") && tool != "lsp_rename"
}

// betweenSteps settles what the last reply's calls have changed, before the model is asked again.
func (c *Chat) betweenSteps(ctx context.Context, limit int) ([]agent.Message, error) {
	// A lockfile is offered together with its manifest.
	err := c.checkout.UpdateLockfiles(ctx)
	if agent.Refused(err) {
		message := agent.Message{Role: agent.RoleUser, Text: role.Data("the harness", err.Error()), Nudge: "writes"}
		c.unlocked = append(c.unlocked, message)
		err = nil
	}
	if err != nil {
		return nil, err
	}
	note, err := c.offer(ctx)
	if err != nil {
		return nil, err
	}
	news, err := conversation.News(ctx, c.run, limit)
	news = append(c.unlocked, news...)
	c.unlocked = nil
	if note != "" {
		news = slices.Insert(news, 0, agent.Message{Role: agent.RoleUser, Text: note, Nudge: "writes"})
	}
	steps := slices.DeleteFunc(
		slices.Clone(c.run.Entry.Messages[c.run.Entry.Inherited:]),
		func(m agent.Message) bool { return m.Role != agent.RoleAssistant },
	)
	rest := c.run.Entry.Rest
	switch {
	case err != nil:
		return nil, err
	case rest != nil && !rest.Approved:
		err = run.Setback{Cause: run.Stopped, Reason: "The changes were rejected."}
	case len(steps) >= c.run.Settings.Run.MaxSteps:
		err = agent.ErrStepLimit
	default:
		return news, nil
	}
	for _, message := range news { // the next turn must know
		err = errors.Join(err, c.run.Add(ctx, run.Said{Message: message}))
	}
	return nil, err
}
