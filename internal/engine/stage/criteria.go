package stage

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// shown names the tests of one of the spec's criteria.
type shown struct {
	Criterion int      `json:"criterion" jsonschema:"Its number in the spec."`
	Tests     []string `json:"tests" jsonschema:"As their runner names them."`
}

// submitCriteria is submit_repro where there is a spec.
func (w *Worker) submitCriteria() agent.Tool {
	type arguments struct {
		Files    []string `json:"files" jsonschema:"The test files and fixtures that you wrote or changed."`
		Criteria []shown  `json:"criteria"`
	}
	return closing(w, "submit_repro", "Hand in the tests. The harness runs them, and refuses them unless each fails.", func(ctx context.Context, a arguments) (run.Result, error) {
		criteria, tests := make([]run.Criterion, len(w.Work.Criteria)), []string(nil)
		for i := range criteria {
			criteria[i].Text = w.Work.Criteria[i].Text
			for _, one := range a.Criteria {
				if one.Criterion == i+1 {
					criteria[i].Tests = append(criteria[i].Tests, lines(one.Tests, 20, 500)...)
				}
			}
			if tests = append(tests, criteria[i].Tests...); criteria[i].Tests == nil {
				return nil, agent.Refuse("Criterion %d has no test: %s", i+1, criteria[i].Text)
			}
		}
		result, err := w.reproduced(ctx, a.Files, slices.Compact(slices.Sorted(slices.Values(tests))))
		result.Criteria = criteria
		return result, err
	})
}

func (w *Worker) submitStub() agent.Tool {
	return closing(w, "submit_stub", "End the stage. The harness runs the tests against the work tree, and throws it away.", func(ctx context.Context, _ struct{}) (run.Result, error) {
		if w.Work.Red == nil {
			return run.Stubbed{}, nil
		}
		tree, err := w.snapshot(ctx, nil)
		if err != nil {
			return nil, err
		}
		tests := w.Work.Red.Repro
		if tests.Base, err = w.draft(ctx, tree); err != nil {
			return nil, err
		}
		diff, err := w.Site.Mirror.Diff(ctx, w.Work.Head, tests.Base)
		if err != nil {
			return nil, err
		}
		trial, err := w.Site.Prover().Try(ctx, tests)
		switch missed := w.missed(trial); {
		case err != nil:
			return nil, err
		case diff == "" || len(trial.Missing) > 0 || len(trial.Green)+len(trial.Red) < len(tests.Tests):
			return nil, agent.Refuse("Not accepted. The tests must get as far as calling your stub: define every name that they use, and have it build.\n%s", trial.Output)
		case missed != nil && !w.desk.warned:
			w.desk.warned = true
			return nil, agent.Refuse("These pass with your stub:\n%s\nIf it is right for one of them, make it wrong. If it is wrong and the test does not notice, call submit_stub again.", strings.Join(missed, "\n"))
		default:
			return run.Stubbed{Diff: text.Cut(diff, maxProse), Missed: missed}, nil
		}
	})
}

// missed lists the criteria of which no test failed. Without a spec, each test stands for itself.
func (w *Worker) missed(trial prover.Trial) (missed []string) {
	if len(w.Work.Criteria) == 0 {
		return trial.Green
	}
	for i, criterion := range w.Work.Criteria {
		if !slices.ContainsFunc(criterion.Tests, func(test string) bool { return slices.Contains(trial.Red, test) }) {
			missed = append(missed, fmt.Sprintf("Criterion %d (%s)", i+1, strings.Join(criterion.Tests, ", ")))
		}
	}
	return missed
}

func (w *Worker) stubMissed() *run.Setback {
	stub, _ := w.Entry.Result.(run.Stubbed)
	if stub.Missed == nil {
		return nil
	}
	return &run.Setback{Cause: run.Objected, Reason: "Some tests pass with an implementation that is wrong on purpose, so they ask too little.", Words: strings.Join(stub.Missed, "\n"), Output: stub.Diff}
}

func (w *Worker) submitRegression() agent.Tool {
	return closing(w, "submit_regression", "Hand in the test. The harness runs it, and refuses it unless it fails.", func(ctx context.Context, a failingTests) (run.Result, error) {
		repro, _, err := w.shownToFail(ctx, a.Files, a.Tests, "Mend it, or call give_up.")
		if err != nil {
			return nil, err
		} else if i := slices.IndexFunc(repro.Files, w.frozen); i >= 0 {
			return nil, agent.Refuse("%s is frozen. Restore it, and put your test in another file.", repro.Files[i])
		}
		return run.Regressed{Regression: run.Regression{Finding: w.Finding().Title, Files: repro.Files, Tests: repro.Tests}}, nil
	})
}

func (w *Worker) commitRegression(ctx context.Context, regression run.Regression) error {
	tree, err := w.onlyFiles(ctx, "", regression.Files)
	if err != nil {
		return err
	}
	return w.land(ctx, tree, testKind, run.Commit{Subject: text.Line("Add a regression test: "+regression.Finding, maxSubject), Summary: "These fail until that is mended:\n" + strings.Join(regression.Tests, "\n")})
}

// failingRegressions is a remark that blocks unless each regression test is seen to pass. The suite would let a skipped one by.
func (w *Worker) failingRegressions(ctx context.Context) (*proof.Remark, error) {
	tests := proof.Repro{Base: w.Work.Head, Commit: w.Work.Head}
	for _, regression := range w.Work.Regressions {
		tests.Files = append(tests.Files, regression.Files...)
		tests.Tests = append(tests.Tests, regression.Tests...)
	}
	if tests.Tests == nil {
		return nil, nil
	}
	trial, err := w.Site.Prover().Try(ctx, tests)
	lacking := slices.DeleteFunc(tests.Tests, func(test string) bool { return slices.Contains(trial.Green, test) })
	if err != nil || len(lacking) == 0 {
		return nil, err
	}
	const summary = "A test that was added for a finding does not pass."
	return &proof.Remark{Kind: "regression", Blocks: true, Summary: summary, Items: lacking, Detail: trial.Output}, nil
}
