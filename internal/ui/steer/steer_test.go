package steer_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/steer"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, reason string) {
	t.Helper()
	refusal, _ := errors.AsType[permit.Refusal](err)
	if !strings.Contains(refusal.Reason, reason) {
		t.Errorf("got %v, want a refusal with %q", err, reason)
	}
}

func TestSteering(t *testing.T) {
	ctx := t.Context()
	db, err := store.Open(ctx, config.Operator{DatabaseURL: pgtest.URL(t)}, slog.New(slog.DiscardHandler))
	must(t, err)
	defer db.Close()
	frontend := steer.Frontend{User: permit.Operator("The frontend"), Store: db, Masker: text.NewMasker("hunter2-hunter2")}
	// play has the run hear its inbox, and then go through the events.
	play := func(id string, events ...run.Event) (r *run.Run) {
		must(t, db.Leases.Drive(ctx, id, config.Caps{}, func(ctx context.Context, lease store.Lease) error {
			err := lease.Hear(ctx)
			for _, event := range events {
				err = errors.Join(err, lease.Add(ctx, event))
			}
			return err
		}))
		r, err := db.Journals.Load(ctx, id)
		must(t, err)
		return r
	}
	begin := func(number int, last run.Event) (id string, wait int) {
		id, err := db.Journals.Start(ctx, run.NewID(), run.Task{Loop: "fix", Number: number}, nil)
		must(t, err)
		return id, play(id, run.Entered{Stage: "work"}, last).Seq
	}

	t.Run("files are decided one by one", func(t *testing.T) {
		id, wait := begin(0, run.ApprovalRequest{Approvals: 1, Writes: []run.Write{{Path: "a"}, {Path: "b"}}})
		refused(t, frontend.Decide(ctx, id, run.Decision{Wait: wait - 1, Approved: true}), "something else")
		refused(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Path: "c"}), "not a file")
		for range 2 {
			must(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Path: "a", Approved: true}))
		}
		r := play(id)
		if r.Heard != 1 || r.Wait == nil {
			t.Fatalf("a double click was heard %d times, and left the wait %v", r.Heard, r.Wait)
		}
		refused(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Path: "a"}), "the other way")
		must(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Path: "b"}))
		decided := play(id)
		if decided.Wait != nil || !decided.Entry.Verdicts["a"] || decided.Entry.Verdicts["b"] {
			t.Errorf("the verdicts are %v", decided.Entry.Verdicts)
		}
		refused(t, frontend.Decide(ctx, id, run.Decision{Wait: wait}), "nothing back")
	})

	t.Run("a decision counts before a worker has heard it", func(t *testing.T) {
		id, wait := begin(10, run.ApprovalRequest{Tree: "tree", Approvals: 1})
		for range 2 {
			must(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Approved: true}))
		}
		refused(t, frontend.Decide(ctx, id, run.Decision{Wait: wait}), "decided already")
		must(t, frontend.Stop(ctx, id))
		r := play(id)
		if r.Heard != 2 || r.Halt == nil {
			t.Errorf("it heard %d inputs, and its halt is %v", r.Heard, r.Halt)
		}

		id, wait = begin(11, run.ApprovalRequest{Tree: "tree", Approvals: 1})
		must(t, frontend.Decide(ctx, id, run.Decision{Wait: wait}))
		refused(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Approved: true}), "ended already")
	})

	t.Run("a frontend is not one of two approvers, but can reject", func(t *testing.T) {
		id, wait := begin(1, run.ApprovalRequest{Tree: "tree", Approvals: 2})
		refused(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Approved: true}), "2 different writers")
		must(t, frontend.Decide(ctx, id, run.Decision{Wait: wait, Author: "ann"}))
		r := play(id)
		if r.Halt == nil || !strings.HasPrefix(r.Halt.Reason, "The frontend rejected") {
			t.Errorf("the halt is %v", r.Halt)
		}
	})

	t.Run("say, stop and retry", func(t *testing.T) {
		id, _ := begin(2, run.Asked{Questions: []string{"Which?"}})
		refused(t, frontend.Say(ctx, id, " \n"), "no words")
		refused(t, frontend.Retry(ctx, id), "not ended badly")
		must(t, frontend.Say(ctx, id, " use hunter2-hunter2\n"))
		must(t, frontend.Stop(ctx, id))
		r := play(id)
		if r.Wait != nil || r.Talk[1].Post.Text != "use [secret]" || r.Halt == nil {
			t.Fatalf("the talk is %v, and the halt %v", r.Talk, r.Halt)
		}
		play(id, run.Concluded{State: run.Cancelled})
		refused(t, frontend.Stop(ctx, id), "has ended")
		refused(t, frontend.Say(ctx, id, "more"), "has ended")
		must(t, frontend.Retry(ctx, id))
		if play(id).Conclusion != nil {
			t.Fatal("the run was not taken up")
		}
		play(id, run.Concluded{State: run.Failed})
		later, _ := begin(2, run.TakenUp{})
		refused(t, frontend.Retry(ctx, id), later)
	})

	err = frontend.Stop(ctx, "nobody")
	if !errors.Is(err, store.ErrNotFound) {
		t.Errorf("stopping an unknown run gave %v", err)
	}
}
