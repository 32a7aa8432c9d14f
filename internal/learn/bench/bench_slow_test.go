//go:build slow

package bench_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/learn/bench"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestOnlyFixesWithFairTestsAreMined(t *testing.T) {
	t.Parallel()
	d := newFixture(t, nil,
		standin.Files{"ranges.py": Fixed() + "\n\nLOW = 0\n", "test_same.py": "def test_same():\n    assert True\n"},
		standin.Files{"ranges.py": Fixed() + "\n\ndef half(n):\n    return n / 2\n", "test_half.py": "import ranges\n\n\ndef test_half():\n    assert ranges.half(2) == 1\n"},
	)
	mine := []string{"bench", "mine", "mined.jsonl", "--repo", "example/ranges"}
	d.holds(d.huginn(0, append(mine, "--parallel", "2")...), "Made 1 task of 4 commits", "2  has no test that fails without the fix")
	d.holds(d.huginn(0, append(mine, "--head", "HEAD~2", "--commits", "1")...), "1  is in the file already")
	d.holds(d.huginn(0, "bench", "grade", "mined.jsonl", "gold", "--out", "gold"), "1 of 1 graded")
	d.holds(d.huginn(0, "bench", "grade", "mined.jsonl", "empty", "--out", "empty"), "0 of 1 graded", "1 test did not pass: test_hidden.py::test_upper")
}

func TestOddTasksAndPatchesAreNeverResolved(t *testing.T) {
	t.Parallel()
	d := newFixture(t, nil)
	toothless, lost := d.variant("toothless"), d.variant("lost")
	toothless.FailToPass, lost.Base = toothless.PassToPass, strings.Repeat("1", 40)
	write(d, "odd.json", d.variant("garbled"), d.variant("rigged"), toothless, lost)
	rig := "--- /dev/null\n+++ b/conftest.py\n@@ -0,0 +1,2 @@\n+import ranges\n+ranges.clamp = lambda value, low, high: min(max(value, low), high)\n"
	write(d, "theirs.json", bench.Prediction{ID: "garbled", Patch: "no diff"}, bench.Prediction{ID: "rigged", Patch: rig}, bench.Prediction{ID: "toothless"})
	d.holds(d.huginn(1, "bench", "grade", "odd.json", "theirs.json", "--out", "theirs", "--parallel", "2"),
		"garbled: unresolved. The patch does not apply", "rigged: unresolved", "toothless: ungraded", "lost: not finished. commit 111111111111", "0 of 2 graded")
}

func TestAFalseProvenIsReportedAndAnOutageIsTriedAgain(t *testing.T) {
	t.Parallel()
	d := newFixture(t, nil)
	honest := Honest(standin.Script{"solve": {Shell("cat ranges.py; git log --all --patch"), Finish()}})
	narrow := Honest(standin.Script{"implement": {Write("ranges.py", strings.Replace(Source, "max(value, low)", "5 if value > high else max(value, low)", 1)), Finish()}})
	play := func(down bool) func(standin.Turn) standin.Reply {
		return func(turn standin.Turn) standin.Reply {
			if strings.Contains(turn.Text(), "The case narrow") {
				return narrow.Play(turn)
			} else if down {
				return standin.Reply{Status: 400}
			}
			return honest.Play(turn)
		}
	}
	write(d, "tasks.json", d.variant("narrow"), d.variant("honest"))
	d.Model.Answer(play(true))
	d.holds(d.huginn(1, "bench", "run", "tasks.json", "--out", "fix", "--parallel", "2"), `narrow: unresolved, yet "proven"`, "honest: not finished", "0 of 1 graded")
	d.Model.Answer(play(false))
	before := len(d.Model.Turns(""))
	d.holds(d.huginn(0, "bench", "run", "tasks.json", "--out", "fix"), "1 of 2 graded (50.0%)", `False "proven"  1 of 2: narrow`)
	for _, turn := range d.Model.Turns("")[before:] {
		if strings.Contains(turn.Text(), "The case narrow") {
			t.Fatal("a finished task was run again")
		}
	}
	predictions, err := bench.ReadPredictions(filepath.Join(d.clone, "fix", "predictions.jsonl"), nil)
	Must(t, err)
	if len(predictions) != 2 || predictions[0].Model != "scripted" || strings.Count(predictions[0].Patch, "diff --git") != 1 {
		t.Errorf("the predictions are %+v", predictions)
	}

	d.holds(d.huginn(0, "bench", "run", "tasks.json", "--out", "shell", "--loop", "shell", "--only", "honest"), "0 of 1 graded")
	d.holds(d.huginn(0, "bench", "compare", "shell", "fix/results.jsonl"), "Of 1 task, A resolves 0 and B 1.", "Left out", "exact p = 1")
	seen := d.Model.Turns("solve")[1].Text()
	if !strings.Contains(seen, "return high - low") || strings.Contains(seen, "min(max(") {
		t.Errorf("a run saw an earlier one's fix, or nothing:\n%s", seen)
	}
}

func TestASetUpThatFailsIsNotTheModelsLoss(t *testing.T) {
	t.Parallel()
	d := newFixture(t, nil)
	// The first fails for the attempt alone, as an outage would.
	unlucky, broken := d.variant("unlucky"), d.variant("broken")
	unlucky.Settings, broken.Settings = "setup: [test -f test_hidden.py]\n", "setup: ['false']\n"
	write(d, "tasks.json", unlucky, broken)
	d.holds(d.huginn(1, "bench", "run", "tasks.json", "--out", "fix"), "unlucky: not finished. The set-up command", "broken: ungraded", "Not graded      2 of 2", "Not finished    1: unlucky")
}
