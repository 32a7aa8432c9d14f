package stage_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/review"
)

// rounding applies the upper bound, and also rounds the value.
const rounding = "def clamp(value, low, high):\n    if value > high:\n        return high\n    return max(round(value), low)\n"

var noFindings = call("submit_findings", `{"summary": "Fine.", "findings": []}`)

// beginReview starts the review of the commits since base.
func (f *fixture) beginReview(base string, earlier *run.Review) {
	task := f.task("review")
	task.Pull = &run.Pull{Head: task.Base}
	task.Base, task.Repo.DefaultBranch, task.Earlier = base, base, earlier
	f.begin(task)
}

func findingWith(assertion string) standin.Reply {
	content, _ := json.Marshal(testOf("half", assertion))
	return call("submit_findings", fmt.Sprintf(`{"summary": "It rounds.", "findings": [{"severity": "P1",
		"path": "ranges.py", "line": 4, "title": "Fractions are lost", "body": "It rounds.", "test": {"content": %s,
		"path": "test_half.py", "name": "test_half.py::test_half", "input": "1.5", "old": "1.5", "new": "2"}}]}`, content))
}

func TestAFindingIsReproducedAndFixedFromItsTest(t *testing.T) {
	f := newFixture(t, standin.Script{"review": {
		call("compare", `{"command": "python3 probe.py", "path": "probe.py",
			"content": "import ranges\nprint('gives', ranges.clamp(1.5, 0, 5))"}`),
		findingWith("clamp(1, 0, 5) == 1"),
		findingWith("clamp(1.5, 0, 5) == 1.5"),
	}})
	base := f.commit("Start", sample)
	f.commit("Tidy", map[string]string{"ranges.py": rounding})
	f.beginReview(base, nil)
	f.drive()
	f.wantEnd(run.Completed, "scope:passed review:passed refute:passed")
	f.wantTold("review/1", "\"coverage\">\nranges.py:3\n</data>")
	f.wantTold("review/1", "Without the change:\nExit code 0.\ngives 1.5\n\nWith the change:\nExit code 0.\ngives 2")
	f.wantTold("review/1", "That test shows no wrong behaviour")
	first := f.Work.Review
	evidence := first.Findings[0].Evidence
	if evidence == nil || evidence.AtBase != review.Passes || !strings.Contains(evidence.Failure, "actual:   2") {
		t.Fatalf("the evidence is %+v", evidence)
	}

	// Its lines change, the critic calls it fixed, and its test still fails.
	callsFixed := call("submit_findings", `{"summary": "Fine.", "findings": [], "fixed": ["`+first.Findings[0].ID+`"]}`)
	f.model.Answer(standin.Script{"review": {callsFixed}}.Play)
	f.commit("Reword", map[string]string{"ranges.py": strings.Replace(rounding, "round(value)", "round(value, 0)", 1)})
	f.beginReview(base, first)
	f.drive()
	got := f.Work.Review.Findings[0].Status
	if got != review.Open {
		t.Errorf("a finding whose test fails is %q", got)
	}

	f.model.Answer(fixScript(standin.Script{"reproduce": {call("give_up", `{"reason": "The model was asked."}`)}}).Play)
	task := f.task("fix")
	task.Test = &run.GivenTest{Test: *evidence.Repro}
	f.begin(task)
	f.drive()
	f.wantEnd(run.Completed, "reproduce:passed plan:passed implement:passed prove:passed review:passed")
	committed := f.git("show", "--format=", "--name-only", f.Work.Commits[0].ID)
	if committed != "test_half.py" {
		t.Errorf("the first commit holds %q", committed)
	}
}

func TestATestThatShowsNothingIsNeverCalledEvidence(t *testing.T) {
	f := newFixture(t, standin.Script{"review": {findingWith("clamp(1, 0, 5) == 1")}})
	base := f.commit("Start", sample)
	f.commit("Tidy", map[string]string{"ranges.py": rounding})
	f.beginReview(base, nil)
	f.drive()
	findings := f.Work.Review.Findings
	if len(findings) != 1 || findings[0].Evidence != nil {
		t.Errorf("got %+v", findings)
	}
}

func TestComparingEndsWithItsBudget(t *testing.T) {
	compare := func(word string) standin.Reply { return call("compare", `{"command": "echo `+word+`"}`) }
	f := newFixture(t, standin.Script{"review": {compare("first"), compare("second"), noFindings}})
	base := f.commit("Start", map[string]string{"a.txt": "a\n", ".huginn/config.yml": "review: {compare_tokens: 1}\n"})
	f.commit("Change", map[string]string{"a.txt": "b\n"})
	f.beginReview(base, nil)
	f.drive()
	f.wantEnd(run.Completed, "scope:passed review:passed")
	f.wantTold("review/1", "Both without the change and with it:\nExit code 0.\nfirst")
	f.wantTold("review/1", "The budget for running code is used up")
}
