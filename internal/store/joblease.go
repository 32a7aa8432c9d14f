package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// jobLease is one try's hold on a job. Queue describes its row.
type jobLease struct {
	pool *pgxpool.Pool
	args jobArgs
	// requests is how often the job had been asked for when the try began.
	requests int64
}

// take begins a try. If the lease is gone or is another River job's, the error is pgx.ErrNoRows.
func (l *jobLease) take(ctx context.Context) (Job, error) {
	job := Job{Kind: l.args.JobKind, Key: l.args.Key}
	err := l.pool.QueryRow(ctx, `
		UPDATE chores SET due_at = now() + $4 WHERE (kind, key, token) = ($1, $2, $3) RETURNING rung, failures`,
		job.Kind, job.Key, l.args.Token, leaseTime).Scan(&l.requests, &job.Failures)
	return job, err
}

// extend has the lease last through a wait, and the usual time beyond it.
func (l *jobLease) extend(ctx context.Context, wait time.Duration) error {
	_, err := l.pool.Exec(ctx, `UPDATE chores SET due_at = now() + $4 WHERE (kind, key, token) = ($1, $2, $3)`,
		l.args.JobKind, l.args.Key, l.args.Token, wait+leaseTime)
	return err
}

// fail counts a failure, and keeps the lease until River's retry.
func (l *jobLease) fail(ctx context.Context, backoff time.Duration) error {
	_, err := l.pool.Exec(ctx, `UPDATE chores SET failures = failures + 1 WHERE (kind, key) = ($1, $2)`,
		l.args.JobKind, l.args.Key)
	if err != nil {
		return err
	}
	return l.extend(ctx, backoff)
}

// finish deletes the job, unless it was asked for again during the try. If that request brought no River job of its
// own, the lease runs out at once, so that the sweep makes one.
func (l *jobLease) finish(ctx context.Context) error {
	deleted, err := l.pool.Exec(ctx, `DELETE FROM chores WHERE (kind, key, token, rung) = ($1, $2, $3, $4)`,
		l.args.JobKind, l.args.Key, l.args.Token, l.requests)
	if err != nil || deleted.RowsAffected() > 0 {
		return err
	}
	_, err = l.pool.Exec(ctx, `
		UPDATE chores SET failures = 0, due_at = CASE WHEN token = $3 THEN now() ELSE due_at END
		WHERE (kind, key) = ($1, $2)`, l.args.JobKind, l.args.Key, l.args.Token)
	return err
}
