// Package slack is the gateway's adapter for Slack, by Socket Mode and the Web API.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"
	"golang.org/x/sync/errgroup"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
)

const (
	// maxLength is within the limits on both a block's text and a message's.
	maxLength = 3000
	pageSize  = 200
)

// Adapter speaks to one workspace.
type Adapter struct {
	api *slack.Client
	// names holds people's names by their ids.
	names sync.Map

	mu  sync.Mutex
	bot *slack.AuthTestResponse
}

// New makes the adapter. It sends nothing.
func New(settings config.Slack) *Adapter {
	return &Adapter{api: slack.New(settings.Token,
		slack.OptionAppLevelToken(settings.AppToken),
		slack.OptionAPIURL(strings.TrimRight(cmp.Or(settings.APIURL, slack.APIURL), "/")+"/"),
		slack.OptionHTTPClient(&http.Client{Timeout: adapter.RequestLimit}),
	)}
}

// Traits allow for Slack's limit of 50 edits a minute.
func (*Adapter) Traits() adapter.Traits { return adapter.Traits{PerMinute: 45, History: true} }

// self asks once who the bot is.
func (a *Adapter) self(ctx context.Context) (bot *slack.AuthTestResponse, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.bot == nil {
		a.bot, err = a.api.AuthTestContext(ctx)
	}
	return a.bot, err
}

// Listen holds a Socket Mode connection, which the library opens anew whenever Slack ends it.
func (a *Adapter) Listen(ctx context.Context, listener adapter.Listener) error {
	bot, err := a.self(ctx)
	if err != nil {
		return err
	}
	socket := socketmode.New(a.api)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return socket.RunContext(ctx) })
	group.Go(func() error {
		for {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case envelope := <-socket.Events:
				err := a.take(ctx, bot, envelope, listener)
				if err == nil && envelope.Request != nil && envelope.Request.EnvelopeID != "" {
					err = socket.AckCtx(ctx, envelope.Request.EnvelopeID, nil)
				}
				if err != nil {
					return err
				}
			}
		}
	})
	return group.Wait()
}

func (a *Adapter) take(
	ctx context.Context,
	bot *slack.AuthTestResponse,
	envelope socketmode.Event,
	listener adapter.Listener,
) error {
	if envelope.Type == socketmode.EventTypeHello {
		listener.Connected()
	}
	switch data := envelope.Data.(type) {
	case *slack.ConnectionErrorEvent:
		return data.ErrorObj
	case slackevents.EventsAPIEvent:
		message, isMessage := data.InnerEvent.Data.(*slackevents.MessageEvent)
		if isMessage && isSaid(message.SubType) {
			return listener.Receive(ctx, a.event(ctx, bot, message.Channel, *message.Message))
		}
	case slack.InteractionCallback:
		if data.Type == slack.InteractionTypeBlockActions && len(data.ActionCallback.BlockActions) > 0 {
			return listener.Receive(ctx, press(data))
		}
	}
	return nil
}

// isSaid tells a new message from an edit, a deletion or a notice such as that someone has joined.
func isSaid(subtype string) bool {
	return slices.Contains([]string{"", "thread_broadcast", "file_share", "bot_message"}, subtype)
}

func press(callback slack.InteractionCallback) adapter.Event {
	action := callback.ActionCallback.BlockActions[0]
	return adapter.Event{
		Post: adapter.Post{
			ID:     callback.User.ID + " " + action.ActionTs,
			Author: adapter.Person{ID: callback.User.ID, Name: cmp.Or(callback.User.Name, callback.User.ID)},
			At:     timeOf(action.ActionTs),
		},
		Place:   adapter.Place{Channel: callback.Container.ChannelID},
		ReplyTo: &adapter.Post{ID: callback.Container.MessageTs},
		Pressed: action.Value,
	}
}

func (a *Adapter) event(ctx context.Context, bot *slack.AuthTestResponse, channel string, m slack.Msg) adapter.Event {
	said := []string{m.Text}
	if m.BotID != "" { // an alert keeps its words in attachments
		for _, attachment := range m.Attachments {
			said = append(said, cmp.Or(attachment.Text, attachment.Fallback))
		}
	}
	event := adapter.Event{
		Post: adapter.Post{
			ID:         m.Timestamp,
			Author:     adapter.Person{ID: cmp.Or(m.User, m.BotID), Name: cmp.Or(m.Username, a.nameOf(ctx, m.User))},
			At:         timeOf(m.Timestamp),
			Text:       plain(strings.Join(said, "\n"), bot.UserID),
			Own:        m.User == bot.UserID,
			Secondhand: m.BotID != "",
		},
		Place:  adapter.Place{Channel: channel, Thread: cmp.Or(m.ThreadTimestamp, m.Timestamp)},
		Direct: strings.HasPrefix(channel, "D"),
	}
	event.Link = bot.URL + "archives/" + channel + "/p" + strings.ReplaceAll(event.Thread, ".", "")
	if event.Direct {
		event.Thread = ""
	}
	if event.Direct && m.ThreadTimestamp != "" {
		event.ReplyTo = &adapter.Post{ID: m.ThreadTimestamp}
	}
	return event
}

