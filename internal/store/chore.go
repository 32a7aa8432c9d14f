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
)

// Queue holds the jobs that are still to be done, and hands them to workers.
type Queue struct {
	pool *pgxpool.Pool
	// inserter only inserts jobs. Work has a client of its own.
	inserter *river.Client[pgx.Tx]
	log      *slog.Logger
}

// JobKind is a kind of chore. The values are a stored format.
type JobKind string

// The kinds. A delivery's key is its id, and the others' is a run's.
const (
	// Deliver acts on a webhook.
	Deliver JobKind = "deliver"
	// Drive works on a run.
	Drive JobKind = "drive"
	// Listen has a run read its inbox.
	Listen JobKind = "listen"
	// Show brings GitHub up to date.
	Show JobKind = "show"
	// Learn draws the lesson of a run's merged pull request. It has a worker of its own, so nothing waits for it.
	Learn JobKind = "learn"
)

// Job is something to do, perhaps more than once. It is kept until it has been done.
type Job struct {
	Kind JobKind
	Key  string
	// Failures counts the tries in a row that ended in an error.
	Failures int
}

// subject is what its key is the id of.
func (c Job) subject() string {
	if c.Kind == Deliver {
		return "delivery"
	}
	return "run"
}

// Backlog is the chores of one kind that are still to be done.
type Backlog struct {
	Kind   JobKind
	Depth  int
	Oldest time.Duration
}

// Backlogs has an entry for each kind. A run only counts while no worker holds it.
func (q *Queue) Backlogs(ctx context.Context) ([]Backlog, error) {
	rows, _ := q.pool.Query(ctx, `
		WITH waiting AS (
			SELECT kind, since FROM chores
			WHERE kind <> $2 OR NOT EXISTS (SELECT FROM runs WHERE id = key AND lease_until > now()))
		SELECT kind, count(since), coalesce(now() - min(since), '0') FROM unnest($1::text[]) kind LEFT JOIN waiting USING (kind) GROUP BY kind`,
		[]JobKind{Deliver, Drive, Listen, Show, Learn}, Drive)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Backlog])
}

// Later is the error of a chore that cannot be done yet. Any error with its method counts as one.
type Later time.Duration

func (l Later) Error() string { return fmt.Sprintf("try again in %v", time.Duration(l)) }

// RetryAfter is how long to wait.
func (l Later) RetryAfter() time.Duration { return time.Duration(l) }

// Postponed reports whether an error only asks for patience, and for how long.
func Postponed(err error) (time.Duration, bool) {
	later, ok := errors.AsType[interface {
		error
		RetryAfter() time.Duration
	}](err)
	if !ok {
		return 0, false
	}
	return later.RetryAfter(), true
}

const (
	// A chore or a run that nobody has renewed for leaseTime is taken to have lost its worker.
	leaseTime     = 8 * time.Second
	renewInterval = 2 * time.Second
	sweepInterval = 500 * time.Millisecond
	fetchCooldown = 5 * time.Millisecond
	maxBackoff    = 10 * time.Minute

	errandWorkers          = 6
	errands, runs, lessons = "errands", "runs", "lessons"
)

// ringing is the River job that calls a worker to a chore.
type ringing struct {
	Chore JobKind `json:"chore"`
	Key   string  `json:"key"`
}

func (ringing) Kind() string { return "chore.v1" }

func (q *Queue) call(ctx context.Context, tx pgx.Tx, jobs []ringing) error {
	byRun, err := priorities(ctx, tx, jobs)
	if err != nil {
		return err
	}
	params := make([]river.InsertManyParams, len(jobs))
	for i, job := range jobs {
		params[i] = river.InsertManyParams{Args: job, InsertOpts: &river.InsertOpts{Queue: errands, MaxAttempts: 1}}
		switch job.Chore {
		case Drive:
			params[i].InsertOpts.Queue = runs
			params[i].InsertOpts.Priority = byRun[job.Key]
		case Learn:
			params[i].InsertOpts.Queue = lessons
		}
	}
	if len(params) == 0 {
		return nil
	}
	_, err = q.inserter.InsertManyTx(ctx, tx, params)
	return err
}

