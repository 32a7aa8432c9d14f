package tui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// list is all runs, newest first. Only the rows from the screen's top on are ever read, so its length does not matter.
type list struct {
	*model
	filter store.Filter
	// rows reach a little beyond the screen, and more is set if there are further ones.
	rows        []store.Row
	more, read  bool
	top, chosen int
	// fetching is set while a key's reading is under way. Another would overtake it, for as long as the key is held.
	fetching bool
}

// batchSize is how many rows are read at a time.
const batchSize = 300

// filters are those that f goes through.
var filters = []run.State{"", run.Waiting, run.Running, run.Queued, run.Done, run.Partial, run.Failed, run.Cancelled}

func (l *list) reading() (task, time.Duration) {
	db, from, filter := l.Store, l.top, l.filter
	if from > 0 {
		filter.Before = l.rows[from-1].ID
	}
	return func(ctx context.Context) (func() error, error) {
		rows, err := db.Ledger.Browse(ctx, store.Everything(), filter, batchSize)
		return func() error { l.replace(from, rows); return nil }, err
	}, 500 * time.Millisecond
}

// replace keeps the choice on its run while others come and go.
func (l *list) replace(from int, rows []store.Row) {
	if l.chosen >= from && l.chosen < len(l.rows) {
		i := slices.IndexFunc(rows, func(row store.Row) bool { return row.ID == l.rows[l.chosen].ID })
		if i >= 0 {
			l.chosen = from + i
		}
	}
	l.rows = append(l.rows[:from], rows...)
	l.more = len(rows) == batchSize
	l.read = true
	l.fetching = false
	l.choose(l.chosen)
}

// shown is how many rows the screen has for runs.
func (l *list) shown() int { return max(l.height-5, 1) }

func (l *list) choose(i int) {
	l.chosen = max(min(i, len(l.rows)-1), 0)
	l.top = max(min(l.top, l.chosen, len(l.rows)-l.shown()), l.chosen-l.shown()+1, 0)
}

func (l *list) narrow(state run.State, words string) tea.Cmd {
	*l = list{model: l.model, filter: store.Filter{State: state, Words: strings.TrimSpace(words)}}
	return l.refresh()
}

func (l *list) press(key string) tea.Cmd {
	switch key {
	case "enter", "right", "l":
		if len(l.rows) > 0 {
			return l.open(newWatch(l.model, l.rows[l.chosen]))
		}
	case "/":
		l.prompt = &prompt{
			label:     "Search:",
			verb:      "search titles, repositories, loops and ids",
			takesText: true,
			submit: func(words string) tea.Cmd {
				return l.narrow(l.filter.State, words)
			},
		}
	case "f":
		return l.narrow(filters[(slices.Index(filters, l.filter.State)+1)%len(filters)], l.filter.Words)
	case "w":
		return l.narrow(run.Waiting, "")
	case "esc":
		if l.filter != (store.Filter{}) {
			return l.narrow("", "")
		}
	case "home", "g":
		l.choose(0)
		return l.refresh()
	case "end", "G":
		l.choose(len(l.rows))
		return l.refresh()
	default:
		l.choose(l.chosen + stride(key, l.shown()))
		if l.more && !l.fetching && len(l.rows)-l.top < batchSize/2 {
			l.fetching = true
			return l.refresh()
		}
	}
	return nil
}

// column is shown on screens that are at least so wide. The one without a width gets what the others leave.
type column struct {
	title       string
	width, from int
	right       bool
	cell        func(store.Row) (style, string)
}

