// Package telegram is the gateway's adapter for Telegram, by the Bot API's long polling.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
)

const (
	maxLength = 4096
	// Telegram drops the entities beyond this, and would then make a mention of what they covered.
	maxEntities = 100
	pollTime    = 50 * time.Second
)

// Adapter speaks for one bot.
type Adapter struct {
	api *gotgbot.Bot
}

// New makes the adapter. It sends nothing.
func New(settings config.ChatService) *Adapter {
	options := &gotgbot.RequestOpts{Timeout: adapter.RequestLimit, APIURL: settings.APIURL}
	client := &gotgbot.BaseBotClient{DefaultRequestOpts: options}
	return &Adapter{api: &gotgbot.Bot{Token: settings.Token, BotClient: client}}
}

// Traits are those of a group. A bot can read no past message, not even its own.
func (*Adapter) Traits() adapter.Traits { return adapter.Traits{PerMinute: 20} }

// History is not offered.
func (*Adapter) History(context.Context, adapter.Place, time.Time) ([]adapter.Event, error) {
	return nil, errors.ErrUnsupported
}

// Listen polls. Telegram keeps an update until a later poll's offset has passed it.
func (a *Adapter) Listen(ctx context.Context, listener adapter.Listener) error {
	bot, err := a.api.GetMeWithContext(ctx, nil)
	if err != nil {
		return err
	}
	listener.Connected()
	poll := gotgbot.GetUpdatesOpts{
		Timeout:        int64(pollTime.Seconds()),
		AllowedUpdates: []string{"message", "callback_query"},
		RequestOpts:    &gotgbot.RequestOpts{Timeout: pollTime + adapter.RequestLimit},
	}
	for {
		updates, err := a.api.GetUpdatesWithContext(ctx, &poll)
		if err != nil {
			return err
		}
		// After a quiet week the ids start anew, perhaps lower. So an offset is only sent once.
		poll.Offset = 0
		for _, update := range updates {
			err := a.take(ctx, bot, update, listener)
			if err != nil {
				return err
			}
			poll.Offset = update.UpdateId + 1
		}
	}
}

func (a *Adapter) take(ctx context.Context, bot *gotgbot.User, update gotgbot.Update, listener adapter.Listener) error {
	if update.Message != nil && update.Message.GetText() != "" {
		return listener.Receive(ctx, eventOf(update.Message, bot))
	}
	press := update.CallbackQuery
	if press == nil || press.Message == nil || press.Data == "" {
		return nil
	}
	err := listener.Receive(ctx, adapter.Event{
		Post:    adapter.Post{ID: "press " + press.Id, Author: personOf(&press.From), At: time.Now()},
		Place:   adapter.Place{Channel: fmt.Sprint(press.Message.GetChat().Id)},
		ReplyTo: &adapter.Post{ID: fmt.Sprint(press.Message.GetMessageId())},
		Pressed: press.Data,
	})
	if err != nil {
		return err
	}
	_, _ = a.api.AnswerCallbackQueryWithContext(ctx, press.Id, nil) // it only ends the button's spinner
	return nil
}

func eventOf(message *gotgbot.Message, bot *gotgbot.User) adapter.Event {
	event := adapter.Event{
		Post:   postOf(message, bot),
		Place:  adapter.Place{Channel: fmt.Sprint(message.Chat.Id)},
		Direct: message.Chat.Type == gotgbot.ChatTypePrivate,
		Link:   message.GetLink(),
	}
	// In a forum, a message that answers nobody counts as a reply to the start of its topic.
	if message.ReplyToMessage != nil && message.ReplyToMessage.ForumTopicCreated == nil {
		event.ReplyTo = new(postOf(message.ReplyToMessage, bot))
	}
	return event
}

func postOf(message *gotgbot.Message, bot *gotgbot.User) adapter.Post {
	from := cmp.Or(message.From, &gotgbot.User{IsBot: true})
	return adapter.Post{
		ID:         fmt.Sprint(message.MessageId),
		Author:     personOf(from),
		At:         time.Unix(message.Date, 0),
		Text:       markdownOf(message, bot),
		Own:        from.Id == bot.Id,
		Secondhand: from.IsBot || message.SenderChat != nil || message.ForwardOrigin != nil || message.ViaBot != nil,
	}
}

func personOf(user *gotgbot.User) adapter.Person {
	return adapter.Person{ID: fmt.Sprint(user.Id), Name: cmp.Or(user.Username, user.FirstName)}
}

// markdownOf keeps code and quotations apart from their author's own words, and marks mentions of the bot.
func markdownOf(message *gotgbot.Message, bot *gotgbot.User) string {
	units := utf16.Encode([]rune(message.GetText()))
	var out strings.Builder
	done := int64(0)
	for _, entity := range message.GetEntities() {
		end := entity.Offset + entity.Length
		if entity.Offset < done || end > int64(len(units)) {
			continue
		}
		part := string(utf16.Decode(units[entity.Offset:end]))
		switch {
		case entity.Type == "mention" && strings.EqualFold(part, "@"+bot.Username):
			part = adapter.Name
		case entity.Type == "code":
			part = "`" + part + "`"
		case entity.Type == "pre":
			part = "\n```\n" + part + "\n```\n"
		case strings.HasSuffix(entity.Type, "blockquote"):
			part = "\n> " + strings.ReplaceAll(part, "\n", "\n> ") + "\n\n"
		default:
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:entity.Offset])) + part)
		done = end
	}
	return out.String() + string(utf16.Decode(units[done:]))
}

