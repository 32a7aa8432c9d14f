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
	if d.batcher.add(a) {
		go d.saveWaiting()
	}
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

// add reports whether the caller has to start the writing, since none is under way.
func (b *batcher) add(a arrival) (start bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.waiting = append(b.waiting, a)
	start = !b.writing
	b.writing = true
	return start
}

// take gives the next batch. An empty one ends the writing.
func (b *batcher) take() []arrival {
	const maxBytes = 16 << 20
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		b.waiting = nil
		b.writing = false
		return nil
	}
	count := 0
	for size := 0; count < len(b.waiting) && size < maxBytes; count++ {
		size += len(b.waiting[count].Payload)
	}
	batch := b.waiting[:count:count]
	b.waiting = b.waiting[count:]
	return batch
}

func (d *Deliveries) saveAll(batch []arrival) error {
	ctx, cancel := context.WithTimeout(context.Background(), saveLimit)
	defer cancel()
	var ids, events []string
	var payloads [][]byte
	for _, a := range batch {
		ids = append(ids, text.Clean(a.ID))
		events = append(events, a.Event)
		payloads = append(payloads, a.Payload)
	}
	return pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			WITH fresh AS (
				INSERT INTO deliveries (id, event, payload) SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])
				ON CONFLICT DO NOTHING RETURNING id)
			INSERT INTO chores (kind, key, token, due_at) SELECT $4, id, $5, now() + $6 FROM fresh
			ON CONFLICT DO NOTHING RETURNING `+argsColumns, ids, events, payloads, Deliver, newToken(), leaseTime)
		_, err := d.queue.insert(ctx, tx, rows)
		return err
	})
}

// Get reads a stored delivery, and says how long ago it came.
func (d *Deliveries) Get(ctx context.Context, id string) (delivery webhook.Delivery, age time.Duration, err error) {
	err = d.pool.QueryRow(ctx, `SELECT id, event, payload, now() - received_at FROM deliveries WHERE id = $1`, id).
		Scan(&delivery.ID, &delivery.Event, &delivery.Payload, &age)
	if err != nil {
		return delivery, 0, fmt.Errorf("read delivery %s: %w", id, notFound(err))
	}
	return delivery, age, nil
}

// Unseen picks the ids that the store has never seen.
func (d *Deliveries) Unseen(ctx context.Context, ids []string) ([]string, error) {
	rows, _ := d.pool.Query(
		ctx,
		`SELECT DISTINCT given FROM unnest($1::text[]) given WHERE NOT EXISTS (SELECT FROM deliveries WHERE id = given)`,
		ids,
	)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
