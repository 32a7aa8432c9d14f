package store

import (
	"context"
	"errors"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/text"
)

// PruneTerminals removes the old journals of terminals' runs, also of those whose process died.
// It keeps to one clone's, unless clone is empty.
func (s *Store) PruneTerminals(ctx context.Context, keep config.Keep, clone string) error {
	uncounted := s.tally(ctx, "")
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
	return errors.Join(uncounted, err)
}
