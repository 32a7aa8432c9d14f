package result

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// criterionTests names the tests of one of the spec's criteria.
type criterionTests struct {
	Criterion int      `json:"criterion" jsonschema:"Its number in the spec."`
	Tests     []string `json:"tests" jsonschema:"As their runner names them."`
}

// submitCriteria is submit_repro where there is a spec.
func (t *Tools) submitCriteria() agent.Tool {
	type arguments struct {
		Files    []string         `json:"files" jsonschema:"The test files and fixtures that you wrote or changed."`
		Criteria []criterionTests `json:"criteria"`
	}
	return closing(
		t.run,
		"submit_repro",
		"Hand in the tests. The harness runs them, and refuses them unless each fails.",
		func(ctx context.Context, a arguments) (run.Result, error) {
			criteria, tests := make([]run.Criterion, len(t.run.Work.Criteria)), []string(nil)
			for i := range criteria {
				criteria[i].Text = t.run.Work.Criteria[i].Text
				for _, one := range a.Criteria {
					if one.Criterion == i+1 {
						criteria[i].Tests = append(criteria[i].Tests, lines(one.Tests, 20, 500)...)
					}
				}
				tests = append(tests, criteria[i].Tests...)
				if criteria[i].Tests == nil {
					return nil, agent.Refuse("Criterion %d has no test: %s", i+1, criteria[i].Text)
				}
			}
			result, err := t.reproduced(ctx, a.Files, slices.Compact(slices.Sorted(slices.Values(tests))))
			result.Criteria = criteria
			return result, err
		},
	)
}

func (t *Tools) submitStub() agent.Tool {
	return closing(
		t.run,
		"submit_stub",
		"End the stage. The harness runs the tests against the work tree, and throws it away.",
		func(ctx context.Context, _ struct{}) (run.Result, error) {
			if t.run.Work.Red == nil {
				return run.Stubbed{}, nil
			}
			tree, err := t.checkout.Snapshot(ctx, nil)
			if err != nil {
				return nil, err
			}
			tests := t.run.Work.Red.Repro
			tests.Base, err = t.repo.Draft(ctx, tree, t.run.Work.Head)
			if err != nil {
				return nil, err
			}
			diff, err := t.repo.Mirror.Diff(ctx, t.run.Work.Head, tests.Base)
			if err != nil {
				return nil, err
			}
			trial, err := t.repo.Prover().Try(ctx, tests)
			missed := t.missed(trial)
			switch {
			case err != nil:
				return nil, err
			case diff == "" || len(trial.Missing) > 0 || len(trial.Green)+len(trial.Red) < len(tests.Tests):
				return nil, agent.Refuse(
					"Not accepted. The tests must get as far as calling your stub: define every name that they use, and have it build.\n%s",
					trial.Output,
				)
			case missed != nil && !t.warned:
				t.warned = true
				return nil, agent.Refuse(
					"These pass with your stub:\n%s\nIf it is right for one of them, make it wrong. If it is wrong and the test does not notice, call submit_stub again.",
					strings.Join(missed, "\n"),
				)
			default:
				return run.Stubbed{Diff: text.Cut(diff, role.MaxProse), Missed: missed}, nil
			}
		},
	)
}

// missed lists the criteria of which no test failed. Without a spec, each test stands for itself.
func (t *Tools) missed(trial prover.Trial) (missed []string) {
	if len(t.run.Work.Criteria) == 0 {
		return trial.Green
	}
	for i, criterion := range t.run.Work.Criteria {
		if !slices.ContainsFunc(criterion.Tests, func(test string) bool { return slices.Contains(trial.Red, test) }) {
			missed = append(missed, fmt.Sprintf("Criterion %d (%s)", i+1, strings.Join(criterion.Tests, ", ")))
		}
	}
	return missed
}
