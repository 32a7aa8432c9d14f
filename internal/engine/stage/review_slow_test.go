//go:build slow

package stage_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/review"
)

func TestAReproducedFindingOfItsOwnChangeOutlivesARepairThatMissesIt(t *testing.T) {
	f := start(t, "fix", sample, fixScript(standin.Script{
		"implement": {write("ranges.py", rounding), finish},
		"review/1":  {findingWith("clamp(1.5, 0, 5) == 1.5")},
		"repair/1":  {write("ranges.py", strings.Replace(rounding, "round(value)", "round(value, 0)", 1)), finish},
		"repair/2":  {write("ranges.py", fixed), finish},
		"review":    {noFindings},
	}))
	f.drive()
	const round = "prove:passed review:failed repair:passed "
	f.wantEnd(run.Completed, "reproduce:passed plan:passed implement:passed "+round+round+"prove:passed review:passed")
	f.wantTold("repair/1", "def test_half")
}

func TestANewFailureOfTheMergeIsAFindingUntilItIsGone(t *testing.T) {
	f := newFixture(t, nil)
	f.commit("Start", sample)
	f.git("switch", "--quiet", "--create", "topic")
	f.commit("Tidy", map[string]string{"ranges.py": rounding})
	f.git("switch", "--quiet", "main")
	tip := f.commit("Test fractions", map[string]string{"test_half.py": testOf("half", "clamp(1.5, 0, 5) == 1.5")})
	f.git("switch", "--quiet", "topic")
	f.beginReview(tip, nil)
	f.drive()
	f.wantEnd(run.Completed, "scope:passed review:passed")
	first, blocking := f.Work.Review, f.Work.Blocking()
	if len(blocking) != 1 || blocking[0].Title != "The test test_half.py::test_half fails with this change" {
		t.Fatalf("got %+v", blocking)
	}
	f.wantTold("review/1", "These failures are new")

	f.commit("Keep fractions", map[string]string{"ranges.py": fixed})
	f.beginReview(tip, first)
	f.drive()
	findings := f.Work.Review.Findings
	if len(findings) != 1 || findings[0].Status != review.Fixed {
		t.Errorf("got %+v", findings)
	}
}
