// Package chattest plays Slack, Discord and Telegram on the loopback interface, each in its own wire protocol.
//
// They were written from the services' documentation, and serve only what Huginn uses. A request that the real service
// would refuse is refused, and fails the test.
package chattest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
)

// Mention stands for a mention of the bot in what a person says.
const Mention = "@bot"

// botID is the bot's account in each service.
const botID = "900"

// Person is an account. Its ID is a number.
type Person struct{ ID, Name string }

// Message is one that a person or the bot has sent.
type Message struct {
	ID, Channel string
	// Thread is the id of the thread's first message. It is empty for that one.
	Thread string
	Author Person
	At     time.Time
	// Text is what a reader sees, and Buttons maps labels to their data.
	Text    string
	Buttons map[string]string
	// Pings are whom it notifies, and Unfurls is set if a link in it gets a preview.
	Pings   []string
	Unfurls bool
	Edits   int

	replyTo *Message
	// source is the text as it was sent.
	source string
}

// Service is one of the three. It is safe for concurrent use.
type Service struct {
	// Name is as people write it.
	Name string
	// Bugs and Other are channels that the bot is in.
	Bugs, Other string
	// Env points Huginn at it, and Secrets must never be shown.
	Env     map[string]string
	Secrets []string

	t        testing.TB
	url      string
	protocol protocol

	mu        sync.Mutex
	messages  []*Message
	lastWrite map[string]time.Time
	limited   int
	archived  bool
	afterPost func(Message)
}

// protocol is what differs between the services. Its methods are called under the lock.
type protocol interface {
	newID() string
	directChannel(Person) string
	announce(*Message)
	press(by Person, on *Message, data string)
	listeners() int
	drop()
	forget()
}

func start(t testing.TB, s *Service, routes http.Handler) {
	server := httptest.NewServer(routes)
	s.t = t
	s.url = server.URL
	s.lastWrite = map[string]time.Time{}
	t.Cleanup(func() {
		s.Drop()
		server.CloseClientConnections()
		server.Close()
	})
}

func (s *Service) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Direct is the channel of a person's direct messages with the bot.
func (s *Service) Direct(person Person) string { return s.protocol.directChannel(person) }

// Say has a person write in a channel, outside any thread.
func (s *Service) Say(channel string, by Person, text string) Message {
	return s.say(Message{Channel: channel, Author: by, Text: text})
}

// Reply has a person answer a message, in its thread.
func (s *Service) Reply(to Message, by Person, text string) Message {
	return s.say(Message{Channel: to.Channel, Thread: to.root(), Author: by, Text: text, replyTo: &to})
}

func (m Message) root() string {
	if m.Thread != "" {
		return m.Thread
	}
	return m.ID
}

func (s *Service) say(message Message) Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	message.source = message.Text
	return *s.add(message)
}

func (s *Service) add(message Message) *Message {
	message.ID = s.protocol.newID()
	message.At = time.Now()
	s.messages = append(s.messages, &message)
	s.protocol.announce(&message)
	return &message
}

// Press has a person press a button, as the message had it when it was read.
func (s *Service) Press(on Message, by Person, label string) {
	s.t.Helper()
	if on.Buttons[label] == "" {
		s.t.Fatalf("there is no button %q below: %s", label, on.Text)
	}
	s.locked(func() { s.protocol.press(by, &on, on.Buttons[label]) })
}

// Repeat delivers a message once more.
func (s *Service) Repeat(message Message) { s.locked(func() { s.protocol.announce(&message) }) }

// Posted lists the bot's messages in a channel, as they are now.
func (s *Service) Posted(channel string) (posted []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range s.messages {
		if message.Author.ID == botID && message.Channel == channel {
			posted = append(posted, *message)
		}
	}
	return posted
}

// Listeners counts the clients that would be given an event now.
func (s *Service) Listeners() (count int) {
	s.locked(func() { count = s.protocol.listeners() })
	return count
}

// Drop cuts every listener's connection.
func (s *Service) Drop() { s.locked(s.protocol.drop) }

// Forget does what some minutes do: the service gives up retries, sessions and nonces.
func (s *Service) Forget() { s.locked(s.protocol.forget) }

// Archive does to the threads what a quiet day does. In Discord, nothing in them can be edited until one is opened.
func (s *Service) Archive() { s.locked(func() { s.archived = true }) }

// Limit answers the next so many writes as if they came too fast.
func (s *Service) Limit(writes int) { s.locked(func() { s.limited = writes }) }

// AfterPost sets what is called once a message of the bot's is there, and before its request is answered.
func (s *Service) AfterPost(do func(Message)) { s.locked(func() { s.afterPost = do }) }

// tooFast allows for a request that was slow on its way, so it only refuses two writes within half a second.
func (s *Service) tooFast(channel string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limited > 0 {
		s.limited--
		return true
	}
	if time.Since(s.lastWrite[channel]) < time.Second/2 {
		return true
	}
	s.lastWrite[channel] = time.Now()
	return false
}

// post stores a message of the bot's.
func (s *Service) post(message Message) Message {
	message.Author = Person{ID: botID, Name: "huginn"}
	var after func(Message)
	s.locked(func() {
		message = *s.add(message)
		after = s.afterPost
	})
	if after != nil {
		after(message)
	}
	return message
}

// edit reports false if the bot has no such message.
func (s *Service) edit(channel, id string, now Message) (found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	message := s.find(channel, id)
	if message == nil || message.Author.ID != botID {
		return false
	}
	message.Text = now.Text
	message.source = now.source
	message.Buttons = now.Buttons
	message.Pings = now.Pings
	message.Unfurls = message.Unfurls || now.Unfurls
	message.Edits++
	return true
}

func (s *Service) find(channel, id string) *Message {
	i := slices.IndexFunc(s.messages, func(m *Message) bool { return m.Channel == channel && m.ID == id })
	if i < 0 {
		return nil
	}
	return s.messages[i]
}

// wrong fails the test for a request that breaks the protocol.
func (s *Service) wrong(format string, args ...any) {
	s.t.Errorf("%s: %s", s.Name, fmt.Sprintf(format, args...))
}

// object is JSON as a service sends it. It is untyped, so that it shares nothing with the libraries under test.
type object = map[string]any

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

var webAddress = regexp.MustCompile(`https?://`)

func units(s string) []uint16 { return utf16.Encode([]rune(s)) }

func socketURL(base, path string) string { return strings.Replace(base, "http", "ws", 1) + path }

func (m *Message) addButton(label, data string) {
	if m.Buttons == nil {
		m.Buttons = map[string]string{}
	}
	m.Buttons[label] = data
}
