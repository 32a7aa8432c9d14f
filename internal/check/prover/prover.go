// Package prover decides whether a change is proven, from test runs that it makes itself.
package prover

import (
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Prover proves changes to one repository.
type Prover struct {
	Mirror *gitops.Mirror
	// Dir is where it makes its checkouts, which it removes again.
	Dir string
	// Results is a folder in which the base's test results are kept for later proofs.
	Results string
	// Open puts a box round a checkout of commit, with its dependencies ready. It is called again after each cleaning
	// of the checkout. With share, builds fill the repository's cache. A *sandbox.SetupError is the environment's
	// fault.
	Open func(ctx context.Context, workspace *gitops.Workspace, commit string, share bool) (*sandbox.Box, error)
	// Setup, if set, tells more of what Open has installed.
	Setup Setup
	// Dated, if set, gives a prover whose Open and Setup take the packages and the tools of an earlier time.
	Dated    func(when time.Time) Prover
	Settings config.Repository
	// Progress, if set, is told in a few words what starts to run.
	Progress func(doing string)
	// TestsDone, if set, is told how far a run of tests has got, as in "41 tests".
	TestsDone func(done string)
	// Early, if set, is given the verdict before the deliberate mistakes are tried. Without it the verdict has to wait
	// for them, so they only get the time that it can spare.
	Early func(context.Context, proof.Proof) error
}

// Setup is the set-up of a repository's commits.
type Setup interface {
	// Builds make, in a checkout, what the set-up was seen to build from the project's source.
	Builds(ctx context.Context, commit string) ([]lang.Step, error)
	// Notes are what a reader should know about it.
	Notes(ctx context.Context, commit string) ([]string, error)
	// Failures are the installs without which it went on.
	Failures(ctx context.Context, commit string) ([]sandbox.SetupError, error)
	// Replaced are those for which it took a lesser one.
	Replaced(ctx context.Context, commit string) ([]sandbox.SetupError, error)
	// Shares reports whether builds of a commit may fill the repository's cache.
	Shares(ctx context.Context, commit string) bool
	// Alike reports whether two commits have the same set-up.
	Alike(a, b string) bool
}

// Claim is a change and what is to be shown about it.
type Claim struct {
	Base, Head string
	// Tip, if set, is the newest commit of the branch into which the head would be merged.
	Tip string
	// Red is what was seen to fail. Without it, the proof finds the changed tests itself.
	Red *proof.Red
	// HarmlessOnly asks for no more than that no test is harmed.
	HarmlessOnly bool
	// Repeat is as in Repro, for tests that the proof finds itself.
	Repeat int
}

// trial is what the steps of one proof share. Each step has a type of its own: see judge.
type trial struct {
	*lab
	claim  Claim
	change *change
	proof  proof.Proof
	// atHead is the whole suite's results, and headEnded when they came.
	headEnded     time.Time
	atHead        results
	reservesTaken int
	// red is the claim's, or what was found in its place. It stays nil if no test goes from red to green.
	red *proof.Red
	// selection runs the red tests, and redCount is how many there are in all.
	selection lang.Request
	redCount  int
	// otherRed were seen to be red once, and are too many to run again.
	otherRed cases
}

// Prove judges a claim. An error is Huginn's own trouble: whatever the repository does ends in a verdict.
func (p Prover) Prove(ctx context.Context, claim Claim) (proof.Proof, error) {
	t := &trial{claim: claim, red: claim.Red, proof: proof.Proof{Base: claim.Base, Head: claim.Head}}
	base, head, conflicts, err := p.merge(ctx, claim)
	if err != nil {
		return proof.Proof{}, err
	}
	if base != claim.Base {
		t.proof.Tip = base
	}
	if len(conflicts) > 0 {
		t.concludeConflict(conflicts)
		return t.proof, nil
	}
	t.change, err = p.readChange(ctx, base, head)
	if err != nil {
		return proof.Proof{}, err
	}
	t.lab, err = p.newLab(ctx, t.change)
	if err != nil {
		return proof.Proof{}, err
	}
	defer t.close()
	if head != claim.Head {
		t.headName = "the merge"
	}
	t.change.markDrivers(&t.plan)
	t.proof.BaseTree, t.proof.HeadTree = t.change.base.ID(), t.change.head.ID()
	err = t.judge(ctx)
	if err != nil {
		return proof.Proof{}, err
	}
	err = (pinning{t}).pin(ctx)
	if err != nil {
		return proof.Proof{}, err
	}
	return t.record(), nil
}

// merge gives the two commits to compare: the tip of the base's branch, and what it would be with the change.
func (p Prover) merge(ctx context.Context, claim Claim) (base, head string, conflicts []string, err error) {
	if claim.Tip == "" || p.Mirror.Descends(ctx, claim.Head, claim.Tip) {
		return claim.Base, claim.Head, nil, nil
	}
	if p.Mirror.Descends(ctx, claim.Tip, claim.Head) { // it has been merged
		return claim.Base, claim.Head, nil, nil
	}
	tree, conflicts, err := p.Mirror.Merge(ctx, claim.Tip, claim.Head)
	if err != nil || len(conflicts) > 0 {
		return claim.Tip, "", conflicts, err
	}
	head, err = p.Mirror.Commit(
		ctx,
		gitops.Commit{Tree: tree, Parent: claim.Tip, Merged: claim.Head, Message: "Under test"},
	)
	return claim.Tip, head, nil, err
}

// judge runs all that can change the verdict, and gives it.
func (t *trial) judge(ctx context.Context) error {
	if len(t.change.files) == 0 {
		t.conclude(proof.Unproven, "Nothing was changed.", "Commit the change, then run the proof again.")
		return nil
	}
	checks, redGreen, harm := &checks{trial: t}, &redGreen{trial: t}, &harm{trial: t}
	// Steps that test the same tree stand together, so that it is built once.
	steps := []func(context.Context) error{t.runHead, t.compareInstalls, checks.runChecks, checks.checkUnloaded}
	if t.wantsRed() {
		steps = append(steps, redGreen.findRed, redGreen.seeGreen)
	}
	steps = append(steps, harm.findHarm, checks.compareChecks, experiments{t}.checkDependence)
	steps = append(steps, checks.checkOldTypeSettings, checks.lint, jobs{t}.runJobs)
	for _, step := range steps {
		err := step(ctx)
		broken, isBroken := asEnvironment(err)
		if isBroken {
			return t.concludeBroken(ctx, broken)
		} else if err != nil {
			return err
		}
	}
	t.warnOfPatterns()
	t.describeSuites(ctx)
	t.concludeFromRemarks()
	return nil
}

// wantsRed reports whether a test has to go from red to green.
func (t *trial) wantsRed() bool {
	return !t.claim.HarmlessOnly && (t.claim.Red != nil || !t.change.onlyProse())
}

// record is the proof as it stands.
func (t *trial) record() proof.Proof {
	made := t.proof
	made.Runs, made.Remarks = slices.Clone(t.rows), slices.Clone(made.Remarks)
	slices.SortStableFunc(made.Remarks, func(a, b proof.Remark) int { return b.Weight() - a.Weight() })
	if t.red != nil {
		made.Tests, made.Failure = t.red.Tests, t.red.Failure
	}
	if made.Pinned != nil {
		made.Pinned = new(*made.Pinned)
		made.Reason += " " + made.Pinned.Words()
	}
	return made
}
