package intake

import (
	"context"
	"fmt"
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

// labelled starts a fix when a writer puts the repository's chosen label on an issue.
func labelled(ctx context.Context, t *trigger.Trigger) error {
	if t.Event.Sender.IsBot || t.Thread.State != "open" {
		return nil
	}
	settings, err := t.GitHub.Settings(ctx, t.Settings.Run)
	if err != nil || settings.Label == "" || !strings.EqualFold(t.Event.Label, settings.Label) {
		return err
	}
	writer, err := t.ByWriter(ctx)
	if err != nil || !writer {
		return err
	}
	return verb.Fix(ctx, t, run.Post{Author: t.Event.Sender.Login, Writer: true})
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
