package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Lesson is a change to a repository's memory, and what it cost.
type Lesson struct {
	// Retire names facts by id. They go before those to Keep come.
	Retire []string
	Keep   []Fact
	Skill  *Skill
	Steps  int
	Usage  agent.Usage
}

// Event is the lesson as its run's journal has it. That only holds names, so forgetting leaves no copy there.
func (l Lesson) Event() run.Learnt {
	event := run.Learnt{Steps: l.Steps, Usage: l.Usage, Retired: l.Retire}
	for _, fact := range l.Keep {
		event.Kept = append(event.Kept, fact.ID)
	}
	if l.Skill != nil {
		event.Skill = l.Skill.Name
	}
	return event
}

// Learn holds a run that has ended while study draws its lesson. That is stored together with its event, so it is
// learnt once.
func (l *Leases) Learn(ctx context.Context, id string, study func(context.Context, Lease) (Lesson, error)) error {
	var state run.State
	err := l.pool.QueryRow(ctx, `SELECT state FROM runs WHERE id = $1`, id).Scan(&state)
	if err != nil {
		return err
	} else if !state.Over() { // holding it now would hold up its ending
		return Later(2 * time.Second)
	}
	return l.hold(ctx, claim{id: id, purpose: Learn}, func(ctx context.Context, lease Lease) error {
		if lease.Learnt != nil {
			return nil
		}
		lesson, err := study(ctx, lease)
		if err != nil || lesson.Steps == 0 {
			return err
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second) // it has been paid for
		defer cancel()
		return pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
			lease.Storage = &writer{inbox: l.inbox, queue: l.queue, db: tx, id: id, epoch: lease.epoch}
			err := lease.Add(ctx, lesson.Event())
			if err != nil {
				return err
			}
			return teach(ctx, tx, RepoOf(lease.Task.Repo), lesson)
		})
	})
}

func teach(ctx context.Context, tx pgx.Tx, repo Repo, lesson Lesson) error {
	_, err := tx.Exec(
		ctx,
		`DELETE FROM facts WHERE repo = $1 AND id = ANY($2) AND kind <> $3`,
		repo.Key,
		lesson.Retire,
		ToldFact,
	)
	for i := 0; err == nil && i < len(lesson.Keep); i++ {
		err = remember(ctx, tx, repo, lesson.Keep[i])
	}
	if err == nil && lesson.Skill != nil {
		err = keepSkill(ctx, tx, repo, *lesson.Skill)
	}
	return err
}