func (l *list) columns(width int) []column {
	threads, loops := 5, 4
	for _, row := range l.rows[l.top:min(l.top+batchSize, len(l.rows))] {
		threads = max(threads, ansi.StringWidth(where(row)))
		loops = max(loops, len(row.Loop))
	}
	threads = min(threads, width/4)
	all := []column{
		{"STATE", 11, 0, false, func(r store.Row) (style, string) {
			state := r.ShownState()
			return stateMarks[state].style, stateMarks[state].sign + " " + string(state)
		}},
		{"LOOP", min(loops, 10), 70, false, func(r store.Row) (style, string) { return plain, r.Loop }},
		{"WHERE", threads, 60, false, func(r store.Row) (style, string) { // its end tells most
			over := ansi.StringWidth(where(r)) - threads
			if over > 0 {
				return blue, ansi.TruncateLeft(where(r), over+1, "…")
			}
			return blue, where(r)
		}},
		{"TITLE", 0, 0, false, func(r store.Row) (style, string) { return plain, r.Title }},
		{"STATUS", 16, 110, false, func(r store.Row) (style, string) { return faint, status(r) }},
		{"TOKENS", 6, 90, true, func(r store.Row) (style, string) { return faint, rounded(r.Tokens()) }},
		{"COST", 7, 130, true, func(r store.Row) (style, string) { return faint, dollars(r.Cost) }},
		{"AGE", 4, 0, true, func(r store.Row) (style, string) { return faint, age(time.Since(r.Created)) }},
	}
	all = slices.DeleteFunc(all, func(c column) bool { return c.from > width })
	left := width - 1
	for _, c := range all {
		left -= c.width + 2
	}
	all[slices.IndexFunc(all, func(c column) bool { return c.width == 0 })].width = left
	return all
}

func (c column) aligned(painted string) string {
	if c.right {
		return padLeft(painted, c.width)
	}
	return pad(painted, c.width)
}

// status is what there is to add to a run's state.
func status(row store.Row) string {
	switch {
	case row.Merged:
		return "merged"
	case row.Closed:
		return "closed"
	case !row.State.Over():
		return row.Stage
	case row.Cause == run.Completed:
		return strings.ReplaceAll(row.Verdict, "_", " ")
	}
	return strings.ReplaceAll(string(row.Cause), "_", " ")
}

func (l *list) draw(width, height int) ([]string, string, []binding) {
	l.choose(l.chosen)
	title := " " + brand + "  " + bold.paint("Runs")
	if l.filter.State != "" {
		title += "  " + stateMarks[l.filter.State].label(string(l.filter.State))
	}
	if l.filter.Words != "" {
		title += "  " + cyan.paint("“"+l.filter.Words+"”")
	}
	warning := ""
	if l.noWorker && slices.ContainsFunc(l.rows, needsWorker) {
		warning = amber.paint(noWorkerWarning)
	}
	rows := []string{spread(title, waiting(l.waiting, "run"), width), rule(warning, width)}
	keys := []binding{{"enter", "open"}, {"/", "search"}, {"f", "filter"}, {"w", "waiting"}, {"q", "quit"}}
	if l.filter != (store.Filter{}) {
		keys = slices.Insert(keys, 1, binding{"esc", "all runs"})
	}
	if len(l.rows) == 0 {
		return filled(
			append(rows, beside("  ", "  ", faint, wrap("\n"+l.emptiness(), width-4))...),
			height,
		), "", keys[1:]
	}

	columns, headings := l.columns(width), ""
	for _, c := range columns {
		headings += "  " + c.aligned(faint.paint(c.title))
	}
	rows = append(rows, headings)
	for i := l.top; i < min(l.top+l.shown(), len(l.rows)); i++ {
		cells := make([]string, len(columns))
		lead := "  "
		for j, c := range columns {
			s, content := c.cell(l.rows[i])
			if i == l.chosen && s != faint {
				s = s.bold()
				lead = violet.paint("▌ ")
			}
			cells[j] = c.aligned(s.paint(content))
		}
		rows = append(rows, lead+strings.Join(cells, "  "))
	}
	row := l.rows[l.chosen]
	detail := dotted(row.ID, pull(row), cmp.Or(text.Line(row.Reason, 300), status(row)))
	return filled(rows, height), faint.paint(detail), keys
}

// needsWorker is false for a terminal's run, which that terminal drives.
func needsWorker(row store.Row) bool { return row.Number != 0 && !row.State.Over() }

func (l *list) emptiness() string {
	switch {
	case !l.read:
		return "Reading…"
	case l.filter != store.Filter{}:
		return "No run matches."
	}
	return "There have been no runs. Comment “@huginn fix” on an issue, or run “huginn” in a clone, and it will appear here."
}

func waiting(count int, noun string) string {
	if count <= 0 {
		return ""
	}
	return needed.label(text.Plural(count, noun) + " waiting")
}

func pull(row store.Row) string {
	if row.Pull == 0 || row.Pull == row.Number {
		return ""
	}
	return "PR #" + itoa(row.Pull)
}
