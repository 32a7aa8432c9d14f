package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Sessions holds the people who have signed in to the console. Each is found by the digest of its token.
type Sessions struct {
	pool *pgxpool.Pool
}

// Right lets a person read a repository. It is a stored format.
type Right struct {
	Repo int64 `json:"repo"`
	// Name is owner/name.
	Name  string `json:"name"`
	Write bool   `json:"write,omitempty"`
}

// Person is what GitHub says of someone.
type Person struct {
	ID     int64
	Login  string
	Rights []Right
}

// Session is one browser's.
type Session struct {
	Person
	// Sealed is the person's GitHub token, encrypted.
	Sealed []byte
	// Age is how long ago GitHub was asked about the person.
	Age time.Duration
}

// maxSessions is how many one person may have. A further one ends their oldest.
const maxSessions = 20

// Add stores a session that lasts for some time, and removes those that have expired.
func (s *Sessions) Add(ctx context.Context, digest []byte, session Session, lasts time.Duration) error {
	batch := &pgx.Batch{}
	batch.Queue(`
		DELETE FROM sessions WHERE expires_at <= now()
			OR digest IN (SELECT digest FROM sessions WHERE user_id = $1 ORDER BY expires_at DESC OFFSET $2)`,
		session.ID, maxSessions-1)
	batch.Queue(`
		INSERT INTO sessions (digest, sealed, user_id, login, rights, expires_at)
		VALUES ($1, $2, $3, $4, $5, now() + $6)`,
		digest, session.Sealed, session.ID, session.Login, session.Rights, lasts)
	return s.pool.SendBatch(ctx, batch).Close()
}

// Get gives ErrNotFound for a session that has been ended or has expired.
func (s *Sessions) Get(ctx context.Context, digest []byte) (found Session, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT user_id, login, rights, sealed, now() - checked_at
		FROM sessions WHERE digest = $1 AND expires_at > now()`,
		digest).Scan(&found.ID, &found.Login, &found.Rights, &found.Sealed, &found.Age)
	return found, notFound(err)
}

// Update records GitHub's answer to a question that was asked some time ago. An answer to a later question stays.
func (s *Sessions) Update(ctx context.Context, digest []byte, person Person, ago time.Duration) error {
	_, err := s.pool.Exec(ctx, `
		UPDATE sessions SET login = $2, rights = $3, checked_at = now() - $4::interval
		WHERE digest = $1 AND checked_at < now() - $4::interval`,
		digest, person.Login, person.Rights, ago)
	return err
}

// Delete ends a session.
func (s *Sessions) Delete(ctx context.Context, digest []byte) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM sessions WHERE digest = $1`, digest)
	return err
}
