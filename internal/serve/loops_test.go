package serve_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// withExamples is the sample with the loops that the guide shows, as Windows would save them.
func withExamples(t *testing.T, more files) files {
	t.Helper()
	all, examples := Sample(more), os.DirFS("../../examples/loops")
	names, _ := fs.Glob(examples, ".huginn/*/*")
	for _, name := range names {
		content, err := fs.ReadFile(examples, name)
		Must(t, err)
		all[name] = "\uFEFF" + strings.ReplaceAll(string(content), "\n", "\r\n")
	}
	return all
}

func lastComment(w *World, number int) string {
	comments := w.Shown(number).Comments
	return comments[len(comments)-1].Body
}

func assess(clarity float64, contrary bool, question string) standin.Reply {
	return Call(
		"assess",
		fmt.Sprintf(
			`{"components": [{"name": "wrap", "goal": %v, "constraints": %[1]v, "criteria": %[1]v, "context": 1},
		{"name": "docs", "goal": 1, "constraints": 1, "criteria": 1, "context": 1}],
		"questions": [{"text": %q, "suggestions": ["Yes", "No, ask @everyone"], "contrary": %v}]}`,
			clarity,
			question,
			contrary,
		),
	)
}

func spec(second string) standin.Reply {
	return Call(
		"submit_spec",
		`{"goal": "Add wrap.", "criteria": ["wrap(7, 0, 5) is 2.", "`+second+`"], "assumptions": ["Only whole numbers."]}`,
	)
}

func TestNoLoopGetsPastTheProof(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(files{
		".huginn/loops/fix.yaml":   "name: fix\nstages:\n  - {id: implement, goal: Just do it., gate: {check: {command: 'true'}}}\n",
		".huginn/loops/strict.yml": "name: strict\nstages:\n  - {id: work, goal: Do it., gate: {check: proof}}\n  - {id: last, gate: {check: {command: 'echo no; false'}}}\n",
	}), Honest(script{"work": {Write("test_upper.py", Test), Write("ranges.py", Fixed()), Finish()}}), nil)
	w.Ask("@huginn fix")
	holds(t, w.Unproven(1).Body, "The loop fix ended without a proof")
	w.Ask("@huginn run strict")
	holds(t, w.Unproven(2).Body, "The tests hold, but the run did not get to its end.", "exit code 1")
}

func TestSchedulesFireOnceAndNeverOverlap(t *testing.T) {
	t.Parallel()
	const oldest = "name: oldest\nschedule: {cron: '@daily', label: easy}\nstages:\n  - {id: look, role: explore, goal: Look.}\n"
	s := script{
		"look":   {With("submit_document", "content", "It looks easy.")},
		"steady": {Write("test_coin.py", "def test_coin():\n    assert int('1') == 1\n"), Finish()},
	}
	all := withExamples(
		t,
		files{
			"test_coin.py": "import os\n\n\ndef test_coin():\n    assert not os.path.exists('/tmp/tossed')\n    open('/tmp/tossed', 'w').close()\n",
		},
	)
	all[".huginn/loops/flaky.yml"] = strings.ReplaceAll(all[".huginn/loops/flaky.yml"], "seq 10", "seq 2")
	w := Start(t, all, s, nil)
	w.Worker()
	w.Label(w.OpenIssue(stranger, "Labelled by a template", "Please."), stranger, "easy")
	w.Label(w.OpenIssue(stranger, "First", "Please."), maintainer, "easy")
	w.Label(w.OpenIssue(stranger, "Second", "Please."), maintainer, "easy")
	w.OpenIssue(stranger, "Unlabelled", "Please.")
	w.Push(maintainer, "trunk", files{".huginn/loops/oldest.yml": oldest})
	w.Settle(0)
	fire := func(name string) {
		w.Exec(
			`UPDATE schedules SET due_at = now() - interval '9 days' - random() * interval '1 day' WHERE loop = '` + name + `'`,
		)
		w.Wait(
			"the schedule to move on",
			func() bool { return w.Count(`SELECT count(*) FROM schedules WHERE due_at < now()`) == 0 },
		)
	}

	reached, release := pauseAt(t, w, s, "look/1", 0)
	fire("oldest")
	reached()
	fire("oldest")
	release()
	same(t, "the first issue", w.Ends(1, run.Done).Title, "First")
	holds(t, lastComment(w, 2), "The loop `oldest` is done", "It looks easy.")
	fire("oldest")
	same(t, "the next issue", w.Ends(2, run.Done).Title, "Second")
	fire("oldest")
	w.Settle(2)

	fire("flaky")
	row := w.Ends(3, run.Done)
	holds(t, lastShown(t, w, "steady"), "/tmp/tossed", "exit code 1")
	holds(t, w.Shown(row.Number).Title+w.Shown(row.Pull).Body, "Scheduled: flaky", fmt.Sprint("Refs #", row.Number))
	fire("flaky") // its pull request is still open
	w.Settle(3)

	w.Push(maintainer, "trunk", files{".huginn/loops/oldest.yml": standin.Gone})
	w.Settle(3)
	same(t, "schedules", w.Count(`SELECT count(*) FROM schedules`), 1)
}

