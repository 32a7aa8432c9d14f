package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Filter narrows the ledger. Its empty fields let every run pass.
type Filter struct {
	// State is compared with a row's ShownState.
	State run.State
	// Repo is owner/name in any letter case, or the path of a clone.
	Repo, Loop string
	// Words must each be somewhere in what a list shows of the run, in its branch or in its id.
	Words string
	// Before is the id of the last run on the page before.
	Before string
}

// abandoned holds for a terminal's run whose process has died.
const abandoned = `coalesce(` + inClone + ` AND ended_at IS NULL AND lease_until < now(), false)`

// awaitsWorker holds for a run that has begun, and that no worker is at. One that rests only has to be shown on GitHub,
// which takes no lease.
const awaitsWorker = `(state = 'running' AND NOT ` + inClone + `
	AND NOT coalesce(driven AND lease_until > now(), false) AND NOT (resting AND ` + hasWorker + `))`

// shownState is Row.ShownState in SQL.
const shownState = `CASE WHEN ` + abandoned + ` THEN 'failed' WHEN ` + awaitsWorker + ` THEN 'queued' ELSE state END`

// rowText is what a search reads. Lists show names such as not_reproduced with a space.
const rowText = `concat_ws(' ', title, repo || '#' || number, loop, id, branch, stage_title,
	CASE WHEN pull <> 0 THEN 'PR #' || pull END, fate, CASE WHEN ` + reverted + ` THEN 'reverted' END,
	replace(concat_ws(' ', ` + shownState + `, verdict, cause, ` + diagnosis + `), '_', ' '))`

// Browse lists the newest runs in a scope that pass a filter.
func (l *Ledger) Browse(ctx context.Context, scope Scope, filter Filter, limit int) ([]Row, error) {
	return l.rows(ctx, inScope+`
		AND created_at < coalesce((SELECT created_at FROM runs WHERE id = $3 AND `+inScope+`), 'infinity')
		AND ($4 = '' OR $4 = `+shownState+`) AND ($5 = '' OR lower(repo) = lower($5)) AND $6 IN ('', loop)
		AND (cardinality($7::text[]) = 0 OR `+rowText+` ~* ALL($7))`,
		limit, scope.All, scope.Repos, filter.Before, filter.State, filter.Repo, filter.Loop, patterns(filter.Words))
}

// Choices are the values by which the runs in a scope can be filtered, in order.
type Choices struct {
	Repos []string `json:"repos"`
	Loops []string `json:"loops"`
}

// Choices reads them.
func (l *Ledger) Choices(ctx context.Context, scope Scope) (c Choices, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT coalesce(array_agg(DISTINCT repo), '{}'), coalesce(array_agg(DISTINCT loop), '{}')
		FROM (SELECT DISTINCT repo, loop FROM runs WHERE `+inScope+`) pairs`,
		scope.All, scope.Repos).Scan(&c.Repos, &c.Loops)
	return c, err
}

// Rows lists the runs with these ids, newest first.
func (l *Ledger) Rows(ctx context.Context, ids ...string) ([]Row, error) {
	return l.rows(ctx, "id = ANY($1)", len(ids), ids)
}

// Waiting counts the runs in a scope that need a person.
func (l *Ledger) Waiting(ctx context.Context, scope Scope) (count int, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT count(*) FROM runs WHERE `+inScope+` AND ended_at IS NULL AND state = 'waiting' AND NOT `+abandoned,
		scope.All, scope.Repos).Scan(&count)
	return count, err
}

// Stamp is a text that changes whenever its run does, or its inbox, or when the workers come or go.
type Stamp struct {
	ID, Text string
	// Live is set until the run has ended and GitHub shows that.
	Live bool
}

// Stamps are those of the runs in a scope that are under way, have just ended, or are among the given ones. Indexes
// find them all.
func (l *Ledger) Stamps(ctx context.Context, scope Scope, also []string) ([]Stamp, error) {
	rows, _ := l.pool.Query(ctx, `
		SELECT id,
			concat(updated_at, heard, `+shownState+`, (SELECT count(*) FROM inbox WHERE run_id = id), `+hasWorker+`),
			state IN ('queued', 'running', 'waiting')
		FROM runs
		WHERE `+inScope+` AND (ended_at IS NULL OR ended_at > now() - interval '5 minutes' OR id = ANY($3))`,
		scope.All, scope.Repos, also)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Stamp])
}
