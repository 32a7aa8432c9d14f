package gate

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

type follower interface {
	// CatchUp takes in what people have done to the run's branches, so that the proof is of those as they are.
	CatchUp(ctx context.Context) error
}

// proofCheck runs the proof of the head, and fails unless that holds.
type proofCheck struct {
	repo      *datadir.Repo
	branch    follower
	record    func(context.Context, run.Event) error
	checkTime func() error
}

func (c proofCheck) Examine(ctx context.Context, r *run.Run) (run.Event, error) {
	err := c.branch.CatchUp(ctx)
	if err != nil {
		return nil, err
	}
	// A repair that changed nothing has the proof that this run gave before it.
	first := loop.Entries(r.Visits[r.Granted.Visits:], r.Entry.Stage) == 0
	current := r.Work.CurrentProof()
	if current != nil && !first && current.Verdict != proof.Environment {
		return nil, nil
	}
	tooLate := c.checkTime()
	if tooLate != nil && current != nil { // a commit's first proof is worth having, however late
		return nil, tooLate
	}
	base, err := c.repo.ProofBase(ctx, r.Work)
	if err != nil {
		return nil, err
	}
	err = c.forgetStaleTest(ctx, r, base)
	if err != nil {
		return nil, err
	}
	claim := prover.Claim{
		Base:         base,
		Head:         r.Work.Head,
		Red:          r.Work.Red,
		HarmlessOnly: r.Work.Harmless,
		Repeat:       r.Work.Repeat,
	}
	claim.Tip, err = baseTip(ctx, c.repo, r)
	if err != nil {
		return nil, err
	}
	return c.prove(ctx, r, claim)
}

func (proofCheck) Objection(r *run.Run) *run.Setback {
	if r.Work.Holds() {
		return nil
	} else if r.Work.Proof.Verdict == proof.Environment {
		return &run.Setback{Cause: run.Environment, Reason: r.Work.Proof.Reason}
	}
	return &run.Setback{Cause: run.Unproven, Reason: r.Work.Proof.Reason}
}

// prove records the verdict as soon as there is one. Then what it returns is what the deliberate mistakes showed.
func (c proofCheck) prove(ctx context.Context, r *run.Run, claim prover.Claim) (run.Event, error) {
	regressions, err := c.failingRegressions(ctx, r)
	if err != nil {
		return nil, err
	}
	p := c.repo.Prover()
	recorded := false
	if !r.Task.OneAnswer {
		p.Early = func(ctx context.Context, result proof.Proof) error {
			recorded = true
			return c.record(ctx, run.Proved{Proof: completed(r, result, regressions)})
		}
	}
	result, err := p.Prove(ctx, claim)
	if err != nil {
		return nil, err
	}
	whole := completed(r, result, regressions)
	if recorded {
		return run.MistakesTried{Proof: whole}, nil
	}
	if !result.Conflicts() || !r.Loop.Commits() {
		return run.Proved{Proof: whole}, nil
	}
	// No repair can mend a conflict with the base branch, so the run ends. An update of its pull request follows.
	err = c.record(ctx, run.Proved{Proof: whole})
	if err != nil {
		return nil, err
	}
	return nil, run.Setback{Cause: run.Unproven, Reason: result.Reason}
}

// completed adds to a proof what only the run knows.
func completed(r *run.Run, result proof.Proof, regressions *proof.Remark) proof.Proof {
	if regressions != nil && result.Verdict.Holds() {
		result.Verdict = proof.Unproven
		result.Reason = regressions.Summary
		result.Next = "Mend that, then run the proof again."
		result.Remarks = slices.Insert(result.Remarks, 0, *regressions)
	}
	notes := r.Context.Notes
	if len(notes) > 0 { // in a loop that commits, these include the set-up's
		result.Remarks = slices.DeleteFunc(
			result.Remarks,
			func(m proof.Remark) bool { return m.Kind == "sandbox" && r.Loop.Commits() },
		)
		result.Remarks = append(
			result.Remarks,
			proof.Remark{Kind: "sandbox", Summary: proof.SandboxSummary, Items: notes},
		)
	}
	return result
}

// baseTip is the commit into which the change would be merged now. It is empty where the base has to serve: for a new
// project, which has no tests there, for a merge queue's commit, which is the merge, and for a branch that is gone or
// was rewritten.
func baseTip(ctx context.Context, repo *datadir.Repo, r *run.Run) (string, error) {
	if r.Work.Scaffold != "" || r.Task.Queued() {
		return "", nil
	}
	ref := r.Task.Base
	if !r.Task.Local() {
		ref = "refs/heads/" + ref
	} else if r.Task.Pull == nil {
		return "", nil
	}
	tips, err := repo.Mirror.Fetch(ctx, repo.Remote, ref)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	kept, err := repo.Mirror.IsAncestor(ctx, r.Work.Base, tips[0])
	if err != nil || !kept {
		return "", err
	}
	return tips[0], nil
}

// forgetStaleTest drops the failing test's record once people have changed that test, or the base has moved.
func (c proofCheck) forgetStaleTest(ctx context.Context, r *run.Run, base string) error {
	red := r.Work.Red
	if red == nil {
		return nil
	}
	err := c.repo.Need(ctx, red.Commit)
	if errors.Is(err, gitops.ErrNoSuchRef) || red.Base != base {
		return c.record(ctx, run.Thawed{})
	}
	if err != nil {
		return err
	}
	then, thenErr := c.repo.Mirror.Tree(red.Commit)
	now, nowErr := c.repo.Mirror.Tree(r.Work.Head)
	err = errors.Join(thenErr, nowErr)
	if err != nil {
		return err
	}
	for _, path := range red.Files {
		before, beforeErr := datadir.ContentOf(then, path)
		after, afterErr := datadir.ContentOf(now, path)
		unread := beforeErr != nil || afterErr != nil
		if unread || !bytes.Equal(prover.Refreeze(path, before, after), after) {
			return c.record(ctx, run.Thawed{})
		}
	}
	return nil
}

// failingRegressions is a remark that blocks unless each regression test is seen to pass.
// The suite would let a skipped one by.
func (c proofCheck) failingRegressions(ctx context.Context, r *run.Run) (*proof.Remark, error) {
	tests := proof.Repro{Base: r.Work.Head, Commit: r.Work.Head}
	for _, regression := range r.Work.Regressions {
		tests.Files = append(tests.Files, regression.Files...)
		tests.Tests = append(tests.Tests, regression.Tests...)
	}
	if tests.Tests == nil {
		return nil, nil
	}
	trial, err := c.repo.Prover().Try(ctx, tests)
	lacking := slices.DeleteFunc(tests.Tests, func(test string) bool { return slices.Contains(trial.Green, test) })
	if err != nil || len(lacking) == 0 {
		return nil, err
	}
	const summary = "A test that was added for a finding does not pass."
	return &proof.Remark{Kind: "regression", Blocks: true, Summary: summary, Items: lacking, Detail: trial.Output}, nil
}
