package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Gateway is what Huginn keeps about chat services.
type Gateway struct {
	Threads     *ChatThreads
	Messages    *ChatMessages
	Watches     *ChatWatches
	Accounts    *ChatAccounts
	Connections *ChatConnections
}

func newGateway(pool *pgxpool.Pool, queue *Queue) Gateway {
	return Gateway{
		Threads:     &ChatThreads{pool: pool, queue: queue},
		Messages:    &ChatMessages{pool: pool, queue: queue},
		Watches:     &ChatWatches{pool: pool, queue: queue},
		Accounts:    &ChatAccounts{pool: pool, queue: queue},
		Connections: &ChatConnections{pool: pool},
	}
}

// ChatRequestPrefix starts the id of every request that comes from a chat service.
const ChatRequestPrefix = "gateway "

// ChatThreads holds threads in chat services, and what people have said in them.
type ChatThreads struct {
	pool  *pgxpool.Pool
	queue *Queue
}

// ChatThread is one thread, or one person's direct messages.
type ChatThread struct {
	ID, Service, Channel string
	// Root is the service's id of the thread. It is empty for direct messages.
	Root string
	// RepoID and Repo are set by the first request that is allowed, and Number once the thread has an issue.
	RepoID int64
	Repo   string
	Number int
}

// Direct reports whether the thread is a person's direct messages.
func (t ChatThread) Direct() bool { return t.Root == "" }

// ChatEvent is a person's message, or their press of a button.
type ChatEvent struct {
	ID, ThreadID, Author string
	At                   time.Time
	Payload              string
	// Pending is set until it has been acted on. An event that is only kept for its context never is.
	Pending bool
}

// Get reads a thread, or gives ErrNotFound.
func (t *ChatThreads) Get(ctx context.Context, id string) (ChatThread, error) {
	rows, _ := t.pool.Query(ctx,
		`SELECT id, service, channel, root, repo_id, repo, number FROM gateway_threads WHERE id = $1`, id)
	thread, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[ChatThread])
	return thread, notFound(err)
}

// Bind stores a thread's repository and issue.
func (t *ChatThreads) Bind(ctx context.Context, thread ChatThread) error {
	_, err := t.pool.Exec(ctx, `UPDATE gateway_threads SET repo_id = $2, repo = $3, number = $4 WHERE id = $1`,
		thread.ID, thread.RepoID, thread.Repo, thread.Number)
	return err
}

// Receive stores an event with its thread and, if it is pending, with its job. A second time it does nothing.
func (t *ChatThreads) Receive(ctx context.Context, thread ChatThread, event ChatEvent) error {
	return pgx.BeginFunc(ctx, t.pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO gateway_threads (id, service, channel, root) VALUES ($1, $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET updated_at = now()`,
			thread.ID, thread.Service, thread.Channel, thread.Root)
		if err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			INSERT INTO gateway_events (`+chatEventColumns+`) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			event.ID, thread.ID, event.Author, event.At, event.Payload, event.Pending)
		if err != nil || tag.RowsAffected() == 0 || !event.Pending {
			return err
		}
		return t.queue.enqueue(ctx, tx, HandleChat, event.ID)
	})
}

const chatEventColumns = `id, thread_id, author, at, payload, pending`

// Event reads one, or gives ErrNotFound.
func (t *ChatThreads) Event(ctx context.Context, id string) (ChatEvent, error) {
	rows, _ := t.pool.Query(ctx, `SELECT `+chatEventColumns+` FROM gateway_events WHERE id = $1`, id)
	event, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[ChatEvent])
	return event, notFound(err)
}

// Events lists the first so many of a thread, oldest first.
func (t *ChatThreads) Events(ctx context.Context, threadID string, limit int) ([]ChatEvent, error) {
	rows, _ := t.pool.Query(ctx,
		`SELECT `+chatEventColumns+` FROM gateway_events WHERE thread_id = $1 ORDER BY at LIMIT $2`, threadID, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ChatEvent])
}

// Finish notes that an event has been acted on.
func (t *ChatThreads) Finish(ctx context.Context, eventID string) error {
	_, err := t.pool.Exec(ctx, `UPDATE gateway_events SET pending = false WHERE id = $1`, eventID)
	return err
}

// InMinute counts an author's events in the minute up to a time.
func (t *ChatThreads) InMinute(ctx context.Context, author string, until time.Time) (count int, err error) {
	err = t.pool.QueryRow(ctx, `SELECT count(*) FROM gateway_events WHERE author = $1 AND at BETWEEN $2 AND $3`,
		author, until.Add(-time.Minute), until).Scan(&count)
	return count, err
}

// Holding gives the thread of a message, be it a stored event with an id or Huginn's own with a remote id.
func (t *ChatThreads) Holding(ctx context.Context, service, channel, eventID, remoteID string) (ChatThread, error) {
	var id string
	err := t.pool.QueryRow(ctx, `
		SELECT thread_id FROM gateway_events WHERE id = $3
		UNION ALL
		SELECT thread_id FROM gateway_messages JOIN gateway_threads t ON t.id = thread_id
		WHERE (service, channel, remote_id) = ($1, $2, $4) LIMIT 1`, service, channel, eventID, remoteID).Scan(&id)
	if err != nil {
		return ChatThread{}, notFound(err)
	}
	return t.Get(ctx, id)
}

// RunsToday counts the runs of the last 24 hours whose request ids start with a prefix. As on an issue, those that only
// read a sentence are counted apart, and the larger count is given.
func (l *Ledger) RunsToday(ctx context.Context, requestPrefix string) (count int, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT greatest(count(*) FILTER (WHERE loop = $2), count(*) FILTER (WHERE loop <> $2))
		FROM runs WHERE created_at > now() - interval '1 day' AND starts_with(origin, $1)`,
		requestPrefix, loop.Route).Scan(&count)
	return count, err
}

// pruneGateway keeps what people said as long as a webhook, and what is about a repository as long as a journal.
func pruneGateway(batch *pgx.Batch, keep config.Keep) {
	batch.Queue(`DELETE FROM gateway_events WHERE at < now() - make_interval(days => $1)`, keep.DeliveryDays)
	batch.Queue(`DELETE FROM gateway_links WHERE expires_at < now() - interval '1 day'`)
	batch.Queue(`DELETE FROM gateway_channels WHERE greatest(paused_until, writes[1]) < now() - interval '1 day'`)
	batch.Queue(`DELETE FROM gateway_watches USING runs WHERE runs.id = run_id AND pruned`)
	batch.Queue(`DELETE FROM gateway_messages USING runs WHERE runs.id = run_id AND pruned`)
	batch.Queue(`
		DELETE FROM gateway_threads
		WHERE updated_at < now() - make_interval(days => CASE repo_id WHEN 0 THEN $1::int ELSE $2::int END)
			AND NOT EXISTS (SELECT FROM gateway_watches WHERE thread_id = id)
			AND NOT EXISTS (SELECT FROM gateway_accounts WHERE notify_thread = id)`,
		keep.DeliveryDays, keep.JournalDays)
}

// eraseChatThreads deletes a repository's threads with all that was said in them, once its past runs are gone.
// One that was written in within a day stays, since a service could deliver those messages again.
func eraseChatThreads(ctx context.Context, tx pgx.Tx, repo Repo) (int, error) {
	tag, err := tx.Exec(ctx, `
		DELETE FROM gateway_threads WHERE repo_id::text = $1 AND updated_at < now() - interval '1 day'
			AND NOT EXISTS (SELECT FROM gateway_watches WHERE thread_id = id)`, repo.Key)
	return int(tag.RowsAffected()), err
}
