package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/text"
)

// PruneTerminals removes the old journals of terminals' runs, also of those whose process died.
// It keeps to one clone's, unless clone is empty. The journal of a run that has ended stays until it has a tally.
func (s *Store) PruneTerminals(ctx context.Context, keep config.Keep, clone string) error {
	_, err := s.pool.Exec(ctx, `
		WITH old AS (
			UPDATE runs SET pruned = true WHERE id IN (
				SELECT id FROM runs
				WHERE NOT pruned AND repo_id = 0 AND $2 IN ('', repo) AND coalesce(lease_until < now(), true)
					AND coalesce(ended_at, updated_at) < now() - make_interval(days => $1)
					AND (`+abandoned+` OR EXISTS (SELECT FROM tallies WHERE `+tallied+`)) LIMIT 1000)
			RETURNING id
		), heard AS (DELETE FROM inbox WHERE run_id IN (SELECT id FROM old))
		DELETE FROM events WHERE run_id IN (SELECT id FROM old)`, keep.JournalDays, text.Clean(clone))
	return err
}

// Prune removes old deliveries and journals. The ledger and the tallies stay. So does a journal that an open pull
// request builds on, or that has no tally yet.
func (s *Store) Prune(ctx context.Context, keep config.Keep) error {
	batch := &pgx.Batch{}
	batch.Queue(
		`DELETE FROM deliveries WHERE id IN (SELECT id FROM deliveries WHERE received_at < now() - make_interval(days => $1) LIMIT 100000)`,
		keep.DeliveryDays,
	)
	batch.Queue(`DELETE FROM workers WHERE alive_until < now() - $1::interval`, restartTime)
	batch.Queue(`DELETE FROM memos WHERE updated_at < now() - make_interval(days => $1)`, keep.DeliveryDays)
	batch.Queue(`
		WITH old AS (
			UPDATE runs SET pruned = true WHERE id IN (
				SELECT id FROM runs LEFT JOIN fates USING (repo_id, pull)
				WHERE NOT pruned AND ended_at < now() - make_interval(days => $1) AND (pull = 0 OR fate <> 'open')
					AND EXISTS (SELECT FROM tallies WHERE `+tallied+`) LIMIT 1000)
			RETURNING id
		), heard AS (DELETE FROM inbox WHERE run_id IN (SELECT id FROM old))
		DELETE FROM events WHERE run_id IN (SELECT id FROM old)`, keep.JournalDays)
	pruneGateway(batch, keep)
	return s.pool.SendBatch(ctx, batch).Close()
}
