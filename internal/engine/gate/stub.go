package gate

import (
	"context"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// stubCheck fails if some tests passed with the wrong implementation that the stage handed in.
type stubCheck struct{}

func (stubCheck) Examine(context.Context, *run.Run) (run.Event, error) { return nil, nil }

func (stubCheck) Objection(r *run.Run) *run.Setback {
	stub, _ := r.Entry.Result.(run.Stubbed)
	if stub.Missed == nil {
		return nil
	}
	return &run.Setback{
		Cause:  run.Objected,
		Reason: "Some tests pass with an implementation that is wrong on purpose, so they ask too little.",
		Words:  strings.Join(stub.Missed, "\n"),
		Output: stub.Diff,
	}
}
