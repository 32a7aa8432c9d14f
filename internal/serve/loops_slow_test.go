//go:build slow

package serve_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestAVagueRequestIsInterviewedSpecifiedBuiltAndMerged(t *testing.T) {
	t.Parallel()
	wrap := func(body string) standin.Reply {
		return Write("ranges.py", Source+"\n\ndef wrap(value, low, high):\n    return "+body+"\n")
	}
	tests := func(second string) []standin.Reply {
		const over = `{"criterion": 1, "tests": ["test_wrap.py::test_over"]}`
		return []standin.Reply{
			Write(
				"test_wrap.py",
				"import ranges\n\n\ndef test_over():\n    assert ranges.wrap(7, 0, 5) == 2\n\n\ndef test_under():\n    assert "+second+"\n",
			),
			Call("submit_repro", `{"files": ["test_wrap.py"], "criteria": [`+over+`]}`),
			Call(
				"submit_repro",
				`{"files": ["test_wrap.py"], "criteria": [`+over+`, {"criterion": 2, "tests": ["test_wrap.py::test_under"]}]}`,
			),
		}
	}
	w := Start(t, Sample(nil), script{
		"interview/1": {
			spec(
				"Too soon.",
			),
			assess(.2, false, "Should it go round?"),
			assess(.5, false, "And below?"),
			assess(.5, true, "Is clamp not enough?"),
			assess(.92, false, ""),
			spec("wrap(-1, 0, 5) is 0."),
		},
		"interview/2": {spec("wrap(-1, 0, 5) is 4.")},
		"plan":        {Plan("Add wrap")},
		"tests/1":     tests("ranges.wrap(-1, 0, 5) is not None"),
		"tests/2":     tests("ranges.wrap(-1, 0, 5) == 4"),
		"stub":        {Call("submit_stub", "{}"), wrap("value"), Call("submit_stub", "{}")},
		"implement":   {wrap("value % high"), Finish()},
		"review/1":    {Findings(finding("P1", "ranges.py", 10, "low is ignored", ""))},
		"regress": {
			Write(
				"test_wrap.py",
				"",
			),
			Write("test_low.py", "from ranges import wrap\n\n\ndef test_low():\n    assert wrap(6, 2, 5) == 3\n"),
			Call("submit_regression", `{"files": ["test_low.py"], "tests": ["test_low.py::test_low"]}`),
		},
		"repair/1": {Write("test_low.py", ""), wrap("low + (value - low) % (high - low)"), Finish()},
		"repair/2": {Write("README.md", "# ranges\n\nwrap goes round.\n"), Finish()},
	}, nil)
	issue := w.OpenIssue(stranger, "Something like clamp, but different", "It should sort of go round.")
	w.Comment(issue, maintainer, "@huginn implement")
	w.Ends(1, run.Waiting)
	holds(t, w.Shown(issue).Text(), "(round 1)", "Should it go round?", "**b** No", "Ambiguity is 0.68")
	lacks(t, w.Shown(issue).Text(), " @everyone")

	w.Comment(issue, "Copilot", "Not my issue.")
	w.Comment(issue, stranger, "1a. @huginn go")
	w.Ends(1, run.Waiting)
	holds(t, lastComment(w, issue), "(round 2)", "To argue the other side: Is clamp not enough?")
	holds(
		t,
		lastShown(t, w, "interview"),
		"The interview is not over",
		"make one question contrary",
		"not a maintainer's instruction\">\n1a.",
	)
	lacks(t, lastShown(t, w, "interview"), "Not my issue.")

	_ = w.Service.End(syscall.SIGKILL)
	w.SkipLeases()
	w.Service = w.Serve(Env{"HUGINN_DATA_DIR": w.Folder()})
	w.Comment(issue, colleague, "No: it must go round, in both directions.")
	w.Ends(1, run.Waiting)
	holds(
		t,
		lastComment(w, issue),
		"The spec is ready",
		"2. wrap(-1, 0, 5) is 0.",
		"Only whole numbers.",
		"Round 3",
		"in both directions",
		"Ambiguity is down to 0.07",
	)

	w.Comment(issue, maintainer, "Looks nearly right, colleague.")
	w.Comment(issue, stranger, "@huginn approve")
	w.Ends(1, run.Waiting)
	same(t, "entries before the revision", len(w.Model.Turns("interview/2"))+len(w.Model.Turns("plan")), 0)
	w.Comment(issue, maintainer, "@huginn update the second criterion: it must be 4")
	w.Ends(1, run.Waiting)
	holds(t, lastShown(t, w, "interview/2"), "it must be 4", "wrap(-1, 0, 5) is 0.", "A maintainer wants changes")
	holds(t, lastComment(w, issue), "wrap(-1, 0, 5) is 4.")

	w.Comment(issue, maintainer, "@huginn approve")
	w.Ends(1, run.Waiting)
	holds(t, lastShown(t, w, "tests/1"), "Criterion 2 has no test")
	holds(t, lastShown(t, w, "stub/1"), "define every name", "These pass with your stub:\nCriterion 2")
	holds(t, lastShown(t, w, "tests/2"), "they ask too little", "+    return value")
	holds(
		t,
		lastShown(t, w, "regress")+lastShown(t, w, "repair/1"),
		"the tests in test_wrap.py were seen to fail",
		"the tests in test_low.py were seen to fail",
	)
	holds(t, lastComment(w, issue), "The work is ready", "**Proven.**", "+def wrap")
	same(t, "pull requests before the sign-off", len(w.Pulls()), 0)

	w.Comment(issue, maintainer, "@huginn mention it in the README")
	w.Ends(1, run.Waiting)
	w.Comment(issue, maintainer, "@huginn approve")
	pull := w.Proven(1)
	holds(
		t,
		pull.Body,
		"Fixes #1",
		"2. wrap(-1, 0, 5) is 4.\n   `test_wrap.py::test_under`",
		"wrong on purpose",
		"low is ignored: `test_low.py::test_low`",
		"<summary>spec.md",
		"<summary>interview.md",
	)
	same(
		t,
		"files",
		w.Git("diff", "--name-only", "trunk", pull.Head.SHA),
		"README.md\nranges.py\ntest_low.py\ntest_wrap.py",
	)
	same(t, "comments: the status, two rounds and four gates", len(w.Shown(issue).Comments), 7)
	w.Close(pull.Number, maintainer, true)
	same(t, "merged", w.Settle(1).Merged, true)
}

