package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/sync/semaphore"
)

const (
	shortQueueWorkers = 6
	fetchCooldown     = 5 * time.Millisecond
	maxBackoff        = 10 * time.Minute
	// A try is interrupted after tryLimit, and goes on in another. River clears away the jobs of dead workers only
	// if there is such a limit.
	tryLimit = 48 * time.Hour
	// stopLimit is how long jobs get to save their work at the end.
	stopLimit = 22 * time.Second
)

// Capacity is what one process takes on.
type Capacity struct {
	// Runs is how many go on at once, and Labels say which.
	Runs   int
	Labels []string
	// Drain is how long jobs may go on once the work is to end.
	Drain time.Duration
}

// Work does jobs until ctx ends. Do must be safe to repeat, also beside itself.
func (q *Queue) Work(ctx context.Context, capacity Capacity, do func(context.Context, Job) error) error {
	queues := map[string]river.QueueConfig{shortQueue: {MaxWorkers: shortQueueWorkers}, lessonQueue: {MaxWorkers: 1}}
	for _, label := range capacity.Labels {
		queues[queueFor(label)] = river.QueueConfig{MaxWorkers: capacity.Runs}
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &jobWorker{pool: q.pool, log: q.log, do: limitRuns(capacity.Runs, do)})
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		Logger:                      slog.New(onlyWarnings{q.log.Handler()}),
		Workers:                     workers,
		JobTimeout:                  tryLimit,
		FetchCooldown:               fetchCooldown,
		FetchPollInterval:           250 * time.Millisecond,
		PollOnly:                    q.pooled,
		CompletedJobRetentionPeriod: time.Minute,
		Queues:                      queues,
	})
	if err != nil {
		return err
	}
	err = client.Start(context.WithoutCancel(ctx))
	if err != nil {
		return fmt.Errorf("start the queue: %w", err)
	}
	leave := q.register(ctx, capacity.Labels)
	every(ctx, sweepInterval, func() { // the next sweep makes up for one that fails
		_ = q.sweep(ctx)
		_ = q.noteStranded(ctx)
	})
	leave()
	return stop(context.WithoutCancel(ctx), client, capacity.Drain)
}

// stop takes no more jobs, lets those under way go on for a while, and then has them save their work.
func stop(ctx context.Context, client *river.Client[pgx.Tx], drain time.Duration) error {
	draining, cancel := context.WithTimeout(ctx, drain)
	defer cancel()
	if drain > 0 && client.Stop(draining) == nil {
		return nil
	}
	stopping, cancel := context.WithTimeout(ctx, stopLimit)
	defer cancel()
	return client.StopAndCancel(stopping)
}

// limitRuns puts a run off while so many are under way. River only limits each label's queue by itself.
func limitRuns(most int, do func(context.Context, Job) error) func(context.Context, Job) error {
	places := semaphore.NewWeighted(int64(most))
	return func(ctx context.Context, job Job) error {
		if job.Kind != Drive {
			return do(ctx, job)
		}
		if !places.TryAcquire(1) {
			return Later(time.Second)
		}
		defer places.Release(1)
		return do(ctx, job)
	}
}

// jobWorker does River's jobs, and keeps their leases.
type jobWorker struct {
	river.WorkerDefaults[jobArgs]
	pool *pgxpool.Pool
	log  *slog.Logger
	do   func(context.Context, Job) error
}

// errJobFailed is all that River is told. It stores an error unmasked, and Postgres refuses one that holds a NUL.
var errJobFailed = errors.New("the job failed; Huginn's log says why")

// NextRetry tells River when to try a failed job again.
func (*jobWorker) NextRetry(job *river.Job[jobArgs]) time.Time { return time.Now().Add(backoff(job)) }

// backoff is half a second after the first failure, and doubles with each further one.
func backoff(job *river.Job[jobArgs]) time.Duration {
	earlier := job.Args.EarlierFailures + len(job.Errors)
	return min(500*time.Millisecond<<min(earlier, 20), maxBackoff)
}

// Work makes one try. River gives a job up after 25 failures, and the sweep then makes a new one.
func (w *jobWorker) Work(ctx context.Context, riverJob *river.Job[jobArgs]) error {
	lease := jobLease{pool: w.pool, args: riverJob.Args}
	job, err := lease.take(ctx)
	if errors.Is(err, pgx.ErrNoRows) { // it is done, or another River job has replaced this one
		return nil
	}
	if err != nil {
		w.warn(ctx, err)
		return river.JobSnooze(time.Second)
	}
	stopRenewing := keepRenewing(ctx, func(ctx context.Context) { _ = lease.extend(ctx, 0) })
	err = w.doRecovering(ctx, job)
	stopRenewing()

	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	wait, postponed := Postponed(err)
	switch {
	case err == nil:
		w.warn(ctx, lease.finish(saving))
		return nil
	case postponed || ctx.Err() != nil:
		wait = max(wait, 0)
		w.warn(ctx, lease.extend(saving, wait))
		return river.JobSnooze(wait)
	}
	wait = backoff(riverJob)
	w.log.Warn(
		"a job failed and will be tried again",
		"kind",
		job.Kind,
		job.subject(),
		job.Key,
		"in",
		wait,
		"error",
		err,
	)
	w.warn(ctx, lease.fail(saving, wait))
	return errJobFailed
}

// doRecovering makes an error of a panic, so that it counts as a failure of the job.
func (w *jobWorker) doRecovering(ctx context.Context, job Job) (err error) {
	defer func() {
		cause := recover()
		if cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.do(ctx, job)
}

// warn logs that a lease could not be written. It will run out, and the sweep takes the job up again.
func (w *jobWorker) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		w.log.Warn("the database failed during a job", "error", err)
	}
}

// onlyWarnings drops what River logs below that level.
type onlyWarnings struct{ slog.Handler }

func (onlyWarnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
