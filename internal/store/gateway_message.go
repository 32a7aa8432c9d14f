package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ChatMessages holds what Huginn says in chat services, and how far each message has got.
type ChatMessages struct {
	pool  *pgxpool.Pool
	queue *Queue
}

// ChatMessage is one of Huginn's own.
type ChatMessage struct {
	ID, ThreadID string
	// RunID is the run that it is about, or empty.
	RunID   string
	Content string
	// Revision counts its contents, and SentRevision is the one that the service shows.
	Revision, SentRevision int
	// Tried is when it was sent, unless the service is known not to have taken it.
	Tried *time.Time
	// RemoteID is the service's id for it, once that is known.
	RemoteID string
	// Abandoned is set once it will not be sent or edited any more.
	Abandoned bool
}

const chatMessageColumns = `id, thread_id, coalesce(run_id, ''), content, revision, sent_revision, tried_at, remote_id,
	abandoned`

// Add stores messages together with the job that sends them. One whose id is there already is left as it is.
func (m *ChatMessages) Add(ctx context.Context, messages ...ChatMessage) error {
	return m.insert(ctx, `DO NOTHING`, messages)
}

// Put is Add for a message that is edited in place.
func (m *ChatMessages) Put(ctx context.Context, message ChatMessage) error {
	const revise = `DO UPDATE SET content = $4, run_id = excluded.run_id, revision = gateway_messages.revision + 1
		WHERE gateway_messages.content <> $4`
	return m.insert(ctx, revise, []ChatMessage{message})
}

func (m *ChatMessages) insert(ctx context.Context, onConflict string, messages []ChatMessage) error {
	return pgx.BeginFunc(ctx, m.pool, func(tx pgx.Tx) error {
		var changed int64
		for _, message := range messages {
			tag, err := tx.Exec(ctx, `
				INSERT INTO gateway_messages (id, thread_id, run_id, content) VALUES ($1, $2, nullif($3, ''), $4)
				ON CONFLICT (id) `+onConflict, message.ID, message.ThreadID, message.RunID, message.Content)
			if err != nil {
				return err
			}
			changed += tag.RowsAffected()
		}
		if changed == 0 {
			return nil
		}
		return m.queue.enqueue(ctx, tx, ShowChat, messages[0].ThreadID)
	})
}

// Get reads one, or gives ErrNotFound.
func (m *ChatMessages) Get(ctx context.Context, id string) (ChatMessage, error) {
	rows, _ := m.pool.Query(ctx, `SELECT `+chatMessageColumns+` FROM gateway_messages WHERE id = $1`, id)
	message, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[ChatMessage])
	return message, notFound(err)
}

// List gives those of a thread, oldest first.
func (m *ChatMessages) List(ctx context.Context, threadID string) ([]ChatMessage, error) {
	rows, _ := m.pool.Query(ctx,
		`SELECT `+chatMessageColumns+` FROM gateway_messages WHERE thread_id = $1 ORDER BY created_at`, threadID)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[ChatMessage])
}

// Mark stores how far a message has got: its SentRevision, Tried, RemoteID and Abandoned.
func (m *ChatMessages) Mark(ctx context.Context, message ChatMessage) error {
	_, err := m.pool.Exec(ctx,
		`UPDATE gateway_messages SET sent_revision = $2, tried_at = $3, remote_id = $4, abandoned = $5 WHERE id = $1`,
		message.ID, message.SentRevision, message.Tried, message.RemoteID, message.Abandoned)
	return err
}

// Settle uses a message's buttons up. It reports false if another event has done so.
func (m *ChatMessages) Settle(ctx context.Context, id, eventID string) (bool, error) {
	tag, err := m.pool.Exec(ctx,
		`UPDATE gateway_messages SET settled_by = $2 WHERE id = $1 AND settled_by IN ('', $2)`, id, eventID)
	return tag.RowsAffected() == 1, err
}
