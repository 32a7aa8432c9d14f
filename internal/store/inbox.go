package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Inbox holds what runs have been told: answers, approvals, stops and the like.
type Inbox struct {
	pool  *pgxpool.Pool
	queue *Queue
}

// Tell puts an input into a run's inbox, unless one with the same request id is there.
func (i *Inbox) Tell(ctx context.Context, id, requestID string, input run.Input) error {
	data, err := json.Marshal(input)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, i.pool, func(tx pgx.Tx) error {
		var terminal bool
		// The lock puts the inputs in one order.
		err := tx.QueryRow(ctx, `SELECT `+inClone+` FROM runs WHERE id = $1 FOR NO KEY UPDATE`, id).Scan(&terminal)
		if err != nil {
			return notFound(err)
		}
		tag, err := tx.Exec(ctx, `
			INSERT INTO inbox (run_id, seq, origin, input) SELECT $1, count(*) + 1, $2, $3 FROM inbox WHERE run_id = $1
			ON CONFLICT (run_id, origin) DO NOTHING`, id, requestID, string(data))
		if err != nil || tag.RowsAffected() == 0 || terminal {
			return err
		}
		return i.queue.enqueue(ctx, tx, Listen, id)
	})
}

// After lists a run's inputs after the first so many.
func (i *Inbox) After(ctx context.Context, id string, heard int) ([]run.Input, error) {
	rows, _ := i.pool.Query(ctx, `SELECT input FROM inbox WHERE run_id = $1 AND seq > $2 ORDER BY seq`, id, heard)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (input run.Input, err error) {
		var data []byte
		err = row.Scan(&data)
		if err == nil {
			err = json.Unmarshal(data, &input)
		}
		return input, err
	})
}

// ExpireWaits tells the runs that have heard nothing for their max_wait to stop waiting.
func (i *Inbox) ExpireWaits(ctx context.Context) error {
	rows, _ := i.pool.Query(ctx, `
		SELECT id, updated_at FROM runs WHERE state = 'waiting' AND NOT `+inClone+`
			AND updated_at + coalesce((settings->'run'->>'max_wait')::bigint / 1000 * interval '1 microsecond', $1) < now()`, config.DefaultWait)
	overdue, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		ID    string
		Since time.Time
	}])
	if err != nil {
		return err
	}
	for _, wait := range overdue {
		err := i.Tell(ctx, wait.ID, fmt.Sprint("expired ", wait.Since.UnixMicro()), run.Input{Expired: &wait.Since})
		if err != nil {
			return err
		}
	}
	return nil
}
