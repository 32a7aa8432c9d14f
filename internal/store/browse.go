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
const abandoned = `coalesce(` + inClone + ` AND ended_at IS NULL AND lease_until < now(), false)`

// Browse lists the newest runs that pass a filter.
func (l *Ledger) Browse(ctx context.Context, filter Filter, limit int) ([]Row, error) {
	return l.rows(ctx, `
		created_at < coalesce((SELECT created_at FROM runs WHERE id = $1), 'infinity')
		AND ($2 = '' OR $2 = CASE WHEN `+abandoned+` THEN 'failed' ELSE state END)
		AND ($3 = '' OR strpos(lower(concat_ws(' ', title, repo || '#' || number, loop, id)), lower($3)) > 0)`, limit, filter.Before, filter.State, filter.Words)
}

// Rows lists the runs with these ids, newest first.
func (l *Ledger) Rows(ctx context.Context, ids ...string) ([]Row, error) {
	return l.rows(ctx, "id = ANY($1)", len(ids), ids)
}

// Waiting counts the runs that need a person.
func (l *Ledger) Waiting(ctx context.Context) (count int, err error) {
	err = l.pool.QueryRow(ctx, `SELECT count(*) FROM runs WHERE ended_at IS NULL AND state = 'waiting' AND NOT `+abandoned).
		Scan(&count)
	return count, err
}

// Stamp is a text that changes whenever its run does, or its inbox, or when the workers come or go.
type Stamp struct {
	ID, Text string
	// Live is set until the run has ended and GitHub shows that.
	Live bool
}

// Stamps are those of the runs that are under way or have just ended, and of the given ones. Indexes find them all.
func (l *Ledger) Stamps(ctx context.Context, also []string) ([]Stamp, error) {
	rows, _ := l.pool.Query(ctx, `
		SELECT id, concat(updated_at, heard, state, `+abandoned+`, (SELECT count(*) FROM inbox WHERE run_id = id), `+hasWorker+`),
			state IN ('queued', 'running', 'waiting')
		FROM runs WHERE ended_at IS NULL OR ended_at > now() - interval '5 minutes' OR id = ANY($1)`, also)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Stamp])
}
