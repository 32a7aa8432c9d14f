package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/gateway"
)

// chatServices tries each one that has a token, and each of its ties. It posts nothing, and takes no event.
func (d *Doctor) chatServices(ctx context.Context) {
	err := d.Settings.CheckChat()
	if err != nil {
		d.failed("chat", err)
		return
	}
	for _, service := range gateway.Services(d.Settings) {
		check := strings.ToLower(service.Name)
		name, err := service.Check(ctx)
		if err != nil {
			d.failed(check, err)
			continue
		}
		d.found(check, OK, "the bot is "+name, "")
		if len(service.Settings.Channels) == 0 {
			d.found(check, Warning, "no channel is tied to a repository",
				"Add CHANNEL=OWNER/NAME to "+check+".channels. Mention the bot in a channel, and it gives the id.")
		}
		for _, channel := range service.Settings.TiedChannels() {
			d.tie(ctx, check, service, channel)
		}
	}
}

func (d *Doctor) tie(ctx context.Context, check string, service gateway.Service, channel string) {
	name, err := service.CheckChannel(ctx, channel)
	if err != nil {
		d.found(check, Failed, fmt.Sprintf("the channel %s cannot be reached: %v", channel, err),
			"Add the bot to it, or mend its id in "+check+".channels.")
		return
	}
	for _, repository := range service.Settings.Repositories(channel) {
		if d.app != nil {
			_, err = d.app.Find(ctx, repository)
		}
		if err != nil {
			d.found(check, Failed, err.Error(), "Install the App on it, or mend its name in "+check+".channels.")
			continue
		}
		d.found(check, OK, name+" is tied to "+repository, "")
	}
}
