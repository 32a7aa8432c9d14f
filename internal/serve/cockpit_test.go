package serve_test

import (
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/ui/ptytest"
)

func cockpit(t *testing.T, w *World, env Env, args ...string) *ptytest.Terminal {
	command := w.Command(Env{"TERM": "xterm-256color", "NO_COLOR": env["NO_COLOR"]}, append([]string{"tui"}, args...)...)
	return ptytest.Start(t, command, 80, 24)
}

func TestTheCockpitAnswersStopsAndRetries(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), script{"reproduce": {Call("ask", `{"questions": ["Is the bound inclusive?"]}`), Call("ask", `{"questions": ["And the lower one?"]}`)}}, nil)
	w.Ask("@huginn fix")
	term := cockpit(t, w, nil, w.Ends(1, run.Waiting).ID[:4])
	term.WaitFor("Is the bound inclusive?")
	term.Send(ptytest.Enter, "Yes, quitx", ptytest.Backspace, "e so.", ptytest.Enter)
	term.WaitFor("And the lower one?")
	holds(t, lastShown(t, w, "reproduce"), "Yes, quite so.")

	term.Send("r")
	term.WaitFor("The run has not ended badly.")
	term.Send("s", "y", "?") // only Enter confirms
	term.WaitFor("When it waits for you")
	same(t, "the stops", w.Count(`SELECT count(*) FROM inbox WHERE input LIKE '%halt%'`), 0)
	term.Send("x", "s", ptytest.Enter)
	term.WaitFor("– cancelled", "The cockpit ended the run.")

	w.Model.Answer(script{"reproduce": {2: With("give_up", "reason", "It is beyond me.")}}.Play)
	term.Send("r", ptytest.Enter)
	term.WaitFor("The cockpit asked for a retry")
	term.WaitUntil("that the run goes on", func(shown string) bool { return !strings.Contains(shown, "– cancelled") })
}

func TestTheCockpitSaysThatNoWorkerIsRunning(t *testing.T) {
	t.Parallel()
	w := New(t, Sample(nil), nil, nil)
	task := run.Task{Loop: "fix", Title: "It is queued", Number: 1, Repo: run.Repo{ID: 1, Installation: 1, Name: "o/r"}}
	_, err := w.DB.Journals.Start(t.Context(), "request", task, nil)
	Must(t, err)
	term := cockpit(t, w, nil)
	term.WaitFor("It is queued", "No worker is running")
	term.Send(ptytest.Enter)
	term.WaitFor("Timeline", "No worker is running")
}

func TestTheCockpitNeedsATerminal(t *testing.T) {
	t.Parallel()
	w := New(t, Sample(nil), nil, nil)
	stdout, stderr, code := w.Run(w.Folder(), nil, "tui")
	holds(t, stderr, "needs a terminal", "huginn runs --json")
	if stdout != "" || code != 2 {
		t.Errorf("it printed %q, and exited with %d", stdout, code)
	}
	dumb := ptytest.Start(t, w.Command(Env{"TERM": "dumb"}, "tui"), 200, 24)
	dumb.WaitFor("can move its cursor")
	unknown := cockpit(t, w, nil, "nosuchrun")
	unknown.WaitFor(`no single run has an id that starts with "nosuchrun"`)
	same(t, "the exit status", unknown.Exit(), 2)
}

// hostile holds what would retitle the window, fill the clipboard, clear the screen, plant a link and turn a line
// around.
const hostile = "<\x1b]0;evil\x07\x1b]52;c;evil\x07\x1b[3J\x1b]8;;http://evil\x1b\\\u009b5m\u202e\x1b[5m\x08>"

func TestTheCockpitShowsHostileTextAsTextAtAnySizeWithoutColour(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), nil, nil)
	w.Model.Answer(script{"reproduce": {Shell("echo '" + hostile + "' | tee /dev/null"), With("give_up", "reason", "said"+hostile)}}.Play)
	w.Comment(w.OpenIssue(stranger, "title"+hostile, "body"+hostile), maintainer, "@huginn fix")
	w.Ends(1, run.Failed)

	term := cockpit(t, w, Env{"NO_COLOR": "yes please"})
	term.WaitFor("✗ failed", "title<>")
	term.Send(ptytest.Enter)
	term.WaitFor("said<>")
	term.Send("3")
	term.WaitFor("body<>")
	term.Send("2", "e")
	term.WaitFor("<␛]0;evil␇")
	term.Send("e")

	for _, size := range [][2]int{{132, 40}, {44, 14}, {80, 24}} {
		term.Resize(size[0], size[1])
		term.WaitUntil("a screen that fills the window", func(shown string) bool {
			rows := strings.Split(shown, "\n")
			return len(rows) == size[1] && strings.Contains(rows[0], "✗ failed") && strings.Contains(shown, "give_up") &&
				rows[size[1]-2] == strings.Repeat("─", size[0]) && strings.HasSuffix(rows[size[1]-1], "? keys")
		})
	}
	term.Resize(20, 5)
	term.WaitFor("small")
	term.Send("q")
	same(t, "the exit status", term.Exit(), 0)
	lacks(t, term.Raw(), "\x1b]0;", "\x1b]52", "\x1b]8;;http", "\x1b[3J", "\u009b", "\u202e", "\x1b[5m")
	colour := regexp.MustCompile(`\x1b\[(\d*;)*([349][0-8]|10[0-7])[;:m]`).FindString(term.Raw())
	if colour != "" {
		t.Errorf("it set a colour: %q", colour)
	}
}

