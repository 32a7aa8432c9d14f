package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/store"
)

// notice is something to say in a thread.
type notice struct {
	// key is the same each time that it is said, so that it is stored once.
	key  string
	text adapter.Text
	// whole is set if no part of it may be left out.
	whole   bool
	actions []action
	// runID, wait and draft are what the actions are bound to.
	runID string
	wait  int
	draft *draft
}

// content is a message as it is stored.
type content struct {
	Version int `json:"v"`
	adapter.Message
	// Wait is the event that began the wait which the message shows.
	Wait  int    `json:"wait,omitempty"`
	Draft *draft `json:"draft,omitempty"`
}

func decodeContent(message store.ChatMessage) (shown content, err error) {
	err = json.Unmarshal([]byte(message.Content), &shown)
	if err == nil && shown.Version != 1 {
		err = errors.New("only a newer Huginn can read this message for a chat service")
	}
	return shown, err
}

func (shown content) encode() string {
	encoded, _ := json.Marshal(shown) // it holds only strings and numbers
	return string(encoded)
}

const (
	// A notice takes at most maxParts messages, and each leaves room for a last line or two.
	maxParts = 4
	lastLine = 200
)

// say stores a notice, for the thread's job to send.
func (c *conversation) say(ctx context.Context, said notice) error {
	return c.Store.Gateway.Messages.Add(ctx, c.messagesOf(said)...)
}

// keepShowing stores a short notice that replaces the last one with its key.
func (c *conversation) keepShowing(ctx context.Context, said notice) error {
	return c.Store.Gateway.Messages.Put(ctx, c.messagesOf(said)[0])
}

// messagesOf fits a notice into messages. The last has the buttons, so nobody decides before all is shown.
func (c *conversation) messagesOf(said notice) (messages []store.ChatMessage) {
	masked := slices.Clone(said.text)
	for i := range masked {
		masked[i].Text = c.Masker.Mask(masked[i].Text)
	}
	room := adapter.Span{Style: adapter.Bold, Text: strings.Repeat(" ", lastLine)}
	fits := func(part adapter.Text) bool { return c.service.Fits(append(slices.Clip(part), room)) }
	most := maxParts
	if said.whole {
		most = len(masked.String())
	}
	parts, rest := split(masked, most, fits)
	for i, part := range parts {
		shown := content{Version: 1, Message: adapter.Message{Key: said.key, Text: part}}
		if i < len(parts)-1 {
			shown.Key = idOf(said.key, fmt.Sprint(i))
		} else {
			shown.Text = join(part, whatIsMissing(said, rest))
			shown.Wait = said.wait
			shown.Draft = said.draft
			for _, does := range said.actions {
				shown.Buttons = append(shown.Buttons, newButton(said.key, does, said.runID))
			}
		}
		messages = append(messages,
			store.ChatMessage{ID: shown.Key, ThreadID: c.thread.ID, RunID: said.runID, Content: shown.encode()})
	}
	return messages
}

func whatIsMissing(said notice, rest adapter.Text) adapter.Text {
	switch {
	case strings.TrimSpace(rest.String()) == "":
		return nil
	case slices.Contains(said.actions, approveAction):
		return line("**This is only the start.** Read all of it on GitHub before you approve.")
	}
	return line("**The rest is too long for a chat.**")
}

// removeButtons ends a message with why they are gone.
func (c *conversation) removeButtons(ctx context.Context, message store.ChatMessage, shown content, why string) error {
	if shown.Buttons == nil {
		return nil
	}
	shown.Buttons = nil
	shown.Text = join(shown.Text, line(why))
	message.Content = shown.encode()
	return c.Store.Gateway.Messages.Put(ctx, message)
}
