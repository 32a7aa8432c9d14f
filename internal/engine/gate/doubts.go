package gate

import (
	"context"
	"maps"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// doubtsCheck runs the tests that were written without sight of the change. It never fails: the critic weighs them.
type doubtsCheck struct{ repo *datadir.Repo }

func (c doubtsCheck) Examine(ctx context.Context, r *run.Run) (run.Event, error) {
	if r.Cases == nil || len(r.Cases.Tests) == 0 {
		return nil, nil
	}
	tree, err := c.repo.Mirror.Edit(ctx, r.Work.Base, r.Cases.Files)
	if err != nil {
		return nil, err
	}
	tests := proof.Repro{Base: r.Work.Base, Tests: r.Cases.Tests, Files: slices.Sorted(maps.Keys(r.Cases.Files))}
	tests.Commit, err = c.repo.Draft(ctx, tree, r.Work.Head)
	if err != nil {
		return nil, err
	}
	doubts, err := c.repo.Prover().Doubts(ctx, tests, r.Work.Head)
	if err != nil {
		return nil, err
	}
	return run.Doubted{Doubts: doubts}, nil
}

func (doubtsCheck) Objection(*run.Run) *run.Setback { return nil }
