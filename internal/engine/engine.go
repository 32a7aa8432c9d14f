// Package engine drives a run through its loop. It knows neither GitHub nor SQL: it reads an inbox, writes a
// journal and pushes to a remote, so a run from a terminal is the same run.
package engine

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/chat"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/tool/mcp"
)

// Engine is what all runs on a machine share.
type Engine struct {
	Settings config.Operator
	Data     *datadir.Dir
	// Models may be nil for loops without a role.
	Models *model.Client
	// Progress, if set, is told what the harness starts to run.
	Progress func(doing string)
	// TestsDone, if set, is told how far a run of tests has got, as in "41 tests".
	TestsDone func(done string)
	// Log, if set, is told of what a run has to do without.
	Log *slog.Logger
	// Experience may be nil.
	Experience Experience
}

// Experience is what earlier runs have taught. A run does without whatever it fails to give.
type Experience interface {
	Recall(
		ctx context.Context,
		repo run.Repo,
		about string,
		settings config.Repository,
		trusted *gitops.Tree,
	) (run.Memory, error)
	Promoted(ctx context.Context, repo run.Repo, model agent.Author) (run.Tuning, error)
	Recipes
}

func (e *Engine) log() *slog.Logger { return cmp.Or(e.Log, slog.New(slog.DiscardHandler)) }

// Listen records what the inbox holds, and ends a run that has been told to. It needs no checkout.
func Listen(ctx context.Context, j *run.Journal) error {
	err := j.Hear(ctx)
	if err != nil || j.Halt == nil {
		return err
	}
	return j.Add(ctx, j.Conclude(*j.Halt))
}

// Drive works on a run until it rests. After an error it has not ended, and can be loaded and driven again.
func (e *Engine) Drive(ctx context.Context, j *run.Journal, host stage.Host) error {
	config := e.config(j, host)
	session := &Session{engine: e, run: j, config: config, worker: &loopWorker{run: j, config: config}}
	if j.Task.Kind() == loop.KindChat {
		const reason = "A chat needs a person at their work tree. Open one with `huginn` in a clone."
		session.refusal = run.Setback{Cause: run.BadSettings, Reason: reason}
	}
	defer session.End()
	return session.Drive(ctx)
}

// BeginChat gives a session on a person's own work tree. It starts nothing until it is driven.
func (e *Engine) BeginChat(j *run.Journal, user chat.User) *Session {
	config := e.config(j, stage.Host{Remote: gitops.Remote{URL: user.Clone.Dir}})
	return &Session{engine: e, run: j, config: config, worker: chat.New(j, user, e.Data, config)}
}

func (e *Engine) config(j *run.Journal, host stage.Host) stage.Config {
	warn := func(server string, err error) {
		const message = "an MCP server cannot be used, so the run goes on without its tools"
		e.log().Warn(message, "run", j.ID, "server", server, "error", err)
	}
	servers := &mcp.Servers{Settings: e.Settings.MCP, Repository: j.Task.Repo.Name, Wrap: role.Data, Warn: warn}
	return stage.Config{Host: host, Models: e.Models, Policy: e.Settings.Sandbox, Servers: servers}
}
