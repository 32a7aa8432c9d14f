package refine_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/refine"
	"github.com/huginn-bot/huginn/internal/learn/score"
)

type (
	stages = map[string]score.Stage
	// history is the runs of any loop.
	history []score.Run
)

func (h history) Scorecard(context.Context, score.Filter) (score.Card, error) {
	var sheet score.Sheet
	for _, r := range h {
		sheet.Add(r)
	}
	return sheet.Card(), nil
}

// runs have failed if they have a cause.
func runs(times int, cause score.Cause, through stages) history {
	state := map[bool]run.State{true: run.Done, false: run.Failed}[cause == ""]
	return slices.Repeat(history{{State: state, Tally: score.Tally{Cause: cause, Stages: through}}}, times)
}

const file = ".huginn/loops/tidy.yml"

func propose(name, content string, h history) (refine.Proposal, error) {
	return refine.Propose(context.Background(), catalog.In(fstest.MapFS{file: {Data: []byte(content)}}), name, h)
}

// applied is a file after git has applied a proposal's diff to it.
func applied(t *testing.T, content string, p refine.Proposal) string {
	t.Helper()
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{file: {Data: []byte(content)}})
	if err != nil {
		t.Fatal(err)
	}
	apply := exec.Command("git", "-c", "core.autocrlf=false", "apply")
	apply.Dir, apply.Stdin = dir, strings.NewReader(p.Diff)
	said, err := apply.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s\n%s", err, said, p.Diff)
	}
	after, _ := os.ReadFile(filepath.Join(dir, p.Path))
	return string(after)
}

func TestTheFiguresDecideWhatIsProposed(t *testing.T) {
	easy, repaired := stages{"implement": {Entries: 1}}, stages{"implement": {Entries: 1}, "repair": {Entries: 2}}
	sentBack := func(times int) stages { return stages{"stub": {Entries: times, Failed: times}} }
	for name, c := range map[string]struct {
		loop    string
		history history
		want    string
	}{
		"too few runs":                {"fix", runs(9, score.Regression, repaired), "Nothing is proposed before 10."},
		"all is well":                 {"fix", runs(50, "", easy), "speak for no edit"},
		"a last repair that pays":     {"fix", slices.Concat(runs(4, "", repaired), runs(6, score.WrongFix, repaired)), "Change max_entries of repair from 2 to 3. Of the runs that needed the last try, 4 of 10 (40%) ended done"},
		"one that never does":         {"fix", runs(10, score.WrongFix, repaired), "Change max_entries of repair from 2 to 1."},
		"one that seldom does":        {"fix", slices.Concat(runs(1, "", repaired), runs(9, score.WrongFix, repaired)), "speak for no edit"},
		"a limit that nobody hits":    {"fix", runs(10, "", repaired), "speak for no edit"},
		"regressions":                 {"fix", slices.Concat(runs(7, "", easy), runs(3, score.Regression, easy)), "Add to the goal of implement: “Before you finish, also run"},
		"steps that run out":          {"fix", slices.Concat(runs(7, "", easy), runs(3, score.Lost, stages{"plan": {Entries: 1, Halted: 1, OutOfSteps: 1}})), "Add to the goal of plan: “Your steps"},
		"a last iteration that pays":  {"spec", slices.Concat(runs(5, "", sentBack(8)), runs(5, score.Rejected, sentBack(9))), "Change max_iterations from 8 to 9."},
		"a last iteration that fails": {"spec", runs(10, score.Rejected, sentBack(9)), "Change max_iterations from 8 to 7."},
	} {
		p, err := propose(c.loop, "", c.history)
		if err != nil || !strings.Contains(p.Text(), c.want) || len(p.ByHand) > 0 || len(p.Edits) > 1 {
			t.Errorf("%s: %v: %s", name, err, p.Text())
		} else if p.Diff != "" && (!p.New || applied(t, "", p) != string(p.Content)) {
			t.Errorf("%s: the diff does not make the new file:\n%s", name, p.Diff)
		}
	}
}

// lintFails speaks for another try at the stage clean, and for naming the command in its goal.
func lintFails() history { return runs(10, score.Rejected, stages{"clean": {Entries: 1, Failed: 1}}) }

const advice = "Before you finish, run `make lint` and mend what it reports."

