package gateway

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/store"
)

// settleTime is how long a service gets to show a message whose answer never came.
const settleTime = 5 * time.Second

// send brings the thread's messages to the service, in their order.
func (c *conversation) send(ctx context.Context) error {
	messages, err := c.Store.Gateway.Messages.List(ctx, c.thread.ID)
	if err != nil {
		return err
	}
	for i := range messages {
		message := &messages[i]
		switch {
		case !isDue(message):
		case c.untied():
			err = c.abandon(ctx, message, errors.New("its channel is no longer tied to its repository"))
		case message.Tried != nil:
			err = c.lookFor(ctx, message, messages)
		}
		if err == nil && isDue(message) {
			err = c.write(ctx, message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isDue(message *store.ChatMessage) bool {
	return !message.Abandoned && message.SentRevision != message.Revision
}

// lookFor finds out what became of a message that was posted, and whose answer was never stored.
//
// A thread's messages are sent one at a time, and none while an earlier one is in doubt. So if the service shows one of
// Huginn's that has no record, it is this one. Where a service cannot be asked, the message is not sent a second time.
func (c *conversation) lookFor(ctx context.Context, message *store.ChatMessage, all []store.ChatMessage) error {
	if !c.service.Traits().History {
		return c.abandon(ctx, message, errors.New("it may have arrived, and the service cannot be asked"))
	}
	wait := settleTime - time.Since(*message.Tried)
	if wait > 0 {
		return store.Later(wait)
	}
	events, err := c.service.History(ctx, c.place(), message.Tried.Add(-clockSlack))
	if isFinal(err) {
		return c.abandon(ctx, message, err)
	}
	if err != nil {
		return postponed(err)
	}
	for _, event := range events {
		recorded := slices.ContainsFunc(all, func(other store.ChatMessage) bool { return other.RemoteID == event.ID })
		if event.Own && !recorded {
			message.RemoteID = event.ID
			message.SentRevision = 1 // if there is a later one, an edit follows
		}
	}
	message.Tried = nil
	return c.Store.Gateway.Messages.Mark(ctx, *message)
}

// write posts or edits a message, once it is the channel's turn.
func (c *conversation) write(ctx context.Context, message *store.ChatMessage) error {
	shown, err := decodeContent(*message)
	if err != nil {
		return err
	}
	err = c.Store.Gateway.Connections.Reserve(ctx, c.thread, c.service.Traits().PerMinute)
	if err != nil {
		return err
	}
	// A process that is told to stop finishes this much, so that only a crash leaves a message in doubt.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), adapter.RequestLimit+settleTime)
	defer cancel()
	if message.RemoteID != "" {
		return c.record(ctx, message, c.service.Edit(ctx, c.place(), message.RemoteID, shown.Message))
	}
	message.Tried = new(time.Now())
	err = c.Store.Gateway.Messages.Mark(ctx, *message)
	if err != nil {
		return err
	}
	message.RemoteID, err = c.service.Post(ctx, c.place(), shown.Message)
	return c.record(ctx, message, err)
}

// record stores how a write has ended. Unless the service has certainly not taken it, the try stays noted.
func (c *conversation) record(ctx context.Context, message *store.ChatMessage, failure error) error {
	rejection, rejected := errors.AsType[adapter.Rejection](failure)
	network, _ := errors.AsType[*net.OpError](failure)
	unreached := network != nil && (network.Op == "dial" || network.Op == "proxyconnect")
	switch {
	case failure == nil:
		message.SentRevision = message.Revision
	case rejection.Final:
		return c.abandon(ctx, message, failure)
	case !rejected && !unreached:
		return fmt.Errorf("write to %s: %w", c.service.Name, failure)
	}
	message.Tried = nil
	err := c.Store.Gateway.Messages.Mark(ctx, *message)
	if err == nil && rejection.Wait > 0 {
		err = c.Store.Gateway.Connections.Pause(ctx, c.thread, rejection.Wait)
	}
	if err != nil || failure == nil {
		return err
	}
	return postponed(fmt.Errorf("write to %s: %w", c.service.Name, failure))
}

func (c *conversation) abandon(ctx context.Context, message *store.ChatMessage, why error) error {
	c.Log.Warn("a message for a chat service is given up", "service", c.service.Name, "channel", c.thread.Channel,
		"run", message.RunID, "reason", why)
	message.Abandoned = true
	return c.Store.Gateway.Messages.Mark(ctx, *message)
}