// ring has a chore done once more, at once or after a delay in which further rings are merged.
func (q *Queue) ring(ctx context.Context, tx pgx.Tx, kind JobKind, key string, delay time.Duration) error {
	due := delay
	if delay == 0 {
		due = leaseTime
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO chores (kind, key, due_at) VALUES ($1, $2, now() + $3)
		ON CONFLICT (kind, key) DO UPDATE SET rung = chores.rung + 1, due_at = least(chores.due_at, excluded.due_at)`, kind, key, due)
	if err != nil || delay > 0 {
		return err
	}
	return q.call(ctx, tx, []ringing{{kind, key}})
}

// sweep rings again for the chores that are due: those that were put off, and those whose worker has died.
func (q *Queue) sweep(ctx context.Context) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			WITH due AS (
				UPDATE chores SET due_at = now() + $1
				WHERE (kind, key) IN (SELECT kind, key FROM chores WHERE due_at <= now() ORDER BY due_at LIMIT 1000 FOR UPDATE SKIP LOCKED)
				RETURNING kind, key)
			SELECT kind, key FROM due
			WHERE NOT EXISTS (SELECT FROM river_job job WHERE job.state = 'available' AND job.args->>'chore' = due.kind AND job.args->>'key' = due.key)`, leaseTime)
		jobs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[ringing])
		if err != nil {
			return err
		}
		return q.call(ctx, tx, jobs)
	})
}

// stopLimit is how long chores get to save their work at the end.
const stopLimit = 22 * time.Second

// Work does chores until ctx ends, at most so many runs at once. Do must be safe to repeat, also beside itself.
func (q *Queue) Work(ctx context.Context, workers int, do func(context.Context, Job) error) error {
	registry := river.NewWorkers()
	river.AddWorker(registry, river.WorkFunc(func(ctx context.Context, job *river.Job[ringing]) error {
		if err := q.attend(ctx, Job{Kind: job.Args.Chore, Key: job.Args.Key}, do); err != nil && ctx.Err() == nil {
			q.log.Warn("the database failed during a chore", "error", err)
		}
		return nil
	}))
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		Logger: q.quietLog(), Workers: registry, JobTimeout: -1, FetchCooldown: fetchCooldown, FetchPollInterval: 250 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Minute,
		Queues:                      map[string]river.QueueConfig{errands: {MaxWorkers: errandWorkers}, runs: {MaxWorkers: workers}, lessons: {MaxWorkers: 1}},
	})
	if err != nil {
		return err
	}
	if err := client.Start(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("start the queue: %w", err)
	}
	every(ctx, sweepInterval, func() { _ = q.sweep(ctx) }) // the next sweep makes up for one that fails
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopLimit)
	defer cancel()
	return client.StopAndCancel(stopping)
}

// attend does a chore, and keeps it unless that has ended it.
func (q *Queue) attend(ctx context.Context, chore Job, do func(context.Context, Job) error) error {
	const put = `UPDATE chores SET due_at = now() + $3 WHERE kind = $1 AND key = $2`
	var rung int64
	err := q.pool.QueryRow(ctx, put+` RETURNING rung, failures`, chore.Kind, chore.Key, leaseTime).Scan(&rung, &chore.Failures)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	stopRenewing := keep(ctx, func(ctx context.Context) { _, _ = q.pool.Exec(ctx, put, chore.Kind, chore.Key, leaseTime) })
	err = shielded(ctx, chore, do)
	stopRenewing()

	wait, postponed := Postponed(err)
	after, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	switch {
	case err == nil:
		chore.Failures = 0
		if tag, err := q.pool.Exec(after, `DELETE FROM chores WHERE kind = $1 AND key = $2 AND rung = $3`, chore.Kind, chore.Key, rung); err != nil || tag.RowsAffected() > 0 {
			return err
		}
	case !postponed && ctx.Err() == nil:
		wait = min(time.Second<<min(chore.Failures, 20)/2, maxBackoff)
		chore.Failures++
		q.log.Warn("a chore failed and will be tried again", "kind", chore.Kind, chore.subject(), chore.Key, "in", wait, "error", err)
	}
	_, err = q.pool.Exec(after, `UPDATE chores SET due_at = now() + $3, failures = $4 WHERE kind = $1 AND key = $2`, chore.Kind, chore.Key, wait, chore.Failures)
	return err
}

// shielded makes an error of a panic, so that it counts against the chore.
func shielded(ctx context.Context, chore Job, do func(context.Context, Job) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return do(ctx, chore)
}

// keep renews something in the background until stop is called.
func keep(ctx context.Context, renew func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		every(ctx, renewInterval, func() { renew(ctx) })
	}()
	return func() { cancel(); <-done }
}

func every(ctx context.Context, interval time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			do()
		}
	}
}

// quietLog passes on only River's warnings.
func (q *Queue) quietLog() *slog.Logger { return slog.New(warnings{q.log.Handler()}) }

type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

// hasWorker holds while some process does chores. Those elect one of their number, whose term ends soon after it does.
const hasWorker = `EXISTS (SELECT FROM river_leader WHERE expires_at > now())`

// HasWorker reports whether any process works on the runs that were asked for on GitHub.
func (q *Queue) HasWorker(ctx context.Context) (has bool, err error) {
	err = q.pool.QueryRow(ctx, `SELECT `+hasWorker).Scan(&has)
	return has, err
}
