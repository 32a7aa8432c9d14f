package store

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/huginn-bot/huginn/internal/config"
)

// Queue holds the jobs that are still to be done, and hands them to workers.
//
// River orders the jobs, retries them with back-off and keeps those that are postponed. But it cannot tell a worker
// that is busy from one that has died. So each job also has a lease, which is a row in the table chores:
//
//	token     names the River job that holds the lease. A River job with another token has been replaced.
//	due_at    is when the lease runs out, and the sweep looks into what became of that River job.
//	rung      counts the requests for the job, so that one which comes during the work is not lost.
//	failures  counts the failures in a row, whichever River jobs had them.
//
// The row is enough to make the River job again, so a backup needs none of River's tables.
type Queue struct {
	pool *pgxpool.Pool
	// inserter only inserts jobs. Work has a client of its own.
	inserter *river.Client[pgx.Tx]
	log      *slog.Logger
	// pooled is set if a connection cannot be kept for notifications.
	pooled bool
}

// River's queues. The names are a stored format.
const (
	shortQueue  = "errands"
	runQueue    = "runs"
	lessonQueue = "lessons"
)

// queueFor names the queue of the runs with a label.
func queueFor(label string) string {
	if label == config.DefaultLabel {
		return runQueue
	}
	return runQueue + "_" + label
}

// jobArgs is a job as River has it. It is a stored format.
type jobArgs struct {
	JobKind JobKind `json:"chore" river:"unique"`
	Key     string  `json:"key" river:"unique"`
	// Token is zero in the jobs of schema 7 and earlier, and so in their leases.
	Token int64 `json:"token" river:"unique"`
	// EarlierFailures are those of the River jobs that this one replaces. The back-off goes on from there.
	EarlierFailures int `json:"failures,omitempty"`
}

func (jobArgs) Kind() string { return "chore.v1" }

// argsColumns are the columns of a lease that make a jobArgs.
const argsColumns = `kind, key, token, failures`

// newToken is random, since a counter would start again when a job is done and then asked for anew.
func newToken() int64 { return 1 + rand.Int64N(1<<53-1) } // any reader of JSON keeps it exact

// enqueue has a job done now, even if it was postponed, is waiting for a retry or is under way.
func (q *Queue) enqueue(ctx context.Context, tx pgx.Tx, kind JobKind, key string) error {
	rows, _ := tx.Query(ctx, `
		INSERT INTO chores (kind, key, token, due_at) VALUES ($1, $2, $3, now() + $4)
		ON CONFLICT (kind, key) DO UPDATE SET rung = chores.rung + 1, token = $3, due_at = excluded.due_at
		RETURNING `+argsColumns, kind, key, newToken(), leaseTime)
	_, err := q.insert(ctx, tx, rows)
	return err
}

// enqueueAfter has a job done after a delay, once for all the requests that come meanwhile.
// It leaves the River job to the sweep, because River's scheduler looks only every five seconds.
func (q *Queue) enqueueAfter(ctx context.Context, tx pgx.Tx, kind JobKind, key string, delay time.Duration) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO chores (kind, key, token, due_at) VALUES ($1, $2, $3, now() + $4)
		ON CONFLICT (kind, key) DO UPDATE SET rung = chores.rung + 1, due_at = least(chores.due_at, excluded.due_at)`,
		kind, key, newToken(), delay)
	return err
}

// unfinished are the states in which River keeps a job unique.
var unfinished = []rivertype.JobState{
	rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRetryable,
	rivertype.JobStateRunning, rivertype.JobStateScheduled,
}

// insert makes a River job for each lease, given as argsColumns. Where there is one already, the result has that.
func (q *Queue) insert(ctx context.Context, tx pgx.Tx, leases pgx.Rows) ([]*rivertype.JobInsertResult, error) {
	jobs, err := pgx.CollectRows(leases, pgx.RowToStructByPos[jobArgs])
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	placed, err := placements(ctx, tx, jobs)
	if err != nil {
		return nil, err
	}
	var params []river.InsertManyParams
	for _, job := range jobs {
		opts := &river.InsertOpts{Queue: shortQueue, UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: unfinished}}
		switch job.JobKind {
		case Drive:
			opts.Queue = queueFor(cmp.Or(placed[job.Key].label, config.DefaultLabel)) // the run may have been erased
			opts.Priority = placed[job.Key].priority
		case Learn:
			opts.Queue = lessonQueue
		}
		params = append(params, river.InsertManyParams{Args: job, InsertOpts: opts})
	}
	return q.inserter.InsertManyTx(ctx, tx, params)
}

// Backlog is the jobs of one kind that are still to be done.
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
		SELECT kind, count(since), coalesce(now() - min(since), '0')
		FROM unnest($1::text[]) kind LEFT JOIN waiting USING (kind) GROUP BY kind`,
		[]JobKind{Deliver, Drive, Listen, Show, Learn, HandleChat, ShowChat}, Drive)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Backlog])
}
