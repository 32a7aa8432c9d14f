package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// lockLimit is how long work under a lock may take. The lock of a paused process falls soon after.
const lockLimit = 3 * time.Minute

// Locked runs work while no other process does work of that name.
func (s *Store) Locked(ctx context.Context, name string, work func(context.Context) error) error {
	return locked(ctx, s.pool, name, work)
}

func locked(ctx context.Context, pool *pgxpool.Pool, name string, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, lockLimit)
	defer cancel()
	tx, err := pool.Begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	const lock = `SELECT set_config('idle_in_transaction_session_timeout', '200s', true), pg_advisory_xact_lock(hashtextextended($1, 0))`
	_, err = tx.Exec(ctx, lock, "huginn "+name)
	if err != nil {
		return fmt.Errorf("wait for the lock on %s: %w", name, err)
	}
	return work(ctx)
}
