package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/route"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
)

// Session is work on one run. It keeps its checkout and its servers while the run rests, for someone who stays to
// answer.
type Session struct {
	engine *Engine
	run    *run.Journal
	config stage.Config
	worker worker
	// refusal, if set, is the run.Setback with which the run ends in place of any work.
	refusal error
	// repo is nil until the run needs it.
	repo *datadir.Repo
}

// worker does a run's stages: a chat's turns, or those of any other loop.
type worker interface {
	// Start is called once the run is prepared, before the first Advance.
	Start(ctx context.Context, repo *datadir.Repo) error
	Advance(ctx context.Context) error
	// AfterInput is called whenever the inbox has been read, even before Start.
	AfterInput(ctx context.Context) error
	Close()
}

// loopWorker is the worker of any loop but a chat.
type loopWorker struct {
	*stage.Worker
	run    *run.Journal
	config stage.Config
}

func (w *loopWorker) Start(_ context.Context, repo *datadir.Repo) error {
	w.Worker = stage.NewWorker(w.run, repo, w.config)
	return nil
}

func (w *loopWorker) AfterInput(context.Context) error { return nil }

// Listen records what the inbox holds, lets the worker act on it, and ends a run that has been told to.
func (s *Session) Listen(ctx context.Context) error {
	j := s.run
	err := j.Hear(ctx)
	if err != nil {
		return err
	}
	err = s.worker.AfterInput(ctx)
	if err != nil || j.Halt == nil {
		return err
	}
	return j.Add(ctx, j.Conclude(*j.Halt))
}

// End ends what the session has started, and removes its folders.
func (s *Session) End() {
	if s.repo != nil {
		s.worker.Close()
		_ = s.repo.Close() // the clean-up finds what is left
	}
	s.config.Servers.Close()
}

// Drive works on the run until it rests.
func (s *Session) Drive(ctx context.Context) error {
	j := s.run
	err := s.Listen(ctx)
	if err != nil || j.Resting() {
		return err
	}
	err = j.Add(ctx, run.TakenUp{})
	if err != nil {
		return err
	}
	for !j.Resting() {
		err := watching(ctx, j, s.step)
		setback, ends := asSetback(err)
		if ends {
			err = j.Add(ctx, j.Conclude(setback))
		}
		if err != nil && !errors.Is(err, run.ErrPaused) {
			return err
		}
		err = s.Listen(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) step(ctx context.Context) error {
	if s.refusal != nil {
		return s.refusal
	}
	if s.run.Task.Kind() == loop.KindRoute { // it needs no repository
		return route.Advance(ctx, s.run, s.engine.Models, s.engine.Settings.Run, s.config.Host.Allowance)
	}
	if s.repo == nil {
		return s.open(ctx)
	}
	err := s.worker.Advance(ctx)
	setback, _ := errors.AsType[run.Setback](err)
	if setback.Cause == run.Environment {
		s.repo.SetTestsPassed(false) // the next run looks whether the repository needs a recipe
	}
	return err
}

// open gives the worker a repository that holds the run's commits. It prepares a run that is new.
func (s *Session) open(ctx context.Context) error {
	e, j := s.engine, s.run
	repo, err := Open(ctx, e.Data, j.Task.Repo, s.config.Host)
	if err != nil {
		return err
	}
	if j.Task.Kind() == loop.KindReview && j.Task.Pull != nil && j.Task.Pull.Fork {
		repo.Isolate() // the critic runs what a stranger has written, and posts what it prints
	}
	repo.Installer.Progress = e.Progress
	repo.TestsDone = e.TestsDone
	if len(j.Loop.Stages) == 0 {
		err = e.prepare(ctx, j, s.config.Host, repo)
	} else {
		err = resume(ctx, j.Run, repo)
	}
	if err == nil {
		err = s.worker.Start(ctx, repo)
	}
	if err != nil {
		_ = repo.Close()
		return err
	}
	s.repo = repo
	return nil
}

// Open opens a repository's folders, with the access that its host gives it.
func Open(ctx context.Context, data *datadir.Dir, repo run.Repo, host stage.Host) (*datadir.Repo, error) {
	if host.Access == nil {
		return data.Open(ctx, repo, host.Remote)
	}
	access, err := host.Access(ctx)
	if err != nil {
		return nil, err
	}
	return data.OpenWithAccess(ctx, repo, host.Remote, access)
}

func asSetback(err error) (run.Setback, bool) {
	if err == nil || errors.Is(err, run.ErrJournal) {
		return run.Setback{}, false
	}
	if errors.Is(err, syscall.ENOSPC) || strings.Contains(err.Error(), "No space left on device") {
		return run.Setback{
			Cause:  run.Fault,
			Reason: "The disk that holds Huginn's data is full. Its operator must make room.",
		}, true
	}
	return errors.AsType[run.Setback](err)
}

// pollInterval is how soon a writer's stop is noticed.
const pollInterval = 500 * time.Millisecond

// watching runs work, and cuts it short with run.ErrPaused when the inbox gets something that cannot wait.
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
			inputs, _ := j.Storage.Inbox(ctx, heard)
			if slices.ContainsFunc(inputs, run.Input.Interrupts) {
				cancel(run.ErrPaused)
			}
		}
	}(j.Heard)
	err := work(ctx)
	if err != nil && ctx.Err() != nil && !errors.Is(err, run.ErrJournal) {
		return context.Cause(ctx)
	}
	return err
}
