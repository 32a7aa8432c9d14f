package permit

import (
	"context"
	"errors"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// StartInTerminal makes a run that the terminal itself will drive. The daily caps do not refuse it, since they guard
// the operator against requests from other people.
func StartInTerminal(ctx context.Context, db *store.Store, task run.Task, masker *text.Masker) (id string, err error) {
	return db.Journals.Start(ctx, "terminal "+run.NewID(), task, masker)
}

// FromTerminal puts an input into the inbox of the run that a terminal itself drives. That run is the person's own, on
// their own clone, so they may always stop it or tell it something, and no cap applies. Only a decision can come too
// late, since the console or the cockpit may have made it. It is then dropped, and the run reads the earlier one.
func FromTerminal(ctx context.Context, db *store.Store, id string, input run.Input) error {
	if input.Decision == nil {
		return db.Inbox.Tell(ctx, id, run.NewID(), input)
	}
	err := Decide(ctx, db, id, run.NewID(), *input.Decision)
	if errors.As(err, new(Refusal)) {
		return nil
	}
	return err
}