// nameOf falls back on the id, since an event has to be acknowledged within three seconds.
func (a *Adapter) nameOf(ctx context.Context, id string) string {
	name, known := a.names.Load(id)
	if known {
		return name.(string)
	}
	if id == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	user, err := a.api.GetUserInfoContext(ctx, id)
	if err != nil {
		return id
	}
	a.names.Store(id, user.Name)
	return user.Name
}

var (
	// reference is a mention or a link, with the label that Slack may give it.
	reference = regexp.MustCompile(`<([^<>|]*)(?:\|[^<>]*)?>`)
	unescape  = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
	escape    = strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;")
)

func plain(text, botID string) string {
	text = reference.ReplaceAllStringFunc(text, func(found string) string {
		target := reference.FindStringSubmatch(found)[1]
		if target == "@"+botID {
			return adapter.Name
		}
		return target
	})
	return unescape.Replace(text)
}

func timeOf(timestamp string) time.Time {
	micros, _ := strconv.ParseInt(strings.Replace(timestamp, ".", "", 1), 10, 64) // it has six decimals
	return time.UnixMicro(micros)
}

// History reads a thread, or those of a channel's latest threads in which something was said.
func (a *Adapter) History(ctx context.Context, place adapter.Place, since time.Time) ([]adapter.Event, error) {
	bot, err := a.self(ctx)
	if err != nil {
		return nil, rejection(err)
	}
	var messages []slack.Message
	if place.Thread != "" {
		messages, err = a.replies(ctx, place, since)
	} else {
		messages, err = a.channel(ctx, place.Channel, since)
	}
	var events []adapter.Event
	for _, message := range messages {
		if isSaid(message.SubType) && !timeOf(message.Timestamp).Before(since) {
			events = append(events, a.event(ctx, bot, place.Channel, message.Msg))
		}
	}
	slices.SortStableFunc(events, func(a, b adapter.Event) int { return a.At.Compare(b.At) })
	return events, rejection(err)
}

func (a *Adapter) replies(ctx context.Context, place adapter.Place, since time.Time) (all []slack.Message, _ error) {
	query := slack.GetConversationRepliesParameters{ChannelID: place.Channel, Timestamp: place.Thread, Limit: pageSize}
	if !since.IsZero() {
		query.Oldest = fmt.Sprint(since.Unix())
	}
	for {
		page, _, next, err := a.api.GetConversationRepliesContext(ctx, &query)
		all = append(all, page...)
		if err != nil || next == "" || len(all) >= adapter.MaxHistory {
			return all, err
		}
		query.Cursor = next
	}
}

// channel does not ask by time, since an old thread may have a new reply.
func (a *Adapter) channel(ctx context.Context, channel string, since time.Time) ([]slack.Message, error) {
	query := slack.GetConversationHistoryParameters{ChannelID: channel, Limit: adapter.MaxHistory - 1}
	latest, err := a.api.GetConversationHistoryContext(ctx, &query)
	if err != nil {
		return nil, err
	}
	all := latest.Messages
	for _, message := range latest.Messages {
		if message.LatestReply == "" || timeOf(message.LatestReply).Before(since) {
			continue
		}
		replies, err := a.replies(ctx, adapter.Place{Channel: channel, Thread: message.Timestamp}, since)
		if err != nil {
			return nil, err
		}
		isFirst := func(reply slack.Message) bool { return reply.Timestamp == message.Timestamp }
		all = append(all, slices.DeleteFunc(replies, isFirst)...)
	}
	return all, nil
}

// Fits reports whether a text is short enough for one message.
func (*Adapter) Fits(text adapter.Text) bool {
	return adapter.Length(escape.Replace(text.String())) <= maxLength
}

