package verb

import (
	"context"
	"errors"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/store"
)

// A sentence with no verb is handled in two steps. First it starts a run in which a model reads it, and its event is put
// off. When that event is handled again, it finds the run, and does what the model took the sentence for.

// routingID is the request id of the first step. The comment's own is kept for the second.
func routingID(t *trigger.Trigger) string { return t.RequestID + " route" }

func isRouting(row store.Row) bool { return loop.KindOf(row.Loop) == loop.KindRoute }

// findRouting gives the run that reads the comment, or nil.
func findRouting(ctx context.Context, t *trigger.Trigger) (*run.Run, error) {
	if !t.Has(isRouting) {
		return nil, nil
	}
	id, err := t.Store.Journals.MadeBy(ctx, routingID(t))
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return t.Store.Journals.Load(ctx, id)
}

func startRouting(ctx context.Context, t *trigger.Trigger, sentence run.Post) error {
	// It may have been a command or an answer when it was first handled.
	handled, err := t.Handled(ctx)
	if handled || err != nil {
		return err
	}
	first := *t
	first.RequestID = routingID(t)
	err = first.Start(
		ctx,
		run.Task{Loop: loop.Route, Request: sentence},
		func(ctx context.Context, task *run.Task) error {
			opening, err := t.Thread.Opening(ctx)
			if err != nil {
				return err
			}
			task.Posts = opening
			task.Situation = situation(t)
			return addDiscussion(ctx, t, task)
		},
	)
	if err != nil || len(first.Runs) == len(t.Runs) { // a cap has refused it
		return err
	}
	return trigger.ErrAnswering
}

func situation(t *trigger.Trigger) string {
	switch {
	case !t.Thread.IsPull:
		return "This is an issue."
	case t.Thread.ByHuginn():
		return "This is Huginn's own pull request."
	}
	return "This is a person's pull request."
}

// followRoute acts as if the verb that the model chose had been said. It is given the run that is listening, or nil.
func followRoute(ctx context.Context, t *trigger.Trigger, routing *run.Run, sentence run.Post, r *run.Run) error {
	if routing.Conclusion == nil {
		return trigger.ErrAnswering
	}
	action := possible(routing.Route(), t.Thread.IsPull)
	if action == run.ActionNone {
		return nil
	}
	// A revision answers every comment of the review that started it.
	review := reviewID(t.Event)
	if review != 0 {
		revised, err := t.Store.Journals.Caused(ctx, reviewRequestID(review), nil)
		if revised || err != nil {
			return err
		}
	}
	chosen := lookUp(string(action))
	if chosen.asksForWork && r != nil && r.AwaitsRelease() && review == 0 {
		return declineWork(ctx, t)
	}
	sentence.ReadAs = action
	return chosen.do(ctx, t, sentence)
}

// possible turns an action that cannot be done on the thread into a question.
func possible(action run.Action, onPull bool) run.Action {
	if NeedsPull(string(action)) && !onPull || action == run.ActionReproduce && onPull {
		return run.ActionAsk
	}
	return action
}
