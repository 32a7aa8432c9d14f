package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/github/verb"
	"github.com/huginn-bot/huginn/internal/permit"
)

func commented(ctx context.Context, t *trigger.Trigger) error {
	comment := t.Event.Comment
	if t.Event.Sender.IsBot || time.Since(comment.CreatedAt) > maxAge {
		return nil
	}
	t.RequestID = fmt.Sprintf("%s %d", t.Event.Name, comment.ID) // one comment may come in several deliveries
	return verb.HandleComment(ctx, t)
}

// opened reproduces a new issue, if the repository wants that for all of them.
func opened(ctx context.Context, t *trigger.Trigger) error {
	if t.Event.Sender.IsBot {
		return nil
	}
	settings, err := t.GitHub.Settings(ctx, t.Settings)
	if err != nil || !settings.Reproduce.Auto || len(settings.Reproduce.Labels) > 0 {
		return err
	}
	return reproduceUnasked(ctx, t)
}

// labelled starts a fix when a writer puts the repository's chosen label on an issue, and reproduces an issue that is
// marked as a bug. GitHub also sends this event for the labels of an issue's template.
func labelled(ctx context.Context, t *trigger.Trigger) error {
	if t.Thread.State != "open" {
		return nil
	}
	settings, err := t.GitHub.Settings(ctx, t.Settings)
	if err != nil {
		return err
	}
	isThis := func(label string) bool { return label != "" && strings.EqualFold(t.Event.Label, label) }
	if isThis(settings.Label) {
		writer, err := t.ByWriter(ctx)
		if err != nil || !writer {
			return err
		}
		return verb.Fix(ctx, t, run.Post{Author: t.Event.Sender.Login, Writer: true})
	}
	if settings.Reproduce.Auto && slices.ContainsFunc(settings.Reproduce.Labels, isThis) {
		return reproduceUnasked(ctx, t)
	}
	return nil
}

// reproduceUnasked leaves alone an issue on which Huginn has worked already. At a daily cap it says nothing.
func reproduceUnasked(ctx context.Context, t *trigger.Trigger) error {
	if len(t.Runs) > 0 || t.Thread.Author.IsBot {
		return nil
	}
	err := t.Permit().CheckStart(ctx)
	if errors.As(err, new(permit.Refusal)) {
		return nil
	}
	if err != nil {
		return err
	}
	return verb.StartReproduce(ctx, t, run.Task{Automatic: true})
}

// withdrawn ends the runs on an issue that is closed, gone or locked, unless the event is out of date.
func withdrawn(ctx context.Context, t *trigger.Trigger) error {
	if !t.Has(permit.Unfinished) {
		return nil
	}
	action := t.Event.Action
	if action == "closed" || action == "locked" {
		active, err := t.Thread.Active(ctx)
		if err != nil || active {
			return err
		}
	}
	why := run.Setback{Cause: run.Refused, Reason: "The thread was " + action + "."}
	if action == "closed" {
		why.Cause = run.Stopped
	}
	return t.Halt(ctx, why, nil)
}
