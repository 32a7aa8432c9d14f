package gate

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// checkpointCheck proves the phase's own commits, so that each checkpoint takes tests of its own from red to green.
type checkpointCheck struct{ repo *datadir.Repo }

func (c checkpointCheck) Examine(ctx context.Context, r *run.Run) (run.Event, error) {
	claim := prover.Claim{Base: r.Work.Base, Head: r.Work.Head}
	for _, commit := range slices.Backward(r.Work.Commits) {
		if commit.Phase != r.Phase() {
			claim.Base = commit.ID
			break
		}
	}
	p := c.repo.Prover()
	p.Settings.Proof.MutationTimeout = 0 // the last proof does that for all
	proved, err := p.Prove(ctx, claim)
	if err != nil {
		return nil, err
	}
	reason := "The checkpoint was not reached. " + proved.Reason
	return run.Judged{Holds: proved.Fixes(), Reason: reason, Output: role.Obstacles(proved)}, nil
}

func (checkpointCheck) Objection(r *run.Run) *run.Setback { return judgedWrong(r) }
