package store

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"github.com/huginn-bot/huginn/internal/config"
)

// A backup is gzip of this line, and then for each table its name, its rows in COPY's text form, and the end mark.
// It holds no SQL, so any Postgres can take it, and restoring one runs nothing. It is a stored format.
const (
	backupHeader = "huginn backup 1, schema %d\n"
	endMark      = "\\.\n"
)

// tables are all of Huginn's, each after those that it refers to.
// River's are left out, since its jobs are made again from their leases in chores. So is sessions, or a restore
// would bring back those that have been ended, and workers, which each worker writes anew.
var tables = []string{
	"deliveries", "chores", "runs", "events", "inbox", "fates", "memos", "dismissals", "schedules",
	"facts", "skills", "skill_uses", "promotions", "tallies", "reverts", "recipes",
	"gateway_threads", "gateway_events", "gateway_messages", "gateway_watches", "gateway_accounts", "gateway_links",
	"gateway_listeners", "gateway_channels",
}

// bulkSettings lifts the limits on one statement, and pins the forms in which COPY writes.
const bulkSettings = `SET LOCAL statement_timeout = '12h'; SET LOCAL idle_in_transaction_session_timeout = '1h';
	SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL client_encoding = UTF8`

func present(ctx context.Context, tx pgx.Tx) ([]string, error) {
	rows, _ := tx.Query(
		ctx,
		`SELECT name FROM unnest($1::text[]) WITH ORDINALITY t(name, place) WHERE to_regclass(name) IS NOT NULL ORDER BY place`,
		tables,
	)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// Backup writes one moment's state of the database, while Huginn goes on running, and counts its rows.
func Backup(ctx context.Context, settings config.Operator, to io.Writer) (rows int64, err error) {
	s, err := dial(ctx, settings)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	out := gzip.NewWriter(to)
	err = pgx.BeginTxFunc(
		ctx,
		s.pool,
		pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly},
		func(tx pgx.Tx) error {
			current, err := version(ctx, tx)
			if err != nil {
				return err
			} else if current == 0 {
				return errors.New(
					"this database has never been used by Huginn; check HUGINN_DATABASE_URL and HUGINN_DATA_DIR",
				)
			}
			names, err := present(ctx, tx)
			if err == nil {
				_, err = tx.Exec(ctx, bulkSettings)
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(out, backupHeader, current) // the writer keeps its error for Close
			for _, table := range names {
				fmt.Fprintln(out, table)
				copied, err := tx.Conn().PgConn().CopyTo(ctx, out, "COPY "+table+" TO STDOUT")
				if err != nil {
					return fmt.Errorf("copy %s: %w", table, err)
				}
				rows += copied.RowsAffected()
				fmt.Fprint(out, endMark)
			}
			return out.Close()
		},
	)
	return rows, err
}

// Restore reads a backup into a database that holds no data, whole or not at all, and counts its rows.
func Restore(ctx context.Context, settings config.Operator, from io.Reader) (rows int64, err error) {
	unzipped, err := gzip.NewReader(from)
	var in *bufio.Reader
	var saved int64
	if err == nil {
		in = bufio.NewReader(unzipped)
		_, err = fmt.Fscanf(in, backupHeader, &saved)
	}
	if err != nil || saved < 1 {
		return 0, errors.New("that is not a backup that this Huginn can read; give a file that `huginn backup` wrote")
	} else if saved > knownVersion() {
		return 0, fmt.Errorf(
			"the backup is at version %d, and this Huginn knows only %d; %w",
			saved,
			knownVersion(),
			errNewer,
		)
	}
	s, err := dial(ctx, settings)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	// The rows go into the tables as they were then, and the migrations bring them up to date.
	err = s.migrating(ctx, func(ctx context.Context, own *goose.Provider) error {
		err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error { return claimEmpty(ctx, tx) })
		if err == nil {
			_, err = own.UpTo(ctx, saved)
		}
		if err == nil {
			_, err = own.DownTo(ctx, saved)
		}
		return err
	})
	if err == nil {
		err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
			rows, err = fill(ctx, tx, in)
			return err
		})
	}
	if err != nil {
		return 0, err
	}
	return rows, s.migrate(ctx)
}

// claimEmpty locks the tables, and fails if any has a row.
func claimEmpty(ctx context.Context, tx pgx.Tx) error {
	names, err := present(ctx, tx)
	for i, used := 0, false; err == nil && i < len(names); i++ {
		_, err = tx.Exec(ctx, "LOCK "+names[i]+" IN EXCLUSIVE MODE")
		if err == nil {
			err = tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM "+names[i]+")").Scan(&used)
		}
		if used {
			return errors.New(
				"the database already holds data, which was left alone; restore into a new HUGINN_DATABASE_URL or HUGINN_DATA_DIR",
			)
		}
	}
	return err
}

func fill(ctx context.Context, tx pgx.Tx, in *bufio.Reader) (rows int64, err error) {
	_, err = tx.Exec(ctx, bulkSettings)
	if err != nil {
		return 0, err
	}
	err = claimEmpty(ctx, tx)
	if err != nil {
		return 0, err
	}
	for {
		line, err := in.ReadSlice('\n')
		table := strings.TrimSuffix(string(line), "\n")
		if errors.Is(err, io.EOF) && table == "" { // gzip has checked its sum
			break
		} else if err == nil && !slices.Contains(tables, table) {
			err = errors.New("it names a table that Huginn does not have")
		}
		if err == nil {
			copied, failed := tx.Conn().PgConn().CopyFrom(ctx, &section{in: in}, "COPY "+table+" FROM STDIN")
			rows += copied.RowsAffected()
			err = failed
		}
		if err != nil {
			return 0, fmt.Errorf("nothing was restored, since the backup cannot be read to its end: %w", err)
		}
	}
	// The workers that held the leases are gone.
	_, err = tx.Exec(
		ctx,
		`UPDATE runs SET lease_until = NULL, driven = false WHERE lease_until IS NOT NULL; UPDATE chores SET due_at = now()`,
	)
	return rows, err
}

// section reads one table's rows.
type section struct {
	in      *bufio.Reader
	pending []byte
}

func (s *section) Read(p []byte) (n int, err error) {
	if len(s.pending) == 0 {
		s.pending, err = s.in.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, err
		} else if string(s.pending) == endMark {
			return 0, io.EOF
		}
	}
	n = copy(p, s.pending)
	s.pending = s.pending[n:]
	return n, nil
}
