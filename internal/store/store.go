// Package store keeps deliveries, journals, the ledger and the work that is still to do, in Postgres.
// It is the only code that knows SQL.
package store

import (
	"context"
	"errors"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/store/cluster"
)

// Store is a connection to Huginn's database, with one part for each kind of data. It is safe for concurrent use.
// Its own methods are for the database as a whole.
type Store struct {
	Deliveries *Deliveries
	Queue      *Queue
	Journals   *Journals
	Inbox      *Inbox
	Leases     *Leases
	Ledger     *Ledger
	Pulls      *Pulls
	Dismissals *Dismissals
	Memos      *Memos
	Schedules  *Schedules
	Reports    *Reports
	Knowledge  *Knowledge
	Recipes    *Recipes
	Promotions *Promotions
	Tallies    *Tallies
	Sessions   *Sessions
	Gateway    Gateway

	pool *pgxpool.Pool
	// pooled is set if the connections go through a pooler.
	pooled bool
	// private is nil if the operator has given a database.
	private *cluster.Cluster
}

// Open connects to the operator's database, or else to the private cluster, and brings its schema up to date.
func Open(ctx context.Context, settings config.Operator, log *slog.Logger) (*Store, error) {
	s, err := dial(ctx, settings)
	if err != nil {
		return nil, err
	}
	err = s.migrate(ctx)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	inserter, err := river.NewClient(riverpgxv5.New(s.pool), &river.Config{Logger: log, FetchCooldown: fetchCooldown})
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Queue = &Queue{pool: s.pool, inserter: inserter, log: log, pooled: s.pooled}
	s.Deliveries = &Deliveries{pool: s.pool, queue: s.Queue, log: log}
	s.Inbox = &Inbox{pool: s.pool, queue: s.Queue}
	s.Journals = &Journals{pool: s.pool, inbox: s.Inbox, queue: s.Queue}
	s.Leases = &Leases{pool: s.pool, journals: s.Journals, inbox: s.Inbox, queue: s.Queue}
	s.Ledger = &Ledger{pool: s.pool}
	s.Pulls = &Pulls{pool: s.pool, ledger: s.Ledger, queue: s.Queue}
	s.Dismissals = &Dismissals{pool: s.pool}
	s.Memos = &Memos{pool: s.pool}
	s.Schedules = &Schedules{pool: s.pool}
	s.Reports = &Reports{pool: s.pool, ledger: s.Ledger}
	s.Knowledge = &Knowledge{pool: s.pool}
	s.Recipes = &Recipes{pool: s.pool}
	s.Promotions = &Promotions{pool: s.pool}
	s.Tallies = &Tallies{pool: s.pool}
	s.Gateway = newGateway(s.pool, s.Queue)
	s.Sessions = &Sessions{pool: s.pool}
	return s, nil
}

// dial connects, and leaves the schema as it is.
func dial(ctx context.Context, settings config.Operator) (*Store, error) {
	s, url := &Store{}, settings.DatabaseURL
	if url == "" {
		var err error
		s.private, err = cluster.Open(ctx, settings.DataDir)
		if err != nil {
			return nil, err
		}
		url = s.private.URL()
	}
	err := s.connect(ctx, url, settings.Workers)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close lets go of the database. The last user of a private cluster stops it.
func (s *Store) Close() error {
	if s.pool != nil {
		s.pool.Close()
	}
	if s.private != nil {
		return s.private.Close()
	}
	return nil
}

// ErrNotFound means that there is no such run or delivery, or no longer.
var ErrNotFound = errors.New("not found")

func notFound(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// database is a pool or a transaction.
type database interface {
	Begin(ctx context.Context) (pgx.Tx, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}
