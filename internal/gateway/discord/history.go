package discord

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/huginn-bot/huginn/internal/gateway/adapter"
)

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
