//go:build slow

package serve_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestTheBestOfSeveralCandidatesIsChosen(t *testing.T) {
	t.Parallel()
	s := script{}
	candidate(s, 1, "clamp(9, 0, 5) == 5", "return 5 if value == 9 else max(value, low)")
	candidate(
		s,
		2,
		"clamp(7, 0, 3) == 3",
		"if value > high:\n        return high\n    else:\n        return max(value, low)",
	)
	candidate(s, 3, "clamp(8, 1, 2) == 2", "value = min(value, high)\n    return max(value, low)")
	s["candidate4.reproduce"] = []standin.Reply{With("give_up", "reason", "It works for me.")}
	w := Start(t, Sample(nil), s, nil)
	issue := w.Ask("@huginn fix candidates=9")
	w.Settle(0)
	holds(t, w.Shown(issue).Text(), "from 1 to 8")
	w.Comment(issue, maintainer, "@huginn fix candidates=4")
	pull := w.Proven(1)
	holds(
		t,
		pull.Body,
		"**Candidate 3 of 4** was chosen",
		"smallest diff in the largest group",
		"| 1 | Proven | 1 | 1 | 2 |",
		"| 3 | Proven | 1, 2, 3 | 2 | 1 |",
		"| 4 | gave",
	)
	same(
		t,
		"commits",
		w.Git("log", "--format=%s %(trailers:key=Huginn-Phase,separator=)", "trunk.."+pull.Head.SHA),
		"Fix it in way 3 Huginn-Phase: 1/1\nAdd a failing test: clamp lets large values through",
	)
	same(t, "branches", w.Git("branch", "--list", "--format=%(refname:short)", "huginn/*"), "huginn/issue-1")
	holds(t, pull.Body, "test only "+w.Git("rev-parse", "--short=7", pull.Head.SHA+"~"))
	lacks(t, lastShown(t, w, "candidate3.implement"), "clamp(7", "value == 9")
	same(t, "reviews", len(w.Model.Turns("review")), 1)
}

func TestCandidatesFollowAFailedAttempt(t *testing.T) {
	t.Parallel()
	s := Honest(script{"implement": {Write("wrong.py", "x = 1\n"), With("give_up", "reason", "Lost.")}})
	candidate(s, 1, "clamp(9, 0, 5) == 5", "return max(low, value)")
	candidate(s, 2, "clamp(7, 0, 3) == 3", "return min(max(value, low), high)")
	w := Start(t, settings("retry_candidates: 2\n"), s, nil)
	w.Ask("@huginn fix")
	pull := w.Proven(1)
	holds(
		t,
		pull.Body,
		"**Candidate 2 of 2** was chosen. It is the only one whose proof holds.",
		"Keep unfinished work",
		"Start over.",
	)
	same(t, "the change", w.Git("diff", "--name-only", "trunk", pull.Head.SHA), "ranges.py\ntest_upper.py")
}

func TestAProjectGrowsCheckpointByCheckpoint(t *testing.T) {
	t.Parallel()
	scaffold := func(folder string) standin.Reply {
		return Call(
			"scaffold_project",
			`{"language": "python", "folder": "`+folder+`", "name": "word-count", "summary": "Counts words.",
			"checkpoints": [{"title": "Count words", "goal": "words()"}, {"title": "Count lines", "goal": "lines()"}]}`,
		)
	}
	test := func(name string) standin.Reply {
		return Write(
			"wc/tests/test_"+name+".py",
			fmt.Sprintf(
				"from word_count.%s import count\n\n\ndef test_%[1]s():\n    assert count('a\\nb') == 2\n",
				name,
			),
		)
	}
	code := func(name string) standin.Reply {
		return Write("wc/word_count/"+name+".py", "def count(text):\n    return len(text.split())\n")
	}
	w := Start(t, files{"README.md": "# Tools\n", "src/old.txt": "x\n", ".huginn/config.yml": Quick}, script{
		"scaffold":    {scaffold("src"), scaffold("../wc"), scaffold("wc")},
		"implement/1": {test("words"), code("words"), Finish()},
		"implement/2": {Write("wc/word_count/lines.py", "LIMIT = 1\n"), Finish()},
		"implement/3": {test("lines"), code("lines"), Finish()},
	}, nil)
	w.Ask("@huginn build a word counter in wc")
	pull := w.Proven(1)
	holds(t, lastShown(t, w, "scaffold"), "src/old.txt is in the way", "a plain path inside the repository")
	holds(t, lastShown(t, w, "implement/3"), "BLOCKING: The checkpoint was not reached.", "Phase 2 of 2")
	same(
		t,
		"commits",
		w.Git("log", "--reverse", "--format=%s", "trunk.."+pull.Head.SHA),
		"Start the project\nCount words\nCount lines\nCount lines",
	)
	holds(t, pull.Title+pull.Body, "Add word-count", "test_words", "test_lines", "Fixes #1")
}

