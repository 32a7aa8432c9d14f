package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Reports tracks what the senders of NATS jobs have been told about their runs.
type Reports struct {
	pool   *pgxpool.Pool
	ledger *Ledger
}

// natsPrefix starts the request id of a NATS job's run. It is a stored format, which the index runs_unreported repeats.
const natsPrefix = "nats "

// NATSRequestID is the request id of the run that a NATS job asks for. That prefix alone makes Send tell of the run.
func NATSRequestID(job string) string { return natsPrefix + job }

// Repeat has a job's run reported once more, and says whether there is one.
func (r *Reports) Repeat(ctx context.Context, job string) (known bool, err error) {
	tag, err := r.pool.Exec(ctx, `UPDATE runs SET reported = '' WHERE origin = $1`, NATSRequestID(job))
	return tag.RowsAffected() > 0, err
}

type unreported struct{ ID, RequestID, Standing string }

func (r *Reports) unreported(ctx context.Context) ([]unreported, error) {
	rows, _ := r.pool.Query(ctx, `
		SELECT id, origin, standing(state, ended_at) FROM runs
		WHERE origin LIKE '`+natsPrefix+`%' AND reported <> standing(state, ended_at) ORDER BY created_at LIMIT 100`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[unreported])
}

// Send tells of each job's run that has begun, come to wait, gone on or ended since tell last took it without an error.
// One process reports at a time, so that older news never follows newer.
func (r *Reports) Send(ctx context.Context, tell func(ctx context.Context, job string, row Row) error) error {
	for {
		due, err := r.unreported(ctx)
		if err != nil || len(due) == 0 {
			return err
		}
		err = locked(ctx, r.pool, "reports", func(ctx context.Context) error {
			due, err := r.unreported(ctx)
			for i := 0; err == nil && i < len(due); i++ {
				err = r.report(ctx, due[i], tell)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
}

func (r *Reports) report(ctx context.Context, due unreported, tell func(context.Context, string, Row) error) error {
	rows, err := r.ledger.rows(ctx, "id = $1 AND standing(state, ended_at) = $2", 1, due.ID, due.Standing)
	if err != nil || len(rows) == 0 { // it has moved on, and the next round has it
		return err
	}
	err = tell(ctx, strings.TrimPrefix(due.RequestID, natsPrefix), rows[0])
	if err == nil {
		_, err = r.pool.Exec(ctx, `UPDATE runs SET reported = $2 WHERE id = $1`, due.ID, due.Standing)
	}
	return err
}
