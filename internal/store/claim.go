package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// inClone holds for a run in a person's clone, which only its terminal can work on.
// The workers take every other run, whether or not it has an issue.
const inClone = `(repo_id = 0 AND number = 0)`

// isInClone is inClone for a task.
func isInClone(task run.Task) bool { return task.Repo.ID == 0 && task.Number == 0 }

// claim asks for a run's lease.
type claim struct {
	id string
	// purpose is Drive, Listen or Learn. Only Drive is subject to the caps.
	purpose JobKind
	caps    config.Caps
}

// take gives a lease that has no journal yet. It is zero if there is nothing to do.
func (c claim) take(ctx context.Context, tx pgx.Tx) (Lease, error) {
	if c.purpose == Drive { // one at a time, or two could take the last place under a cap
		_, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('huginn claims', 0))`)
		if err != nil {
			return Lease{}, err
		}
	}
	var taken, hasInput, resting, terminal bool
	err := tx.QueryRow(ctx, `
		SELECT coalesce(lease_until > now(), false), EXISTS (SELECT FROM inbox WHERE run_id = id AND seq > heard),
			resting, `+inClone+`
		FROM runs WHERE id = $1 AND NOT pruned FOR NO KEY UPDATE`, c.id).Scan(&taken, &hasInput, &resting, &terminal)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return Lease{}, nil
	case err != nil:
		return Lease{}, err
	case c.purpose == Listen && !hasInput, c.purpose == Drive && !hasInput && resting:
		return Lease{}, nil
	case taken, c.purpose == Learn && hasInput:
		return Lease{}, Later(sweepInterval)
	}
	if c.purpose == Drive && !terminal {
		err := c.checkRoom(ctx, tx)
		if err != nil {
			return Lease{}, err
		}
	}
	var lease Lease
	err = tx.QueryRow(ctx, `
		UPDATE runs SET epoch = epoch + 1, crashes = crashes + (lease_until IS NOT NULL)::int,
			lease_until = now() + $2, driven = $3
		WHERE id = $1 RETURNING epoch, crashes`, c.id, leaseTime, c.purpose == Drive).Scan(&lease.epoch, &lease.Crashes)
	return lease, err
}

// checkRoom returns Later while another run is at work on the same issue, or the caps leave no place.
func (c claim) checkRoom(ctx context.Context, tx pgx.Tx) error {
	var onIssue, inRepository, inInstallation int
	err := tx.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE other.repo_id = this.repo_id AND other.number = this.number AND this.number > 0),
			count(*) FILTER (WHERE other.repo_id = this.repo_id), count(*)
		FROM runs other JOIN runs this USING (installation)
		WHERE this.id = $1 AND other.driven AND other.lease_until > now()`,
		c.id).Scan(&onIssue, &inRepository, &inInstallation)
	if err != nil {
		return err
	}
	keptInRepository, keptInInstallation, err := reservedPlaces(ctx, tx, c.id)
	if err != nil {
		return err
	}
	if onIssue > 0 ||
		reached(inRepository+keptInRepository, c.caps.RepositoryWorkers) ||
		reached(inInstallation+keptInInstallation, c.caps.InstallationWorkers) {
		return Later(time.Second)
	}
	return nil
}
