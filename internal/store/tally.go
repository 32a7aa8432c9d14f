package store

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Tallies holds what the scorecard needs of each run's journal. Package score defines a tally's JSON.
type Tallies struct {
	pool *pgxpool.Pool
}

// tallied matches a run with its tally, unless it has been retried since.
const tallied = `(tallies.run_id, tallies.ended_at, tallies.ending) = (runs.id, runs.ended_at, runs.cause)`

// Ending is how and when a run ended. A run that is retried has more than one, and a tally is of one of them.
type Ending struct {
	ID, Loop string
	State    run.State
	Cause    run.Cause
	At       time.Time
}

// Missing lists the runs that have ended, and have no tally or one from before a version.
// If id is not empty, it looks only at that run.
func (t *Tallies) Missing(ctx context.Context, version int, id string) ([]Ending, error) {
	which := "$2 = ''"
	if id != "" {
		which = "id = $2"
	}
	rows, _ := t.pool.Query(ctx, `
		SELECT id, loop, state, cause, ended_at FROM runs WHERE ended_at IS NOT NULL AND `+which+`
		AND NOT EXISTS (SELECT FROM tallies WHERE `+tallied+` AND (version >= $1 OR pruned))`, version, id)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Ending])
}

// Tally is what was counted in a journal at one ending.
type Tally struct {
	Of      Ending
	Version int
	Counts  json.RawMessage
}

// Save stores tallies. Of two for one ending and version the first stays, since another process may have counted
// and pruned the journal meanwhile.
func (t *Tallies) Save(ctx context.Context, tallies []Tally) error {
	batch := &pgx.Batch{}
	for _, tally := range tallies {
		batch.Queue(`
			INSERT INTO tallies VALUES ($1, $2, $3, $4, $5) ON CONFLICT (run_id) DO UPDATE
			SET (version, ended_at, ending, tally) = ($2, $3, $4, $5)
			WHERE (tallies.version, tallies.ended_at, tallies.ending) <> ($2, $3, $4)`,
			tally.Of.ID, tally.Version, tally.Of.At, tally.Of.Cause, tally.Counts)
	}
	return t.pool.SendBatch(ctx, batch).Close()
}

// TallyFilter chooses among the runs that have a tally. What is left empty chooses all.
type TallyFilter struct {
	// Repos are owner/name in any letter case, or the paths of clones.
	Repos       []string
	Model, Loop string
	Since       time.Time
}

// TalliedRun is a run that has ended, with its tally.
type TalliedRun struct {
	Ending
	Repo, Model, Verdict string
	Identity             string
	Number, Tokens       int
	Cost                 float64
	// Opened is set on the first run that has a pull request's number. The rest is what became of that pull request.
	Opened, Merged, Closed, Reverted bool
	Counts                           []byte
}

// Each visits the runs in a scope that a filter chooses, in no order, and stops at an error.
func (t *Tallies) Each(ctx context.Context, scope Scope, filter TallyFilter, visit func(TalliedRun) error) error {
	repos := []string{}
	for _, repo := range filter.Repos {
		repos = append(repos, strings.ToLower(repo))
	}
	return pgx.BeginFunc(ctx, t.pool, func(tx pgx.Tx) error {
		// Compiling the query would take longer than it saves.
		_, err := tx.Exec(
			ctx,
			`SET LOCAL statement_timeout = '10min'; SET LOCAL jit = off; SET LOCAL work_mem = '64MB'`,
		)
		if err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `
			SELECT id, repo, model, model_identity, loop, number, state, cause, verdict, runs.ended_at,
				prompt_tokens + completion_tokens, cost, own.id IS NOT NULL,
				coalesce(fate = 'merged', false), coalesce(fate = 'closed', false), noted_at IS NOT NULL, tally
			FROM runs JOIN tallies ON `+tallied+`
				LEFT JOIN fates USING (repo_id, pull)
				LEFT JOIN reverts USING (repo_id, pull)
				LEFT JOIN (
					SELECT DISTINCT ON (repo_id, pull) id FROM runs WHERE pull NOT IN (0, number)
					ORDER BY repo_id, pull, created_at) own USING (id)
			WHERE `+inScope+` AND state <> 'running' AND (cardinality($3::text[]) = 0 OR lower(repo) = ANY($3))
				AND $4 IN ('', model) AND $5 IN ('', loop) AND runs.ended_at >= $6`,
			pgx.QueryExecModeDescribeExec, scope.All, scope.Repos, repos, filter.Model, filter.Loop, filter.Since)
		var r TalliedRun
		columns := []any{
			&r.ID, &r.Repo, &r.Model, &r.Identity, &r.Loop, &r.Number, (*string)(&r.State), (*string)(&r.Cause), &r.Verdict, &r.At,
			&r.Tokens, &r.Cost, &r.Opened, &r.Merged, &r.Closed, &r.Reverted, &r.Counts,
		}
		_, err = pgx.ForEachRow(rows, columns, func() error { return visit(r) })
		return err
	})
}
