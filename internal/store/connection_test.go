package store

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

func TestTheStoreWorksWithAndWithoutPgBouncer(t *testing.T) {
	for _, mode := range []string{"direct", "session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			database := func() config.Operator {
				if mode == "direct" {
					return config.Operator{DatabaseURL: pgtest.URL(t)}
				}
				return config.Operator{DatabaseURL: pgtest.Bouncer(t, pgtest.URL(t), mode)}
			}
			settings := database()
			s, err := Open(t.Context(), settings, slog.New(slog.DiscardHandler))
			must(t, err)
			defer s.Close()
			if s.pooled != (mode != "direct") {
				t.Errorf("pooled is %t", s.pooled)
			}

			const show = `SELECT current_setting('statement_timeout') || ' ' || current_setting('idle_in_transaction_session_timeout')`
			var inside, outside string
			must(t, pgx.BeginFunc(t.Context(), s.pool, func(tx pgx.Tx) error { return tx.QueryRow(t.Context(), show).Scan(&inside) }))
			must(t, s.pool.QueryRow(t.Context(), show).Scan(&outside))
			if inside != "30s 30s" || outside != "0 0" {
				t.Errorf("the limits are %s in a transaction, and leave %s to the session", inside, outside)
			}

			must(t, request(t.Context(), s, 0))
			var backup bytes.Buffer
			_, err = Backup(t.Context(), settings, &backup)
			must(t, err)
			rows, err := Restore(t.Context(), database(), &backup)
			must(t, err)
			tries := drain(t, s, func(ctx context.Context, _ int) error {
				return s.Locked(ctx, "a name", func(ctx context.Context) error { return s.Prune(ctx, config.Keep{}) })
			})
			if rows != 1 || len(tries) != 1 {
				t.Errorf("%d rows were restored, and the job was tried %d times", rows, len(tries))
			}
		})
	}
}

func TestAStatementOnItsOwnHasADeadline(t *testing.T) {
	t.Parallel()
	conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
	must(t, err)
	defer conn.Close(t.Context())
	_, alone := timeLimits{}.start(context.Background(), conn).Deadline()
	_, err = conn.Begin(t.Context())
	must(t, err)
	_, within := timeLimits{}.start(context.Background(), conn).Deadline()
	if !alone || within {
		t.Errorf("it has one alone: %t, and in a transaction, which may lift its limits: %t", alone, within)
	}
}

func TestStatementPoolingIsRefusedByName(t *testing.T) {
	t.Parallel()
	_, err := Open(t.Context(), config.Operator{DatabaseURL: pgtest.Bouncer(t, pgtest.URL(t), "statement")}, slog.New(slog.DiscardHandler))
	if err == nil || !strings.Contains(err.Error(), "statement pooling") {
		t.Error(err)
	}
}