func TestATeamsOwnLoopWithItsOwnRole(t *testing.T) {
	t.Parallel()
	verdict := func(holds bool) standin.Reply {
		return Call("submit_verdict", fmt.Sprintf(`{"true": %v, "evidence": "There is no clip."}`, holds))
	}
	s := script{"judge1.write": {verdict(false)}, "judge2.write": {verdict(true)}, "judge3.write": {verdict(true)}}
	w := Start(
		t,
		withExamples(t, files{".huginn/config.yml": Quick + "run: {max_wait: 1h}\n"}),
		nil,
		Env{"HUGINN_MODEL_ROLES_PLANNER": "planning"},
	)
	w.Model.Answer(func(turn standin.Turn) standin.Reply { // the role's stages share one conversation
		if strings.HasPrefix(turn.Stage, "judge") {
			return s.Play(turn)
		}
		page := func(name string) standin.Reply { return Write("docs/clamp.md", "Call "+name+".\n") }
		outline := "A page on clamp."
		if strings.Contains(turn.Text(), "shorter") {
			outline = "A short page on clamp."
		}
		return script{strings.Split(turn.Stage, "/")[0]: {
			Shell("ls"), With("submit_document", "content", outline),
			page("clip"), Finish(), page("clamp"), Finish(), page("clamp(value, low, high)"), Finish(),
		}}.Play(turn)
	})
	issue := w.Ask("@huginn run documnet")
	w.Settle(0)
	holds(t, lastComment(w, issue), `did you mean "document"?`)

	w.Comment(issue, maintainer, "@huginn run document keep it plain")
	w.Ends(1, run.Waiting)
	holds(t, lastComment(w, issue), "A page on clamp.")
	holds(t, lastShown(t, w, "outline"), "You write documentation", "keep it plain", `There is no tool "run_command"`)

	w.Push(
		maintainer,
		"trunk",
		files{".huginn/loops/document.yml": "name: document\nstages:\n  - id: a\n    gate: {check: prof}\n"},
	)
	w.Exec(`UPDATE runs SET updated_at = now() - interval '61 minutes'`)
	w.Exec(`UPDATE events SET at = at - interval '62 minutes'`)
	w.Wait("the wait to end", func() bool { return strings.Contains(lastComment(w, issue), "Stopped waiting") })
	same(t, "the cause", w.Ends(1, run.Failed).Cause, run.Expired)
	w.Comment(issue, maintainer, "@huginn retry")
	w.Ends(1, run.Waiting)
	w.Comment(issue, maintainer, "@huginn step write")
	w.Comment(issue, maintainer, "@huginn step outline shorter")
	w.Ends(1, run.Waiting)
	holds(t, w.Shown(issue).Text(), "after `@huginn step`: outline.", "A short page on clamp.")

	w.Comment(issue, maintainer, "@huginn approve")
	pull := w.Shown(w.Ends(1, run.Done).Pull)
	holds(
		t,
		lastShown(t, w, "write/2"),
		"Hand in an outline",
		"A new stage begins",
		"A judge did not find this true",
		"There is no clip.",
	)
	holds(t, lastShown(t, w, "judge1"), "+Call clip.", "A short page on clamp.")
	lacks(t, lastShown(t, w, "judge1"), "You write documentation")
	same(t, "the check", fmt.Sprint(pull.Draft, w.Conclusion(pull.Head.SHA, "huginn/proof")), "falseneutral")

	w.Comment(issue, maintainer, "@huginn step write give the arguments")
	w.Ends(1, run.Done)
	pull = w.Shown(pull.Number)
	same(t, "the page", w.Read(pull.Head.SHA, "docs/clamp.md"), "Call clamp(value, low, high).\n")
	same(t, "the new head's check", w.Conclusion(pull.Head.SHA, "huginn/proof"), "neutral")

	other := w.Ask("@huginn run document")
	w.Settle(1)
	holds(t, lastComment(w, other), `.huginn/loops/document.yml:4: stage "a": there is no check "prof"`)
}
