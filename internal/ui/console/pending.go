package console

import (
	"context"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

// addPending adds what people have told a run and it has yet to hear, and whether any worker is there to do that.
func (c *Console) addPending(ctx context.Context, d *Detail, row store.Row, r *run.Run) error {
	if row.Pruned {
		return nil
	}
	inputs, err := c.Store.Inbox.After(ctx, row.ID, r.Heard)
	if err != nil {
		return err
	}
	for _, input := range inputs {
		said := story.Pending(input)
		if said != "" {
			d.Pending = append(d.Pending, said)
		}
		if d.Wait != nil && settles(input, *d.Wait, r.Wait.Approval) {
			d.Wait.Decided = true
		}
	}
	if r.Task.Local() || !permit.Live(row, r) && d.Pending == nil {
		return nil
	}
	hasWorker, err := c.Store.Queue.HasWorker(ctx)
	d.NoWorker = !hasWorker
	return err
}

// settles reports whether an input leaves nothing to decide about a wait.
func settles(input run.Input, wait Wait, approval *run.ApprovalRequest) bool {
	decision := input.Decision
	if decision == nil || decision.Wait != wait.Seq || approval == nil {
		return input.Halt != nil
	}
	return decision.Path == "" && (!decision.Approved || approval.Approvals <= 1)
}
