package nats

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/serve"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// ackWait is how soon a dead worker's job goes to another. A slow worker's does too, and still makes one run.
	ackWait = 15 * time.Second
	// pullWait is how long a request for a job lasts. A server that restarts forgets it.
	pullWait = 2 * time.Second
	// startLimit bounds one try at a job.
	startLimit = time.Minute
	// A job is tried again after a pause that grows to maxPause, for about a day.
	maxPause = time.Minute
	maxTries = 1440
)

// takeJobs goes on until the connection is a new one, whose server may have lost the streams.
func (w *Worker) takeJobs(ctx context.Context, shared serve.Shared) error {
	connection := w.conn.Stats().Reconnects
	consumer, err := w.provideConsumer(ctx)
	if err != nil {
		return err
	}
	w.log.Info("taking jobs", "subject", jobsSubject)
	for w.conn.Stats().Reconnects == connection && ctx.Err() == nil {
		message, err := next(ctx, consumer)
		if err == nil {
			err = w.take(ctx, shared, message)
		}
		if err != nil && !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return nil
}

func next(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	return consumer.Next(jetstream.FetchContext(ctx))
}

func (w *Worker) provideConsumer(ctx context.Context) (jetstream.Consumer, error) {
	err := w.provideStreams(ctx)
	if err != nil {
		return nil, err
	}
	consumer, err := w.js.Consumer(ctx, jobsStream, consumerName)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		// Jobs that wait for their threads count as pending, and must hold no other up.
		consumer, err = w.js.CreateConsumer(
			ctx,
			jobsStream,
			jetstream.ConsumerConfig{Durable: consumerName, AckWait: ackWait, MaxAckPending: -1},
		)
	}
	if err != nil {
		return nil, fmt.Errorf("provide the consumer %s: %w", consumerName, err)
	}
	return consumer, nil
}

// take acknowledges a message once its run is stored, or its refusal is. Otherwise it comes again.
func (w *Worker) take(ctx context.Context, shared serve.Shared, message jetstream.Msg) error {
	delivery, err := message.Metadata()
	if err != nil {
		return err
	}
	id, err := start(ctx, shared, message.Data())
	if err == nil {
		return message.Ack()
	} else if ctx.Err() != nil {
		return message.Nak()
	}
	log := w.log.With("job", id, "sequence", delivery.Sequence.Stream)
	pause, reason := judge(err, delivery.NumDelivered)
	if reason == "" {
		log.Info("a job was put off", "for", pause, "reason", err)
		return message.NakWithDelay(pause)
	}
	log.Warn("a job was refused", "reason", reason)
	refusal := result{
		Version:  version,
		Job:      id,
		Status:   refused,
		Error:    text.Cut(w.masker.Mask(reason), maxReason),
		Sequence: delivery.Sequence.Stream,
	}
	err = w.reply(ctx, refusal)
	if err != nil && delivery.NumDelivered < maxTries {
		return errors.Join(fmt.Errorf("publish a refusal: %w", err), message.NakWithDelay(pause))
	}
	return message.Ack()
}

// start makes a job's run, unless its id has one. Then it is the same job, whatever else it says.
func start(ctx context.Context, shared serve.Shared, data []byte) (id string, err error) {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	j, wrong := readJob(data)
	if j.ID != "" {
		known, err := shared.Store.Reports.Repeat(ctx, j.ID)
		if known || err != nil {
			return j.ID, err
		}
	}
	if wrong != nil {
		return j.ID, permit.Refusal{Reason: fmt.Sprintf("The message is not a job: %v.", wrong)}
	}
	_, err = shared.Intake.Start(
		ctx,
		store.NATSRequestID(j.ID),
		intake.Request{Repo: j.Repo, Number: j.Number, Loop: j.Loop, Words: j.Words},
	)
	return j.ID, err
}

// judge gives the pause before the next try at a job that made no run, and a reason if there should be none.
func judge(err error, tries uint64) (pause time.Duration, reason string) {
	asked, _ := store.Postponed(err)
	pause = max(min(interval<<min(tries, 10), maxPause), asked)
	refusal, ok := errors.AsType[permit.Refusal](err)
	if ok && !refusal.Busy {
		return pause, refusal.Reason
	} else if tries >= maxTries {
		return pause, fmt.Sprintf("No run could be made in %d tries. The last one ended with: %v", tries, err)
	}
	return pause, ""
}
