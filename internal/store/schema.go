package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/migrations"
)

// knownVersion is the last migration's.
func knownVersion() int64 {
	files, _ := migrations.Files.ReadDir(".") // they are embedded
	last, _ := goose.NumericComponent(files[len(files)-1].Name())
	return last
}

type rowReader interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

var errNewer = errors.New("run a newer Huginn")

// version is the schema's, or zero for an empty database. One that is newer than this binary is an error.
func version(ctx context.Context, db rowReader) (version int64, err error) {
	var begun bool
	err = db.QueryRow(ctx, `SELECT to_regclass('goose_db_version') IS NOT NULL`).Scan(&begun)
	if begun {
		err = db.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM goose_db_version`).Scan(&version)
	}
	if version > knownVersion() {
		return 0, fmt.Errorf(
			"the database is at version %d, and this Huginn knows only %d; %w",
			version,
			knownVersion(),
			errNewer,
		)
	}
	return version, err
}

// migrating runs work with the migrations, under their lock.
func (s *Store) migrating(ctx context.Context, work func(context.Context, *goose.Provider) error) error {
	db := stdlib.OpenDBFromPool(s.pool)
	defer db.Close()
	own, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files)
	if err != nil {
		return err
	}
	return s.Locked(ctx, "migrations", func(ctx context.Context) error {
		_, err := version(ctx, s.pool)
		if err != nil {
			return err
		}
		return work(ctx, own)
	})
}

func (s *Store) migrate(ctx context.Context) error {
	return s.migrating(ctx, func(ctx context.Context, own *goose.Provider) error {
		queue, err := rivermigrate.New(
			riverpgxv5.New(s.pool),
			&rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)},
		)
		if err == nil {
			_, err = queue.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		if err == nil {
			_, err = own.Up(ctx)
		}
		if err != nil {
			return fmt.Errorf("bring the database up to date: %w", err)
		}
		return nil
	})
}

// Trouble says in a few words why the database cannot be used now, or is empty.
func (s *Store) Trouble(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	var readOnly bool
	_, err := version(ctx, s.pool)
	if err == nil {
		err = s.pool.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::bool`).Scan(&readOnly)
	}
	switch {
	case errors.Is(err, errNewer):
		return "the database is newer than this Huginn"
	case err != nil:
		return "the database does not answer"
	case readOnly:
		return "the database is read-only"
	}
	return ""
}

// Describe says what the database is, or why Huginn could not use it. It changes nothing in it.
func Describe(ctx context.Context, settings config.Operator) (described string, err error) {
	s, err := dial(ctx, settings)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	current, err := version(ctx, s.pool)
	if err != nil {
		return "", err
	}
	var writable bool
	err = s.pool.QueryRow(ctx, `
		SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1) || ', ' || pg_size_pretty(pg_database_size(current_database())),
			NOT current_setting('transaction_read_only')::bool AND coalesce(has_schema_privilege(current_schema(), 'CREATE'), false)`).Scan(&described, &writable)
	if err == nil && !writable {
		err = errors.New(
			"the database cannot be written; point HUGINN_DATABASE_URL at a primary, as the database's owner",
		)
	}
	if s.private != nil {
		described += ", private"
	}
	if s.pooled {
		described += ", through a pooler"
	}
	if current < knownVersion() {
		described += "; its tables are brought up to date at the next start"
	}
	return described, err
}
