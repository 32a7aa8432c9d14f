// Package gateway lets people ask for a fix, and approve it, from a chat service.
//
// An adapter hears an event, which is stored with a job before it is acknowledged. That job acts on it, and only ever
// stores what Huginn has to say. A second kind of job writes the messages for a thread's runs, and sends whatever is
// stored. Both may be done more than once, and take the thread's lock.
package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/gateway/discord"
	"github.com/huginn-bot/huginn/internal/gateway/slack"
	"github.com/huginn-bot/huginn/internal/gateway/telegram"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// Service is a chat service that the operator has turned on.
type Service struct {
	// Name is as people write it, and is stored.
	Name     string
	Settings config.ChatService
	adapter.Adapter
}

// Services lists those that have a token. It sends nothing.
func Services(o config.Operator) (on []Service) {
	add := func(name string, settings config.ChatService, open func(config.ChatService) adapter.Adapter) {
		if settings.Token != "" {
			on = append(on, Service{Name: name, Settings: settings, Adapter: open(settings)})
		}
	}
	add("Slack", o.Slack.ChatService, func(config.ChatService) adapter.Adapter { return slack.New(o.Slack) })
	add("Discord", o.Discord, func(s config.ChatService) adapter.Adapter { return discord.New(s) })
	add("Telegram", o.Telegram, func(s config.ChatService) adapter.Adapter { return telegram.New(s) })
	return on
}

// setting is the name of the setting that holds the service's ties.
func (s Service) setting() string { return strings.ToLower(s.Name) + ".channels" }

// Gateway serves all chat services.
type Gateway struct {
	Services []Service
	Store    *store.Store
	GitHub   intake.Intake
	Settings config.Operator
	Masker   *text.Masker
	Log      *slog.Logger
}

const (
	// maxAge is how long after it was said a request is still acted on.
	maxAge = 24 * time.Hour
	// tick is how soon a change in a run is noticed, and a listener that has gone is replaced.
	tick = 2 * time.Second
)

// Run listens to each service, and looks for changes in runs, until ctx ends. Without a service it returns at once.
func (g *Gateway) Run(ctx context.Context) {
	if len(g.Services) == 0 {
		return
	}
	var listeners sync.WaitGroup
	defer listeners.Wait()
	for _, service := range g.Services {
		listeners.Go(func() { g.listen(ctx, service) })
	}
	for sleep(ctx, tick) {
		err := g.Store.Gateway.Watches.Notice(ctx)
		if err != nil && ctx.Err() == nil {
			g.Log.Warn("could not look for news for chat services", "error", err)
		}
	}
}

// sleep reports false if ctx has ended.
func sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}

// conversation is one thread, during one job.
type conversation struct {
	*Gateway
	service Service
	thread  store.ChatThread
}

// withThread does work under a thread's lock, so that all processes together do one thing at a time in it.
func (g *Gateway) withThread(ctx context.Context, id string, work func(context.Context, *conversation) error) error {
	return g.Store.Locked(ctx, "gateway "+id, func(ctx context.Context) error {
		thread, err := g.Store.Gateway.Threads.Get(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, service := range g.Services {
			if service.Name != thread.Service {
				continue
			}
			c := &conversation{Gateway: g, service: service, thread: thread}
			err := c.followRename(ctx)
			if err != nil {
				return err
			}
			return work(ctx, c)
		}
		return fmt.Errorf("this process has no token for %s: %w", thread.Service, store.Later(15*time.Second))
	})
}

// untied reports whether the thread's channel has lost its tie to the thread's repository.
func (c *conversation) untied() bool {
	return c.thread.Repo != "" && !c.service.Settings.Ties(c.thread.Channel, c.thread.Repo)
}

// followRename gives the thread its repository's new name, if the channel is now tied to that.
func (c *conversation) followRename(ctx context.Context) error {
	if !c.untied() {
		return nil
	}
	for _, name := range c.service.Settings.Repositories(c.thread.Channel) {
		id, err := c.GitHub.IDOf(ctx, name)
		switch {
		case errors.As(err, new(permit.Refusal)):
		case err != nil:
			return err
		case id == c.thread.RepoID:
			c.thread.Repo = name
			return c.Store.Gateway.Threads.Bind(ctx, c.thread)
		}
	}
	return nil
}

func (c *conversation) place() adapter.Place {
	return adapter.Place{Channel: c.thread.Channel, Thread: c.thread.Root}
}

// idOf names a thread, an event or a message by what makes it unique. It is short enough for a button.
func idOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

// postponed turns a service's limit on the rate into a job's wish to wait.
func postponed(err error) error {
	rejection, _ := errors.AsType[adapter.Rejection](err)
	if rejection.Wait > 0 {
		return store.Later(rejection.Wait)
	}
	return err
}

// isFinal reports whether a service would refuse the same request again.
func isFinal(err error) bool {
	rejection, _ := errors.AsType[adapter.Rejection](err)
	return rejection.Final
}