// detected is what Telegram would make a mention or a command of, anywhere outside code.
var detected = regexp.MustCompile(`\B[@/]\w+`)

// entitiesOf styles a text. It has no parse mode, so nothing in it is markup.
func entitiesOf(text adapter.Text) (entities []gotgbot.MessageEntity) {
	offset := 0
	for _, span := range text {
		entity := gotgbot.MessageEntity{Offset: int64(offset), Length: int64(adapter.Length(span.Text))}
		switch span.Style {
		case adapter.Bold:
			entity.Type = "bold"
		case adapter.Code:
			entity.Type = "code"
		case adapter.Block:
			entity.Type = "pre"
		case adapter.Link:
			entity.Type = "text_link"
			entity.Url = span.Target
		case adapter.Mention:
			entity.Type = "text_link"
			entity.Url = "tg://user?id=" + span.Target
		}
		isProse := span.Style == adapter.Plain || span.Style == adapter.Bold
		found := detected.FindAllStringIndex(span.Text, -1)
		switch {
		case isProse && found != nil: // code cannot lie within another style
			for _, place := range found {
				start := offset + adapter.Length(span.Text[:place[0]])
				entities = append(entities,
					gotgbot.MessageEntity{Type: "code", Offset: int64(start), Length: int64(place[1] - place[0])})
			}
		case entity.Type != "":
			entities = append(entities, entity)
		}
		offset += adapter.Length(span.Text)
	}
	return entities
}

// Fits reports whether a text is short enough for one message.
func (*Adapter) Fits(text adapter.Text) bool {
	return adapter.Length(text.String()) <= maxLength && len(entitiesOf(text)) <= maxEntities
}

func keyboardOf(buttons []adapter.Button) gotgbot.InlineKeyboardMarkup {
	var row []gotgbot.InlineKeyboardButton
	for _, button := range buttons {
		row = append(row, gotgbot.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data})
	}
	if row == nil {
		return gotgbot.InlineKeyboardMarkup{InlineKeyboard: [][]gotgbot.InlineKeyboardButton{}}
	}
	return gotgbot.InlineKeyboardMarkup{InlineKeyboard: [][]gotgbot.InlineKeyboardButton{row}}
}

// number reads an id. Telegram answers a wrong one with its own error.
func number(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64)
	return n
}

// Post sends a message, as a reply to its thread's first.
func (a *Adapter) Post(ctx context.Context, place adapter.Place, message adapter.Message) (string, error) {
	options := &gotgbot.SendMessageOpts{
		Entities:           entitiesOf(message.Text),
		LinkPreviewOptions: &gotgbot.LinkPreviewOptions{IsDisabled: true},
		ReplyMarkup:        keyboardOf(message.Buttons),
	}
	if place.Thread != "" {
		options.ReplyParameters = &gotgbot.ReplyParameters{MessageId: number(place.Thread), AllowSendingWithoutReply: true}
	}
	sent, err := a.api.SendMessageWithContext(ctx, number(place.Channel), message.Text.String(), options)
	if err != nil {
		return "", rejection(err)
	}
	return fmt.Sprint(sent.MessageId), nil
}

// Edit replaces a message.
func (a *Adapter) Edit(ctx context.Context, place adapter.Place, id string, message adapter.Message) error {
	_, _, err := a.api.EditMessageTextWithContext(ctx, &gotgbot.EditMessageTextOpts{
		ChatId:             number(place.Channel),
		MessageId:          number(id),
		Text:               message.Text.String(),
		Entities:           entitiesOf(message.Text),
		LinkPreviewOptions: &gotgbot.LinkPreviewOptions{IsDisabled: true},
		ReplyMarkup:        keyboardOf(message.Buttons),
	})
	if err != nil && strings.Contains(err.Error(), "message is not modified") {
		return nil
	}
	return rejection(err)
}

func rejection(err error) error {
	answer, answered := errors.AsType[*gotgbot.TelegramError](err)
	switch {
	case !answered || answer.Code >= http.StatusInternalServerError:
		return err
	case answer.Code == http.StatusTooManyRequests:
		seconds := cmp.Or(answer.ResponseParams, new(gotgbot.ResponseParameters)).RetryAfter
		return adapter.Rejection{Err: err, Wait: time.Duration(max(seconds, 1)) * time.Second}
	}
	return adapter.Rejection{Err: err, Final: answer.Code == http.StatusBadRequest || answer.Code == http.StatusForbidden}
}

// Check tries the token, and whether the bot would hear a mention. It does not poll, which would cut a server off.
func (a *Adapter) Check(ctx context.Context) (string, error) {
	bot, err := a.api.GetMeWithContext(ctx, nil)
	if err != nil {
		return "", fmt.Errorf("the token does not work: %w; ask @BotFather for it with /token", err)
	}
	webhook, err := a.api.GetWebhookInfoWithContext(ctx, nil)
	switch {
	case err != nil:
		return "", err
	case webhook.Url != "":
		return "", errors.New("the bot has a webhook, so it cannot poll; make a bot for Huginn alone")
	case !bot.CanReadAllGroupMessages:
		return "", errors.New("the bot hears no mention in a group; " +
			"disable its privacy mode with @BotFather's /setprivacy, and add it to each group again")
	}
	return "@" + bot.Username, nil
}

// CheckChannel asks for the group.
func (a *Adapter) CheckChannel(ctx context.Context, channel string) (string, error) {
	chat, err := a.api.GetChatWithContext(ctx, number(channel), nil)
	if err != nil {
		return "", err
	}
	return chat.Title, nil
}
