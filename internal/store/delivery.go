package store

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/webhook"
)

// Deliveries holds the webhook deliveries that have arrived.
type Deliveries struct {
	pool    *pgxpool.Pool
	queue   *Queue
	log     *slog.Logger
	batcher batcher
}

// batcher gathers the deliveries that arrive while others are being written, so that they share one commit.
type batcher struct {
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
func (d *Deliveries) Save(ctx context.Context, delivery webhook.Delivery) error {
	ctx, cancel := context.WithTimeout(ctx, saveLimit)
	defer cancel()
	a := arrival{delivery, make(chan error, 1)}
	d.batcher.mu.Lock()
	if d.batcher.waiting = append(d.batcher.waiting, a); !d.batcher.writing {
		d.batcher.writing = true
		go d.saveWaiting()
	}
	d.batcher.mu.Unlock()
	select {
	case err := <-a.saved:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (d *Deliveries) saveWaiting() {
	for batch := d.batcher.take(); len(batch) > 0; batch = d.batcher.take() {
		err := d.saveAll(batch)
		if err != nil {
			d.log.Error("deliveries could not be stored, and were answered with 503", "count", len(batch), "error", err)
		}
		for _, a := range batch {
			a.saved <- err
		}
	}
}

func (p *batcher) take() []arrival {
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

func (d *Deliveries) saveAll(batch []arrival) error {
	ctx, cancel := context.WithTimeout(context.Background(), saveLimit)
	defer cancel()
	var ids, events []string
	var payloads [][]byte
	for _, a := range batch {
		ids, events, payloads = append(ids, text.Clean(a.ID)), append(events, a.Event), append(payloads, a.Payload)
	}
	return pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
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
		return d.queue.call(ctx, tx, jobs)
	})
}

// Get reads a stored delivery, and says how long ago it came.
func (d *Deliveries) Get(ctx context.Context, id string) (delivery webhook.Delivery, age time.Duration, err error) {
	err = d.pool.QueryRow(ctx, `SELECT id, event, payload, now() - received_at FROM deliveries WHERE id = $1`, id).Scan(&delivery.ID, &delivery.Event, &delivery.Payload, &age)
	if err != nil {
		return delivery, 0, fmt.Errorf("read delivery %s: %w", id, notFound(err))
	}
	return delivery, age, nil
}

// Unseen picks the ids that the store has never seen.
func (d *Deliveries) Unseen(ctx context.Context, ids []string) ([]string, error) {
	rows, _ := d.pool.Query(ctx, `SELECT DISTINCT given FROM unnest($1::text[]) given WHERE NOT EXISTS (SELECT FROM deliveries WHERE id = given)`, ids)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
