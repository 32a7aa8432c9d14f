package stage

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

func (w *Worker) prove(ctx context.Context) error {
	if err := w.catchUp(ctx); err != nil {
		return err
	}
	// A repair that changed nothing has the proof that this run gave before it.
	first := loop.Entries(w.Visits[w.Granted.Visits:], w.Entry.Stage) == 0
	if current := w.Work.CurrentProof(); current != nil && !first && current.Verdict != proof.Environment {
		return nil
	} else if err := w.inTime(); current != nil && err != nil { // a commit's first proof is worth having, however late
		return err
	}
	base, err := w.proofBase(ctx)
	if err != nil {
		return err
	} else if err := w.thaw(ctx, base); err != nil {
		return err
	}
	result, err := w.Site.Prover().Prove(ctx, proof.Claim{Base: base, Head: w.Work.Head, Red: w.Work.Red, HarmlessOnly: w.Work.Harmless, Repeat: w.Work.Repeat})
	if err == nil {
		err = w.checkRegressions(ctx, &result)
	}
	if err != nil {
		return err
	}
	if notes := w.Context.Notes; len(notes) > 0 { // in a loop that commits, these include the set-up's
		result.Remarks = slices.DeleteFunc(result.Remarks, func(r proof.Remark) bool { return r.Kind == "sandbox" && w.Loop.Commits() })
		result.Remarks = append(result.Remarks, proof.Remark{Kind: "sandbox", Summary: proof.SandboxSummary, Items: notes})
	}
	return w.Add(ctx, run.Proved{Proof: result})
}

// proofBase is the commit against which the head is proven: the base, with a new project's first files if there are any.
// Without what the base has gained since those, the proof would take the credit for other people's fixes.
func (w *Worker) proofBase(ctx context.Context) (string, error) {
	mirror, base, scaffold := w.Site.Mirror, w.Work.Base, w.Work.Scaffold
	if scaffold == "" || !mirror.Descends(ctx, w.Work.Head, scaffold) {
		return base, nil
	} else if mirror.Descends(ctx, scaffold, base) {
		return scaffold, nil
	}
	tree, conflicts, err := mirror.Merge(ctx, base, scaffold)
	if err != nil || len(conflicts) > 0 {
		return base, err
	}
	return mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: base, Merged: scaffold, Message: "Start the project"})
}

func (w *Worker) unproven() *run.Setback {
	if w.Work.Holds() {
		return nil
	} else if w.Work.Proof.Verdict == proof.Environment {
		return &run.Setback{Cause: run.Environment, Reason: w.Work.Proof.Reason}
	}
	return &run.Setback{Cause: run.Unproven, Reason: w.Work.Proof.Reason}
}

// catchUp takes in what people have pushed since Huginn's last commit, so that the proof is of the branch as it is.
func (w *Worker) catchUp(ctx context.Context) error {
	if !w.Pushed() || w.Unpushed() || w.Task.Local() {
		return nil
	}
	tip, err := w.tip(ctx)
	if err != nil || tip == w.Work.Head {
		return err
	}
	return w.Add(ctx, run.Moved{Head: tip})
}

// thaw forgets the red run once it says nothing about the branch: people have changed its test, or the base has moved.
func (w *Worker) thaw(ctx context.Context, base string) error {
	red := w.Work.Red
	if red == nil {
		return nil
	}
	if err := w.Site.Need(ctx, red.Commit); errors.Is(err, gitops.ErrNoSuchRef) || red.Base != base {
		return w.Add(ctx, run.Thawed{})
	} else if err != nil {
		return err
	}
	then, err := w.Site.Mirror.Tree(red.Commit)
	now, otherErr := w.Site.Mirror.Tree(w.Work.Head)
	if err := errors.Join(err, otherErr); err != nil {
		return err
	}
	for _, path := range red.Files {
		before, _ := then.ReadFile(path)
		if after, _ := now.ReadFile(path); !bytes.Equal(proof.Refreeze(path, before, after), after) {
			return w.Add(ctx, run.Thawed{})
		}
	}
	return nil
}

// doubt runs the blind tests.
func (w *Worker) doubt(ctx context.Context) error {
	if w.Cases == nil || len(w.Cases.Tests) == 0 {
		return nil
	}
	tree, err := w.Site.Mirror.Edit(ctx, w.Work.Base, w.Cases.Files)
	if err != nil {
		return err
	}
	tests := proof.Repro{Base: w.Work.Base, Tests: w.Cases.Tests}
	if tests.Commit, err = w.draft(ctx, tree); err != nil {
		return err
	}
	for path := range w.Cases.Files {
		tests.Files = append(tests.Files, path)
	}
	doubts, err := w.Site.Prover().Doubts(ctx, tests, w.Work.Head)
	if err != nil {
		return err
	}
	return w.Add(ctx, run.Doubted{Doubts: doubts})
}
