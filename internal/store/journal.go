package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// ErrNotFound means that there is no such run or delivery, or no longer.
var ErrNotFound = errors.New("not found")

func notFound(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// Start makes a run, unless the same origin has made one. Only a run on GitHub is handed to the workers.
func (s *Store) Start(ctx context.Context, origin string, task run.Task, masker *text.Masker) (id string, err error) {
	id = run.NewID()
	err = pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			INSERT INTO runs (id, origin, loop, installation, repo_id, repo, number, title, automatic)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (origin) DO NOTHING`,
			id, origin, task.Loop, task.Repo.Installation, task.Repo.ID, text.Clean(task.Repo.Name), task.Number, masker.Mask(text.Line(task.Title, 200)), task.Automatic)
		if err != nil {
			return err
		} else if tag.RowsAffected() == 0 {
			return tx.QueryRow(ctx, `SELECT id FROM runs WHERE origin = $1`, origin).Scan(&id)
		}
		journal := run.Journal{Run: &run.Run{ID: id}, Storage: &writer{store: s, db: tx, id: id}, Masker: masker}
		return journal.Add(ctx, run.Started{Task: task})
	})
	return id, err
}

// Records reads a run's journal.
func (s *Store) Records(ctx context.Context, id string) ([]run.Record, error) {
	return s.RecordsAfter(ctx, id, 0)
}

// Load folds a run's journal.
func (s *Store) Load(ctx context.Context, id string) (*run.Run, error) {
	records, err := s.Records(ctx, id)
	if err == nil && len(records) == 0 {
		err = ErrNotFound
	}
	r := &run.Run{ID: id}
	for i := 0; err == nil && i < len(records); i++ {
		err = r.Apply(records[i])
	}
	if err != nil {
		return nil, fmt.Errorf("read run %s: %w", id, err)
	}
	return r, nil
}

// Tell puts an input into a run's inbox, unless one from the same origin is there.
func (s *Store) Tell(ctx context.Context, id, origin string, input run.Input) error {
	data, err := json.Marshal(input)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var local bool // the lock puts the inputs in one order
		if err := tx.QueryRow(ctx, `SELECT number = 0 FROM runs WHERE id = $1 FOR NO KEY UPDATE`, id).Scan(&local); err != nil {
			return notFound(err)
		}
		tag, err := tx.Exec(ctx, `
			INSERT INTO inbox (run_id, seq, origin, input) SELECT $1, count(*) + 1, $2, $3 FROM inbox WHERE run_id = $1
			ON CONFLICT (run_id, origin) DO NOTHING`, id, origin, string(data))
		if err != nil || tag.RowsAffected() == 0 || local {
			return err
		}
		return s.ring(ctx, tx, Listen, id, 0)
	})
}

// Caused reports whether an origin has made a run, or put an input into the inbox of one of the given runs.
func (s *Store) Caused(ctx context.Context, origin string, ids []string) (caused bool, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM runs WHERE origin = $1) OR EXISTS (SELECT FROM inbox WHERE origin = $1 AND run_id = ANY($2))`, origin, ids).Scan(&caused)
	return caused, err
}

// database is a pool or a transaction.
type database interface {
	Begin(ctx context.Context) (pgx.Tx, error)
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
}

// writer is the run.Storage of whoever holds a run at an epoch.
type writer struct {
	store *Store
	db    database
	id    string
	epoch int64
	// working is what the last record said.
	working bool
	// learning is set if it holds a run that has ended, for its lesson.
	learning bool
}

// showDelay lets a run's small steps share one edit on GitHub.
const showDelay = 3 * time.Second

var errFenced = errors.New("another worker has taken the run")

func (w *writer) Append(ctx context.Context, record run.Record, after *run.Run) error {
	woke := !w.working && !after.Resting()
	w.working = !after.Resting()
	news := record.News()
	if after.Task.Local() || news == run.NoNews && !woke {
		return w.write(ctx, w.db, record, after)
	}
	return pgx.BeginFunc(ctx, w.db, func(tx pgx.Tx) error {
		err := w.write(ctx, tx, record, after)
		if err == nil {
			err = noteUses(ctx, tx, after)
		}
		if err == nil && woke {
			err = w.store.ring(ctx, tx, Drive, w.id, 0)
		}
		if err != nil {
			return err
		}
		return w.store.ring(ctx, tx, Show, w.id, map[run.News]time.Duration{run.Progressed: showDelay}[news])
	})
}

// write adds the record and its summary in one statement, which does nothing once the epoch has passed.
func (w *writer) write(ctx context.Context, db database, record run.Record, r *run.Run) error {
	var setback run.Setback
	if r.Conclusion != nil {
		setback = r.Conclusion.Setback
	}
	var verdict, settings *string
	if proof := r.Work.CurrentProof(); proof != nil {
		verdict = new(string(proof.Verdict))
	}
	if record.News() != run.NoNews && len(r.Loop.Stages) > 0 {
		encoded, _ := json.Marshal(r.Settings) // it was read from JSON
		settings = new(string(encoded))
	}
	tag, err := db.Exec(ctx, `
		WITH held AS (
			UPDATE runs SET updated_at = $4, ended_at = CASE WHEN $7 THEN coalesce(ended_at, $4) END, heard = $8, resting = $9, state = $10, stage = $11,
				cause = $12, reason = $13, verdict = coalesce($14, ''), branch = $15, pull = $16, steps = $17, tool_calls = $18, tool_failures = $19,
				prompt_tokens = $20, completion_tokens = $21, cost = $22, worked_ns = $23, model = $24, settings = coalesce($25::json, settings),
				crashes = CASE WHEN $11 = '' AND stage <> '' OR $7 THEN 0 ELSE crashes END
			WHERE id = $1 AND epoch = $2 RETURNING id)
		INSERT INTO events (run_id, seq, at, kind, data) SELECT id, $3, $4, $5, $6 FROM held`,
		w.id, w.epoch, record.Seq, record.Time, record.Kind, string(record.Data), r.Conclusion != nil, r.Heard, r.Resting(), r.State(), r.Stage().ID,
		setback.Cause, text.Clean(setback.Reason), verdict, r.Work.Branch, r.Pull, r.Spend.Steps, r.Spend.ToolCalls, r.Spend.ToolFailures,
		r.Spend.Prompt, r.Spend.Completion, r.Spend.Cost, r.Worked.Nanoseconds(), r.Model, settings)
	if err == nil && tag.RowsAffected() == 0 {
		return errFenced
	}
	return err
}

func (w *writer) Inbox(ctx context.Context, heard int) ([]run.Input, error) {
	return w.store.Inbox(ctx, w.id, heard)
}

// Inbox lists a run's inputs after the first so many.
func (s *Store) Inbox(ctx context.Context, id string, heard int) ([]run.Input, error) {
	rows, _ := s.pool.Query(ctx, `SELECT input FROM inbox WHERE run_id = $1 AND seq > $2 ORDER BY seq`, id, heard)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (input run.Input, err error) {
		var data []byte
		if err = row.Scan(&data); err == nil {
			err = json.Unmarshal(data, &input)
		}
		return input, err
	})
}
