// Package terminal runs loops on the clone that a person stands in, and prints runs for them.
//
// It only reads that clone, and adds a branch to it. The work tree and the index are never touched.
package terminal

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// Terminal runs loops for the person who typed the command.
type Terminal struct {
	Settings config.Operator
	Masker   *text.Masker
	Log      *slog.Logger
	// In gives answers, and is nil where nobody is there. Progress is told what goes on.
	In       io.Reader
	Progress *Progress
}

func (t Terminal) say(format string, args ...any) {
	fmt.Fprintln(t.Progress, text.Terminal(t.Masker.Mask(fmt.Sprintf(format, args...))))
}

// begin says what the harness starts to run.
func (t Terminal) begin(doing string) { t.Progress.begin(text.Terminal(t.Masker.Mask(doing))) }

// Open gives an engine with a model, and the database, which the caller closes.
func (t Terminal) Open(ctx context.Context) (*engine.Engine, *store.Store, error) {
	err := t.Settings.CheckModel()
	if err != nil {
		return nil, nil, err
	}
	e, err := t.engine(ctx)
	if err != nil {
		return nil, nil, err
	}
	e.Models, err = model.New(t.Settings.Model, t.Log)
	if err != nil {
		return nil, nil, err
	}
	db, err := store.Open(ctx, t.Settings, t.Log)
	if err != nil {
		return nil, nil, err
	}
	e.Experience = learn.NewExperience(db)
	return e, db, nil
}

// Run takes a task to its end, and keeps its journal in the database.
func (t Terminal) Run(ctx context.Context, task run.Task) (ended *run.Run, err error) {
	e, db, err := t.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	defer t.Clean(ctx, e.Data, db, task.Repo.Name)
	id, err := permit.StartInTerminal(ctx, db, task, t.Masker)
	if err != nil {
		return nil, err
	}
	err = db.Leases.Drive(ctx, id, config.Caps{}, func(ctx context.Context, lease store.Lease) error {
		ended = lease.Run
		defer learn.NewScores(db, t.Log).CountIfEnded(ctx, lease.Run)
		return t.drive(
			ctx,
			e,
			lease.Journal,
			func(input run.Input) error { return permit.FromTerminal(ctx, db, id, input) },
		)
	})
	return ended, err
}

// Check is Run for a loop without a role. It needs no model and no database.
func (t Terminal) Check(ctx context.Context, task run.Task) (*run.Run, error) {
	e, err := t.engine(ctx)
	if err != nil {
		return nil, err
	}
	defer t.Clean(ctx, e.Data, nil, task.Repo.Name)
	j := &run.Journal{Run: &run.Run{ID: run.NewID()}, Storage: unkept{}}
	err = j.Add(ctx, run.Started{Task: task})
	if err != nil {
		return nil, err
	}
	return j.Run, t.drive(ctx, e, j, nil)
}

// unkept is the storage of a run that nobody will resume.
type unkept struct{}

func (unkept) Append(context.Context, run.Record, *run.Run) error { return nil }
func (unkept) Inbox(context.Context, int) ([]run.Input, error)    { return nil, nil }

func (t Terminal) engine(ctx context.Context) (*engine.Engine, error) {
	data, err := datadir.New(ctx, t.Settings)
	return &engine.Engine{
		Settings:  t.Settings,
		Data:      data,
		Log:       t.Log,
		Progress:  t.begin,
		TestsDone: t.Progress.count,
	}, err
}

func (t Terminal) drive(ctx context.Context, e *engine.Engine, j *run.Journal, tell func(run.Input) error) error {
	j.Masker, j.Watch = t.Masker, func(event run.Event, r *run.Run) {
		line := progress(event, r)
		if line != "" {
			t.say("%s", line)
		}
	}
	defer t.Progress.end()
	origin := stage.Host{Remote: gitops.Remote{URL: j.Task.Repo.CloneURL}}
	keys := &keyboard{in: bufio.NewReader(cmp.Or[io.Reader](t.In, strings.NewReader("")))}
	for {
		err := e.Drive(ctx, j, origin)
		switch {
		case j.Conclusion != nil || errors.Is(err, run.ErrJournal):
			return err
		case ctx.Err() != nil:
			return j.Add(ctx, j.Conclude(run.Setback{Cause: run.Stopped, Reason: "The run was interrupted."}))
		case err != nil:
			return j.Add(ctx, j.Conclude(run.Setback{Cause: run.Fault, Reason: err.Error()}))
		}
		err = t.answer(ctx, keys, j, tell)
		if j.Conclusion != nil || err != nil && ctx.Err() == nil {
			return err
		}
	}
}
