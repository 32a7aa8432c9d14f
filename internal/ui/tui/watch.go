package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/change"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

// tab is one view of a run. Its number is its key.
type tab int

const (
	// waitTab is only there while the run waits for a person.
	waitTab tab = iota
	timelineTab
	transcriptTab
	planTab
	diffTab
	proofTab
	spendTab
)

var tabNames = [...]string{"Waiting", "Timeline", "Transcript", "Plan", "Diff", "Proof", "Spend"}

func (t tab) grows() bool { return t == timelineTab || t == transcriptTab }

// watch is one run, kept up to date from its journal.
type watch struct {
	*model
	row   store.Row
	story *story.Story
	// tab is the one shown, and left the one to return to when the wait is over.
	tab, left tab
	scrolls   [len(tabNames)]scroll
	expanded  bool
	diff      diff
	asked     asked
	// pending is set while the run has yet to read something that a person told it.
	pending bool
}

func newWatch(m *model, row store.Row) *watch {
	w := &watch{model: m, row: row, story: story.New(row.ID), tab: timelineTab, left: timelineTab}
	w.scrolls[timelineTab].following, w.scrolls[transcriptTab].following = true, true
	return w
}

func (w *watch) reading() (task, time.Duration) {
	id, seq, lacking := w.row.ID, w.story.Run.Seq, w.lacksDiff()
	name, source := w.wantedDiff()
	heard := w.story.Run.Heard
	return func(ctx context.Context) (func() error, error) {
		var read diff
		if lacking {
			read = newDiff(name, source.Read(ctx, w.DataDir), w.Masker)
		}
		// In this order, the row is never older than the journal.
		records, err := w.Store.Journals.RecordsAfter(ctx, id, seq)
		if err != nil {
			return nil, err
		}
		rows, err := w.Store.Ledger.Rows(ctx, id)
		if err != nil || len(rows) == 0 {
			return nil, cmp.Or(err, store.ErrNotFound)
		}
		inputs, err := w.Store.Inbox.After(ctx, id, heard)
		if err != nil {
			return nil, err
		}
		return func() error {
			w.row = rows[0]
			if lacking {
				w.diff = read
			}
			defer w.followWait()
			err := w.story.Add(records...)
			// The new records may show that the run has read some of those inputs.
			unread := inputs[min(w.story.Run.Heard-heard, len(inputs)):]
			w.pending = slices.ContainsFunc(unread, func(input run.Input) bool { return story.Pending(input) != "" })
			return err
		}, nil
	}, 200 * time.Millisecond
}

// lacksWorker reports whether the run needs a worker to go on, and none is running.
func (w *watch) lacksWorker() bool {
	r := w.story.Run
	return w.noWorker && !r.Task.Local() && (permit.Live(w.row, r) || w.pending)
}

// wantedDiff is the change that the tab shows, under a name that differs whenever the change does.
func (w *watch) wantedDiff() (name string, source change.Source) {
	r, wait := w.story.Run, w.wait()
	switch {
	case w.tab == diffTab && r.Seq > 0:
		name = r.Work.Base + ".." + r.Work.Head
		made := r.Chat.Made
		if len(made) > 0 {
			name = fmt.Sprintf("turn %d, step %d", made[len(made)-1].Entry, len(made[len(made)-1].Steps))
		}
		return name, change.Whole(r)
	case w.tab == waitTab && wait != nil && wait.Approval != nil:
		return "wait " + itoa(wait.Seq), change.ToApprove(r)
	}
	return w.diff.name, source
}

func (w *watch) lacksDiff() bool {
	name, _ := w.wantedDiff()
	return name != w.diff.name
}

func (w *watch) wait() *run.Wait { return permit.Wait(w.row, w.story.Run) }

func (w *watch) tabs() []tab {
	all := []tab{waitTab, timelineTab, transcriptTab, planTab, diffTab, proofTab, spendTab}
	if w.wait() == nil {
		return all[1:]
	}
	return all
}

func (w *watch) turnTo(t tab) {
	w.tab = t
	if t != waitTab {
		w.left = t
	}
}

// chrome is how many rows stand above the page.
const chrome = 4

func (w *watch) pane() pane {
	var p page
	r := w.story.Run
	switch {
	case w.row.Pruned && r.Seq == 0 && w.tab != spendTab:
		p.prose("", plain, w.row.Reason)
		p.prose("", faint, "The run's journal is older than keep.journal_days, and has been removed.")
	case r.Seq == 0 && !w.row.Pruned, w.lacksDiff():
		p.prose("", faint, "Reading…")
		return pane{p, new(scroll), w.width - 2, w.height - chrome - 2}
	case w.tab == waitTab:
		p = w.waitPage()
	case w.tab == timelineTab:
		p = timelinePage(w.story.Timeline)
	case w.tab == transcriptTab:
		p = transcriptPage(w.story.Transcript, w.expanded)
	case w.tab == planTab:
		p = planPage(r, permit.Live(w.row, r))
	case w.tab == diffTab:
		p = diffPage(r, w.diff)
	case w.tab == proofTab:
		p = proofPage(r)
	default:
		p = spendPage(w.row, w.story)
	}
	return pane{p, &w.scrolls[w.tab], w.width - 2, w.height - chrome - 2}
}

