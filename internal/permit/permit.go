// Package permit decides whether a run may be taken up again, and whether a decision about it still counts.
// It does so alike for GitHub, the console and the cockpit. A refusal is a sentence for the person.
package permit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

// WhyNoRetry is empty if a run is of the kind that can be taken up. Retry also looks at what has followed it.
func WhyNoRetry(row store.Row, r *run.Run) string {
	switch {
	case row.Pruned:
		return "The run's journal has been removed."
	case r.Task.Local():
		return "A terminal's run can only be taken up in a terminal."
	case r.Conclusion == nil || r.Conclusion.State == run.Done:
		return "The run has not ended badly."
	case row.Merged || row.Closed:
		return "The run's pull request is closed. Ask for a new fix on its issue."
	}
	return ""
}

// Retry gives the reason why a run may not be taken up, if there is one. A run knows nothing of what a later one has
// done on its issue or its pull request, so it must be the last on both.
func Retry(ctx context.Context, db *store.Store, row store.Row, r *run.Run) (refusal string, err error) {
	refusal = WhyNoRetry(row, r)
	if refusal != "" {
		return refusal, nil
	}
	for _, number := range []int{row.Number, cmp.Or(row.Pull, row.Number)} {
		thread, err := db.Ledger.Thread(ctx, r.Task.Repo.ID, number)
		if err != nil {
			return "", err
		} else if len(thread) > 0 && thread[0].ID != row.ID {
			return fmt.Sprintf("The run %s has followed this one, so the work goes on in #%d.", thread[0].ID, number), nil
		}
	}
	return "", nil
}

// Decide puts a decision into a run's inbox, unless one that the run has yet to hear has settled the matter.
// The same decision a second time is neither refused nor counted.
func Decide(ctx context.Context, db *store.Store, id, origin string, decision run.Decision) (refusal string, err error) {
	err = db.Locked(ctx, "decide "+id, func(ctx context.Context) error {
		r, err := db.Journals.Load(ctx, id)
		if err != nil {
			return err
		}
		pending, err := db.Inbox.After(ctx, id, r.Heard)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(pending, func(input run.Input) bool { return input.Decision != nil && *input.Decision == decision }) {
			return nil
		}
		r.Foresee(pending)
		refusal = whyTooLate(r, decision)
		if refusal != "" {
			return nil
		}
		return db.Inbox.Tell(ctx, id, origin, run.Input{Decision: &decision})
	})
	return refusal, err
}

func whyTooLate(r *run.Run, decision run.Decision) string {
	switch {
	case r.Halt != nil || r.Conclusion != nil:
		return "The run has been ended already."
	case r.Wait == nil || r.Wait.Seq != decision.Wait:
		return "That has been decided already. To keep the run from going on, stop it."
	}
	was, decided := r.Wait.Files[decision.Path]
	if decided && was != decision.Approved {
		return "That file has been decided the other way."
	}
	return ""
}
