package serve

import (
	"context"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/memory"
	"github.com/huginn-bot/huginn/internal/store"
)

const (
	// A lesson is dropped once it has failed, or taken its worker with it, so many times.
	learningTries = 3
	learningLimit = 20 * time.Minute
)

// learn draws the lesson of a run's merged pull request.
func (w *worker) learn(ctx context.Context, job store.Job) error {
	if job.Failures >= learningTries {
		w.Log.Warn("nothing was learnt from a merged pull request, since that kept failing", "run", job.Key)
		return nil
	}
	return w.db.Leases.Learn(ctx, job.Key, func(ctx context.Context, lease store.Lease) (store.Lesson, error) {
		if lease.Crashes >= learningTries {
			return store.Lesson{}, nil
		}
		ctx, cancel := context.WithTimeout(ctx, learningLimit)
		defer cancel()
		r := w.journal(lease).Run
		evidence, err := w.gather(ctx, r)
		if err != nil {
			return store.Lesson{}, err
		}
		cheap := w.engine.Models.For(ctx, "summary", r.ID, "learn/1")
		return memory.Learner{
			Library:   w.db.Knowledge,
			Model:     cheap,
			Window:    cheap.Profile.Window,
			Allowance: w.allowance(r.Task.Repo.ID),
			Masker:    w.Masker,
		}.Learn(
			ctx,
			r,
			evidence,
		)
	})
}

func (w *worker) gather(ctx context.Context, r *run.Run) (none memory.Evidence, err error) {
	repo, err := w.app.Repo(ctx, r.Task.Repo)
	if err != nil {
		return none, err
	}
	settings, err := repo.Settings(ctx, w.Settings)
	if err != nil || !settings.Memory.Enabled { // as they are now
		return none, err
	}
	merge, err := w.intake.Merge(ctx, repo, r.Pull)
	if err != nil {
		return none, err
	}
	journal, err := w.db.Journals.OfPull(ctx, r.Task.Repo.ID, r.Pull)
	if err != nil || len(journal)+len(merge.Remarks) == 0 {
		return none, err
	}
	checkout, err := w.engine.Data.Open(ctx, r.Task.Repo, repo.Host(w.Settings).Remote)
	if err != nil {
		return none, err
	}
	defer checkout.Close()
	err = checkout.Need(ctx, merge.Base, merge.Head, merge.Commit)
	if err != nil {
		return none, err
	}
	return memory.Gather(ctx, checkout.Mirror, r.Task.Repo, merge, journal)
}
