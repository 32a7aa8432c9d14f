package config

import (
	"slices"
	"strings"
	"testing"
)

func TestAChannelIsTiedToItsRepositoriesAlone(t *testing.T) {
	o, err := Load("", variables{
		"XDG_DATA_HOME":            "/data",
		"HUGINN_TELEGRAM_CHANNELS": "-100=acme/shop, -100=acme/lib, -100=Acme/Shop, -1001=acme/secret",
	}.get)
	if err != nil {
		t.Fatal(err)
	}
	ties := o.Telegram
	if !slices.Equal(ties.Repositories("-100"), []string{"acme/shop", "acme/lib"}) ||
		!slices.Equal(ties.TiedChannels(), []string{"-100", "-1001"}) ||
		!ties.Ties("-100", "Acme/Shop") || ties.Ties("-100", "acme/secret") ||
		!ties.TiesAnywhere("acme/secret") || o.Slack.TiesAnywhere("acme/secret") {
		t.Errorf("the ties are %+v", ties)
	}
}

func TestWrongSettingsOfAChatServiceAreNamedAndNoTokenIsShown(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"HUGINN_SLACK_CHANNELS", "#bugs=acme/shop", "CHANNEL=OWNER/NAME"},
		{"HUGINN_DISCORD_CHANNELS", "123=acme/*", "CHANNEL=OWNER/NAME"},
		{"HUGINN_SLACK_TOKEN", "xoxb-hush", "HUGINN_SLACK_APP_TOKEN"},
		{"HUGINN_SLACK_APP_TOKEN", "xapp-hush", "HUGINN_SLACK_TOKEN"},
		{"HUGINN_DISCORD_TOKEN", "Bot hush", "give the token alone"},
		{"HUGINN_TELEGRAM_TOKEN", "12:hush/x", "give the token alone"},
	} {
		o, err := Load("", variables{"XDG_DATA_HOME": "/data", c.name: c.value}.get)
		if err == nil {
			err = o.CheckChat()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s=%s gave %v", c.name, c.value, err)
		}
		if strings.HasSuffix(c.name, "TOKEN") && !slices.Contains(o.Secrets(), c.value) {
			t.Errorf("%s is not masked", c.name)
		}
	}
}
