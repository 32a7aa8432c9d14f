package store

import (
	"context"
)

// Erased counts what goes with a repository, and the runs that are still needed.
type Erased struct{ Facts, Skills, Dismissals, Promotions, Runs, Threads, Kept int }

// Erase deletes what has been learnt about a repository, its recipe, its runs that are over, and its chat threads.
// Unless it is meant, it only counts.
//
// A run on GitHub is kept while its pull request is open, and for a day after its end:
// until then its command could be delivered again, and it counts towards the caps.
func (s *Store) Erase(ctx context.Context, repo Repo, meant bool) (e Erased, err error) {
	tx, err := s.pool.Begin(ctx)
	if err != nil {
		return e, err
	}
	defer func() { _ = tx.Rollback(ctx) }() // after a commit it does nothing
	_, err = tx.Exec(ctx, bulkSettings)
	if err != nil {
		return e, err
	}
	err = tx.QueryRow(ctx, `
		WITH own AS (SELECT id, repo_id, number, pull, ended_at, lease_until FROM runs WHERE CASE repo_id WHEN 0 THEN repo ELSE repo_id::text END = $1 FOR UPDATE),
		past AS (
			SELECT id FROM own LEFT JOIN fates USING (repo_id, pull)
			WHERE `+abandoned+` OR ended_at IS NOT NULL AND coalesce(lease_until < now(), true)
				AND (repo_id = 0 OR ended_at < now() - interval '1 day' AND (pull = 0 OR fate <> 'open'))),
		needed AS (SELECT pull FROM own WHERE id NOT IN (TABLE past)),
		fact AS (DELETE FROM facts WHERE repo = $1 RETURNING 1),
		use AS (DELETE FROM skill_uses WHERE repo = $1),
		skill AS (DELETE FROM skills WHERE repo = $1 RETURNING 1),
		dismissal AS (DELETE FROM dismissals WHERE repo_id::text = $1 RETURNING 1),
		promotion AS (DELETE FROM promotions WHERE lower(repo) = lower($2) RETURNING 1),
		recipe AS (DELETE FROM recipes WHERE repo = $1),
		revert AS (DELETE FROM reverts WHERE repo_id::text = $1 AND pull NOT IN (TABLE needed)),
		heard AS (DELETE FROM inbox WHERE run_id IN (TABLE past)),
		journal AS (DELETE FROM events WHERE run_id IN (TABLE past)),
		run AS (DELETE FROM runs WHERE id IN (TABLE past) RETURNING 1)
		SELECT (SELECT count(*) FROM fact), (SELECT count(*) FROM skill), (SELECT count(*) FROM dismissal),
			(SELECT count(*) FROM promotion), (SELECT count(*) FROM run), (SELECT count(*) FROM needed)`,
		repo.Key, repo.Name).Scan(&e.Facts, &e.Skills, &e.Dismissals, &e.Promotions, &e.Runs, &e.Kept)
	if err == nil {
		e.Threads, err = eraseChatThreads(ctx, tx, repo)
	}
	if err != nil || !meant {
		return e, err
	}
	return e, tx.Commit(ctx)
}