func TestHelpersWorkApartAndResumeAfterACrash(t *testing.T) {
	t.Parallel()
	s := Honest(script{
		"scout": {
			Call("finish", `{"files": [{"path": "gone.py"}]}`),
			Call("finish", `{"files": [{"path": "ranges.py", "why": "It holds clamp."}]}`),
		},
		"plan": {delegate("worker", "Fix it."), Plan("Apply the upper bound")},
		"implement": {
			Write("notes.txt", "one\n"),
			delegate(
				"explore",
				"Who calls clamp?",
				"worker",
				"Mend clamp.",
				"worker",
				"Mend clamp too.",
				"worker",
				"Give up.",
				"worker",
				"Loosen the test.",
			),
			delegate("reviewer", "Is it right?"),
			Finish(),
		},
		"helper1.explore": {delegate("explore", "Again."), With("finish", "summary", "Only the tests do.")},
		"helper2.worker": {
			Shell("cat notes.txt; printf 'true\\n' > run.sh; chmod +x run.sh"),
			Write("ranges.py", Fixed()),
			Call("finish", `{"summary": "Mended.", "files": ["run.sh"]}`),
		},
		"helper3.worker": {
			Write("other.txt", "x\n"),
			Write("ranges.py", strings.Replace(Source, "max(value, low)", "sorted([value, low, high])[1]", 1)),
			Finish(),
		},
		"helper4.worker":   {Write("half.txt", "x\n"), With("give_up", "reason", "Too hard.")},
		"helper5.worker":   {Shell("echo > test_upper.py; echo More. >> README.md"), Finish()},
		"helper6.reviewer": {Findings(finding("P2", "ranges.py", 2, "Bounds may be swapped", ""))},
	})
	w := Start(t, settings("scout_from: 2\nrun: {max_helpers: 2}\n"), s, nil)
	reached, release := pauseAt(t, w, s, "helper2.worker/1", 2)
	w.Ask("@huginn fix")
	reached()
	_ = w.Service.End(syscall.SIGKILL)
	release()
	w.SkipLeases()
	w.Service = w.Serve(Env{"HUGINN_DATA_DIR": w.Folder()})
	pull := w.Proven(1)

	holds(t, lastShown(t, w, "scout"), "gone.py is not a file here")
	holds(
		t,
		lastShown(t, w, "reproduce"),
		"ranges.py: It holds clamp.",
		"the map of what seems to matter",
		"def clamp(value, low, high)",
	)
	holds(t, lastShown(t, w, "plan"), "one of these kinds: explore, reviewer.")
	holds(t, lastShown(t, w, "helper1"), `There is no tool "delegate"`)
	holds(t, lastShown(t, w, "helper2"), "Mend clamp.", "Exit code 0.\none")
	lacks(t, lastShown(t, w, "helper2"), "Who calls clamp?")
	lacks(t, offered(w, "helper1")+offered(w, "helper6")+offered(w, "scout"), "write_file", `"ask"`)
	holds(t, lastShown(t, w, "helper6"), "min(max(value, low), high)")
	holds(
		t,
		lastShown(t, w, "implement"),
		"Only the tests do.",
		"Applied to ranges.py, run.sh.",
		"conflicts with another helper's in ranges.py",
		"Too hard.",
		"it also changes test_upper.py",
		"Bounds may be swapped",
	)
	same(
		t,
		"the change",
		w.Git("diff", "--format=", "--name-only", "trunk", pull.Head.SHA),
		"notes.txt\nranges.py\nrun.sh\ntest_upper.py",
	)
	holds(t, w.Git("ls-tree", pull.Head.SHA, "run.sh"), "100755")
	same(t, "requests of the helper that was cut short", len(w.Model.Turns("helper2")), 4)
	lost := len(w.Model.Turns("")) - w.Settle(1).Steps
	if lost < 1 || lost > 2 {
		t.Errorf("%d requests are not in the run's count, where the crash cut off one for each helper at work", lost)
	}
}
