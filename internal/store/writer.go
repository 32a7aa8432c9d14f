package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// writer is the run.Storage of whoever holds a run at an epoch.
type writer struct {
	inbox *Inbox
	queue *Queue
	db    database
	id    string
	epoch int64
	// working is set if the run was not at rest after the last record.
	working bool
}

// showDelay lets a run's small steps share one edit on GitHub.
const showDelay = 3 * time.Second

var errFenced = errors.New("another worker has taken the run")

func (w *writer) Append(ctx context.Context, record run.Record, after *run.Run) error {
	woke := !w.working && !after.Resting()
	w.working = !after.Resting()
	news := record.News()
	if isInClone(after.Task) || news == run.NoNews && !woke {
		return w.write(ctx, w.db, record, after)
	}
	return pgx.BeginFunc(ctx, w.db, func(tx pgx.Tx) error {
		err := w.write(ctx, tx, record, after)
		if err != nil {
			return err
		}
		err = noteUses(ctx, tx, after)
		if err != nil {
			return err
		}
		if woke {
			err := w.queue.enqueue(ctx, tx, Drive, w.id)
			if err != nil {
				return err
			}
		}
		switch {
		case after.Task.Number == 0: // there is no issue to show it on
			return nil
		case news == run.Progressed:
			return w.queue.enqueueAfter(ctx, tx, Show, w.id, showDelay)
		}
		return w.queue.enqueue(ctx, tx, Show, w.id)
	})
}

// write adds the record and its summary in one statement, which does nothing once the epoch has passed.
func (w *writer) write(ctx context.Context, db database, record run.Record, r *run.Run) error {
	var setback run.Setback
	if r.Conclusion != nil {
		setback = r.Conclusion.Setback
	}
	var verdict, settings *string
	proof := r.Work.CurrentProof()
	if proof != nil {
		verdict = new(string(proof.Verdict))
	}
	if record.News() != run.NoNews && len(r.Loop.Stages) > 0 {
		encoded, _ := json.Marshal(r.Settings) // it was read from JSON
		settings = new(string(encoded))
	}
	tag, err := db.Exec(
		ctx,
		`
		WITH updated AS (
			UPDATE runs SET updated_at = $4, ended_at = CASE WHEN $7 THEN coalesce(ended_at, $4) END, heard = $8, resting = $9, state = $10, stage = $11,
				cause = $12, reason = $13, verdict = coalesce($14, ''), branch = $15, pull = $16, steps = $17, tool_calls = $18, tool_failures = $19,
				prompt_tokens = $20, completion_tokens = $21, cost = $22, worked_ns = $23, model = $24, settings = coalesce($25::json, settings),
				cached_tokens = $26, model_identity = $27, stage_title = $28,
				crashes = CASE WHEN $11 = '' AND stage <> '' OR $7 THEN 0 ELSE crashes END
			WHERE id = $1 AND epoch = $2 RETURNING id)
		INSERT INTO events (run_id, seq, at, kind, data) SELECT id, $3, $4, $5, $6 FROM updated`,
		w.id,
		w.epoch,
		record.Seq,
		record.Time,
		record.Kind,
		string(record.Data),
		r.Conclusion != nil,
		r.Heard,
		r.Resting(),
		r.State(),
		r.Stage().ID,
		setback.Cause,
		text.Clean(setback.Reason),
		verdict,
		r.Work.Branch,
		r.Pull,
		r.Spend.Steps,
		r.Spend.ToolCalls,
		r.Spend.ToolFailures,
		r.Spend.Prompt,
		r.Spend.Completion,
		r.Spend.Cost,
		r.Worked.Nanoseconds(),
		r.Model,
		settings,
		r.Spend.Cached,
		r.Identity,
		text.Clean(r.Stage().Title),
	)
	if err == nil && tag.RowsAffected() == 0 {
		return errFenced
	}
	return err
}

func (w *writer) Inbox(ctx context.Context, heard int) ([]run.Input, error) {
	return w.inbox.After(ctx, w.id, heard)
}
