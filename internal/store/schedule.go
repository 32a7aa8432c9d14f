package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Schedules holds the loops that run at set times.
type Schedules struct {
	pool *pgxpool.Pool
}

// Scheduled is a loop that runs without being asked, and when it is next to.
type Scheduled struct {
	Repo     run.Repo
	Loop     string
	Schedule loop.Schedule
	Due      time.Time
}

// RequestID names one firing, so that it makes one run however often it is tried.
func (s Scheduled) RequestID() string { return fmt.Sprint(s.requestPrefix(), s.Due.Unix()) }

func (s Scheduled) requestPrefix() string { return fmt.Sprintf("schedule %d %s ", s.Repo.ID, s.Loop) }

// Set replaces a repository's, but for those named in keep. One that has not changed keeps its time.
func (s *Schedules) Set(ctx context.Context, repo run.Repo, schedules map[string]loop.Schedule, keep []string) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		for name, schedule := range schedules {
			due, err := schedule.Next(time.Now())
			keep = append(keep, name)
			if err == nil {
				_, err = tx.Exec(ctx, `
					INSERT INTO schedules VALUES ($1, $2, $3, $4, $5) ON CONFLICT (repo_id, loop) DO UPDATE SET repo = $3, schedule = $4,
						due_at = CASE WHEN schedules.schedule = $4 THEN schedules.due_at ELSE $5 END`, repo.ID, name, repo, schedule, due)
			}
			if err != nil {
				return fmt.Errorf("schedule the loop %s: %w", name, err)
			}
		}
		_, err := tx.Exec(
			ctx,
			`DELETE FROM schedules WHERE repo_id = $1 AND loop <> ALL(coalesce($2::text[], '{}'))`,
			repo.ID,
			keep,
		)
		return err
	})
}

// Due lists the schedules whose time has come.
func (s *Schedules) Due(ctx context.Context) ([]Scheduled, error) {
	rows, _ := s.pool.Query(
		ctx,
		`SELECT repo, loop, schedule, due_at FROM schedules WHERE due_at <= now() ORDER BY due_at LIMIT 100`,
	)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Scheduled])
}

// Fired moves a schedule on from now, so that any number of missed times come to one firing.
func (s *Schedules) Fired(ctx context.Context, fired Scheduled) error {
	now := time.Now()
	if now.Before(fired.Due) { // the database's clock is ahead
		now = fired.Due
	}
	due, err := fired.Schedule.Next(now)
	if err == nil {
		_, err = s.pool.Exec(
			ctx,
			`UPDATE schedules SET due_at = $4 WHERE repo_id = $1 AND loop = $2 AND due_at = $3`,
			fired.Repo.ID,
			fired.Loop,
			fired.Due,
			due,
		)
	}
	return err
}
