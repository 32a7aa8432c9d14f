package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Ledger reads the summaries of runs, which outlast their journals.
type Ledger struct {
	pool *pgxpool.Pool
}

// Row is a run's line in the ledger. Its JSON is what `huginn runs` prints.
type Row struct {
	ID        string    `json:"id"`
	Loop      string    `json:"loop"`
	Repo      string    `json:"repo"`
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Automatic bool      `json:"automatic"`
	State     run.State `json:"state"`
	Stage     string    `json:"stage,omitempty"`
	Cause     run.Cause `json:"cause,omitempty"`
	Reason    string    `json:"reason,omitempty"`
	Verdict   string    `json:"verdict,omitempty"`
	Branch    string    `json:"branch,omitempty"`
	Pull      int       `json:"pull,omitempty"`
	Merged    bool      `json:"merged"`
	Closed    bool      `json:"closed"`
	run.Spend
	Model string `json:"model,omitempty"`
	// Identity is what the server said was behind the model's name.
	Identity string          `json:"model_identity,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`
	Created  time.Time       `json:"created_at"`
	Ended    *time.Time      `json:"ended_at,omitempty"`
	// Pruned is set once its journal is gone.
	Pruned bool `json:"pruned,omitempty"`
	// Diagnosis is what went wrong in a run that failed or stayed partial.
	Diagnosis string `json:"diagnosis,omitempty"`
	Reverted  bool   `json:"reverted,omitempty"`
	// StageTitle is that of the stage under way.
	StageTitle string `json:"stage_title,omitempty"`
	// AwaitsWorker is set while a run that has begun waits for a worker to go on with it.
	AwaitsWorker bool `json:"awaits_worker,omitempty"`
	// MissingLabel is set while the run needs a worker, and none has its label.
	MissingLabel string `json:"-"`
	// RepoID is GitHub's, or zero for a clone.
	RepoID int64 `json:"-"`
}

// ShownState is the state that people are shown: a run that waits for a worker is queued, also if it has begun.
func (r Row) ShownState() run.State {
	if r.AwaitsWorker {
		return run.Queued
	}
	return r.State
}

const (
	diagnosis = `coalesce((SELECT tally->>'cause' FROM tallies WHERE ` + tallied + `), '')`
	reverted  = `(SELECT count(*) > 0 FROM reverts WHERE (repo_id, pull) = (runs.repo_id, runs.pull))`
)

// rows reads the ledger, newest first. A terminal's run has no worker to take it up, so it has failed when its lease
// runs out.
func (l *Ledger) rows(ctx context.Context, where string, limit int, args ...any) ([]Row, error) {
	rows, _ := l.pool.Query(ctx, fmt.Sprintf(`
		SELECT id, loop, repo, number, title, automatic,
			CASE WHEN `+abandoned+` THEN 'failed' ELSE state END,
			stage, cause, reason, verdict, branch, pull, coalesce(fate = 'merged', false), coalesce(fate = 'closed', false),
			steps, tool_calls, tool_failures, prompt_tokens, cached_tokens, completion_tokens, cost,
			model, model_identity, settings, created_at, ended_at, pruned,
			`+diagnosis+`, `+reverted+`, stage_title, `+awaitsWorker+`, `+missingLabel+`, repo_id
		FROM runs LEFT JOIN fates USING (repo_id, pull) WHERE %s ORDER BY created_at DESC LIMIT %d`, where, limit), args...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Row])
}

// Runs lists the newest runs.
func (l *Ledger) Runs(ctx context.Context, limit int) ([]Row, error) {
	return l.rows(ctx, "true", limit)
}

// Run finds a run by the start of its id.
func (l *Ledger) Run(ctx context.Context, prefix string) (Row, error) {
	rows, err := l.rows(ctx, "starts_with(id, $1)", 2, prefix)
	switch {
	case err != nil:
		return Row{}, err
	case len(rows) != 1:
		return Row{}, fmt.Errorf("no single run has an id that starts with %q; `huginn runs` lists them", prefix)
	}
	return rows[0], nil
}

// Thread lists the runs that were asked for on an issue or a pull request, or that opened it, and whose journals are
// kept.
func (l *Ledger) Thread(ctx context.Context, repo int64, number int) ([]Row, error) {
	return l.rows(ctx, "repo_id = $1 AND (number = $2 OR pull = $2) AND NOT pruned", 1000, repo, number)
}

// Unfinished lists the ids of an installation's runs that have not ended.
func (l *Ledger) Unfinished(ctx context.Context, installation int64) ([]string, error) {
	rows, _ := l.pool.Query(ctx, `SELECT id FROM runs WHERE installation = $1 AND ended_at IS NULL`, installation)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// UnfinishedBefore lists a repository's runs that were made before a time, and have not ended.
func (l *Ledger) UnfinishedBefore(ctx context.Context, repo int64, before time.Time) ([]Row, error) {
	return l.rows(ctx, "repo_id = $1 AND ended_at IS NULL AND created_at < $2", 1000, repo, before)
}

// LastChat finds the chat that was last spoken in, in the clone at a path.
func (l *Ledger) LastChat(ctx context.Context, clone string) (Row, error) {
	var id string
	const last = `SELECT id FROM runs WHERE ` + inClone + ` AND loop = $1 AND repo = $2 AND steps > 0 ORDER BY updated_at DESC LIMIT 1`
	err := l.pool.QueryRow(ctx, last, loop.Chat, text.Clean(clone)).Scan(&id)
	if err != nil {
		return Row{}, notFound(err)
	}
	return l.Run(ctx, id)
}

// LastFiring gives the newest run that a schedule has made, if there is one.
func (l *Ledger) LastFiring(ctx context.Context, scheduled Scheduled) ([]Row, error) {
	return l.rows(ctx, "repo_id = $1 AND starts_with(origin, $2)", 1, scheduled.Repo.ID, scheduled.requestPrefix())
}

// HadRun reports whether an issue has ever had one, even if its journal is no longer kept.
func (l *Ledger) HadRun(ctx context.Context, repo int64, number int) (had bool, err error) {
	err = l.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM runs WHERE repo_id = $1 AND number = $2)`, repo, number).
		Scan(&had)
	return had, err
}
