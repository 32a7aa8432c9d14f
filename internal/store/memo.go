package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// Memo is what was last written to GitHub under some name. Memos are forgotten after a few days.
type Memo struct {
	ID     int64
	Digest string
}

// Memo reads one. It is zero if there is none.
func (s *Store) Memo(ctx context.Context, name string) (memo Memo, err error) {
	err = s.pool.QueryRow(ctx, `SELECT github_id, digest FROM memos WHERE name = $1`, name).Scan(&memo.ID, &memo.Digest)
	if errors.Is(err, pgx.ErrNoRows) {
		return Memo{}, nil
	}
	return memo, err
}

// SetMemo writes one.
func (s *Store) SetMemo(ctx context.Context, name string, memo Memo) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO memos VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET github_id = $2, digest = $3, updated_at = now()`, name, memo.ID, memo.Digest)
	return err
}
