package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Memos remembers what was last written to GitHub, which saves requests.
type Memos struct {
	pool *pgxpool.Pool
}

// Memo is what was last written to GitHub under some name. Memos are forgotten after a few days.
type Memo struct {
	ID     int64
	Digest string
}

// Get reads one. It is zero if there is none.
func (m *Memos) Get(ctx context.Context, name string) (memo Memo, err error) {
	err = m.pool.QueryRow(ctx, `SELECT github_id, digest FROM memos WHERE name = $1`, name).Scan(&memo.ID, &memo.Digest)
	if errors.Is(err, pgx.ErrNoRows) {
		return Memo{}, nil
	}
	return memo, err
}

// Set writes one.
func (m *Memos) Set(ctx context.Context, name string, memo Memo) error {
	_, err := m.pool.Exec(ctx, `
		INSERT INTO memos VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET github_id = $2, digest = $3, updated_at = now()`, name, memo.ID, memo.Digest)
	return err
}
