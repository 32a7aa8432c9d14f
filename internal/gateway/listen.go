package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// maxBackoff keeps a connection that always fails within Discord's limit on new sessions.
	maxBackoff = 5 * time.Minute
	// clockSlack allows for a service's clock.
	clockSlack = time.Minute
	// One account's events beyond maxPerMinute are dropped, and a message is cut at maxText bytes.
	maxPerMinute = 30
	maxText      = 16_000
)

// listen holds the service's connection whenever no other process does.
func (g *Gateway) listen(ctx context.Context, service Service) {
	backoff := time.Second
	for {
		began := time.Now()
		l := &listener{Gateway: g, service: service, connected: make(chan struct{}, 1)}
		err := g.Store.Gateway.Connections.Hold(ctx, service.Name, l.hold)
		if time.Since(began) > maxBackoff {
			backoff = time.Second
		}
		wait := tick
		if !errors.Is(err, store.ErrHeld) && ctx.Err() == nil {
			wait = backoff
			backoff = min(2*backoff, maxBackoff)
			g.Log.Warn("the connection to a chat service has ended", "service", service.Name, "again_in", wait,
				"error", err)
		}
		if !sleep(ctx, wait) {
			return
		}
	}
}

// listener stores what an adapter hears.
type listener struct {
	*Gateway
	service   Service
	connected chan struct{}
}

func (l *listener) hold(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer cancel()
	if l.service.Traits().History {
		background.Go(func() { l.keepUp(ctx) })
	}
	return l.service.Listen(ctx, l)
}

// Connected has the listener look for what was said while nobody listened.
func (l *listener) Connected() {
	l.Log.Info("listening to a chat service", "service", l.service.Name)
	select {
	case l.connected <- struct{}{}:
	default:
	}
}

func (l *listener) keepUp(ctx context.Context) {
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.connected:
		case <-retry:
		}
		err := l.catchUp(ctx)
		if err != nil && ctx.Err() == nil {
			l.Log.Warn("could not read missed messages", "service", l.service.Name, "error", err)
			retry = time.After(time.Minute)
		}
	}
}

// catchUp reads the tied channels from the last time that it did so. What has been heard already changes nothing.
func (l *listener) catchUp(ctx context.Context) error {
	began := time.Now()
	connections := l.Store.Gateway.Connections
	last, err := connections.CaughtUp(ctx, l.service.Name)
	if err != nil {
		return err
	}
	since := began.Add(-min(began.Sub(last)+clockSlack, maxAge))
	for _, channel := range l.service.Settings.TiedChannels() {
		events, err := l.service.History(ctx, adapter.Place{Channel: channel}, since)
		if isFinal(err) {
			l.Log.Warn("a tied channel cannot be read; `huginn doctor` says more", "service", l.service.Name,
				"channel", channel, "error", err)
			continue
		}
		for i := 0; err == nil && i < len(events); i++ {
			err = l.Receive(ctx, events[i])
		}
		if err != nil {
			return err
		}
	}
	return connections.SetCaughtUp(ctx, l.service.Name, began)
}

// payload is an event as it is stored.
type payload struct {
	Version int `json:"v"`
	adapter.Event
}

func decodeEvent(stored store.ChatEvent) (adapter.Event, error) {
	var p payload
	err := json.Unmarshal([]byte(stored.Payload), &p)
	if err == nil && p.Version != 1 {
		err = errors.New("only a newer Huginn can read this event from a chat service")
	}
	return p.Event, err
}

