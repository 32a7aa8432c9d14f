package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ChatConnections lets any number of processes act as one client of each chat service.
type ChatConnections struct {
	pool *pgxpool.Pool
}

// ErrHeld means that another process holds a service's connection.
var ErrHeld = errors.New("another process holds the connection")

// Hold runs listen while this process alone has the lease on a service. Its context ends if the lease is lost.
func (c *ChatConnections) Hold(ctx context.Context, service string, listen func(context.Context) error) error {
	token := newToken()
	tag, err := c.pool.Exec(ctx, `
		INSERT INTO gateway_listeners (service, token, lease_until) VALUES ($1, $2, now() + $3)
		ON CONFLICT (service) DO UPDATE SET token = $2, lease_until = excluded.lease_until
		WHERE gateway_listeners.lease_until <= now()`, service, token, leaseTime)
	if err != nil {
		return err
	}
	if tag.RowsAffected() == 0 {
		return ErrHeld
	}
	extend := func(ctx context.Context, by time.Duration) (held bool) {
		tag, err := c.pool.Exec(ctx,
			`UPDATE gateway_listeners SET lease_until = now() + $3 WHERE (service, token) = ($1, $2)`,
			service, token, by)
		return err == nil && tag.RowsAffected() == 1
	}

	holding, cancel := context.WithCancel(ctx)
	defer cancel()
	// It lets go a little before another process may take over.
	const safeTime = leaseTime - time.Second
	expiry := time.AfterFunc(safeTime, cancel)
	defer expiry.Stop()
	stopRenewing := keepRenewing(holding, func(ctx context.Context) {
		began := time.Now()
		if extend(ctx, leaseTime) {
			expiry.Reset(safeTime - time.Since(began))
		}
	})
	err = listen(holding)
	stopRenewing()

	releasing, cancelRelease := context.WithTimeout(context.WithoutCancel(ctx), renewInterval)
	defer cancelRelease()
	extend(releasing, 0) // if that fails, the lease runs out
	return err
}

// CaughtUp is the time before which none of a service's messages can have been missed. It starts as the time at which
// the service was first held.
func (c *ChatConnections) CaughtUp(ctx context.Context, service string) (at time.Time, err error) {
	err = c.pool.QueryRow(ctx, `SELECT caught_up_at FROM gateway_listeners WHERE service = $1`, service).Scan(&at)
	return at, err
}

// SetCaughtUp moves that time.
func (c *ChatConnections) SetCaughtUp(ctx context.Context, service string, at time.Time) error {
	_, err := c.pool.Exec(ctx, `UPDATE gateway_listeners SET caught_up_at = $2 WHERE service = $1`, service, at)
	return err
}

// Reserve takes a turn to write to the thread's channel, at most one a second and so many a minute.
// If it is too early, the error is Later.
func (c *ChatConnections) Reserve(ctx context.Context, thread ChatThread, perMinute int) error {
	return pgx.BeginFunc(ctx, c.pool, func(tx pgx.Tx) error {
		var writes []time.Time // the newest first
		var next, now time.Time
		err := tx.QueryRow(ctx, `
			INSERT INTO gateway_channels (service, channel) VALUES ($1, $2)
			ON CONFLICT (service, channel) DO UPDATE SET channel = $2
			RETURNING writes, paused_until, clock_timestamp()`,
			thread.Service, thread.Channel).Scan(&writes, &next, &now)
		if err != nil {
			return err
		}
		wait := next.Sub(now)
		if len(writes) > 0 {
			wait = max(wait, writes[0].Add(time.Second).Sub(now))
		}
		if len(writes) >= perMinute {
			wait = max(wait, writes[perMinute-1].Add(time.Minute).Sub(now))
		}
		if wait > 0 {
			return Later(wait)
		}
		writes = slices.Insert(writes[:min(len(writes), perMinute-1)], 0, now)
		_, err = tx.Exec(ctx, `UPDATE gateway_channels SET writes = $3 WHERE (service, channel) = ($1, $2)`,
			thread.Service, thread.Channel, writes)
		return err
	})
}

// Pause gives nobody a turn in the thread's channel for as long as its service has asked.
func (c *ChatConnections) Pause(ctx context.Context, thread ChatThread, wait time.Duration) error {
	_, err := c.pool.Exec(ctx,
		`UPDATE gateway_channels SET paused_until = now() + $3 WHERE (service, channel) = ($1, $2)`,
		thread.Service, thread.Channel, wait)
	return err
}
