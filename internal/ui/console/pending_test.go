package console

import (
	"context"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

func TestAPendingDecisionAndAMissingWorkerAreShown(t *testing.T) {
	r, b := newRig(t), browsertest.New(t)
	id, err := r.Store.Journals.Start(t.Context(), run.NewID(), run.Task{Loop: "fix", Title: "Round down", Number: 7}, nil)
	must(t, err)
	r.play(id, run.Entered{Stage: "work", Count: 1}, run.ApprovalRequest{Tree: "tree", Approvals: 1})

	b.Open(r.url + "/#token=" + secret)
	b.Press(".run-row")
	b.Sees(".run-head [role=status]", "No worker is running")
	b.Press(".run-head .accept")
	b.Sees(".run-head [role=status]", "Pending: The console accepted what was held back")
	detail := get[Detail](r, "/runs/"+id)
	if !detail.Wait.Decided {
		t.Error("the wait can still be decided")
	}

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() {
		stopped <- r.Store.Queue.Work(ctx, store.Capacity{Runs: 1, Labels: []string{"default"}}, func(context.Context, store.Job) error { return nil })
	}()
	defer func() {
		stop()
		must(t, <-stopped)
	}()
	b.Sees(".run-head [role=status]", "The run has yet to hear this")
}
