package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// ChatWatches holds which runs each thread in a chat service follows.
type ChatWatches struct {
	pool  *pgxpool.Pool
	queue *Queue
}

// ChatWatch is one run that a thread follows.
type ChatWatch struct {
	ThreadID, RunID, Loop string
	State                 run.State
	// Account is the chat account that is told of it.
	Account string
	// Now stands for the run as it is, and Shown for the run as the thread's messages have it.
	Now, Shown string
	// MissingLabel is as in Row.
	MissingLabel string
}

// runDigest changes whenever a chat may have something new to show. A new wait always follows an input.
const runDigest = `concat_ws(' ', state, stage, heard, pull, nullif(` + missingLabel + `, ''))`

// Follow has a thread follow the runs of a repository that a request has made, or has told something.
// It reports whether there are any.
func (w *ChatWatches) Follow(ctx context.Context, thread ChatThread, account, requestID string) (bool, error) {
	tag, err := w.pool.Exec(ctx, `
		INSERT INTO gateway_watches (thread_id, run_id, account)
		SELECT $1, id, $2 FROM runs
		WHERE repo_id = $3 AND (origin = $4 OR EXISTS (SELECT FROM inbox WHERE run_id = id AND inbox.origin = $4))
		ON CONFLICT (thread_id, run_id) DO UPDATE SET account = gateway_watches.account`,
		thread.ID, account, thread.RepoID, requestID)
	return tag.RowsAffected() > 0, err
}

// followDirectly has the direct messages of whoever asked for a run on GitHub follow it, if they want that.
func followDirectly(ctx context.Context, tx pgx.Tx, id, requestID string, task run.Task) error {
	converses := task.Kind() == loop.KindRoute || task.Kind() == loop.KindAsk
	if task.Local() || converses || strings.HasPrefix(requestID, ChatRequestPrefix) {
		return nil
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO gateway_watches (thread_id, run_id, account)
		SELECT notify_thread, $1, account FROM gateway_accounts
		WHERE notify_thread IS NOT NULL AND lower(login) = lower($2) ON CONFLICT DO NOTHING`,
		id, task.Request.Author)
	return err
}

// List gives those of a thread, the newest run first.
func (w *ChatWatches) List(ctx context.Context, threadID string) ([]ChatWatch, error) {
	rows, _ := w.pool.Query(ctx, `
		SELECT thread_id, run_id, loop, state, account, `+runDigest+`, shown, `+missingLabel+`
		FROM gateway_watches JOIN runs ON runs.id = run_id
		WHERE thread_id = $1 AND NOT pruned ORDER BY created_at DESC`, threadID)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ChatWatch])
}

// Notice gives a job to each thread in which a run has changed. All changes since the last call share that job.
func (w *ChatWatches) Notice(ctx context.Context) error {
	return pgx.BeginFunc(ctx, w.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			WITH changed AS (
				UPDATE gateway_watches SET noticed = `+runDigest+` FROM runs
				WHERE runs.id = run_id AND noticed <> `+runDigest+` RETURNING thread_id)
			SELECT DISTINCT thread_id FROM changed`)
		threads, err := pgx.CollectRows(rows, pgx.RowTo[string])
		for i := 0; err == nil && i < len(threads); i++ {
			err = w.queue.enqueue(ctx, tx, ShowChat, threads[i])
		}
		return err
	})
}

// MarkShown notes that the thread has the messages for the run as the watch found it.
func (w *ChatWatches) MarkShown(ctx context.Context, watch ChatWatch) error {
	_, err := w.pool.Exec(ctx, `UPDATE gateway_watches SET shown = $3 WHERE (thread_id, run_id) = ($1, $2)`,
		watch.ThreadID, watch.RunID, watch.Now)
	return err
}

// Drop ends a watch.
func (w *ChatWatches) Drop(ctx context.Context, watch ChatWatch) error {
	_, err := w.pool.Exec(ctx, `DELETE FROM gateway_watches WHERE (thread_id, run_id) = ($1, $2)`,
		watch.ThreadID, watch.RunID)
	return err
}
