package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/huginn-bot/huginn/internal/gateway/adapter"
)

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
