package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// isShort holds for a run that only looks at something, while a person waits for its answer.
var isShort = "loop IN ('" + strings.Join(loop.Names(loop.Kind.IsShort), "', '") + "')"

// placement is a run's place in River: the label of its queue, and its priority, where 1 is the first.
type placement struct {
	label    string
	priority int
}

// placements gives that of each run among the jobs. Short runs go first, then those that a person has answered, and
// then new work.
func placements(ctx context.Context, tx pgx.Tx, jobs []jobArgs) (map[string]placement, error) {
	var ids []string
	for _, job := range jobs {
		if job.JobKind == Drive {
			ids = append(ids, job.Key)
		}
	}
	byRun := map[string]placement{}
	if ids == nil {
		return byRun, nil
	}
	var id string
	var placed placement
	rows, _ := tx.Query(ctx, `
		SELECT id, worker_label, CASE WHEN `+isShort+` THEN 1 WHEN heard > 0 THEN 2 ELSE 3 END
		FROM runs WHERE id = ANY($1)`, ids)
	_, err := pgx.ForEachRow(rows, []any{&id, &placed.label, &placed.priority}, func() error {
		byRun[id] = placed
		return nil
	})
	return byRun, err
}

// reservedPlaces is how many places under the caps, none or one, a longer run has to leave to a short run that is ready
// for one. Runs that a cap has put off come back in any order, so River's priorities do not reach them.
func reservedPlaces(ctx context.Context, tx pgx.Tx, id string) (inRepository, inInstallation int, err error) {
	// A lease outlasts a wait by leaseTime, so this leaves out the runs that are postponed for longer than that.
	const soon = 2 * leaseTime
	err = tx.QueryRow(ctx, `
		WITH this AS (SELECT installation, repo_id FROM runs WHERE id = $1 AND NOT `+isShort+`),
		ready AS (
			SELECT short.repo_id = this.repo_id AS beside
			FROM chores JOIN runs short ON short.id = chores.key JOIN this USING (installation)
			WHERE kind = $2 AND failures = 0 AND due_at <= now() + $3 AND `+isShort+`
				AND NOT resting AND NOT stranded AND NOT EXISTS (
				SELECT FROM runs busy WHERE busy.driven AND busy.lease_until > now() AND (busy.repo_id, busy.number) = (short.repo_id, short.number)
					AND short.number > 0))
		SELECT least(count(*) FILTER (WHERE beside), 1), least(count(*), 1) FROM ready`, id, Drive, soon).Scan(&inRepository, &inInstallation)
	return inRepository, inInstallation, err
}
