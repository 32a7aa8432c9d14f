package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/text"
)

// Knowledge holds the facts and the skills that have been learnt about repositories.
type Knowledge struct {
	pool *pgxpool.Pool
}

// FactKind says what a fact came from. The values are a stored format.
type FactKind string

// The kinds.
const (
	// CodeFact is a model's reading of merged files.
	CodeFact FactKind = "code"
	// PreferenceFact is a model's reading of what a writer said about a change.
	PreferenceFact FactKind = "preference"
	// ToldFact is a writer's own words. No model may change it.
	ToldFact FactKind = "told"
)

// Fact is one thing known about a repository.
type Fact struct {
	// ID follows from the text, so that learning it twice makes one fact.
	ID   string   `json:"id"`
	Kind FactKind `json:"kind"`
	Text string   `json:"text"`
	// Author is the writer behind it, if there is one. Source is where it came from, such as "#12".
	Author string `json:"author,omitempty"`
	Source string `json:"source"`
	// Files are those that it rests on, and Digest is of their content when it was learnt.
	Files  []string `json:"files,omitempty"`
	Digest string   `json:"-"`
	// Stale is set if they had changed when a run last looked.
	Stale   bool      `json:"stale"`
	Updated time.Time `json:"updated_at"`
}

// Memory says how much is known of a repository. Its Key names the repository in other requests.
type Memory struct {
	Repo
	Facts  int `json:"facts"`
	Skills int `json:"skills"`
}

// Memories lists the repositories of which anything is known, by name.
func (k *Knowledge) Memories(ctx context.Context) ([]Memory, error) {
	return k.MemoriesWith(ctx, Everything(), "")
}

const factColumns = `id, kind, text, author, source, files, digest, stale, updated_at`

func (k *Knowledge) facts(ctx context.Context, where string, limit int, args ...any) ([]Fact, error) {
	rows, _ := k.pool.Query(
		ctx,
		`SELECT `+factColumns+` FROM facts WHERE `+where+` ORDER BY updated_at DESC LIMIT $1`,
		append([]any{limit}, args...)...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Fact])
}

// Facts lists a repository's newest facts.
func (k *Knowledge) Facts(ctx context.Context, repo string, limit int) ([]Fact, error) {
	return k.facts(ctx, `repo = $2`, limit, repo)
}

// Remember adds a fact, or renews the one that says the same, unless a writer is more closely behind that.
func (k *Knowledge) Remember(ctx context.Context, repo Repo, fact Fact) error {
	return remember(ctx, k.pool, repo, fact)
}

func remember(ctx context.Context, db database, repo Repo, f Fact) error {
	_, err := db.Exec(ctx, `
		INSERT INTO facts (repo, repo_name, id, kind, text, author, source, files, digest) VALUES ($1, $2, $3, $4, $5, $6, $7, coalesce($8::text[], '{}'), $9)
		ON CONFLICT (repo, id) DO UPDATE SET repo_name = $2, kind = $4, text = $5, author = $6, source = $7, files = excluded.files, digest = $9, stale = false, updated_at = DEFAULT
		WHERE facts.kind IN ($4, $10) OR $4 = $11`, repo.Key, repo.Name, f.ID, f.Kind, f.Text, f.Author, f.Source, f.Files, f.Digest, CodeFact, ToldFact)
	return err
}

// Forget deletes the fact with an id, or the skill with a name and its record of use. If there is neither, the error is
// ErrNotFound.
func (k *Knowledge) Forget(ctx context.Context, repo, idOrName string) error {
	return notFound(k.pool.QueryRow(ctx, `
		WITH fact AS (DELETE FROM facts WHERE repo = $1 AND id = $2 RETURNING 1), skill AS (DELETE FROM skills WHERE repo = $1 AND name = $2 RETURNING 1)
		TABLE fact UNION TABLE skill`, repo, idOrName).Scan(new(int)))
}

// FindRepository finds the latest with a name, or the one with a key, among those that have had a run on GitHub or have
// a memory.
func (k *Knowledge) FindRepository(ctx context.Context, name string) (repo Repo, err error) {
	err = k.pool.QueryRow(ctx, `
		SELECT repo, name FROM (
			SELECT repo_id::text, repo, created_at FROM runs WHERE repo_id <> 0
			UNION ALL SELECT repo, repo_name, updated_at FROM facts UNION ALL SELECT repo, repo_name, updated_at FROM skills) seen(repo, name, at)
		WHERE lower(name) = lower($1) OR repo = $1 ORDER BY at DESC LIMIT 1`, name).Scan(&repo.Key, &repo.Name)
	return repo, notFound(err)
}

// Wishes lists the newest facts that writers are behind.
func (k *Knowledge) Wishes(ctx context.Context, repo string, limit int) ([]Fact, error) {
	return k.facts(ctx, `repo = $2 AND kind <> 'code'`, limit, repo)
}

// FactsOn lists the newest facts that rest on any of some files.
func (k *Knowledge) FactsOn(ctx context.Context, repo string, files []string, limit int) ([]Fact, error) {
	return k.facts(ctx, `repo = $2 AND files && $3`, limit, repo, files)
}

// SetStale records whether a fact's files have changed.
func (k *Knowledge) SetStale(ctx context.Context, repo, id string, stale bool) error {
	_, err := k.pool.Exec(ctx, `UPDATE facts SET stale = $3 WHERE repo = $1 AND id = $2`, repo, id, stale)
	return err
}

// SearchFacts ranks facts by the words that they share with a text, the rarer the better, and stale ones last.
// It reads only so many for each word, so that a common one costs little more than it tells.
func (k *Knowledge) SearchFacts(ctx context.Context, repo, words string, limit int) (found []Fact, err error) {
	const perWord = 200
	batch := &pgx.Batch{}
	// Given a limit, the planner would bet on a scan, which for a rare word reads every row.
	batch.Queue(`SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)`)
	batch.Queue(`
		SELECT fact.* FROM (
			SELECT id, stale, sum(ln(1 + $4::float8 / hits)) AS score
			FROM unnest(search_terms($1, $2, '{}')) term,
				LATERAL (SELECT *, count(*) OVER () AS hits FROM (SELECT id, stale FROM facts WHERE terms @> ARRAY[term] LIMIT $4::int) few) hit
			GROUP BY id, stale ORDER BY stale, score DESC, id LIMIT $3) best,
			LATERAL (SELECT `+factColumns+` FROM facts WHERE repo = $1 AND id = best.id LIMIT 1) fact
		ORDER BY best.stale, score DESC, updated_at DESC`, repo, text.Clean(words), limit, perWord).Query(func(rows pgx.Rows) (err error) {
		found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Fact])
		return err
	})
	err = k.pool.SendBatch(ctx, batch).Close()
	return found, err
}