func TestTheCockpitBrowsesALongLedgerThroughAnOutage(t *testing.T) {
	t.Parallel()
	w := New(t, Sample(nil), nil, nil)
	w.Exec(`
		INSERT INTO runs (id, origin, loop, installation, repo_id, repo, number, title, automatic, created_at, ended_at, state, pruned)
		SELECT 'r' || n, n, 'fix', 1, 1, 'o/r', n, 'Bug ' || n || '.', false, now() - n * interval '1 hour', now(), CASE n WHEN 555 THEN 'partial' ELSE 'done' END, true
		FROM generate_series(1, 700) n`)
	term := cockpit(t, w, nil)
	term.WaitFor("Bug 1.", "Bug 19.")
	term.Send("G")
	term.WaitFor("Bug 300.")
	w.Wait("the oldest run", func() bool {
		term.Send(ptytest.PageDown)
		time.Sleep(100 * time.Millisecond) // faster keys would queue up on a busy machine
		return strings.Contains(term.Screen(), "Bug 700.")
	})
	term.Send("g", "f", "f", "f", "f", "f")
	term.WaitFor("◐ partial", "Bug 555.")
	term.Send(ptytest.Escape)
	term.WaitFor("Bug 1.")
	term.Send("/", "bug 404", ptytest.Enter)
	term.WaitFor("Bug 404.", "r404")
	term.Send(ptytest.Enter)
	term.WaitFor("has been removed")

	restore := w.CutDatabase()
	term.WaitFor("Trying again")
	restore()
	term.WaitUntil("that it has recovered", func(shown string) bool { return !strings.Contains(shown, "Trying again") })
	term.Send(ptytest.CtrlC)
	same(t, "the exit status", term.Exit(), 0)
}

func TestTheCockpitDecidesAChatsWrites(t *testing.T) {
	t.Parallel()
	s := newChatUser(t, script{
		"first":  {Shell("for name in a b c; do echo in $name > $name.txt; done"), Write("d.txt", "in d\n"), Write("e.txt", "in e\n")},
		"second": {Write("f.txt", "in f\n"), Write("g.txt", "in g\n")},
	})
	term := cockpit(t, s.World, nil)
	s.open(nil)
	s.say("first")
	term.WaitFor("◆ waiting", "1 run waiting")
	term.Send(ptytest.Enter)
	term.WaitFor("File 1 of 3", "+ in a")
	term.Send("y")
	term.WaitFor("File 2 of 3", "+ in b")
	term.Send("n")
	term.WaitFor("File 3 of 3", "+ in c")
	term.Send("t", "Call it d.", ptytest.Enter)
	term.WaitFor("File 1 of 1", "+ in d")
	term.Send("A")
	s.see("Done: first")
	s.told("Call it d.")

	s.say("second")
	term.WaitFor("File 1 of 1", "+ in f")
	term.Send("R")
	term.WaitFor("– cancelled")
	s.has(files{"a.txt": "in a\n", "b.txt": absent, "c.txt": absent, "d.txt": "in d\n", "e.txt": "in e\n", "f.txt": absent, "g.txt": absent})
	term.Send("4")
	term.WaitFor("3 files", "+ in a", "+ in d", "+ in e")
	term.Signal(syscall.SIGHUP)
	same(t, "the exit status", term.Exit(), 0)
	same(t, "the terminal is restored", term.Restored(), true)
}

func TestTheCockpitAnswersAnotherTerminalsRun(t *testing.T) {
	t.Parallel()
	const gated = "name: gated\nversion: 1\nstages:\n  - {id: outline, role: executor, produces: plan, goal: Plan it., gate: {mode: ai+human}}\n"
	w := New(t, Sample(files{".huginn/loops/gated.yml": gated}), script{
		"outline/1": {Shell("n=$((6*7)); echo $n"), Shell("n=$((6*8)); echo $n"), Plan("A first thought")},
		"outline/2": {Plan("A second thought")},
	}, Env{"HUGINN_SANDBOX_POLICY": "ask"})
	command := w.Command(nil, "run", "gated", "Think.")
	command.Dir = t.TempDir()
	git(t, command.Dir, "clone", "file://"+w.Dir, ".")
	other, term := ptytest.Start(t, command, 120, 30), cockpit(t, w, nil)
	term.WaitFor("◆ waiting")
	term.Send(ptytest.Enter)
	term.WaitFor("Run this command in the sandbox?", "6*7")
	term.Send("y")
	term.WaitFor("Run this command in the sandbox?", "6*8")
	term.Send("n")
	term.WaitFor("Go on from the stage outline?", "A first thought")
	holds(t, lastShown(t, w, "outline/1"), "\n42", "a maintainer rejected this command")
	term.Send("m", "Think again.", ptytest.Enter)
	term.WaitFor("Go on from the stage outline?", "A second thought")
	holds(t, lastShown(t, w, "outline/2"), "Think again.")

	other.WaitFor("That was answered elsewhere.", "A second thought")
	other.Send("y", ptytest.Enter)
	same(t, "the exit status", other.Exit(), 0)
	term.WaitFor("✓ done")
}
