package proof

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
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
	Open func(ctx context.Context, workspace *gitops.Workspace, commit string) (*sandbox.Box, error)
	// Setup, if set, tells more of what Open has installed.
	Setup    Setup
	Settings config.Repository
	// Progress, if set, is told in a few words what starts to run.
	Progress func(doing string)
}

// Setup is the set-up of a repository's commits.
type Setup interface {
	// Builds make, in a checkout, what the set-up was seen to build from the project's source.
	Builds(ctx context.Context, commit string) ([]lang.Step, error)
	// Notes are what a reader should know about it.
	Notes(ctx context.Context, commit string) ([]string, error)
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
	reservesTaken  int
	// unreproduced is set if there was no test to go from red to green.
	unreproduced bool
}

// Prove judges a claim. An error is Huginn's own trouble: whatever the repository does ends in a verdict.
func (p Prover) Prove(ctx context.Context, claim Claim) (Proof, error) {
	change, err := readChange(ctx, p.Mirror, claim.Base, claim.Head)
	if err != nil {
		return Proof{}, err
	}
	lab, err := p.newLab(ctx, claim.Base, claim.Head)
	if err != nil {
		return Proof{}, err
	}
	defer lab.close()
	t := &trial{lab: lab, claim: claim, change: change, red: claim.Red}
	change.markDrivers(lab.suites)
	t.proof = Proof{Base: claim.Base, Head: claim.Head, BaseTree: change.base.ID(), HeadTree: change.head.ID()}
	switch {
	case len(change.files) == 0:
		t.conclude(Unproven, "Nothing was changed.", "Commit the change, then run the proof again.")
	case claim.Red == nil && !slices.ContainsFunc(change.files, func(f file) bool { return f.class != project.Prose }):
		t.conclude(NoTestApplies, "Only prose changed, so no test applies.", "Read the change.")
	default:
		err = t.examine(ctx)
	}
	broken, ok := asEnvironment(err)
	if ok {
		err = t.concludeBroken(ctx, broken)
	}
	if err != nil {
		return Proof{}, err
	}
	t.proof.Runs = t.rows
	if t.red != nil {
		t.proof.Tests, t.proof.Failure = t.red.Tests, t.red.Failure
	}
	return t.proof, nil
}

func (t *trial) examine(ctx context.Context) error {
	steps := []func(context.Context) error{
		t.runSuites,
		t.findRed,
		t.seeGreen,
		t.checkTeeth,
		t.compareSuites,
		t.checkOldTests,
		t.runChecks,
		t.lint,
		t.findUnpinned,
	}
	if t.claim.HarmlessOnly {
		steps = []func(context.Context) error{t.runSuites, t.compareSuites, t.checkOldTests, t.runChecks, t.lint}
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	t.describeSuites(ctx)
	slices.SortStableFunc(t.proof.Remarks, func(a, b Remark) int { return b.weight() - a.weight() })
	switch blocking := t.proof.Blocking(); {
	case t.unreproduced:
		t.conclude(NotReproduced, "No test fails at the base and passes with the change.", "Add a test that fails without the change.")
	case len(blocking) > 0:
		t.conclude(Unproven, blocking[0].Summary, "Mend that, then run the proof again.")
	case t.claim.HarmlessOnly:
		t.conclude(NoHarm, "No test was harmed. Nothing new was proven.", "Read the change: no test asks for it.")
	default:
		t.conclude(
			Proven,
			text.Plural(max(len(t.red.Tests), len(t.red.Cases)), "test")+" went from red to green, and no other test was harmed.",
			"Read the test to see that it asks for the right thing.",
		)
	}
	return nil
}

func (t *trial) concludeBroken(ctx context.Context, broken brokenEnvironment) error {
	settings, err := t.SettingsFor(t.base)
	t.proof.Remarks = append(
		t.proof.Remarks,
		Remark{Kind: "environment", Blocks: true, Summary: broken.reason, Detail: broken.output}.fitted(),
		Remark{
			Kind:    "settings",
			Summary: "These settings hold the commands that were found. Mend them, and commit them to the base.",
			Detail:  settings,
		},
	)
	t.describeSuites(ctx)
	t.conclude(Environment, broken.reason, "Make that command work in the sandbox: `.huginn/config.yml` can say how to set up and run the tests.")
	return err
}

// describeSuites says what was and was not run, and how the sandbox differs from what the project asks for.
func (t *trial) describeSuites(ctx context.Context) {
	for _, remark := range t.remarks() {
		t.remark(remark)
	}
	var plain []string
	for _, result := range t.atHead {
		if result.ExitCodeOnly {
			plain = append(plain, result.Command)
		}
	}
	t.note("exit_code_only", "Where a script has nothing but an exit code, all of it counts as one test.", plain, "")
	if t.Setup != nil && len(t.checkouts) > 0 {
		notes, _ := t.Setup.Notes(ctx, t.base) // a set-up that failed has been told
		t.note("sandbox", SandboxSummary, notes, "")
	}
}

// SandboxSummary heads the remark about a set-up.
const SandboxSummary = "The sandbox differs from what the repository asks for."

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
