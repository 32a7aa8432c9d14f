// Package discord is the gateway's adapter for Discord, by its gateway and its REST API.
package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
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

// Listen holds a session, and resumes it when its connection ends.
func (a *Adapter) Listen(ctx context.Context, listener adapter.Listener) error {
	_, err := a.self(ctx)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	ended := make(chan struct{}, maxOpens)
	session := newSession(a.settings)
	session.AddHandler(func(_ *discordgo.Session, heard any) {
		var err error
		switch heard := heard.(type) {
		case *discordgo.Ready:
			listener.Connected()
		case *discordgo.Disconnect:
			select {
			case ended <- struct{}{}:
			default:
			}
		case *discordgo.MessageCreate:
			err = a.takeMessage(ctx, heard.Message, listener)
		case *discordgo.InteractionCreate:
			err = a.takePress(ctx, heard.Interaction, listener)
		}
		if err != nil {
			fail(err)
		}
	})
	defer func() { go session.Close() }() // that takes a second, and longer if Open hangs
	for range maxOpens {
		err := open(ctx, session)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ended:
		}
	}
	return errors.New("the connection has ended several times")
}

// open gives the library's Open a context and a limit.
func open(ctx context.Context, session *discordgo.Session) error {
	ctx, cancel := context.WithTimeout(ctx, 2*adapter.RequestLimit)
	defer cancel()
	opened := make(chan error, 1)
	go func() { opened <- session.Open() }()
	select {
	case err := <-opened:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (a *Adapter) takeMessage(ctx context.Context, message *discordgo.Message, listener adapter.Listener) error {
	events, err := a.events(ctx, message.ChannelID, message)
	refused, _ := errors.AsType[adapter.Rejection](rejection(err))
	if refused.Final { // the channel is gone already
		return nil
	}
	if err != nil || len(events) == 0 {
		return err
	}
	return listener.Receive(ctx, events[0])
}

func (a *Adapter) takePress(ctx context.Context, press *discordgo.Interaction, listener adapter.Listener) error {
	if press.Type != discordgo.InteractionMessageComponent || press.Message == nil {
		return nil
	}
	user := press.User
	if press.Member != nil {
		user = press.Member.User
	}
	channel, err := a.channel(ctx, press.ChannelID)
	if err != nil {
		return err
	}
	err = listener.Receive(ctx, adapter.Event{
		Post:    adapter.Post{ID: press.ID, Author: adapter.Person{ID: user.ID, Name: user.Username}, At: timeOf(press.ID)},
		Place:   placeOf(channel, ""),
		ReplyTo: &adapter.Post{ID: press.Message.ID},
		Pressed: press.MessageComponentData().CustomID,
	})
	if err != nil {
		return err
	}
	// The press is stored, so a late answer only shows its author a warning.
	answer := &discordgo.InteractionResponse{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	_ = a.rest.InteractionRespond(press, answer, discordgo.WithContext(ctx))
	return nil
}

func (a *Adapter) channel(ctx context.Context, id string) (*discordgo.Channel, error) {
	known, found := a.channels.Load(id)
	if found {
		return known.(*discordgo.Channel), nil
	}
	channel, err := a.rest.Channel(id, discordgo.WithContext(ctx))
	if err == nil {
		a.channels.Store(id, channel)
	}
	return channel, err
}

// placeOf uses that a thread has the id of the message from which it is started.
func placeOf(channel *discordgo.Channel, messageID string) adapter.Place {
	switch {
	case channel.IsThread():
		return adapter.Place{Channel: channel.ParentID, Thread: channel.ID}
	case channel.Type == discordgo.ChannelTypeDM:
		return adapter.Place{Channel: channel.ID}
	}
	return adapter.Place{Channel: channel.ID, Thread: messageID}
}

// events translates a channel's messages, without notices such as that someone has joined.
func (a *Adapter) events(
	ctx context.Context,
	channelID string,
	messages ...*discordgo.Message,
) (events []adapter.Event, _ error) {
	bot, err := a.self(ctx)
	if err != nil {
		return nil, err
	}
	channel, err := a.channel(ctx, channelID)
	if err != nil {
		return nil, err
	}
	for _, message := range messages {
		if message.Type != discordgo.MessageTypeDefault && message.Type != discordgo.MessageTypeReply {
			continue
		}
		err := a.readRoleAsBot(ctx, channel.GuildID, bot.ID, message)
		if err != nil {
			return nil, err
		}
		event := adapter.Event{
			Post:   postOf(message, bot),
			Place:  placeOf(channel, message.ID),
			Direct: channel.Type == discordgo.ChannelTypeDM,
			Link:   "https://discord.com/channels/" + cmp.Or(channel.GuildID, "@me") + "/" + channel.ID + "/" + message.ID,
		}
		if message.ReferencedMessage != nil {
			event.ReplyTo = new(postOf(message.ReferencedMessage, bot))
		}
		events = append(events, event)
	}
	return events, nil
}

// readRoleAsBot turns a mention of the bot's own role into one of the bot. Discord offers people both, by one name.
func (a *Adapter) readRoleAsBot(ctx context.Context, guild, botID string, message *discordgo.Message) error {
	if len(message.MentionRoles) == 0 || guild == "" {
		return nil
	}
	role, err := a.ownRole(ctx, guild, botID)
	message.Content = strings.ReplaceAll(message.Content, "<@&"+role+">", "<@"+botID+">")
	return err
}

// ownRole reads the answer itself, since the library drops a role's tags.
func (a *Adapter) ownRole(ctx context.Context, guild, botID string) (id string, err error) {
	known, found := a.roles.Load(guild)
	if found {
		return known.(string), nil
	}
	answer, err := a.rest.Request(http.MethodGet, discordgo.EndpointGuildRoles(guild), nil, discordgo.WithContext(ctx))
	if err != nil {
		return "", err
	}
	var roles []struct {
		ID   string
		Tags struct {
			Bot string `json:"bot_id"`
		}
	}
	err = json.Unmarshal(answer, &roles)
	if err != nil {
		return "", fmt.Errorf("read the server's roles: %w", err)
	}
	for _, role := range roles {
		if role.Tags.Bot == botID {
			id = role.ID
		}
	}
	a.roles.Store(guild, id)
	return id, nil
}

func postOf(message *discordgo.Message, bot *discordgo.User) adapter.Post {
	mentions := []string{"<@" + bot.ID + ">", adapter.Name, "<@!" + bot.ID + ">", adapter.Name}
	for _, user := range message.Mentions {
		mentions = append(mentions, "<@"+user.ID+">", "@"+user.Username)
	}
	author := cmp.Or(message.Author, new(discordgo.User))
	secondhand := author.Bot || message.WebhookID != ""
	said := []string{strings.NewReplacer(mentions...).Replace(message.Content)}
	if secondhand { // an alert keeps its words in embeds
		for _, embed := range message.Embeds {
			said = append(said, embed.Title, embed.Description)
		}
	}
	return adapter.Post{
		ID:         message.ID,
		Author:     adapter.Person{ID: author.ID, Name: author.Username},
		At:         timeOf(message.ID),
		Text:       strings.Join(said, "\n"),
		Own:        author.ID == bot.ID,
		Secondhand: secondhand,
	}
}

func timeOf(id string) time.Time {
	at, _ := discordgo.SnowflakeTimestamp(id) // Discord made it
	return at
}

// History reads a thread with the message that it was started from, or a channel with its active threads.
func (a *Adapter) History(ctx context.Context, place adapter.Place, since time.Time) ([]adapter.Event, error) {
	read := a.thread
	if place.Thread == "" {
		read = a.wholeChannel
	}
	events, err := read(ctx, place, since)
	events = slices.DeleteFunc(events, func(event adapter.Event) bool { return event.At.Before(since) })
	slices.SortStableFunc(events, func(a, b adapter.Event) int { return a.At.Compare(b.At) })
	return events, rejection(err)
}

func (a *Adapter) thread(ctx context.Context, place adapter.Place, since time.Time) ([]adapter.Event, error) {
	events, err := a.messages(ctx, place.Thread, since)
	if err != nil && !hasCode(err, discordgo.ErrCodeUnknownChannel) { // it may not have been started yet
		return nil, err
	}
	first, err := a.rest.ChannelMessage(place.Channel, place.Thread, discordgo.WithContext(ctx))
	refused, _ := errors.AsType[adapter.Rejection](rejection(err))
	if refused.Final { // it was started from no message
		return events, nil
	}
	if err != nil {
		return nil, err
	}
	opening, err := a.events(ctx, place.Channel, first)
	return append(opening, events...), err
}

func (a *Adapter) wholeChannel(ctx context.Context, place adapter.Place, since time.Time) ([]adapter.Event, error) {
	channel, err := a.channel(ctx, place.Channel)
	if err != nil {
		return nil, err
	}
	var sources []string
	if channel.Type != discordgo.ChannelTypeGuildForum { // which has only threads
		sources = append(sources, channel.ID)
	}
	if channel.GuildID != "" {
		active, err := a.rest.GuildThreadsActive(channel.GuildID, discordgo.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		for _, thread := range active.Threads {
			if thread.ParentID == channel.ID && !timeOf(thread.LastMessageID).Before(since) {
				sources = append(sources, thread.ID)
			}
		}
	}
	var all []adapter.Event
	for _, source := range sources {
		events, err := a.messages(ctx, source, since)
		if err != nil {
			return nil, err
		}
		all = append(all, events...)
	}
	return all, nil
}

func (a *Adapter) messages(ctx context.Context, channel string, since time.Time) ([]adapter.Event, error) {
	after := strconv.FormatInt(max(since.UnixMilli()-epoch, 0)<<22, 10)
	var all []*discordgo.Message
	for len(all) < adapter.MaxHistory {
		page, err := a.rest.ChannelMessages(channel, pageSize, "", after, "", discordgo.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		slices.Reverse(page) // the newest comes first
		all = append(all, page...)
		if len(page) < pageSize {
			break
		}
		after = all[len(all)-1].ID
	}
	return a.events(ctx, channel, all...)
}

// body is a message as it is posted or edited. The library's own type has no nonce.
type body struct {
	Content    string                           `json:"content"`
	Components []discordgo.MessageComponent     `json:"components"`
	Mentions   discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags      discordgo.MessageFlags           `json:"flags"`
	// For a few minutes, Discord answers a repeated nonce with the first message.
	Nonce        string `json:"nonce,omitempty"`
	EnforceNonce bool   `json:"enforce_nonce,omitempty"`
}

func bodyOf(message adapter.Message) body {
	b := body{
		Content:    markdown(message.Text),
		Components: []discordgo.MessageComponent{},
		Mentions:   discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
		Flags:      discordgo.MessageFlagsSuppressEmbeds,
	}
	for _, span := range message.Text {
		if span.Style == adapter.Mention {
			b.Mentions.Users = append(b.Mentions.Users, span.Target)
		}
	}
	var row discordgo.ActionsRow
	for _, button := range message.Buttons {
		row.Components = append(row.Components,
			discordgo.Button{Label: button.Label, CustomID: button.Data, Style: discordgo.SecondaryButton})
	}
	if row.Components != nil {
		b.Components = append(b.Components, row)
	}
	return b
}

var (
	markup = regexp.MustCompile("[\\\\*_~`|<>\\[\\]#@-]")
	// Within code nothing can be escaped, so a space of no width keeps backticks apart.
	backticks = strings.NewReplacer("`", "`\u200b")
)

func markdown(text adapter.Text) string {
	var out strings.Builder
	for _, span := range text {
		escaped := markup.ReplaceAllString(span.Text, `\$0`)
		switch span.Style {
		case adapter.Bold:
			out.WriteString("**" + escaped + "**")
		case adapter.Code:
			out.WriteString("``" + strings.TrimPrefix(backticks.Replace("`"+span.Text), "`") + "``")
		case adapter.Block:
			out.WriteString("```\n" + backticks.Replace(span.Text) + "\n```")
		case adapter.Link:
			out.WriteString("[" + span.Text + "](<" + span.Target + ">)")
		case adapter.Mention:
			out.WriteString("<@" + span.Target + ">")
		default:
			out.WriteString(escaped)
		}
	}
	return out.String()
}

// Fits reports whether a text is short enough for one message.
func (*Adapter) Fits(text adapter.Text) bool { return adapter.Length(markdown(text)) <= maxLength }

// Post sends a message, and starts its thread if there is none yet.
func (a *Adapter) Post(ctx context.Context, place adapter.Place, message adapter.Message) (string, error) {
	b := bodyOf(message)
	b.Nonce = message.Key
	b.EnforceNonce = true
	address := discordgo.EndpointChannelMessages(cmp.Or(place.Thread, place.Channel))
	answer, err := a.rest.Request(http.MethodPost, address, b, discordgo.WithContext(ctx))
	if place.Thread != "" && hasCode(err, discordgo.ErrCodeUnknownChannel) {
		thread := &discordgo.ThreadStart{Name: "Huginn"}
		_, err = a.rest.MessageThreadStartComplex(place.Channel, place.Thread, thread, discordgo.WithContext(ctx))
		if err == nil || hasCode(err, discordgo.ErrCodeThreadAlreadyCreatedForThisMessage) {
			answer, err = a.rest.Request(http.MethodPost, address, b, discordgo.WithContext(ctx))
		}
	}
	if err != nil {
		return "", rejection(err)
	}
	var posted struct{ ID string }
	err = json.Unmarshal(answer, &posted)
	return posted.ID, err
}

// Edit replaces a message. A thread that has been quiet is archived, and has to be opened for that.
func (a *Adapter) Edit(ctx context.Context, place adapter.Place, id string, message adapter.Message) error {
	channel := cmp.Or(place.Thread, place.Channel)
	edit := func() error {
		_, err := a.rest.RequestWithBucketID(http.MethodPatch, discordgo.EndpointChannelMessage(channel, id),
			bodyOf(message), discordgo.EndpointChannelMessage(channel, ""), discordgo.WithContext(ctx))
		return err
	}
	err := edit()
	if hasCode(err, discordgo.ErrCodePerformedOperationOnArchivedThread) {
		_, err = a.rest.ChannelEdit(channel, &discordgo.ChannelEdit{Archived: new(false)}, discordgo.WithContext(ctx))
		if err == nil {
			err = edit()
		}
	}
	return rejection(err)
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
