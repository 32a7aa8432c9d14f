package proof

import (
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// Prover proves changes to one repository.
type Prover struct {
	Mirror *gitops.Mirror
	// Dir is where it makes its checkouts, which it removes again.
	Dir string
	// Results is a folder in which the base's test results are kept for later proofs.
	Results string
	// Open puts a box round a checkout of commit, with its dependencies ready. It is called again after each
	// cleaning of the checkout. A *sandbox.SetupError from it is the environment's fault.
	Open     func(ctx context.Context, workspace *gitops.Workspace, commit string) (*sandbox.Box, error)
	Settings config.Repository
	// Progress, if set, is told in a few words what starts to run.
	Progress func(doing string)
}

// Claim is a change and what is to be shown about it.
type Claim struct {
	Base, Head string
	// Red is what was seen to fail. Without it, the proof finds the changed tests itself.
	Red *Red
	// HarmlessOnly asks for no more than that no test is harmed.
	HarmlessOnly bool
	// Repeat is as in Repro, for tests that the proof finds itself.
	Repeat int
}

// trial is one proof in the making.
type trial struct {
	*lab
	claim  Claim
	change *change
	proof  Proof
	// red is the claim's, or what was found in its place.
	red *Red
	// atBase and atHead are the whole suite's results.
	atBase, atHead results
	// unreproduced is set if there was no test to go from red to green.
	unreproduced bool
}

// Prove judges a claim. An error is Huginn's own trouble: whatever the repository does ends in a verdict.
func (p Prover) Prove(ctx context.Context, claim Claim) (Proof, error) {
	change, err := readChange(ctx, p.Mirror, claim.Base, claim.Head)
	if err != nil {
		return Proof{}, err
	}
	lab, err := p.newLab(claim.Base, claim.Head)
	if err != nil {
		return Proof{}, err
	}
	defer lab.close()
	t := &trial{lab: lab, claim: claim, change: change, red: claim.Red}
	t.proof = Proof{Base: claim.Base, Head: claim.Head, BaseTree: change.base.ID(), HeadTree: change.head.ID()}
	switch {
	case len(change.files) == 0:
		t.conclude(Unproven, "Nothing was changed.", "Commit the change, then run the proof again.")
	case claim.Red == nil && !slices.ContainsFunc(change.files, func(f file) bool { return f.class != testrun.Prose }):
		t.conclude(NoTestApplies, "Only prose changed, so no test applies.", "Read the change.")
	default:
		err = t.examine(ctx)
	}
	if broken, ok := asEnvironment(err); ok {
		t.proof.Remarks = append(t.proof.Remarks, Remark{Kind: "environment", Blocks: true, Summary: broken.reason, Detail: broken.output})
		t.conclude(Environment, broken.reason, "Make that command work in the sandbox: `.huginn/config.yml` can say how to set up and run the tests.")
	} else if err != nil {
		return Proof{}, err
	}
	if t.proof.Runs = t.rows; t.red != nil {
		t.proof.Tests, t.proof.Failure = t.red.Tests, t.red.Failure
	}
	return t.proof, nil
}

func (t *trial) examine(ctx context.Context) error {
	steps := []func(context.Context) error{t.runSuites, t.findRed, t.seeGreen, t.checkTeeth, t.compareSuites, t.checkOldTests, t.lint, t.findUnpinned}
	if t.claim.HarmlessOnly {
		steps = []func(context.Context) error{t.runSuites, t.compareSuites, t.checkOldTests, t.lint}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	slices.SortStableFunc(t.proof.Remarks, func(a, b Remark) int { return b.weight() - a.weight() })
	switch blocking := t.proof.Blocking(); {
	case t.unreproduced:
		t.conclude(NotReproduced, "No test fails at the base and passes with the change.", "Add a test that fails without the change.")
	case len(blocking) > 0:
		t.conclude(Unproven, blocking[0].Summary, "Mend that, then run the proof again.")
	case t.claim.HarmlessOnly:
		t.conclude(NoHarm, "No test was harmed. Nothing new was proven.", "Read the change: no test asks for it.")
	default:
		t.conclude(Proven, text.Plural(max(len(t.red.Tests), len(t.red.Cases)), "test")+" went from red to green, and no other test was harmed.", "Read the test to see that it asks for the right thing.")
	}
	return nil
}

func (t *trial) conclude(verdict Verdict, reason, next string) {
	t.proof.Verdict, t.proof.Reason, t.proof.Next = verdict, reason, next
}

// block and note add a remark, unless it has no items.
func (t *trial) block(kind, summary string, items []string, detail string) {
	t.remark(Remark{kind, true, summary, items, detail})
}

func (t *trial) note(kind, summary string, items []string, detail string) {
	t.remark(Remark{kind, false, summary, items, detail})
}

func (t *trial) remark(r Remark) {
	if len(r.Items) > 0 {
		t.proof.Remarks = append(t.proof.Remarks, r.fitted())
	}
}

// standing reports whether there is a red test, and nothing yet speaks against the change.
func (t *trial) standing() bool { return t.red != nil && len(t.proof.Blocking()) == 0 }

// brokenEnvironment ends a proof: nothing can be said of the change.
type brokenEnvironment struct{ reason, output string }

func (e brokenEnvironment) Error() string { return e.reason }

func asEnvironment(err error) (brokenEnvironment, bool) {
	if setup, ok := errors.AsType[*sandbox.SetupError](err); ok {
		return brokenEnvironment{"The set-up command `" + setup.Command + "` failed.", setup.Output}, true
	}
	return errors.AsType[brokenEnvironment](err)
}
