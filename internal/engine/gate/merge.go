package gate

import (
	"context"

	"github.com/huginn-bot/huginn/internal/engine/branch"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

type merger interface {
	BaseTip(ctx context.Context) (string, error)
	Land(ctx context.Context, tree, kind string, commit run.Commit) error
}

// mergeCheck merges the base branch in. It fails if there are conflicts, which a later stage then resolves.
type mergeCheck struct {
	repo   *datadir.Repo
	branch merger
	record func(context.Context, run.Event) error
}

func (c mergeCheck) Examine(ctx context.Context, r *run.Run) (run.Event, error) {
	if r.Entry.Commits > 0 {
		return nil, nil
	}
	if r.Merge == nil {
		err := c.begin(ctx, r)
		if err != nil {
			return nil, err
		}
	}
	if r.Merge == nil || len(r.Merge.Conflicts) > 0 {
		return nil, nil
	}
	tree, _, err := c.repo.Mirror.Merge(ctx, r.Work.Head, r.Merge.Base)
	if err != nil {
		return nil, err
	}
	return nil, c.branch.Land(ctx, tree, branch.ChoreKind, run.Commit{Subject: "Merge " + r.Work.BaseBranch})
}

// begin records the commit to merge and its conflicts, unless the branch already has that commit.
func (c mergeCheck) begin(ctx context.Context, r *run.Run) error {
	mirror := c.repo.Mirror
	tip, err := c.branch.BaseTip(ctx)
	if err != nil {
		return err
	}
	merged, err := mirror.IsAncestor(ctx, tip, r.Work.Head)
	if err != nil || merged {
		return err
	}
	_, conflicts, err := mirror.Merge(ctx, r.Work.Head, tip)
	if err != nil {
		return err
	}
	for _, path := range conflicts {
		if run.ForPeopleOnly(path) {
			return run.Setback{Cause: run.Overtaken, Reason: path + " conflicts, and only people may change it."}
		}
	}
	return c.record(ctx, run.Merging{Base: tip, Conflicts: conflicts})
}

func (mergeCheck) Objection(r *run.Run) *run.Setback {
	if r.Merge == nil || len(r.Merge.Conflicts) == 0 {
		return nil
	}
	return &run.Setback{
		Cause:  run.Overtaken,
		Reason: "The base branch conflicts in " + text.Plural(len(r.Merge.Conflicts), "file") + ".",
	}
}