func TestLoopsAreWrittenCheckedAndRunInAClone(t *testing.T) {
	t.Parallel()
	w, clone := New(t, withExamples(t, nil), script{
		"callers":  {With("finish", "summary", "Only clamp.")},
		"report/1": {With("submit_document", "content", "clamp now cuts.")},
		"report/2": {With("submit_document", "content", "clamp now cuts.\nRelease: patch")},
		"look":     {With("submit_document", "content", "Two functions.")},
	}, nil), t.TempDir()
	git(t, clone, "clone", "file://"+w.Dir, ".")
	Must(t, os.WriteFile(filepath.Join(clone, "ranges.py"), []byte(Fixed()), 0o644))
	git(t, clone, "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-am", "Cut at high")
	printed, progress, code := w.Run(clone, nil, "run", "impact", "--base", "origin/trunk", "--json")
	var outcome struct{ Documents map[string]string }
	err := json.Unmarshal([]byte(printed), &outcome)
	if err != nil || code != 0 || outcome.Documents["impact.md"] != "clamp now cuts.\nRelease: patch" {
		t.Fatalf("exit %d, %v: %s%s", code, err, printed, progress)
	}
	holds(t, lastShown(t, w, "report/2"), "min(max(", "clamp now cuts.", "exit code 1")

	command := w.Command(nil, "loops", "new", "fix")
	command.Dir, command.Stdin = clone, strings.NewReader(
		"tour\r\nShows: what's #here\nissue\nLook!\nlook\nSay what is here.\nexplroe\nexplore\ncommand\ntest -s \"$HUGINN_DOCUMENTS/look.md\"\n\nno\n\n",
	)
	asked, err := command.CombinedOutput()
	Must(t, err)
	holds(
		t,
		string(asked),
		"That name is taken.",
		"one lower-case word",
		`did you mean "explore"?`,
		"Wrote .huginn/loops/tour.yml",
	)
	for args, want := range map[string]string{"loops list": "Shows: what's #here", "loops check": "Nothing is wrong with 4 loops and 1 role.", "loops show spec": "id: interview", "run tour": "Two functions.", "schema loop": "max_iterations"} {
		printed, progress, code = w.Run(clone, nil, strings.Fields(args)...)
		holds(t, fmt.Sprint(printed, progress, "exit ", code), want, "exit 0")
	}
	Must(
		t,
		os.WriteFile(
			filepath.Join(clone, ".huginn/loops/tour.yml"),
			[]byte("name: tour\nstages:\n  - {id: a, goal: x, then: a}\n"),
			0o644,
		),
	)
	printed, _, code = w.Run(clone, nil, "loops", "check")
	holds(t, fmt.Sprint(printed, "exit ", code), ".huginn/loops/tour.yml:3: ", "exit 1")
}
