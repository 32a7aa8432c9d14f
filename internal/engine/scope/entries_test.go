package scope

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/review"
)

type cell struct {
	Type    string   `json:"cell_type"`
	Outputs []string `json:"outputs"`
	Source  []string `json:"source"`
}

func notebookOf(cells ...cell) string {
	file, _ := json.MarshalIndent(map[string][]cell{"cells": cells}, "", " ")
	return string(file)
}

func TestANotebookIsItsCellsSourceOnTheFilesLines(t *testing.T) {
	t.Parallel()
	plotted := func(plot, line string) string {
		return notebookOf(cell{"code", []string{strings.Repeat(plot, 9000)}, []string{"a = 1\n", line}})
	}
	change := changeOf(t,
		files{"a.ipynb": plotted("A", "b = 2"), "rerun.ipynb": plotted("A", "b"), "bad.ipynb": plotted("", "")},
		files{"a.ipynb": plotted("B", "b = 3"), "rerun.ipynb": plotted("B", "b"), "bad.ipynb": "<<<<<<<\n"})
	plan := change.Plan(10_000)
	all := shown(t, change, plan)
	for _, want := range []string{"      -b = 2\n   10 +b = 3\n", "bad.ipynb (not a valid notebook"} {
		if !strings.Contains(all, want) || strings.Contains(all, "BBB") {
			t.Errorf("%q is missing, or a plot is shown:\n%s", want, all)
		}
	}
	if len(plan.Skipped) != 1 || plan.Skipped[0].Path != "rerun.ipynb" || plan.Shortfall() != "" {
		t.Errorf("got %+v", plan.Skipped)
	}
}

func TestEachLineOfANotebookKnowsItsLineInTheFile(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		sources := rapid.SliceOfN(rapid.SliceOfN(rapid.StringMatching(`[a-z"\\é{]{1,8}\n`), 1, 4), 1, 4).Draw(t, "sources")
		var cells []cell
		for _, source := range sources {
			cells = append(cells, cell{"code", source, source})
		}
		file := notebookOf(cells...)
		book, err := readNotebook([]byte(file))
		if err != nil {
			t.Fatal(err)
		}
		fileLines := strings.Split(file, "\n")
		for i, line := range strings.SplitAfter(book.source.String(), "\n") {
			encoded, _ := json.Marshal(line)
			if line != "" && line != "# %% [code]\n" && !strings.Contains(fileLines[book.lines[i]-1], string(encoded)) {
				t.Fatalf("%q is not on line %d of %s", line, book.lines[i], file)
			}
		}
	})
}

func FuzzReadNotebook(f *testing.F) {
	f.Add(notebookOf(cell{"code", nil, []string{"a\n", "b"}}))
	f.Add(`{"cells": [{"cell_type": "markdown", "source": "a\nb"}, 1]}`)
	f.Fuzz(func(t *testing.T, file string) {
		book, err := readNotebook([]byte(file))
		if err == nil && len(book.lines) != strings.Count(book.source.String(), "\n") {
			t.Errorf("%d numbers for %q", len(book.lines), book.source.String())
		}
	})
}

func TestAnEntryShowsAllThatGitKnows(t *testing.T) {
	t.Parallel()
	const edit = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n"
	for diff, want := range map[string]string{
		"old mode 100644\nnew mode 100755\n":                                                     "x (made executable) (same content)",
		"new file mode 120000\n--- /dev/null\n+++ b/x\n@@ -0,0 +1 @@\n+/etc\n\\ No newline at\n": "its target)\n    1 +/etc\n",
		"index 1..2 160000\n" + edit + "+b\n":                                                    "x (a submodule)",
		"index 1..2 100644\n" + edit + "+a\r\n":                                                  "-a\n    1 +a␍\n",
		"index 1..2 100644\n" + edit + "+a\n\\ No newline at\n":                                  "+a  (no newline at the end of the file)",
	} {
		parsed, err := review.ParseDiff("diff --git a/x b/x\n" + diff)
		must(t, err)
		if !strings.Contains(parsed[0].String(), want) {
			t.Errorf("%q is missing from %q", want, parsed[0])
		}
	}
}

func TestALaterPushThatOnlyChangesAModeIsRead(t *testing.T) {
	t.Parallel()
	change := changeOf(t, files{"a.sh": "a\n"}, files{"a.sh": "b\n"})
	change.Seen = Seen(run.Task{Automatic: true, Earlier: new(change.Plan(1000))})
	if len(change.Plan(1000).Parts) > 0 {
		t.Error("the same change is read again")
	}
	change.Files[0].Facts = []string{"made executable"}
	all := shown(t, change, change.Plan(1000))
	if !strings.Contains(all, "made executable") {
		t.Errorf("got %q", all)
	}
}

func TestAFindingFollowsItsCodeIntoAnotherFile(t *testing.T) {
	t.Parallel()
	change := changeOf(t, files{"old.py": "fee = -1\n"}, files{"new.py": "a = 1\nfee = -1\n", "other.py": "fee = 1\n"})
	finding := review.Finding{Path: "gone.py", Line: 1}.Pin([]byte("fee = -1\n"))
	for renamed, want := range map[string]string{"": "new.py:2 open", "other.py": "other.py:1 fixed"} {
		followed := change.Follow(finding, map[string]string{"gone.py": renamed})
		got := followed.Place() + " " + string(followed.Status)
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAFailedCheckIsPlacedOnTheDiffAndStaysOpenWhileNothingCanTell(t *testing.T) {
	t.Parallel()
	change := changeOf(t, files{"README.md": "a\n"}, files{"README.md": "b\n", "shop/tax.go": "package shop\n\nvar a = b\n"})
	failed := proof.Remark{Kind: proof.CheckFailedKind, Blocks: true, Items: []string{"make"}, Detail: "x.go:1:\n./tax.go:3:9: no b"}
	first := change.WithFailures(nil, proof.Inspection{Ran: true, Failures: []proof.Failure{{Remark: failed}}}, run.Task{})
	if len(first) != 1 || first[0].Place() != "shop/tax.go:3" || !first[0].OnDiff {
		t.Fatalf("got %+v", first)
	}
	for want, later := range map[review.Status]proof.Inspection{
		review.Open:  {Unchecked: "Too slow."},
		review.Fixed: {Ran: true},
	} {
		got := change.WithFailures(first, later, run.Task{})[0].Status
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
