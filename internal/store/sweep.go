package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/rivertype"
)

const sweepInterval = 500 * time.Millisecond

// sweep sees to it that each job whose lease has run out has a River job that a worker can take.
func (q *Queue) sweep(ctx context.Context) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		expired, _ := tx.Query(ctx, `
			UPDATE chores SET due_at = now() + $1
			WHERE (kind, key) IN (
				SELECT kind, key FROM chores WHERE due_at <= now() ORDER BY due_at LIMIT 1000 FOR UPDATE SKIP LOCKED)
			RETURNING `+argsColumns, leaseTime)
		results, err := q.insert(ctx, tx, expired)
		if err != nil {
			return err
		}
		for _, result := range results {
			job := result.Job
			switch {
			case !result.UniqueSkippedAsDuplicate: // River had none, and now has
			case job.State == rivertype.JobStateRunning:
				err = q.replace(ctx, tx, job)
			case job.State != rivertype.JobStateAvailable || job.ScheduledAt.After(time.Now()):
				_, err = q.inserter.JobRetryTx(ctx, tx, job.ID)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// replace gives a lease to a new River job, because the worker of the old one has stopped renewing it.
// River cannot retry a job that it takes to be running. Nor is the old one cancelled: its worker may only have lost
// the database for a moment, and would drop a model call that is paid for.
func (q *Queue) replace(ctx context.Context, tx pgx.Tx, lost *rivertype.JobRow) error {
	var args jobArgs
	err := json.Unmarshal(lost.EncodedArgs, &args)
	if err != nil {
		return err
	}
	return q.enqueue(ctx, tx, args.JobKind, args.Key)
}
