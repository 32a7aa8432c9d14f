package stage_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/chat"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
)

var handIn = call("submit_document", `{"content": "Cut at the bound."}`)

// startNotes starts a loop whose one stage writes notes.md, and may try twice to pass its gate.
func startNotes(t *testing.T, gate string, script standin.Script) *fixture {
	t.Helper()
	file := "name: notes\nstages:\n- {id: notes, role: planner, goal: Take notes., max_entries: 2, gate: {" + gate + "}}\n"
	return start(t, "notes", map[string]string{".huginn/loops/notes.yml": file, "README.md": "# ranges\n"}, script)
}

func TestAGateLetsAStagePassOrSendsItBack(t *testing.T) {
	verdict := func(holds bool) []standin.Reply {
		return []standin.Reply{call("submit_verdict", fmt.Sprintf(`{"evidence": "I read them.", "true": %t}`, holds))}
	}
	const failedTwice = "notes:failed notes:failed"
	for _, test := range []struct {
		name, check string
		judge       []standin.Reply
		cause       run.Cause
		entries     string
		// told is what the second entry learns of the first one's failure.
		told string
	}{
		{"a command reads the document", `{command: 'grep bound "$HUGINN_DOCUMENTS/notes.md"'}`, nil, run.Completed, "notes:passed", ""},
		{"a command fails", `{command: 'exit $((1+2))'}`, nil, run.Objected, failedTwice, "exit code 3"},
		{"a judge says yes", `{statement: They are clear.}`, verdict(true), run.Completed, "notes:passed", ""},
		{"a judge says no", `{statement: They are clear.}`, verdict(false), run.Objected, failedTwice, "I read them."},
	} {
		t.Run(test.name, func(t *testing.T) {
			script := standin.Script{"notes": {handIn}, "judge1.notes": test.judge, "judge2.notes": test.judge}
			f := startNotes(t, "on_fail: notes, check: "+test.check, script)
			f.drive()
			f.wantEnd(test.cause, test.entries)
			if test.told != "" {
				f.wantTold("notes/2", test.told)
			}
		})
	}
}

func TestAWriterRevisesAndThenApprovesAStage(t *testing.T) {
	f := startNotes(t, "mode: ai+human", standin.Script{"notes": {handIn}})
	f.drive()
	f.send(run.Input{Words: &run.Post{Author: "maintainer", Writer: true, Text: "Name the function."}})
	f.drive()
	f.wantTold("notes/2", "Name the function.")
	f.decide(true)
	f.drive()
	f.wantEnd(run.Completed, "notes:revised notes:passed")
}

func TestAWriterRejectsAStage(t *testing.T) {
	f := startNotes(t, "mode: ai+human", standin.Script{"notes": {handIn}})
	f.drive()
	f.decide(false)
	f.drive()
	f.wantEnd(run.Stopped, "")
}

func TestAQuestionWaitsForItsAnswer(t *testing.T) {
	f := startNotes(t, "", standin.Script{"notes": {call("ask", `{"questions": ["Which bound?"]}`), handIn}})
	f.drive()
	if f.State() != run.Waiting || !slices.Equal(f.Wait.Questions, []string{"Which bound?"}) {
		t.Fatalf("the run is %s, with %+v", f.State(), f.Wait)
	}
	f.send(run.Input{Words: &run.Post{Author: "maintainer", Writer: true, Text: "The upper one."}})
	f.drive()
	f.wantEnd(run.Completed, "notes:passed")
	f.wantTold("notes/1", "The upper one.")
}

func TestAChatRunsOnlyWithAPerson(t *testing.T) {
	f := start(t, loop.Chat, map[string]string{"README.md": "# ranges\n"}, nil)
	f.drive()
	f.wantEnd(run.BadSettings, "")
}

// The file is one that no other loop may write, and the helper's change goes through the chat's copy.
func TestAChatWritesAHelpersChangeOnceAcceptedAndUndoesIt(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	files := map[string]string{
		"README.md":                 "old\n",
		".huginn/agents/partner.md": "---\ntools: [read_file, write_file, delegate]\n---\nWork with the person.\n",
	}
	f := start(t, loop.Chat, files, standin.Script{
		"chat": {
			call("delegate", `{"helpers": [{"kind": "worker", "task": "Rewrite the README."}]}`),
			write(workflow, "on: push\n"),
			{Text: "Done."},
		},
		"helper1.worker": {call("read_file", `{"path": "README.md"}`), write("README.md", "new\n"), finish},
	})
	clone, err := gitops.FindClone(t.Context(), f.clone)
	must(t, err)
	session := f.engine.BeginChat(f.Journal, chat.User{Clone: clone})
	defer session.End()
	driveTo := func(status string) {
		t.Helper()
		must(t, session.Drive(t.Context()))
		got := f.git("status", "--porcelain", "--untracked-files=all")
		if got != status {
			t.Fatalf("the work tree's status is %q, want %q; the run ended with %+v", got, status, f.Conclusion)
		}
	}

	f.send(run.Input{Turn: &run.Turn{Words: "Tidy up.", Review: "always"}})
	driveTo("")
	f.decide(true)
	driveTo("M README.md")
	f.decide(true)
	driveTo("M README.md\n?? " + workflow)
	f.wantEnd(run.Completed, "chat:passed")

	f.send(run.Input{Turn: &run.Turn{Undo: true}})
	driveTo("")
}
