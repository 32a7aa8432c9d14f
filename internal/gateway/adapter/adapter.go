// Package adapter is what the gateway needs of a chat service. An adapter translates between that service's protocol
// and these types, and decides nothing: it knows no repository, no run and no rights.
package adapter

import (
	"context"
	"time"
)

// Adapter is one chat service. It is safe for concurrent use.
type Adapter interface {
	Traits() Traits
	// Listen passes on what people say and press, until ctx ends or the connection fails. It acknowledges an event only
	// once the listener has taken it. One process at a time listens.
	Listen(ctx context.Context, listener Listener) error
	// History lists up to MaxHistory messages from a time on, oldest first. Without a thread, it is the whole channel
	// with its threads. It is only called if the traits say so.
	History(ctx context.Context, place Place, since time.Time) ([]Event, error)

	// Fits reports whether a text is short enough for one message.
	Fits(text Text) bool
	// Post sends a message once, without retrying, and gives its id. Edit replaces one.
	// Both return a Rejection if the service has certainly done nothing.
	Post(ctx context.Context, place Place, message Message) (id string, err error)
	Edit(ctx context.Context, place Place, id string, message Message) error

	// Check tries the tokens and the bot's settings, and gives the bot's name. It takes no event.
	Check(ctx context.Context) (name string, err error)
	// CheckChannel tries to reach a channel, and gives its name.
	CheckChannel(ctx context.Context, channel string) (name string, err error)
}

// MaxHistory bounds what is read of one thread or channel.
const MaxHistory = 1000

// RequestLimit bounds one request to a service.
const RequestLimit = 15 * time.Second

// Traits are what the gateway has to know about a service.
type Traits struct {
	// PerMinute is how many messages may be written to one channel in a minute.
	PerMinute int
	// History is set if a bot can read past messages.
	History bool
}

// Listener takes what Listen hears.
type Listener interface {
	// Connected is called for each connection that does not replay what came before it. It does not wait.
	Connected()
	// Receive stores an event. It may be given the same one again.
	Receive(ctx context.Context, event Event) error
}

// Place is where something is said, in the service's own ids.
type Place struct {
	Channel string `json:"channel"`
	// Thread is the id of the thread, which is that of its first message. It is empty in direct messages. It is also
	// empty in an event from a service that only has replies, and the gateway then follows those.
	Thread string `json:"thread,omitempty"`
}

// Person is an account. Only its ID says who it is.
type Person struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Name stands in a post's text for a mention of the bot.
const Name = "@huginn"

// Post is one message that was heard.
type Post struct {
	ID     string    `json:"id"`
	Author Person    `json:"author"`
	At     time.Time `json:"at"`
	// Text is close to Markdown.
	Text string `json:"text,omitempty"`
	// Own is set if the bot wrote it. Secondhand is set if it is not a person's own words: another bot's, an anonymous
	// one, or one that was forwarded.
	Own        bool `json:"own,omitempty"`
	Secondhand bool `json:"secondhand,omitempty"`
}

// Event is a message, or the press of a button. It is a stored format.
type Event struct {
	Post
	Place
	// Direct is set in one person's direct messages.
	Direct bool `json:"direct,omitempty"`
	// Link leads to the message, if the service has such links.
	Link string `json:"link,omitempty"`
	// ReplyTo is the message that it answers, or that holds the button. Only its ID has to be set.
	ReplyTo *Post `json:"reply_to,omitempty"`
	// Pressed is the Data of the button.
	Pressed string `json:"pressed,omitempty"`
}

// Rejection is a service's answer that it has not done what was asked.
type Rejection struct {
	Err error
	// Final is set if the same request would fail again, as for a channel or a message that is gone.
	Final bool
	// Wait is set if the service limits the rate.
	Wait time.Duration
}

func (r Rejection) Error() string { return r.Err.Error() }

// Unwrap gives the library's error.
func (r Rejection) Unwrap() error { return r.Err }
