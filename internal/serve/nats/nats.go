// Package nats takes jobs from JetStream, publishes what becomes of them, and feeds dashboards.
//
// A job is acknowledged once its run is stored, and from then on Postgres alone remembers what its sender is owed.
// So a run goes on whatever happens to NATS, and its result is published by whichever worker next can.
package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/serve"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// The names on the server, on which senders depend.
const (
	jobsSubject   = "huginn.jobs"
	resultsPrefix = "huginn.results."
	eventsPrefix  = "huginn.events."

	jobsStream    = "HUGINN_JOBS"
	resultsStream = "HUGINN_RESULTS"
	consumerName  = "huginn"
)

const (
	// callLimit bounds one exchange with the server.
	callLimit = 5 * time.Second
	// interval is the time between two looks for results, and between two tries at what has failed.
	interval = 500 * time.Millisecond
	// feedRoom is how many events may wait for the server before further ones are dropped.
	feedRoom = 1024
)

// Worker is one process's connection.
type Worker struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	log    *slog.Logger
	masker *text.Masker
	feed   chan event
	closed chan struct{}
}

// Run works until ctx ends. The shared must be that of a process that does work.
func (w *Worker) Run(ctx context.Context, shared serve.Shared) error {
	ctx, cancel := context.WithCancel(ctx)
	var rounds sync.WaitGroup
	defer rounds.Wait()
	defer cancel()
	rounds.Go(func() { w.repeat(ctx, "take jobs", func() error { return w.takeJobs(ctx, shared) }) })
	rounds.Go(func() {
		w.repeat(ctx, "publish results", func() error {
			return shared.Store.Reports.Send(
				ctx,
				func(ctx context.Context, job string, row store.Row) error { return w.reply(ctx, resultOf(job, row)) },
			)
		})
	})
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.closed:
			return fmt.Errorf(
				"NATS has closed the connection for good: %w",
				cmp.Or(w.conn.LastError(), nats.ErrConnectionClosed),
			)
		case e := <-w.feed:
			_ = w.conn.Publish(eventsPrefix+e.Run, w.encode(e)) // the feed promises nothing
		}
	}
}

// Watch offers a run's event to the feed. It never waits.
func (w *Worker) Watch(_ run.Event, r *run.Run) {
	select {
	case w.feed <- eventOf(r):
	default:
	}
}

// repeat does something for as long as there is a connection, and logs a failure once for as long as it lasts.
func (w *Worker) repeat(ctx context.Context, what string, do func() error) {
	for last := ""; ctx.Err() == nil; {
		if w.conn.IsConnected() {
			err := do()
			if err == nil {
				last = ""
			} else if err.Error() != last && ctx.Err() == nil && w.conn.IsConnected() {
				last = err.Error()
				w.log.Warn("could not "+what, "error", err)
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(interval):
		}
	}
}

// reply returns once the server has stored a result.
func (w *Worker) reply(ctx context.Context, r result) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	_, err := w.js.Publish(ctx, resultsPrefix+cmp.Or(r.Job, nameless), w.encode(r))
	if errors.Is(err, jetstream.ErrNoStreamResponse) { // it has been deleted, and the next try needs it
		return errors.Join(err, w.provideStreams(ctx))
	}
	return err
}

func (w *Worker) encode(message any) []byte {
	data, _ := json.Marshal(message) // they are plain structs
	return w.masker.MaskJSON(data)
}

// provideStreams makes those that are missing. Any that is there keeps the replicas and the limits that its operator
// chose.
func (w *Worker) provideStreams(ctx context.Context) error {
	for _, stream := range []jetstream.StreamConfig{
		{Name: resultsStream, Subjects: []string{resultsPrefix + "*"}, MaxAge: 7 * 24 * time.Hour, MaxMsgsPerSubject: 1000},
		{Name: jobsStream, Subjects: []string{jobsSubject}, Retention: jetstream.WorkQueuePolicy},
	} {
		_, err := w.js.Stream(ctx, stream.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			_, err = w.js.CreateStream(ctx, stream)
		}
		if err != nil {
			return fmt.Errorf("provide the stream %s: %w", stream.Name, err)
		}
	}
	return nil
}
