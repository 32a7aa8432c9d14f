package store

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/webhook"
)

// porch gathers the deliveries that arrive while others are being written, so that they share one commit.
type porch struct {
	mu      sync.Mutex
	waiting []arrival
	writing bool
}

type arrival struct {
	webhook.Delivery
	saved chan error
}

// saveLimit leaves time to answer within GitHub's ten seconds.
const saveLimit = 8 * time.Second

// Save stores a delivery and its job in one transaction. A redelivery changes nothing.
func (s *Store) Save(ctx context.Context, delivery webhook.Delivery) error {
	ctx, cancel := context.WithTimeout(ctx, saveLimit)
	defer cancel()
	a := arrival{delivery, make(chan error, 1)}
	s.porch.mu.Lock()
	if s.porch.waiting = append(s.porch.waiting, a); !s.porch.writing {
		s.porch.writing = true
		go s.clearPorch()
	}
	s.porch.mu.Unlock()
	select {
	case err := <-a.saved:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Store) clearPorch() {
	for batch := s.porch.take(); len(batch) > 0; batch = s.porch.take() {
		err := s.saveAll(batch)
		if err != nil {
			s.log.Error("deliveries could not be stored, and were answered with 503", "count", len(batch), "error", err)
		}
		for _, a := range batch {
			a.saved <- err
		}
	}
}

func (p *porch) take() []arrival {
	const maxBytes = 16 << 20
	p.mu.Lock()
	defer p.mu.Unlock()
	count := 0
	for size := 0; count < len(p.waiting) && size < maxBytes; count++ {
		size += len(p.waiting[count].Payload)
	}
	batch := p.waiting[:count:count]
	if p.waiting, p.writing = p.waiting[count:], count > 0; count == 0 {
		p.waiting = nil
	}
	return batch
}

func (s *Store) saveAll(batch []arrival) error {
	ctx, cancel := context.WithTimeout(context.Background(), saveLimit)
	defer cancel()
	var ids, events []string
	var payloads [][]byte
	for _, a := range batch {
		ids, events, payloads = append(ids, text.Clean(a.ID)), append(events, a.Event), append(payloads, a.Payload)
	}
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			WITH fresh AS (
				INSERT INTO deliveries (id, event, payload) SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])
				ON CONFLICT DO NOTHING RETURNING id)
			INSERT INTO chores (kind, key, due_at) SELECT $4, id, now() + $5 FROM fresh
			ON CONFLICT DO NOTHING RETURNING kind, key`, ids, events, payloads, Deliver, leaseTime)
		jobs, err := pgx.CollectRows(rows, pgx.RowToStructByPos[ringing])
		if err != nil {
			return err
		}
		return s.call(ctx, tx, jobs)
	})
}

// Delivery reads a stored delivery, and says how long ago it came.
func (s *Store) Delivery(ctx context.Context, id string) (d webhook.Delivery, age time.Duration, err error) {
	err = s.pool.QueryRow(ctx, `SELECT id, event, payload, now() - received_at FROM deliveries WHERE id = $1`, id).Scan(&d.ID, &d.Event, &d.Payload, &age)
	if err != nil {
		return d, 0, fmt.Errorf("read delivery %s: %w", id, notFound(err))
	}
	return d, age, nil
}

// Undelivered picks the ids that the store has never seen.
func (s *Store) Undelivered(ctx context.Context, ids []string) ([]string, error) {
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT given FROM unnest($1::text[]) given WHERE NOT EXISTS (SELECT FROM deliveries WHERE id = given)`, ids)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