// Receive stores an event that may concern Huginn, and forgets any other.
func (l *listener) Receive(ctx context.Context, event adapter.Event) error {
	if event.Own || time.Since(event.At) > maxAge {
		return nil
	}
	thread, err := l.threadOf(ctx, event)
	if errors.Is(err, store.ErrNotFound) { // the button is on no message of Huginn's
		return nil
	}
	if err != nil {
		return err
	}
	pending, err := l.concerns(ctx, thread, event)
	// Where a thread cannot be read later, its messages are kept as they come.
	isContext := !l.service.Traits().History && l.service.Settings.Repositories(event.Channel) != nil
	if err != nil || !pending && !isContext {
		return err
	}
	author := l.service.Name + " " + event.Author.ID
	recent, err := l.Store.Gateway.Threads.InMinute(ctx, author, event.At)
	if err != nil || recent >= maxPerMinute {
		return err
	}
	event.Post = l.cleaned(event.Post)
	if event.ReplyTo != nil {
		event.ReplyTo = new(l.cleaned(*event.ReplyTo))
	}
	encoded, err := json.Marshal(payload{Version: 1, Event: event})
	if err != nil {
		return err
	}
	return l.Store.Gateway.Threads.Receive(ctx, thread, store.ChatEvent{
		ID:      idOf(l.service.Name, event.Channel, event.ID),
		Author:  author,
		At:      event.At,
		Payload: string(encoded),
		Pending: pending,
	})
}

func (l *listener) cleaned(post adapter.Post) adapter.Post {
	post.Text = text.Cut(l.Masker.Mask(post.Text), maxText)
	post.Author.Name = text.Line(post.Author.Name, 60)
	return post
}

// threadOf finds where an event belongs. Where a service has no threads, a chain of replies is one.
func (l *listener) threadOf(ctx context.Context, event adapter.Event) (store.ChatThread, error) {
	root := event.Thread
	switch {
	case event.Pressed != "":
		return l.threadOfButton(ctx, event)
	case event.Direct:
		root = ""
	case root == "" && event.ReplyTo != nil:
		answered := idOf(l.service.Name, event.Channel, event.ReplyTo.ID)
		thread, err := l.Store.Gateway.Threads.Holding(ctx, l.service.Name, event.Channel, answered, event.ReplyTo.ID)
		if !errors.Is(err, store.ErrNotFound) {
			return thread, err
		}
		root = event.ReplyTo.ID
	default:
		root = cmp.Or(root, event.ID)
	}
	id := idOf(l.service.Name, event.Channel, "thread", root)
	return store.ChatThread{ID: id, Service: l.service.Name, Channel: event.Channel, Root: root}, nil
}

// threadOfButton does not trust a button's data, which a client can make up: the message has to be in that channel.
func (l *listener) threadOfButton(ctx context.Context, event adapter.Event) (store.ChatThread, error) {
	key, _ := readButton(event.Pressed)
	message, err := l.Store.Gateway.Messages.Get(ctx, text.Clean(key))
	if err != nil {
		return store.ChatThread{}, err
	}
	thread, err := l.Store.Gateway.Threads.Get(ctx, message.ThreadID)
	if err == nil && (thread.Service != l.service.Name || thread.Channel != event.Channel) {
		err = store.ErrNotFound
	}
	return thread, err
}

// concerns reports whether an event may be a request, or the answer that a run waits for.
func (l *listener) concerns(ctx context.Context, thread store.ChatThread, event adapter.Event) (bool, error) {
	switch {
	case event.Secondhand:
		return false, nil
	case event.Pressed != "", strings.Contains(strings.ToLower(withMention(event)), adapter.Name):
		return true, nil
	}
	watches, err := l.Store.Gateway.Watches.List(ctx, thread.ID)
	return slices.ContainsFunc(watches, func(w store.ChatWatch) bool { return w.State == run.Waiting }), err
}

// withMention is a message's text, with a mention of Huginn in front if it is said to Huginn without one.
func withMention(event adapter.Event) string {
	said := strings.TrimSpace(event.Text)
	answersHuginn := event.ReplyTo != nil && event.ReplyTo.Own && !strings.HasPrefix(said, "@")
	if (event.Direct || answersHuginn) && !strings.Contains(said, adapter.Name) {
		return adapter.Name + " " + said
	}
	return said
}
