package stage_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
)

const (
	buggy = "def clamp(value, low, high):\n    return max(value, low)\n"
	fixed = "def clamp(value, low, high):\n    return min(max(value, low), high)\n"
)

var (
	sample = map[string]string{
		"ranges.py":          buggy,
		"test_ranges.py":     testOf("lower", "clamp(-1, 0, 5) == 0"),
		".huginn/config.yml": "proof: {repeat: 1, mutation_timeout: 0, blind_test: false}\n",
	}
	submitTest = call("submit_repro", `{"files": ["test_upper.py"], "tests": ["test_upper.py::test_upper"]}`)
	finish     = call("finish", `{"summary": "Values above the upper bound are cut."}`)
)

func testOf(name, assertion string) string {
	return "from ranges import clamp\n\n\ndef test_" + name + "():\n    assert " + assertion + "\n"
}

func reproduce(assertion string) []standin.Reply {
	return []standin.Reply{write("test_upper.py", testOf("upper", assertion)), submitTest}
}

// fixScript fixes the sample, with some of its stages replaced.
func fixScript(instead standin.Script) standin.Script {
	script := standin.Script{
		"reproduce": reproduce("clamp(9, 0, 5) == 5"),
		"plan":      {call("submit_plan", `{"summary": "No upper bound.", "phases": [{"title": "Cut", "goal": "Cut."}]}`)},
		"implement": {write("ranges.py", fixed), finish},
	}
	maps.Copy(script, instead)
	return script
}

func TestAFixIsProvenAndItsTestStaysFrozen(t *testing.T) {
	weaken := write("test_upper.py", testOf("upper", "True"))
	f := start(t, "fix", sample, fixScript(standin.Script{"implement": {weaken, write("ranges.py", fixed), finish}}))
	f.drive()

	f.wantEnd(run.Completed, "reproduce:passed plan:passed implement:passed prove:passed review:passed")
	f.wantTold("implement/1", "are frozen")
	verdict := f.Work.CurrentProof().Verdict
	if verdict != proof.Proven {
		t.Errorf("the verdict is %s", verdict)
	}
	changed := f.git("log", "--format=", "--name-only", "HEAD.."+f.Work.Branch)
	if !slices.Equal(strings.Fields(changed), []string{"ranges.py", "test_upper.py"}) {
		t.Errorf("the branch's commits, newest first, change %q", changed)
	}
}

func TestATestThatPassesReproducesNothing(t *testing.T) {
	replies := append(reproduce("clamp(3, 0, 5) == 3"), call("give_up", `{"reason": "It works."}`))
	f := start(t, "fix", sample, standin.Script{"reproduce": replies})
	f.drive()

	f.wantEnd(run.NotReproduced, "reproduce:halted")
	if f.HasCommits() {
		t.Errorf("it committed %+v", f.Work.Commits)
	}
}

func TestRetestGoesBackForAnotherTestAndThenOn(t *testing.T) {
	const why = "The bound itself is allowed."
	wrongThenRight := standin.Script{"reproduce/1": reproduce("clamp(9, 0, 5) == 4")}
	check := func(f *fixture) {
		f.t.Helper()
		f.drive()
		f.wantEnd(run.Completed,
			"reproduce:passed plan:passed implement:retest reproduce:passed implement:passed prove:passed review:passed")
		f.wantTold("reproduce/2", why)
		test := f.git("show", f.Work.Branch+":test_upper.py")
		if !strings.Contains(test, "== 5") {
			f.t.Errorf("the branch has the test\n%s", test)
		}
	}

	t.Run("a writer asks", func(t *testing.T) {
		f := start(t, "fix", sample, fixScript(wrongThenRight))
		f.Watch = func(event run.Event, _ *run.Run) {
			entered, isEntry := event.(run.Entered)
			if isEntry && entered.Stage == "implement" && entered.Count == 1 {
				f.send(run.Input{Retest: &run.Post{Author: "maintainer", Writer: true, Text: why}})
			}
		}
		check(f)
	})
	t.Run("the model disputes the test", func(t *testing.T) {
		script := fixScript(wrongThenRight)
		script["implement/1"] = []standin.Reply{call("redo_test", `{"reason": "`+why+`"}`)}
		check(start(t, "fix", sample, script))
	})
}
