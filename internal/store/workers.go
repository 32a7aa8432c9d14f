package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// hasWorker holds while some process does jobs.
const hasWorker = `EXISTS (SELECT FROM workers WHERE alive_until > now())`

// HasWorker reports whether any process takes jobs from the queue.
func (q *Queue) HasWorker(ctx context.Context) (has bool, err error) {
	err = q.pool.QueryRow(ctx, `SELECT `+hasWorker).Scan(&has)
	return has, err
}

// register lists this process among the workers until leave is called.
func (q *Queue) register(ctx context.Context, labels []string) (leave func()) {
	id := run.NewID()
	aliveFor := func(ctx context.Context, span time.Duration) {
		_, _ = q.pool.Exec(ctx, `
			INSERT INTO workers (id, labels, alive_until) VALUES ($1, $2, now() + $3)
			ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until`,
			id, labels, span) // the next renewal, or time, makes up for one that fails
	}
	aliveFor(ctx, leaseTime)
	stopRenewing := keepRenewing(ctx, func(ctx context.Context) { aliveFor(ctx, leaseTime) })
	return func() {
		stopRenewing()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		aliveFor(ctx, 0)
	}
}

// restartTime is how long a worker may be away before its runs say that they have none.
const restartTime = time.Minute

const missingLabel = `CASE WHEN stranded AND NOT resting THEN worker_label ELSE '' END`

// noteStranded marks the runs that no worker can take, unmarks the others, and has their issues show that.
func (q *Queue) noteStranded(ctx context.Context) error {
	const isStranded = `(NOT resting AND NOT ` + inClone + ` AND NOT coalesce(driven AND lease_until > now(), false)
		AND NOT EXISTS (SELECT FROM workers WHERE worker_label = ANY(labels) AND alive_until > now() - $1::interval))`
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			WITH changed AS (
				UPDATE runs SET stranded = NOT stranded WHERE id IN (
					SELECT id FROM runs WHERE ended_at IS NULL AND stranded <> `+isStranded+`
					FOR NO KEY UPDATE SKIP LOCKED)
				RETURNING id, number)
			SELECT id FROM changed WHERE number <> 0`, restartTime)
		changed, err := pgx.CollectRows(rows, pgx.RowTo[string])
		for i := 0; err == nil && i < len(changed); i++ {
			err = q.enqueue(ctx, tx, Show, changed[i])
		}
		return err
	})
}

// MissingLabel is Row.MissingLabel.
func (q *Queue) MissingLabel(ctx context.Context, id string) (label string, err error) {
	err = q.pool.QueryRow(ctx, `SELECT `+missingLabel+` FROM runs WHERE id = $1`, id).Scan(&label)
	return label, err
}

// Demand is the number of runs that have or need a worker with one label.
type Demand struct {
	Label string
	Runs  int
}

// Demands has an entry for each label that a run or a worker has.
func (q *Queue) Demands(ctx context.Context) ([]Demand, error) {
	rows, _ := q.pool.Query(ctx, `
		SELECT label, count(id) FROM (
			SELECT worker_label AS label, id FROM chores JOIN runs ON id = key WHERE kind = $1
			UNION ALL SELECT unnest(labels), NULL FROM workers WHERE alive_until > now()) listed
		GROUP BY label ORDER BY label`, Drive)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Demand])
}
