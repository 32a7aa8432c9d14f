package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// ChatService is Slack, Discord or Telegram. It is off without a token.
type ChatService struct {
	Token string `yaml:"token" json:"-" secret:"true"`
	// Channels are ties, each written as CHANNEL=OWNER/NAME.
	Channels []string `yaml:"channels" json:"-" form:"tie"`
	// APIURL is empty for the service's own.
	APIURL string `yaml:"api_url" json:"-" form:"url"`
}

// Slack also needs a token for Socket Mode.
type Slack struct {
	ChatService `yaml:",inline"`
	AppToken    string `yaml:"app_token" json:"-" secret:"true"`
}

var tieForm = regexp.MustCompile(`^[\w-]{1,64}=[\w-]{1,100}/[\w.-]{1,100}$`)

// Repositories lists those to which a channel is tied.
func (s ChatService) Repositories(channel string) (names []string) {
	for _, tie := range s.Channels {
		id, name, _ := strings.Cut(tie, "=")
		isSame := func(listed string) bool { return strings.EqualFold(listed, name) }
		if id == channel && !slices.ContainsFunc(names, isSame) {
			names = append(names, name)
		}
	}
	return names
}

// TiedChannels lists the channels that are tied to any repository.
func (s ChatService) TiedChannels() (ids []string) {
	for _, tie := range s.Channels {
		id, _, _ := strings.Cut(tie, "=")
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Ties reports whether a channel is tied to a repository.
func (s ChatService) Ties(channel, repository string) bool {
	return slices.ContainsFunc(s.Repositories(channel), func(name string) bool {
		return strings.EqualFold(name, repository)
	})
}

// TiesAnywhere reports whether any channel is.
func (s ChatService) TiesAnywhere(repository string) bool {
	return slices.ContainsFunc(s.TiedChannels(), func(channel string) bool { return s.Ties(channel, repository) })
}

var chatToken = regexp.MustCompile(`^[\w.:-]*$`)

// CheckChat reports every setting of the chat services that is missing or wrong.
func (o Operator) CheckChat() error {
	var errs []error
	for _, token := range []*string{&o.Slack.Token, &o.Slack.AppToken, &o.Discord.Token, &o.Telegram.Token} {
		if !chatToken.MatchString(*token) {
			const complaint = `holds a character that no token has; give the token alone, without "Bot" or "Bearer"`
			errs = append(errs, o.wrong(token, complaint))
		}
	}
	switch {
	case o.Slack.Token != "" && o.Slack.AppToken == "":
		const complaint = "is not set; make an app-level token with the scope connections:write, which starts with xapp-"
		errs = append(errs, o.wrong(&o.Slack.AppToken, complaint))
	case o.Slack.Token == "" && o.Slack.AppToken != "":
		errs = append(errs, o.wrong(&o.Slack.Token, "is not set; give the bot's token, which starts with xoxb-"))
	}
	return errors.Join(errs...)
}

func (o Operator) chatSecrets() []string {
	secrets := []string{o.Slack.Token, o.Slack.AppToken, o.Discord.Token, o.Telegram.Token}
	// In a URL, the colon of Telegram's token may be escaped.
	_, afterID, _ := strings.Cut(o.Telegram.Token, ":")
	return slices.Concat(secrets, []string{afterID},
		passwords(o.Slack.APIURL), passwords(o.Discord.APIURL), passwords(o.Telegram.APIURL))
}
