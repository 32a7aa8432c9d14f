package store

import (
	"context"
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
	// epoch rises with each lease on the run. The writes of an earlier one are refused.
	epoch int64
}

// Drive holds a run while work goes on with it. If it is another's, or the caps leave no room, the error is Later.
// A run that has nothing to do is left alone.
func (l *Leases) Drive(
	ctx context.Context,
	id string,
	caps config.Caps,
	work func(context.Context, Lease) error,
) error {
	return l.hold(ctx, claim{id: id, purpose: Drive, caps: caps}, work)
}

// Listen is Drive for a moment's work on a run's inbox, whatever the caps.
func (l *Leases) Listen(ctx context.Context, id string, work func(context.Context, Lease) error) error {
	return l.hold(ctx, claim{id: id, purpose: Listen}, work)
}

// hold takes a run's lease, and renews it during the work. If the lease is lost, the work's context ends.
func (l *Leases) hold(ctx context.Context, c claim, work func(context.Context, Lease) error) error {
	var lease Lease
	err := pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) (err error) {
		lease, err = c.take(ctx, tx)
		return err
	})
	if err != nil || lease.epoch == 0 {
		return err
	}
	epoch := lease.epoch
	defer l.release(ctx, c.id, epoch)
	ctx, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	stopRenewing := keepRenewing(ctx, func(ctx context.Context) {
		tag, err := l.pool.Exec(ctx, `UPDATE runs SET lease_until = now() + $3 WHERE id = $1 AND epoch = $2`,
			c.id, epoch, leaseTime)
		if err == nil && tag.RowsAffected() == 0 {
			lose(errFenced)
		}
	})
	defer stopRenewing()
	r, err := l.journals.Load(ctx, c.id)
	if err != nil {
		return err
	}
	storage := &writer{inbox: l.inbox, queue: l.queue, db: l.pool, id: c.id, epoch: epoch, working: !r.Resting()}
	lease.Journal = &run.Journal{Run: r, Storage: storage}
	return work(ctx, lease)
}

// release gives a lease up. One that runs out counts as a crash, so this keeps trying through a database outage.
func (l *Leases) release(ctx context.Context, id string, epoch int64) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for l.tryRelease(ctx, id, epoch) != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sweepInterval):
		}
	}
}

func (l *Leases) tryRelease(ctx context.Context, id string, epoch int64) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	tag, err := l.pool.Exec(ctx, `UPDATE runs SET lease_until = NULL, driven = false WHERE id = $1 AND epoch = $2`,
		id, epoch)
	if err != nil || tag.RowsAffected() > 0 {
		return err
	}
	// Another worker has taken the run and counted a crash, but this one is alive.
	_, err = l.pool.Exec(ctx, `UPDATE runs SET crashes = greatest(crashes - 1, 0) WHERE id = $1`, id)
	return err
}
