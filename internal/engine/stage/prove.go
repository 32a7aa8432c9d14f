package stage

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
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
	claim := prover.Claim{Base: base, Head: w.Work.Head, Red: w.Work.Red, HarmlessOnly: w.Work.Harmless, Repeat: w.Work.Repeat}
	claim.Tip, err = w.baseTip(ctx)
	if err != nil {
		return err
	}
	return w.proveClaim(ctx, claim)
}

// proveClaim records the verdict as soon as there is one, and then what the deliberate mistakes showed.
func (w *Worker) proveClaim(ctx context.Context, claim prover.Claim) error {
	regressions, err := w.failingRegressions(ctx)
	if err != nil {
		return err
	}
	prover, given := w.Site.Prover(), false
	if !w.Task.OneAnswer {
		prover.Early = func(ctx context.Context, result proof.Proof) error {
			given = true
			return w.Add(ctx, run.Proved{Proof: w.completed(result, regressions)})
		}
	}
	result, err := prover.Prove(ctx, claim)
	if err != nil {
		return err
	} else if given {
		return w.Add(ctx, run.MistakesTried{Proof: w.completed(result, regressions)})
	}
	if err := w.Add(ctx, run.Proved{Proof: w.completed(result, regressions)}); err != nil {
		return err
	}
	conflicts := slices.ContainsFunc(result.Remarks, func(r proof.Remark) bool { return r.Kind == proof.ConflictKind })
	if conflicts && w.Loop.Commits() { // no repair can mend that
		return run.Setback{Cause: run.Unproven, Reason: result.Reason}
	}
	return nil
}

// completed adds to a proof what only the run knows.
func (w *Worker) completed(result proof.Proof, regressions *proof.Remark) proof.Proof {
	if regressions != nil && result.Verdict.Holds() {
		result.Verdict, result.Reason, result.Next = proof.Unproven, regressions.Summary, "Mend that, then run the proof again."
		result.Remarks = slices.Insert(result.Remarks, 0, *regressions)
	}
	notes := w.Context.Notes
	if len(notes) > 0 { // in a loop that commits, these include the set-up's
		result.Remarks = slices.DeleteFunc(result.Remarks, func(r proof.Remark) bool { return r.Kind == "sandbox" && w.Loop.Commits() })
		result.Remarks = append(result.Remarks, proof.Remark{Kind: "sandbox", Summary: proof.SandboxSummary, Items: notes})
	}
	return result
}

// baseTip is the commit into which the change would be merged now. It is empty where the base has to serve: for a new
// project, which has no tests there, and for a branch that is gone or was rewritten.
func (w *Worker) baseTip(ctx context.Context) (string, error) {
	if w.Work.Scaffold != "" {
		return "", nil
	}
	ref := w.Task.Base
	if !w.Task.Local() {
		ref = "refs/heads/" + ref
	} else if w.Task.Pull == nil {
		return "", nil
	}
	tips, err := w.Site.Mirror.Fetch(ctx, w.Site.Remote, ref)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	kept, err := w.Site.Mirror.IsAncestor(ctx, w.Work.Base, tips[0])
	if err != nil || !kept {
		return "", err
	}
	return tips[0], nil
}

// proofBase is the commit against which the head is proven: the base, with a new project's first files if there are any.
// Without what the base has gained since those, the proof would take the credit for other people's fixes.
func (w *Worker) proofBase(ctx context.Context) (string, error) {
	mirror, base, scaffold := w.Site.Mirror, w.Work.Base, w.Work.Scaffold
	if scaffold == "" {
		return base, nil
	}
	kept, err := mirror.IsAncestor(ctx, scaffold, w.Work.Head)
	if err != nil || !kept {
		return base, err
	}
	onBase, err := mirror.IsAncestor(ctx, base, scaffold)
	if err != nil || onBase {
		return scaffold, err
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
	if !w.HasCommits() || w.NeverPushes() || w.Withheld != nil || w.Task.Local() {
		return nil
	}
	tip, err := w.tip(ctx, w.Work.Head)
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
		before, beforeErr := contentOf(then, path)
		after, afterErr := contentOf(now, path)
		unread := beforeErr != nil || afterErr != nil
		if unread || !bytes.Equal(prover.Refreeze(path, before, after), after) {
			return w.Add(ctx, run.Thawed{})
		}
	}
	return nil
}
