package prover

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

func TestAFailureIsTheSameHoweverManySuitesRanTheTest(t *testing.T) {
	failing := func(output string) lang.Result {
		failed := lang.Case{Name: "test_a", Runner: "pytest", Status: lang.Failed, Cause: lang.Assertion, Output: output}
		failed.Naming = &known.Runner("pytest").Naming
		return lang.Result{Cases: []lang.Case{failed}}
	}
	bug := trackedBug{tests: []string{"test_a"}}
	bug.learn(bug.judge(results{failing("E   assert 7 == 10"), failing("E   assert 7 == 10")}, true), true)
	for output, want := range map[string]worth{"E   assert 7 == 10": certain, "E   assert 8 == 10": sameKind} {
		got := bug.judge(results{failing(output)}, true).worth
		if got != want {
			t.Errorf("%q is worth %d, want %d", output, got, want)
		}
	}
}
