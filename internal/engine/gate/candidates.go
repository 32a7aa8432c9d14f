package gate

import (
	"context"
	"fmt"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

type candidateTrier interface {
	TryCandidates(ctx context.Context) error
}

// candidatesCheck has several candidates do the task. It fails if none left anything worth having.
type candidatesCheck struct{ children candidateTrier }

func (c candidatesCheck) Examine(ctx context.Context, _ *run.Run) (run.Event, error) {
	return nil, c.children.TryCandidates(ctx)
}

func (candidatesCheck) Objection(r *run.Run) *run.Setback {
	candidates := r.Entry.Children[run.Candidates]
	if r.Entry.Result != nil {
		return nil
	}
	setback := r.Setback // that of a first attempt, which stays on the branch
	if len(r.Work.Commits) == 0 {
		setback = candidates[0].Conclusion.Setback
	}
	setback.Reason += fmt.Sprintf(" None of %s got to a proven change.", text.Plural(len(candidates), "candidate"))
	return &setback
}
