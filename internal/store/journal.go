package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Journals starts runs and reads their events. Adding to a journal takes a Lease.
type Journals struct {
	pool  *pgxpool.Pool
	inbox *Inbox
	queue *Queue
}

// Start makes a run, unless one with the same request id is there. A request id names what asked for something, such
// as a comment, so that asking twice does it once. It is stored in the columns named origin.
//
// The run goes to the workers, unless it is in a person's clone.
func (j *Journals) Start(
	ctx context.Context,
	requestID string,
	task run.Task,
	masker *text.Masker,
) (id string, err error) {
	id = run.NewID()
	err = pgx.BeginFunc(ctx, j.pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(
			ctx,
			`
			INSERT INTO runs (id, origin, loop, installation, repo_id, repo, number, title, automatic, worker_label)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (origin) DO NOTHING`,
			id,
			requestID,
			task.Loop,
			task.Repo.Installation,
			task.Repo.ID,
			text.Clean(task.Repo.Name),
			task.Number,
			masker.Mask(text.Line(task.Title, 200)),
			task.Automatic,
			task.WorkerLabel(),
		)
		if err != nil {
			return err
		} else if tag.RowsAffected() == 0 {
			return tx.QueryRow(ctx, `SELECT id FROM runs WHERE origin = $1`, requestID).Scan(&id)
		}
		err = followDirectly(ctx, tx, id, requestID, task)
		if err != nil {
			return err
		}
		journal := run.Journal{
			Run:     &run.Run{ID: id},
			Storage: &writer{inbox: j.inbox, queue: j.queue, db: tx, id: id},
			Masker:  masker,
		}
		return journal.Add(ctx, run.Started{Task: task})
	})
	return id, err
}

// Records reads a run's journal.
func (j *Journals) Records(ctx context.Context, id string) ([]run.Record, error) {
	return j.RecordsAfter(ctx, id, 0)
}

// Load folds a run's journal.
func (j *Journals) Load(ctx context.Context, id string) (*run.Run, error) {
	records, err := j.Records(ctx, id)
	if err == nil && len(records) == 0 {
		err = ErrNotFound
	}
	r := &run.Run{ID: id}
	for i := 0; err == nil && i < len(records); i++ {
		err = r.Apply(records[i])
	}
	if err != nil {
		return nil, fmt.Errorf("read run %s: %w", id, err)
	}
	return r, nil
}

// Caused reports whether a request has made a run, or put an input into the inbox of one of the given runs.
func (j *Journals) Caused(ctx context.Context, requestID string, ids []string) (caused bool, err error) {
	err = j.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM runs WHERE origin = $1) OR EXISTS (SELECT FROM inbox WHERE origin = $1 AND run_id = ANY($2))`, requestID, ids).Scan(&caused)
	return caused, err
}

// MadeBy gives the id of the run that a request has made, or ErrNotFound.
func (j *Journals) MadeBy(ctx context.Context, requestID string) (id string, err error) {
	err = j.pool.QueryRow(ctx, `SELECT id FROM runs WHERE origin = $1`, requestID).Scan(&id)
	return id, notFound(err)
}

// RecordsAfter reads what follows the first so many events of a run's journal.
func (j *Journals) RecordsAfter(ctx context.Context, id string, seq int) ([]run.Record, error) {
	rows, _ := j.pool.Query(
		ctx,
		`SELECT seq, at, kind, data FROM events WHERE run_id = $1 AND seq > $2 ORDER BY seq`,
		id,
		seq,
	)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (record run.Record, err error) {
		err = row.Scan(&record.Seq, &record.Time, &record.Kind, (*[]byte)(&record.Data))
		record.Time = record.Time.UTC()
		return record, err
	})
}

// OfPull reads, oldest first, those of the runs that made a pull request's branch. A person's has none.
func (j *Journals) OfPull(ctx context.Context, repo int64, pull int) (records []run.Record, err error) {
	const most = 5
	rows, _ := j.pool.Query(
		ctx,
		`SELECT id FROM runs WHERE repo_id = $1 AND pull = $2 AND branch <> '' AND steps > 0 ORDER BY created_at LIMIT $3`,
		repo,
		pull,
		most,
	)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, id := range ids {
		more, failed := j.Records(ctx, id)
		records = append(records, more...)
		err = errors.Join(err, failed)
	}
	return records, err
}
