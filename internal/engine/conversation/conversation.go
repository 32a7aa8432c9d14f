// Package conversation holds what every conversation with a model needs: the model within the run's limits, the
// recording of messages, and the operator's policy for commands.
package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/model"
)

// BriefSize is the most bytes that a brief or one message may have: about a third of the window.
func BriefSize(window int) int { return min(window*3/2, 200_000) }

// News gives the model what writers have said since it last heard.
func News(ctx context.Context, j *run.Journal, limit int) ([]agent.Message, error) {
	err := j.Hear(ctx)
	if err != nil {
		return nil, err
	}
	if j.Halt != nil || j.Retest != "" && j.CanRetest() {
		return nil, run.ErrPaused
	}
	words := slices.DeleteFunc(
		slices.Clone(j.Talk[j.Entry.Told:]),
		func(r run.Remark) bool { return r.Questions != nil },
	)
	if len(words) == 0 {
		return nil, nil
	}
	return []agent.Message{role.News(words, limit)}, nil
}

// Setback reports whether an agent's error ends the role's part. Any other error is the machine's, and worth a retry.
func Setback(r *run.Run, err error) (run.Setback, bool) {
	in := r.Stage().While()
	failure, ok := errors.AsType[*model.Failure](err)
	if ok {
		return run.Setback{Cause: run.ModelError, Reason: failure.Reason}, true
	}
	switch {
	case errors.Is(err, agent.ErrStepLimit):
		return run.Setback{
			Cause:  run.StepLimit,
			Reason: fmt.Sprintf("The model used all its %d steps %s.", r.Settings.Run.MaxSteps, in),
		}, true
	case errors.Is(err, agent.ErrStuck):
		return run.Setback{Cause: run.Stuck, Reason: "The model went round in circles " + in + "."}, true
	case errors.Is(err, agent.ErrNoToolCall):
		return run.Setback{
			Cause:  run.Stuck,
			Reason: "The model kept answering without calling a tool " + in + ".",
		}, true
	case errors.Is(err, agent.ErrOverflow):
		return run.Setback{Cause: run.ModelError, Reason: "The task does not fit the model's window " + in + "."}, true
	}
	return errors.AsType[run.Setback](err)
}
