// Package discord is the gateway's adapter for Discord, by its gateway and its REST API.
package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
)

const (
	maxLength = 2000
	pageSize  = 100
	// maxOpens bounds the connections of one Listen, since Discord resets a token that starts 1,000 sessions in a day.
	maxOpens = 3
	// epoch is the time, in milliseconds, from which Discord's ids count.
	epoch = 1420070400000

	intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages |
		discordgo.IntentMessageContent
)

// Adapter speaks for one bot.
type Adapter struct {
	settings config.ChatService
	rest     *discordgo.Session
	// channels holds what Discord has said of each, by its id.
	channels sync.Map
	// roles holds the id of the bot's own role in each server.
	roles sync.Map

	mu  sync.Mutex
	bot *discordgo.User
}

// New makes the adapter. It sends nothing.
func New(settings config.ChatService) *Adapter {
	return &Adapter{settings: settings, rest: newSession(settings)}
}

// newSession neither retries nor reconnects by itself, since the library could not be stopped while it does.
func newSession(settings config.ChatService) *discordgo.Session {
	session, _ := discordgo.New("Bot " + settings.Token) // it cannot fail
	session.Client = &http.Client{Timeout: adapter.RequestLimit, Transport: relocated(settings.APIURL)}
	session.Identify.Intents = intents
	session.LogLevel = discordgo.LogError - 1
	session.MaxRestRetries = 0
	session.ShouldRetryOnRateLimit = false
	session.ShouldReconnectOnError = false
	session.StateEnabled = false
	session.SyncEvents = true
	return session
}

// relocated sends requests to another address for the API, if it is set. The library only has global variables for it.
type relocated string

func (base relocated) RoundTrip(request *http.Request) (*http.Response, error) {
	rest, isAPI := strings.CutPrefix(request.URL.String(), discordgo.EndpointDiscord+"api")
	if base != "" && isAPI {
		address, err := url.Parse(strings.TrimRight(string(base), "/") + rest)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.URL = address
		request.Host = address.Host
	}
	return http.DefaultTransport.RoundTrip(request)
}

// Traits are Discord's. The library also keeps to the limits that each answer's headers give.
func (*Adapter) Traits() adapter.Traits { return adapter.Traits{PerMinute: 50, History: true} }

// self asks once who the bot is.
func (a *Adapter) self(ctx context.Context) (bot *discordgo.User, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.bot == nil {
		a.bot, err = a.rest.User("@me", discordgo.WithContext(ctx))
	}
	return a.bot, err
}

func hasCode(err error, code int) bool {
	answer, answered := errors.AsType[*discordgo.RESTError](err)
	return answered && answer.Message != nil && answer.Message.Code == code
}

func rejection(err error) error {
	limited, isLimited := errors.AsType[*discordgo.RateLimitError](err)
	if isLimited {
		return adapter.Rejection{Err: err, Wait: max(limited.RetryAfter, time.Second)}
	}
	answer, answered := errors.AsType[*discordgo.RESTError](err)
	if !answered || answer.Response.StatusCode >= http.StatusInternalServerError {
		return err
	}
	return adapter.Rejection{Err: err, Final: answer.Response.StatusCode != http.StatusUnauthorized}
}

// Check tries the token, and whether the bot may read messages.
func (a *Adapter) Check(ctx context.Context) (string, error) {
	// An application has the second flag until Discord has verified it.
	const messageContent = 1<<18 | 1<<19
	var application discordgo.Application
	answer, err := a.rest.Request(http.MethodGet, discordgo.EndpointOAuth2Application("@me"), nil,
		discordgo.WithContext(ctx))
	if err == nil {
		err = json.Unmarshal(answer, &application)
	}
	switch {
	case err != nil:
		return "", fmt.Errorf("the token does not work: %w; reset it on the application's Bot page", err)
	case application.Flags&messageContent == 0:
		return "", errors.New("the bot may not read messages; turn Message Content Intent on, on its Bot page")
	}
	return application.Name, nil
}

// CheckChannel asks for the channel.
func (a *Adapter) CheckChannel(ctx context.Context, id string) (string, error) {
	channel, err := a.channel(ctx, id)
	if err != nil {
		return "", err
	}
	return "#" + channel.Name, nil
}
