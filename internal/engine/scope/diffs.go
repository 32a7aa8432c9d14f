package scope

import (
	"context"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/review"
)

// Diffs reads a run's change. It keeps the last one, since a large diff is needed once for each of its parts.
type Diffs struct {
	Mirror *gitops.Mirror

	from, to string
	files    []review.File
}

// Change reads the diff up to the run's head.
func (d *Diffs) Change(ctx context.Context, r *run.Run) ([]review.File, error) {
	from, to := r.ChangeBase(), r.Work.Head
	if from == d.from && to == d.to {
		return d.files, nil
	}
	files, err := Diff(ctx, d.Mirror, from, to)
	if err != nil {
		return nil, err
	}
	d.from, d.to, d.files = from, to, files
	return files, nil
}

// Seen is the set of hunks that need no second reading. A review that someone asks for reads them all.
func Seen(task run.Task) map[string]bool {
	seen := map[string]bool{}
	if task.Earlier != nil && task.Automatic {
		for _, digest := range task.Earlier.Seen {
			seen[digest] = true
		}
	}
	return seen
}