// Post sends a message.
func (a *Adapter) Post(ctx context.Context, place adapter.Place, message adapter.Message) (string, error) {
	options := append(content(message),
		slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl(), slack.MsgOptionDisableMarkdown())
	if place.Thread != "" {
		options = append(options, slack.MsgOptionTS(place.Thread))
	}
	_, id, err := a.api.PostMessageContext(ctx, place.Channel, options...)
	return id, rejection(err)
}

// Edit replaces a message.
func (a *Adapter) Edit(ctx context.Context, place adapter.Place, id string, message adapter.Message) error {
	_, _, _, err := a.api.UpdateMessageContext(ctx, place.Channel, id, content(message)...)
	return rejection(err)
}

// content is rich text, in which Slack parses nothing. The plain text beside it is for a phone's notification.
func content(message adapter.Message) []slack.MsgOption {
	var parts []slack.RichTextElement
	var section *slack.RichTextSection
	for _, span := range message.Text {
		if span.Style == adapter.Block {
			code := []slack.RichTextSectionElement{element(span)}
			parts = append(parts, &slack.RichTextPreformatted{Type: slack.RTEPreformatted, Elements: code})
			section = nil
			continue
		}
		if section == nil {
			section = slack.NewRichTextSection()
			parts = append(parts, section)
		}
		section.Elements = append(section.Elements, element(span))
	}
	blocks := []slack.Block{slack.NewRichTextBlock("", parts...)}
	var buttons []slack.BlockElement
	for _, button := range message.Buttons {
		label := slack.NewTextBlockObject(slack.PlainTextType, button.Label, false, false)
		buttons = append(buttons, slack.NewButtonBlockElement(button.Data, button.Data, label))
	}
	if buttons != nil {
		blocks = append(blocks, slack.NewActionBlock("", buttons...))
	}
	return []slack.MsgOption{
		slack.MsgOptionBlocks(blocks...),
		slack.MsgOptionText(escape.Replace(message.Text.String()), false),
		slack.MsgOptionParse(false),
	}
}

func element(span adapter.Span) slack.RichTextSectionElement {
	switch span.Style {
	case adapter.Link:
		return slack.NewRichTextSectionLinkElement(span.Target, span.Text, nil)
	case adapter.Mention:
		return slack.NewRichTextSectionUserElement(span.Target, nil)
	case adapter.Bold:
		return slack.NewRichTextSectionTextElement(span.Text, &slack.RichTextSectionTextStyle{Bold: true})
	case adapter.Code:
		return slack.NewRichTextSectionTextElement(span.Text, &slack.RichTextSectionTextStyle{Code: true})
	}
	return slack.NewRichTextSectionTextElement(span.Text, nil)
}

func rejection(err error) error {
	limited, isLimited := errors.AsType[*slack.RateLimitedError](err)
	if isLimited {
		return adapter.Rejection{Err: err, Wait: max(limited.RetryAfter, time.Second)}
	}
	answer, answered := errors.AsType[slack.SlackErrorResponse](err)
	if !answered {
		return err
	}
	switch answer.Err {
	case "internal_error", "fatal_error": // a part of the request may have been carried out
		return err
	case "invalid_auth", "not_authed", "token_expired", "token_revoked", "account_inactive", "missing_scope",
		"ratelimited", "rate_limited", "service_unavailable", "request_timeout":
		return adapter.Rejection{Err: err}
	}
	return adapter.Rejection{Err: err, Final: true}
}

// Check tries both tokens, and the scopes of the bot's.
func (a *Adapter) Check(ctx context.Context) (string, error) {
	bot, err := a.self(ctx)
	if err != nil {
		return "", fmt.Errorf("the bot's token does not work: %w; copy it from OAuth & Permissions", err)
	}
	_, _, err = a.api.StartSocketModeContext(ctx)
	if err != nil {
		return "", fmt.Errorf("the app's token does not work: %w; turn Socket Mode on, and make a new one", err)
	}
	granted := strings.FieldsFunc(bot.Header.Get("X-OAuth-Scopes"), func(r rune) bool { return r == ',' || r == ' ' })
	for _, scope := range []string{"channels:history", "groups:history", "im:history", "chat:write", "users:read"} {
		if !slices.Contains(granted, scope) {
			return "", fmt.Errorf("the bot lacks the scope %s; add it, and install the app again", scope)
		}
	}
	return bot.User + " in " + bot.Team, nil
}

// CheckChannel reads the channel, which only a member can. Its name would take another scope.
func (a *Adapter) CheckChannel(ctx context.Context, channel string) (string, error) {
	_, err := a.api.GetConversationHistoryContext(ctx,
		&slack.GetConversationHistoryParameters{ChannelID: channel, Limit: 1})
	return channel, err
}
