package store

import (
	"context"

	"github.com/pressly/goose/v3"
)

// Exec runs a test's own SQL.
func (s *Store) Exec(ctx context.Context, sql string, args ...any) error {
	_, err := s.pool.Exec(ctx, sql, args...)
	return err
}

// MigrateDown takes the schema back to a version.
func (s *Store) MigrateDown(ctx context.Context, version int64) error {
	return s.migrating(ctx, func(ctx context.Context, own *goose.Provider) error {
		_, err := own.DownTo(ctx, version)
		return err
	})
}

// MigrateUp brings the schema up to date.
func (s *Store) MigrateUp(ctx context.Context) error { return s.migrate(ctx) }
