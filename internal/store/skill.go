package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Skill is a way to do a kind of task that came of merged work, with its record of use.
type Skill struct {
	Name string `json:"name"`
	// Description says what it does, and when to use it.
	Description string `json:"description"`
	Body        string `json:"body"`
	// Source is the pull request that last shaped it.
	Source  string    `json:"source"`
	Updated time.Time `json:"updated_at"`
	// Uses counts the runs that read it and have ended. Of those, some were Merged, and some Failed by their own work.
	Uses   int `json:"uses"`
	Merged int `json:"merged"`
	Failed int `json:"failed"`
	// Retired is set after three failures with neither a merge nor a revision since. It is then no longer offered.
	Retired bool `json:"retired"`
}

// maxSkillFailures is how many failures in a row retire a skill.
const maxSkillFailures = 3

// ownFaults are the endings that may be a skill's doing, unlike an outage or a writer's stop.
var ownFaults = []run.Cause{run.Unproven, run.NotReproduced, run.Blocked, run.GaveUp, run.StepLimit, run.Stuck}

// skills reads a repository's, each with its record of use. The rest of the query has $4 and on to itself.
// Only runs with a branch judge a skill, or a stranger could retire one by closing pull requests that were reviewed.
func (k *Knowledge) skills(ctx context.Context, repo, rest string, args ...any) ([]Skill, error) {
	rows, _ := k.pool.Query(ctx, `
		SELECT name, description, body, source, updated_at, record.* FROM skills, LATERAL (
			WITH used AS (
				SELECT created_at, branch <> '' AND fate = 'merged' AS merged, branch <> '' AND coalesce(nullif(fate, 'open') = 'closed', cause = ANY($2)) AS failed
				FROM skill_uses u JOIN runs ON id = run_id LEFT JOIN fates USING (repo_id, pull) WHERE u.repo = skills.repo AND u.name = skills.name)
			SELECT count(*) AS uses, count(*) FILTER (WHERE merged) AS merged, count(*) FILTER (WHERE failed) AS failed,
				count(*) FILTER (WHERE failed AND created_at > greatest(skills.updated_at, (SELECT max(created_at) FROM used WHERE merged))) >= $3 AS retired
			FROM used) record
		WHERE repo = $1 `+rest, append([]any{repo, ownFaults, maxSkillFailures}, args...)...)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Skill])
}

// Skills lists those that a repository's merged work has taught, by name.
func (k *Knowledge) Skills(ctx context.Context, repo string) ([]Skill, error) {
	return k.skills(ctx, repo, `ORDER BY name`)
}

// SearchSkills lists those whose name and description share most words with a text.
func (k *Knowledge) SearchSkills(ctx context.Context, repo, words string) ([]Skill, error) {
	const wanted = `(SELECT search_terms($1, $4, '{}'))`
	return k.skills(ctx, repo, `AND terms && `+wanted+`
		ORDER BY (SELECT count(*) FROM unnest(terms) term WHERE term = ANY(`+wanted+`::text[])) DESC, merged DESC, name LIMIT 50`, text.Clean(words))
}

// keepSkill adds or revises one. Only a real revision gives it a fresh start.
func keepSkill(ctx context.Context, db database, repo Repo, s Skill) error {
	_, err := db.Exec(ctx, `
		INSERT INTO skills (repo, repo_name, name, description, body, source) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (repo, name) DO UPDATE SET repo_name = $2, description = $4, body = $5, source = $6, updated_at = DEFAULT
		WHERE (skills.description, skills.body) <> ($4, $5)`, repo.Key, repo.Name, s.Name, s.Description, s.Body, s.Source)
	return err
}

// noteUses adds a run that has ended to the records of the skills that it read.
func noteUses(ctx context.Context, db database, r *run.Run) error {
	if r.Conclusion == nil || len(r.Consulted) == 0 {
		return nil
	}
	_, err := db.Exec(ctx, `
		INSERT INTO skill_uses SELECT repo, name, $2 FROM skills WHERE repo = $1 AND name = ANY($3) FOR KEY SHARE ON CONFLICT DO NOTHING`,
		RepoOf(r.Task.Repo).Key, r.ID, r.Consulted)
	return err
}
