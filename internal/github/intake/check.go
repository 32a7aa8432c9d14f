package intake

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

// maxRepairs bounds the runs that CI starts on one pull request.
const maxRepairs = 2

// checkCompleted repairs a check that fails on Huginn's pull request and not on its base.
func checkCompleted(ctx context.Context, t *trigger.Trigger) error {
	check := t.Event.Check
	if check.Conclusion != "failure" {
		return nil
	}
	earlier, err := t.OwnWork(ctx)
	if err != nil || earlier == nil || !earlier.Settings.RepairCI {
		return err
	}
	if t.Has(permit.Busy) {
		return trigger.ErrBusy
	}
	work := earlier.PushedWork()
	ownHead := slices.ContainsFunc(work.Commits, func(c run.Commit) bool { return c.ID == check.HeadSHA })
	if repairs(t.Runs) >= maxRepairs || !ownHead || !work.Ready() || t.Has(permit.Unfinished) {
		return nil
	}
	pull, err := adoptHead(ctx, t, check.HeadSHA)
	if pull == nil {
		return err
	}
	failsAtBase, err := t.Thread.CheckFailed(ctx, work.Base, check.Name)
	if err != nil || failsAtBase {
		return err
	}
	t.Thread.Describe(pull)
	t.RequestID = automaticID(t, "repair", check.HeadSHA)
	return t.Start(ctx, run.Task{Loop: "revise", Automatic: true}, func(ctx context.Context, task *run.Task) error {
		log, err := t.Thread.CheckLog(ctx, check.ID)
		if err != nil {
			return err
		}
		task.FailedCheck = &run.FailedCheck{Name: check.Name, Log: log}
		return t.FromPull(ctx, task)
	})
}

func repairs(runs []store.Row) (count int) {
	for _, row := range runs {
		if row.Automatic && loop.KindOf(row.Loop) == loop.KindRevise {
			count++
		}
	}
	return count
}