func (w *watch) press(key string) tea.Cmd {
	tabs := w.tabs()
	at := slices.Index(tabs, w.tab)
	switch key {
	case "esc", "backspace":
		return w.open(w.list)
	case "right", "l", "tab":
		w.turnTo(tabs[(at+1)%len(tabs)])
	case "left", "h", "shift+tab":
		w.turnTo(tabs[(at+len(tabs)-1)%len(tabs)])
	case "0", "1", "2", "3", "4", "5", "6":
		wanted := tab(key[0] - '0')
		if slices.Contains(tabs, wanted) {
			w.turnTo(wanted)
		}
	case "e":
		w.expanded = w.expanded != (w.tab == transcriptTab)
	case "y", "n", "t", "A", "R":
		return w.decide(key)
	case "m", "enter":
		if key == "m" || w.tab == waitTab && w.wait().Approval == nil {
			w.compose("")
		}
	case "s":
		w.confirm(w.whyNoStop(), "Stop this run?", "stop it", w.Stop)
	case "r":
		w.confirm(permit.WhyNoRetry(w.row, w.story.Run), "Retry this run, with a fresh budget?", "retry it", w.Retry)
	default:
		w.pane().press(key, w.tab.grows())
	}
	if w.lacksDiff() && w.tab != tabs[at] {
		return w.refresh()
	}
	return nil
}

func (w *watch) draw(width, _ int) ([]string, string, []binding) {
	row, others := w.row, w.waiting
	if row.State == run.Waiting {
		others--
	}
	title := spread(
		" "+brand+"  "+bold.paint(cmp.Or(row.Title, row.Loop)),
		stateMarks[row.ShownState()].label(dotted(string(row.ShownState()), status(row))),
		width,
	)
	details := dotted(row.Loop, row.ID, pull(row), rounded(row.Tokens())+" tokens", dollars(row.Cost))
	facts := " " + blue.paint(where(row)) + faint.paint(" · "+details)
	names, underline := w.tabBar(width)
	rows := []string{title, spread(facts, waiting(others, "other"), width), names, underline}

	shown := w.pane()
	body, atEnd := shown.draw()
	for _, line := range body {
		rows = append(rows, " "+fit(line, shown.width))
	}
	var notes []string
	if !atEnd && w.undecided() != nil {
		notes = append(notes, amber.paint("↓ more to read before you decide"))
	} else if !atEnd {
		notes = append(notes, faint.paint("↓ more"))
	} else if shown.following && permit.Live(row, w.story.Run) && w.wait() == nil && !w.lacksWorker() {
		notes = append(notes, active.label("live"))
	}
	if w.wait() != nil && w.tab != waitTab && !w.asked.settled {
		notes = append(notes, needed.label("The run waits for you: press 0"))
	}
	if w.lacksWorker() {
		notes = append(notes, amber.paint(noWorkerWarning))
	}
	return rows, strings.Join(notes, "  "), w.keys()
}

// tabBar gives the tabs' names, and the rule that is heavy under the one shown. Where they do not fit, the others are
// only numbers.
func (w *watch) tabBar(width int) (names, underline string) {
	for _, t := range w.tabs() {
		s, line, name := plain, faint.paint("─"), " "+tabNames[t]
		switch {
		case t == w.tab:
			s = violet.bold()
			line = violet.paint("━")
		case width < 76:
			name = ""
		}
		if t == waitTab {
			s = amber.bold()
		}
		label := " " + faint.paint(itoa(int(t))) + s.paint(name) + " "
		names += label
		underline = underline + strings.Repeat(line, ansi.StringWidth(label))
	}
	return names, underline + rule("", width-ansi.StringWidth(underline))
}

func (w *watch) keys() []binding {
	keys := w.waitKeys()
	switch w.tab {
	case transcriptTab:
		keys = append(
			keys,
			binding{"e", map[bool]string{false: "expand", true: "collapse"}[w.expanded]},
			binding{"[ ]", "stages"},
		)
	case diffTab:
		keys = append(keys, binding{"[ ]", "files"})
	}
	if w.whyNoStop() == "" {
		if len(w.waitKeys()) == 0 {
			keys = append(keys, binding{"m", "message"})
		}
		keys = append(keys, binding{"s", "stop"})
	} else if permit.WhyNoRetry(w.row, w.story.Run) == "" {
		keys = append(keys, binding{"r", "retry"})
	}
	return append(keys, binding{"esc", "runs"}, binding{"← →", "views"}, binding{"q", "quit"})
}
