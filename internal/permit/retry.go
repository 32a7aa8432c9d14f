package permit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

// WhyNoRetry is empty if a run is of the kind that can be retried. CheckRetry also looks at later runs and the caps.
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

// CheckRetry refuses unless a run may be retried. A run knows nothing of what a later one has done on its issue or
// its pull request, so it must be the last on both. One that only reads replaces no work.
func (t Thread) CheckRetry(ctx context.Context, row store.Row, r *run.Run) error {
	err := Refuse(WhyNoRetry(row, r))
	if err != nil {
		return err
	}
	for _, number := range []int{row.Number, cmp.Or(row.Pull, row.Number)} {
		runs, err := t.Store.Ledger.Thread(ctx, t.Repo, number)
		if err != nil {
			return err
		}
		runs = slices.DeleteFunc(runs, func(other store.Row) bool { return ReadOnly(other) && !ReadOnly(row) })
		if len(runs) > 0 && runs[0].ID != row.ID {
			return Refuse(
				fmt.Sprintf("The run %s has followed this one, so the work goes on in #%d.", runs[0].ID, number),
			)
		}
	}
	return t.checkCaps(ctx, false)
}

// CheckStep refuses unless one stage of a run may be run again. noSuchStage is the reason to give if only the choice
// of stage is wrong.
func (t Thread) CheckStep(ctx context.Context, r *run.Run, stage, noSuchStage string) error {
	onPull, err := t.Store.Ledger.Thread(ctx, t.Repo, cmp.Or(r.Pull, r.Task.Number))
	if err != nil {
		return err
	}
	err = Refuse(whyNoStep(r, onPull))
	if err != nil {
		return err
	}
	if !r.CanStep(stage) {
		return Refuse(noSuchStage)
	}
	return t.checkCaps(ctx, false)
}

// whyNoStep is given the runs on the run's pull request, or on its issue if it has none.
func whyNoStep(r *run.Run, onPull []store.Row) string {
	closed := slices.ContainsFunc(
		onPull,
		func(row store.Row) bool { return row.ID == r.ID && (row.Merged || row.Closed) },
	)
	latest := slices.IndexFunc(onPull, func(row store.Row) bool { return row.ID == r.ID || row.Branch != "" })
	overtaken := latest >= 0 && onPull[latest].ID != r.ID
	switch {
	case closed:
		return "The run's pull request is closed."
	case r.Conclusion != nil && r.Work.Branch != "" && r.Pull != 0 && overtaken: // it knows nothing of the later commits
		return fmt.Sprintf("The work has gone on in #%d, so ask there.", r.Pull)
	case r.Conclusion == nil && !r.AwaitsStageApproval():
		return "A stage can only be run again at a gate, or once the run has ended."
	}
	return ""
}
