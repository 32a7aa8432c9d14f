package prover

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/text"
)

func (t *trial) concludeFromRemarks() {
	blocking := t.proof.Blocking()
	changed := t.proof.Expectations() != nil
	const noRed = "No test fails at the base and passes with the change."
	const checkExpectations = "Check that each old expectation was wrong."
	switch {
	case t.wantsRed() && t.red == nil && len(blocking) > 0:
		t.conclude(proof.NotReproduced, noRed+" "+blocking[0].Summary, "Mend that, then run the proof again.")
	case t.wantsRed() && t.red == nil && slices.ContainsFunc(t.proof.Remarks, func(r proof.Remark) bool { return r.Kind == addedSkippedKind }):
		t.conclude(
			proof.NotReproduced,
			noRed+" Some new tests were skipped.",
			"Make them run, with the tool or the setting that they ask for.",
		)
	case t.wantsRed() && t.red == nil:
		t.conclude(proof.NotReproduced, noRed, "Add a test that fails without the change.")
	case len(blocking) > 0:
		t.conclude(proof.Unproven, blocking[0].Summary, "Mend that, then run the proof again.")
	case t.red == nil && t.change.onlyProse():
		t.conclude(proof.NoTestApplies, "Only prose changed, so no test applies. None was harmed.", "Read the change.")
	case t.claim.HarmlessOnly && changed:
		t.conclude(
			proof.BehaviourChanged,
			"Old tests no longer hold as they stood. Nothing new was proven.",
			checkExpectations,
		)
	case t.claim.HarmlessOnly:
		t.conclude(proof.NoHarm, "No test was harmed. Nothing new was proven.", "Read the change: no test asks for it.")
	case changed:
		t.conclude(
			proof.BehaviourChanged,
			t.wentGreen()+", but old tests no longer hold as they stood.",
			checkExpectations,
		)
	default:
		t.conclude(
			proof.Proven,
			t.wentGreen()+", and no other test was harmed.",
			"Read the test to see that it asks for the right thing.",
		)
	}
}

func (t *trial) wentGreen() string {
	return text.Plural(t.redCount, "test") + " went from red to green"
}

func (t *trial) concludeConflict(files []string) {
	const summary = "The change conflicts with its base, so there is no merge to prove."
	t.block(proof.ConflictKind, summary, files, "")
	t.conclude(proof.Unproven, summary, "Merge the base into it, then run the proof again.")
}

func (t *trial) concludeBroken(ctx context.Context, broken brokenEnvironment) error {
	if t.claim.Red == nil && t.change.onlyProse() {
		t.note("not_run", "The suite could not be run.", []string{broken.reason}, broken.output)
		t.conclude(proof.NoTestApplies, "Only prose changed, so no test applies.", "Read the change.")
		return nil
	}
	settings, err := t.SettingsFor(t.base)
	t.proof.Remarks = append(
		t.proof.Remarks,
		proof.Remark{Kind: "environment", Blocks: true, Summary: broken.reason, Detail: broken.output}.Fitted(),
		proof.Remark{
			Kind:    "settings",
			Summary: "These settings hold the commands that were found. Mend them, and commit them to the base.",
			Detail:  settings,
		},
	)
	t.describeSuites(ctx)
	t.conclude(
		proof.Environment,
		broken.reason,
		"Make that command work in the sandbox: `.huginn/config.yml` can say how to set up and run the tests.",
	)
	return err
}

// describeSuites says what was and was not run, and how the sandbox differs from what the project asks for.
func (t *trial) describeSuites(ctx context.Context) {
	for _, remark := range t.remarks() {
		t.remark(remark)
	}
	var plain []string
	for i, result := range t.atHead {
		if result.ExitCodeOnly {
			plain = append(plain, result.Command)
		}
		t.note(
			"scoped",
			"The repository's settings limit the suite to these. No other test was run.",
			t.suites[i].Scope,
			"",
		)
	}
	t.note("exit_code_only", "Where a script has nothing but an exit code, all of it counts as one test.", plain, "")
	if t.Setup != nil && len(t.checkouts) > 0 {
		notes, _ := t.Setup.Notes(ctx, t.base) // a set-up that failed has been told
		t.note("sandbox", proof.SandboxSummary, notes, "")
	}
}

func (t *trial) conclude(verdict proof.Verdict, reason, next string) {
	t.proof.Verdict = verdict
	t.proof.Reason = reason
	t.proof.Next = next
}

// block, warn and note add a remark, unless it has no items.
func (t *trial) block(kind, summary string, items []string, detail string) {
	t.remark(proof.Remark{Kind: kind, Blocks: true, Summary: summary, Items: items, Detail: detail})
}

func (t *trial) warn(kind, summary string, items []string, detail string) {
	t.remark(proof.Remark{Kind: kind, Warns: true, Summary: summary, Items: items, Detail: detail})
}

// warnOfExpectations leads to behaviour_changed. A report opens with one such remark, so a later one has its own kind.
func (t *trial) warnOfExpectations(laterKind, summary string, items []string, diff string) {
	kind := proof.ExpectationsKind
	if t.proof.Expectations() != nil {
		kind = laterKind
	}
	t.warn(kind, summary, items, diff)
}

func (t *trial) note(kind, summary string, items []string, detail string) {
	t.remark(proof.Remark{Kind: kind, Summary: summary, Items: items, Detail: detail})
}

func (t *trial) remark(r proof.Remark) {
	if len(r.Items) > 0 {
		t.proof.Remarks = append(t.proof.Remarks, r.Fitted())
	}
}

// standing reports whether there is a red test, and nothing yet speaks against the change.
func (t *trial) standing() bool { return t.red != nil && len(t.proof.Blocking()) == 0 }
