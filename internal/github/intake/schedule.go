package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/thread"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

// Fire starts the runs of the schedules that are due. Any number of workers may do so at once.
func (in Intake) Fire(ctx context.Context) error {
	due, err := in.Store.Schedules.Due(ctx)
	errs := []error{err}
	for _, scheduled := range due {
		lock := fmt.Sprint("fire ", scheduled.Repo.ID, scheduled.Loop)
		err := in.Store.Locked(ctx, lock, func(ctx context.Context) error {
			err := in.fire(ctx, scheduled)
			refusal := api.Refusal(err)
			if refusal != "" {
				in.Log.Warn("a scheduled loop did not run", "repo", scheduled.Repo.Name, "loop", scheduled.Loop,
					"reason", refusal)
			} else if err != nil {
				return err
			}
			return in.Store.Schedules.Fired(ctx, scheduled)
		})
		_, postponed := store.Postponed(err)
		if !postponed {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (in Intake) fire(ctx context.Context, scheduled store.Scheduled) error {
	owner, _, _ := strings.Cut(scheduled.Repo.Name, "/")
	served, err := in.App.Serves(ctx, owner)
	if err != nil || !served {
		return err
	}
	// A loop without a label reports on an issue of its own.
	routine := scheduled.Schedule.Label == ""
	last, err := in.Store.Ledger.LastFiring(ctx, scheduled)
	if err != nil || len(last) > 0 && permit.BlocksSchedule(last[0], routine) {
		return err
	}
	t, err := in.newTrigger(ctx, scheduled.RequestID(), scheduled.Repo)
	if err != nil {
		return err
	}
	due, err := stillDue(ctx, t)
	if err != nil || !due {
		return err
	}
	if routine {
		t.Thread, err = thread.ForSchedule(ctx, t.GitHub, scheduled.Loop)
	} else {
		t.Thread, err = nextLabelled(ctx, t, scheduled.Schedule.Label)
	}
	if t.Thread == nil {
		return err
	}
	return withThread(ctx, t, func(ctx context.Context) error {
		if t.Has(permit.Unfinished) {
			return nil
		}
		t.At = afterAllComments()
		return t.Start(ctx, run.Task{Loop: scheduled.Loop, Scheduled: true, Routine: routine}, t.FromIssue)
	})
}

// stillDue reads the schedules again. This one may have gone with its repository or with a push that Huginn missed,
// or another worker may have fired it.
func stillDue(ctx context.Context, t *trigger.Trigger) (bool, error) {
	err := t.Reschedule(ctx)
	if err != nil {
		return false, err
	}
	due, err := t.Store.Schedules.Due(ctx)
	return slices.ContainsFunc(due, func(s store.Scheduled) bool { return s.RequestID() == t.RequestID }), err
}

// nextLabelled is the oldest issue with a label that has had no run, or nil. A writer must have put the label there,
// since anyone can have an issue template apply one.
func nextLabelled(ctx context.Context, t *trigger.Trigger, label string) (*thread.Client, error) {
	issues, err := thread.Labelled(ctx, t.GitHub, label)
	if err != nil {
		return nil, err
	}
	for _, issue := range issues {
		had, err := t.Store.Ledger.HadRun(ctx, t.Repo.ID, issue.Number)
		if err != nil {
			return nil, err
		}
		if had || issue.IsPull || issue.Locked {
			continue
		}
		labeller, err := t.GitHub.Labeller(ctx, issue.Number, label)
		if err != nil {
			return nil, err
		}
		writer, err := t.GitHub.Writer(ctx, labeller)
		if err != nil {
			return nil, err
		}
		if writer {
			return issue, nil
		}
	}
	return nil, nil
}
