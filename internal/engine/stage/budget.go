package stage

import (
	"context"
	"fmt"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// allow checks the budgets before a call of about so many tokens.
func (w *Worker) allow(ctx context.Context, tokens int) error {
	err := w.afford(agent.Usage{Prompt: tokens})
	if err != nil || w.Origin.Allowance == nil {
		return err
	}
	return w.Origin.Allowance(ctx)
}

// afford checks the run's own limits, with what the request under way has used so far.
func (w *Worker) afford(request agent.Usage) error {
	limits := w.Settings.Run
	used, worked := w.Reserve(request.Total())
	switch {
	case used.Tokens() > limits.MaxTokens:
		return spent(text.Plural(limits.MaxTokens, "token"))
	case limits.MaxCost > 0 && used.Cost+request.Cost >= limits.MaxCost:
		return spent(fmt.Sprintf("$%.2f", limits.MaxCost))
	case worked >= limits.MaxTime:
		return spent(limits.MaxTime.String())
	}
	return nil
}

// charge records a request that leaves no message in the entry's conversation.
func (w *Worker) charge(ctx context.Context, used agent.Usage) error {
	return w.Add(ctx, run.Spent{Usage: used})
}

// inTime is allow for the checks that need no model, of which a loop could otherwise run thousands.
func (w *Worker) inTime() error {
	if _, worked := w.Reserve(0); worked >= w.Settings.Run.MaxTime {
		return spent(w.Settings.Run.MaxTime.String())
	}
	return nil
}

func spent(limit string) error {
	return run.Setback{Cause: run.Budget, Reason: "The run reached its limit of " + limit + "."}
}
