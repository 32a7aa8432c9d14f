package store

import (
	"context"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
)

var endsInNumber = regexp.MustCompile(`#\d+$`)

// patterns are the regular expressions that a text must all match to hold each of some words. A number such as #12 is
// not found in #123.
func patterns(words string) []string {
	all := []string{}
	for word := range strings.FieldsSeq(words) {
		pattern := regexp.QuoteMeta(word)
		if endsInNumber.MatchString(word) {
			pattern += `(?!\d)`
		}
		all = append(all, pattern)
	}
	return all
}

// factText and skillText are all that a list shows of one.
const (
	factText = `concat_ws(' ', id, kind, text, author, source, array_to_string(files, ' '),
		CASE WHEN stale THEN 'stale' END)`
	skillText = `concat_ws(' ', name, description, body, source)`
)

// FactsWith lists a repository's newest facts that hold each of some words.
func (k *Knowledge) FactsWith(ctx context.Context, repo, words string, limit int) ([]Fact, error) {
	return k.facts(ctx, `repo = $2 AND `+factText+` ~* ALL($3)`, limit, repo, patterns(words))
}

// SkillsWith lists a repository's skills that hold each of some words.
func (k *Knowledge) SkillsWith(ctx context.Context, repo, words string) ([]Skill, error) {
	return k.skills(ctx, repo, `AND `+skillText+` ~* ALL($4) ORDER BY name`, patterns(words))
}

// MemoriesWith lists the repositories in a scope by name, and counts their facts and skills that hold each of some
// words. It leaves out those that have none.
func (k *Knowledge) MemoriesWith(ctx context.Context, scope Scope, words string) ([]Memory, error) {
	rows, _ := k.pool.Query(ctx, `
		SELECT repo, (array_agg(repo_name ORDER BY at DESC))[1] AS name, sum(facts)::int, sum(skills)::int FROM (
			SELECT repo, repo_name, max(updated_at) AS at, count(*) AS facts, 0 AS skills
			FROM facts WHERE `+factText+` ~* ALL($3) GROUP BY 1, 2
			UNION ALL SELECT repo, repo_name, max(updated_at), 0, count(*)
			FROM skills WHERE `+skillText+` ~* ALL($3) GROUP BY 1, 2) known
		WHERE $1 OR repo = ANY($2::bigint[]::text[]) GROUP BY repo ORDER BY name`,
		scope.All, scope.Repos, patterns(words))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Memory])
}
