package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/huginn-bot/huginn/internal/gateway/adapter"
)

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