func TestAnEditKeepsTheFileAsItWasSaved(t *testing.T) {
	const before = `# Keeps the code tidy.
name:   tidy  # as the file

stages:
    # The only stage.
    -   id: clean   # née sweep
        goal: |   # for the model
            Remove dead code.
              # This is no comment.

        gate:
            check:
                command: make lint   # slow
        # The end.
`
	after := strings.NewReplacer("the file\n", "the file\nversion: 2\n", "sweep\n", "sweep\n        max_entries: 2\n",
		"no comment.\n", "no comment.\n            "+advice+"\n", "slow\n", "slow\n            on_fail: clean\n").Replace(before)
	for name, saved := range map[string]func(string) string{
		"clean":            func(s string) string { return s },
		"BOM and CRLF":     func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":               func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"no final newline": func(s string) string { return strings.TrimSuffix(s, "\n        # The end.\n") },
	} {
		p, err := propose("tidy", saved(before), lintFails())
		if err != nil || p.Diff == "" {
			t.Fatalf("%s: %v: %s", name, err, p.Text())
		}
		got := applied(t, saved(before), p)
		if got != saved(after) {
			t.Errorf("%s: got\n%q\nwant\n%q", name, got, saved(after))
		}
		again, err := propose("tidy", string(p.Content), lintFails())
		if err != nil || again.Diff != "" {
			t.Errorf("%s: %v, and then again:\n%s", name, err, again.Diff)
		}
	}
}

func TestAGoalThatTwoStagesShareIsLeftToAPerson(t *testing.T) {
	p, err := propose("tidy", "name: tidy\nstages:\n- {id: clean, goal: &same Tidy up., gate: {check: {command: make lint}}}\n- {id: more, goal: *same}\n", lintFails())
	if err != nil || len(p.Edits) != 1 || len(p.ByHand) != 1 || strings.Contains(string(p.Content), "Before") || !strings.Contains(p.Text(), advice) {
		t.Errorf("%v: %s\n%s", err, p.Text(), p.Diff)
	}
}

// styled writes one loop in any of YAML's styles.
func styled(t *rapid.T) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	comments := 0
	comment := func() string { comments++; return pick("", fmt.Sprintf("  # note %d: é }", comments)) }
	command := pick(`make lint`, `"lint a, b"`, `'echo "a: b" # it''s'`, `"grep -E '[\\d]{2}'"`)
	goal := pick("Tidy up.", `"Tidy \"up\"."`, `'Tidy ''up'' é.'`, "Tidy\n      up.", "\"Tidy\n      up.\"")
	stage := "- " + fmt.Sprintf("{id: %s, goal: %s, gate: {check: {command: %s }%s}}", pick("clean", `"clean"`), goal, command, pick("", ",", ", on_fail: ''")) + comment()
	if rapid.Bool().Draw(t, "block") {
		keys := rapid.Permutation([]string{
			"id: clean" + comment(),
			"goal: " + pick(goal+comment(), "|-"+comment()+"\n    Tidy up.\n\n    up", ">\n\n     Tidy\n     up.", "|+\n    Tidy: up.\n"),
			"gate:" + pick(" {check: {command: "+command+"}}", "\n    check: {command: "+command+"}", "\n   check:\n    command: "+command) + comment(),
		}).Draw(t, "keys")
		stage = "- " + strings.Join(keys, "\n  ")
	}
	content := pick("", "---\n", "\uFEFF") + "name: tidy" + comment() + "\n" + pick("", "version: 9\n", "version:\n", "version: '3' # three\n") + "stages:\n" + stage + pick("", "\n")
	return strings.ReplaceAll(content, "\n", pick("\n", "\r\n"))
}

func TestEveryStyleOfYAMLIsEditedAndKeepsItsComments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := styled(t)
		p, err := propose("tidy", content, lintFails())
		if err != nil || len(p.Edits) != 2 {
			t.Fatalf("%v: %s\n%s", err, p.Text(), content)
		}
		after := string(p.Content)
		if strings.Count(after, "# note") != strings.Count(content, "# note") || strings.Contains(content, "\r") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
			t.Fatalf("%q became %q", content, after)
		}
	})
}

func FuzzPropose(f *testing.F) {
	for seed := range 8 {
		f.Add(rapid.Custom(styled).Example(seed))
	}
	f.Fuzz(func(t *testing.T, content string) {
		p, err := propose("tidy", content, lintFails())
		if err != nil || p.Diff == "" {
			return
		}
		next, err := (catalog.Catalog{}).Parse(file, p.Content)
		if err != nil || next.Version != p.Version+1 {
			t.Errorf("%q became %q: %v", content, p.Content, err)
		}
	})
}
