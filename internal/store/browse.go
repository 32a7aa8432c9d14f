package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Filter narrows the ledger. Its empty fields let every run pass.
type Filter struct {
	State run.State
	// Words are looked for in the title, the repository with the number, the loop and the id.
	Words string
	// Before is the id of the last run on the page before.
	Before string
}

// abandoned holds for a terminal's run whose process has died.
const abandoned = `coalesce(number = 0 AND ended_at IS NULL AND lease_until < now(), false)`

// Browse lists the newest runs that pass a filter.
func (s *Store) Browse(ctx context.Context, filter Filter, limit int) ([]Row, error) {
	return s.rows(ctx, `
		created_at < coalesce((SELECT created_at FROM runs WHERE id = $1), 'infinity')
		AND ($2 = '' OR $2 = CASE WHEN `+abandoned+` THEN 'failed' ELSE state END)
		AND ($3 = '' OR strpos(lower(concat_ws(' ', title, repo || '#' || number, loop, id)), lower($3)) > 0)`, limit, filter.Before, filter.State, filter.Words)
}

// Rows lists the runs with these ids, newest first.
func (s *Store) Rows(ctx context.Context, ids ...string) ([]Row, error) {
	return s.rows(ctx, "id = ANY($1)", len(ids), ids)
}

// Waiting counts the runs that need a person.
func (s *Store) Waiting(ctx context.Context) (count int, err error) {
	err = s.pool.QueryRow(ctx, `SELECT count(*) FROM runs WHERE ended_at IS NULL AND state = 'waiting' AND NOT `+abandoned).Scan(&count)
	return count, err
}

// hasWorker holds while some process does chores. Those elect one of their number, whose term ends soon after it does.
const hasWorker = `EXISTS (SELECT FROM river_leader WHERE expires_at > now())`

// HasWorker reports whether any process works on the runs that were asked for on GitHub.
func (s *Store) HasWorker(ctx context.Context) (has bool, err error) {
	err = s.pool.QueryRow(ctx, `SELECT `+hasWorker).Scan(&has)
	return has, err
}

// Stamp is a text that changes whenever its run does, or its inbox, or when the workers come or go.
type Stamp struct {
	ID, Text string
	// Live is set until the run has ended and GitHub shows that.
	Live bool
}

// Stamps are those of the runs that are under way or have just ended, and of the given ones. Indexes find them all.
func (s *Store) Stamps(ctx context.Context, also []string) ([]Stamp, error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT id, concat(updated_at, heard, state, `+abandoned+`, (SELECT count(*) FROM inbox WHERE run_id = id), `+hasWorker+`),
			state IN ('queued', 'running', 'waiting')
		FROM runs WHERE ended_at IS NULL OR ended_at > now() - interval '5 minutes' OR id = ANY($1)`, also)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Stamp])
}

// RecordsAfter reads what follows the first so many events of a run's journal.
func (s *Store) RecordsAfter(ctx context.Context, id string, seq int) ([]run.Record, error) {
	rows, _ := s.pool.Query(ctx, `SELECT seq, at, kind, data FROM events WHERE run_id = $1 AND seq > $2 ORDER BY seq`, id, seq)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (record run.Record, err error) {
		err = row.Scan(&record.Seq, &record.Time, &record.Kind, (*[]byte)(&record.Data))
		record.Time = record.Time.UTC()
		return record, err
	})
}
