package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/text"
)

// queryLimit bounds one statement, and a pause within a transaction.
const queryLimit = 30 * time.Second

func (s *Store) connect(ctx context.Context, url string, workers int) error {
	settings, err := pgxpool.ParseConfig(url)
	if err != nil {
		return errors.New("HUGINN_DATABASE_URL cannot be read; write it as postgres://user:password@host/database")
	}
	// Each short job may hold a lock on one connection while it uses another.
	settings.MaxConns = int32(2*shortQueueWorkers + min(workers, 8) + 2)
	settings.MaxConnIdleTime = time.Minute
	settings.ConnConfig.ConnectTimeout = 5 * time.Second
	settings.ConnConfig.Tracer = timeLimits{}
	s.pooled, err = isPooled(ctx, settings.ConnConfig)
	if s.pooled { // the next statement may reach another server process, which lacks a prepared one
		settings.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	if err == nil {
		s.pool, err = pgxpool.NewWithConfig(ctx, settings)
	}
	if err != nil {
		return fmt.Errorf(
			"connect to Postgres: %s; check HUGINN_DATABASE_URL, or unset it for a private cluster",
			text.Line(err.Error(), 500),
		)
	}
	return nil
}

// isPooled reports whether something like PgBouncer stands before Postgres. That makes up its clients' process ids.
func isPooled(ctx context.Context, settings *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, settings)
	if err != nil {
		return false, err
	}
	defer conn.Close(ctx)
	var process uint32
	err = conn.QueryRow(ctx, `SELECT pg_backend_pid()`, pgx.QueryExecModeSimpleProtocol).Scan(&process)
	return process != conn.PgConn().PID(), err
}

// timeLimits applies queryLimit without any setting of the session, which a pooler would refuse or lose. A statement
// on its own gets a deadline. A transaction gets Postgres's limits, which it can lift, and which also free the locks of
// a process that has frozen.
type timeLimits struct{}

// cancelKey is set in the context of a statement that began outside a transaction.
type cancelKey struct{}

const outsideTransaction, inTransaction = 'I', 'T'

func (timeLimits) start(ctx context.Context, conn *pgx.Conn) context.Context {
	if conn.PgConn().TxStatus() != outsideTransaction {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (timeLimits) end(ctx context.Context, conn *pgx.Conn) {
	cancel, beganOutside := ctx.Value(cancelKey{}).(context.CancelFunc)
	if !beganOutside {
		return
	}
	defer cancel()
	if conn.PgConn().TxStatus() == inTransaction {
		const limits = `SET LOCAL statement_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %[1]d`
		// If this fails, so does the transaction's next statement.
		_ = conn.PgConn().Exec(ctx, fmt.Sprintf(limits, queryLimit.Milliseconds())).Close()
	}
}

func (t timeLimits) TraceQueryStart(ctx context.Context, conn *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return t.start(ctx, conn)
}

func (t timeLimits) TraceQueryEnd(ctx context.Context, conn *pgx.Conn, _ pgx.TraceQueryEndData) {
	t.end(ctx, conn)
}

func (t timeLimits) TraceBatchStart(ctx context.Context, conn *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return t.start(ctx, conn)
}

func (timeLimits) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}

func (t timeLimits) TraceBatchEnd(ctx context.Context, conn *pgx.Conn, _ pgx.TraceBatchEndData) {
	t.end(ctx, conn)
}
