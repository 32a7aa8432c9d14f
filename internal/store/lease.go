package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Leases lets one worker at a time write to a run.
type Leases struct {
	pool     *pgxpool.Pool
	journals *Journals
	inbox    *Inbox
	queue    *Queue
}

// Lease is one worker's right to write to a run, with that run's journal.
type Lease struct {
	*run.Journal
	// Crashes counts the workers that have died with it since its last stage ended.
	Crashes int
}

// Drive holds a run while work goes on with it. If it is another's, or the caps leave no room, the error is Later.
// A run that has nothing to do is left alone.
func (l *Leases) Drive(ctx context.Context, id string, caps config.Caps, work func(context.Context, Lease) error) error {
	return l.hold(ctx, &writer{inbox: l.inbox, queue: l.queue, db: l.pool, id: id}, &caps, work)
}

// Listen is Drive for a moment's work on a run's inbox, whatever the caps.
func (l *Leases) Listen(ctx context.Context, id string, work func(context.Context, Lease) error) error {
	return l.hold(ctx, &writer{inbox: l.inbox, queue: l.queue, db: l.pool, id: id}, nil, work)
}

func (l *Leases) hold(ctx context.Context, w *writer, caps *config.Caps, work func(context.Context, Lease) error) error {
	id, lease := w.id, Lease{}
	if err := pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error { return w.claim(ctx, tx, caps, &lease) }); err != nil || w.epoch == 0 {
		return err
	}
	defer w.release(ctx)
	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	stopRenewing := keep(ctx, func(ctx context.Context) {
		tag, err := l.pool.Exec(ctx, `UPDATE runs SET lease_until = now() + $3 WHERE id = $1 AND epoch = $2`, id, w.epoch, leaseTime)
		if err == nil && tag.RowsAffected() == 0 {
			lose(errFenced)
		}
	})
	defer stopRenewing()
	r, err := l.journals.Load(ctx, id)
	if err != nil {
		return err
	}
	lease.Journal, w.working = &run.Journal{Run: r, Storage: w}, !r.Resting()
	return work(ctx, lease)
}

// release lets go of the run. A lease that runs out counts as a crash, so a holder that lives waits an outage out,
// and takes back the crash that a successor has counted.
func (w *writer) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for w.tryRelease(ctx) != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval):
		}
	}
}

func (w *writer) tryRelease(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	tag, err := w.db.Exec(ctx, `UPDATE runs SET lease_until = NULL, driven = false WHERE id = $1 AND epoch = $2`, w.id, w.epoch)
	if err == nil && tag.RowsAffected() == 0 {
		_, err = w.db.Exec(ctx, `UPDATE runs SET crashes = greatest(crashes - 1, 0) WHERE id = $1`, w.id)
	}
	return err
}

// claim gives the writer a new epoch, which fences every earlier holder out. Without anything to do, it gets none.
func (w *writer) claim(ctx context.Context, tx pgx.Tx, caps *config.Caps, lease *Lease) error {
	if caps != nil { // claims count each other
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended('huginn claims', 0))`); err != nil {
			return err
		}
	}
	var taken, unheard, resting bool
	err := tx.QueryRow(ctx, `
		SELECT coalesce(lease_until > now(), false), EXISTS (SELECT FROM inbox WHERE run_id = id AND seq > heard), resting
		FROM runs WHERE id = $1 AND NOT pruned FOR NO KEY UPDATE`, w.id).Scan(&taken, &unheard, &resting)
	switch {
	case errors.Is(err, pgx.ErrNoRows), err == nil && !unheard && !w.learning && (resting || caps == nil):
		return nil
	case err != nil:
		return err
	case taken, unheard && w.learning:
		return Later(sweepInterval)
	}
	if caps != nil {
		var thread, repository, installation int
		err := tx.QueryRow(ctx, `
			SELECT count(*) FILTER (WHERE other.repo_id = this.repo_id AND other.number = this.number),
				count(*) FILTER (WHERE other.repo_id = this.repo_id), count(*)
			FROM runs other JOIN runs this USING (installation)
			WHERE this.id = $1 AND this.number > 0 AND other.driven AND other.lease_until > now()`, w.id).Scan(&thread, &repository, &installation)
		if err != nil {
			return err
		}
		keptInRepository, keptInInstallation, err := reservedPlaces(ctx, tx, w.id)
		if err != nil {
			return err
		}
		if thread > 0 || reached(repository+keptInRepository, caps.RepositoryWorkers) || reached(installation+keptInInstallation, caps.InstallationWorkers) {
			return Later(time.Second)
		}
	}
	return tx.QueryRow(ctx, `
		UPDATE runs SET epoch = epoch + 1, crashes = crashes + (lease_until IS NOT NULL)::int, lease_until = now() + $2, driven = $3
		WHERE id = $1 RETURNING epoch, crashes`, w.id, leaseTime, caps != nil).Scan(&w.epoch, &lease.Crashes)
}
