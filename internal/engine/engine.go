// Package engine drives a run through its loop. It knows neither GitHub nor SQL: it reads an inbox, writes a
// journal and pushes to an origin, so a run from a terminal is the same run.
package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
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
	// Log, if set, is told of what a run has to do without.
	Log *slog.Logger
	// Experience may be nil.
	Experience Experience
}

// Experience is what earlier runs have taught. A run does without whatever it fails to give.
type Experience interface {
	Recall(ctx context.Context, repo run.Repo, about string, settings config.Repository, trusted *gitops.Tree) (run.Memory, error)
	Promoted(ctx context.Context, repo run.Repo, model string) (run.Tuning, error)
	Recipes
}

func (e *Engine) log() *slog.Logger { return cmp.Or(e.Log, slog.New(slog.DiscardHandler)) }

// Listen records what the inbox holds, and ends a run that has been told to. It needs no checkout.
func Listen(ctx context.Context, j *run.Journal) error {
	if err := j.Hear(ctx); err != nil || j.Halt == nil {
		return err
	}
	return j.Add(ctx, j.Conclude(*j.Halt))
}

// Drive works on a run until it rests. After an error it has not ended, and can be loaded and driven again.
func (e *Engine) Drive(ctx context.Context, j *run.Journal, origin stage.Host) error {
	shift := e.Begin(j, origin)
	defer shift.End()
	return shift.Drive(ctx)
}

// Shift is work on one run that keeps its checkout and its servers while the run rests, for someone who stays to answer.
type Shift struct {
	engine *Engine
	worker *stage.Worker
}

// Begin starts nothing until the shift is driven.
func (e *Engine) Begin(j *run.Journal, origin stage.Host) Shift {
	servers := &mcp.Servers{Settings: e.Settings.MCP, Repository: j.Task.Repo.Name, Wrap: role.Data, Warn: func(server string, err error) {
		e.log().Warn("an MCP server cannot be used, so the run goes on without its tools", "run", j.ID, "server", server, "error", err)
	}}
	worker := &stage.Worker{Journal: j, Origin: origin, Models: e.Models, Policy: e.Settings.Sandbox, Servers: servers}
	if origin.Seat != nil {
		worker.Versions = e.Data.Versions(j.Task.Repo, j.ID)
	}
	return Shift{e, worker}
}

// Listen is the function of that name for a run that may be a chat. It also writes the files that have been accepted,
// so that none is lost when the run then ends.
func (s Shift) Listen(ctx context.Context) error {
	j := s.worker.Journal
	if err := j.Hear(ctx); err != nil {
		return err
	}
	if err := s.worker.WriteAccepted(ctx); err != nil || j.Halt == nil {
		return err
	}
	return j.Add(ctx, j.Conclude(*j.Halt))
}

// End ends what the shift has started, and removes its folders.
func (s Shift) End() {
	s.worker.Close()
	s.worker.Servers.Close()
}

// Drive works on the run until it rests.
func (s Shift) Drive(ctx context.Context) error {
	e, w, j := s.engine, s.worker, s.worker.Journal
	if err := s.Listen(ctx); err != nil || j.Resting() {
		return err
	}
	if err := j.Add(ctx, run.TakenUp{}); err != nil {
		return err
	}
	for !j.Resting() {
		err := watching(ctx, j, func(ctx context.Context) error { return e.step(ctx, w) })
		if setback, ends := asSetback(err); ends {
			err = j.Add(ctx, j.Conclude(setback))
		}
		if err != nil && !errors.Is(err, stage.ErrPaused) {
			return err
		}
		if err := s.Listen(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) step(ctx context.Context, w *stage.Worker) error {
	if w.Site == nil {
		return e.open(ctx, w)
	}
	err := w.Advance(ctx)
	if setback, _ := errors.AsType[run.Setback](err); setback.Cause == run.Environment {
		w.Site.SetTestsPassed(false) // the next run looks whether the repository needs a recipe
	}
	return err
}

func asSetback(err error) (run.Setback, bool) {
	if err == nil || errors.Is(err, run.ErrJournal) {
		return run.Setback{}, false
	}
	if errors.Is(err, syscall.ENOSPC) || strings.Contains(err.Error(), "No space left on device") {
		return run.Setback{Cause: run.Fault, Reason: "The disk that holds Huginn's data is full. Its operator must make room."}, true
	}
	return errors.AsType[run.Setback](err)
}

// pollInterval is how soon a writer's stop is noticed.
const pollInterval = 500 * time.Millisecond

// watching runs work, and cuts it short with stage.ErrPaused when the inbox gets something that cannot wait.
func watching(ctx context.Context, j *run.Journal, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func(heard int) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pollInterval):
			}
			// If the inbox cannot be read, the work's next event finds that out.
			if inputs, _ := j.Storage.Inbox(ctx, heard); slices.ContainsFunc(inputs, run.Input.Interrupts) {
				cancel(stage.ErrPaused)
			}
		}
	}(j.Heard)
	err := work(ctx)
	if err != nil && ctx.Err() != nil && !errors.Is(err, run.ErrJournal) {
		return context.Cause(ctx)
	}
	return err
}
