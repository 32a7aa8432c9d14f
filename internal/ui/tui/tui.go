// Package tui is the cockpit: every run, live, in one terminal. It only reads journals and writes to inboxes.
//
// It paints with the terminal's own sixteen colours, so it suits a light theme and a dark one without asking which it
// has.
package tui

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"

	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/steer"
)

// Cockpit shows the runs in a store.
type Cockpit struct {
	steer.Frontend
	// DataDir holds the mirrors from which diffs are read.
	DataDir string
}

// CheckTerminal says why the cockpit cannot be shown, if it cannot.
func CheckTerminal() error {
	const instead = "; in a script, use `huginn runs --json` and `huginn runs show ID`"
	name := os.Getenv("TERM")
	switch {
	case !term.IsTerminal(int(os.Stdin.Fd())) || !term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("the cockpit needs a terminal for its input and its output" + instead)
	case name == "" || name == "dumb":
		return errors.New("the cockpit needs a terminal that can move its cursor, and TERM names none" + instead)
	}
	return nil
}

// Show takes over the terminal until the person quits or ctx ends. Given the start of a run's id, it opens that run.
func (c Cockpit) Show(ctx context.Context, prefix string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := &model{Cockpit: c, ctx: ctx}
	m.list = &list{model: m}
	m.screen = m.list
	if prefix != "" {
		row, err := c.Store.Ledger.Run(ctx, prefix)
		if err != nil {
			return err
		}
		m.screen = newWatch(m, row)
	}
	options := []tea.ProgramOption{tea.WithContext(ctx), tea.WithoutSignalHandler()}
	if os.Getenv("NO_COLOR") != "" { // Bubble Tea itself heeds only a few values
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	_, err := tea.NewProgram(m, options...).Run()
	if ctx.Err() == nil {
		return err
	}
	return nil
}

// screen is the list of runs, or one run.
type screen interface {
	// reading gives the work of bringing the screen up to date, and how often to do it.
	reading() (work task, every time.Duration)
	press(key string) tea.Cmd
	// draw gives exactly so many rows. Below them come a rule that holds the status, and the keys.
	draw(width, height int) (rows []string, status string, keys []binding)
}

// task is work beside the event loop, which must not touch the model. What it returns runs in the loop, unless it
// failed.
type task func(context.Context) (then func() error, err error)

// step is a message that does its own work.
type step func() tea.Cmd

type model struct {
	Cockpit
	ctx           context.Context
	width, height int
	screen        screen
	list          *list
	// waiting counts the runs that need a person.
	waiting int
	// noWorker is set while no process is there to work on runs from GitHub.
	noWorker bool
	// round numbers the readings, so that one which was overtaken is dropped.
	round int
	// trouble is why the last reading failed. notice, which is painted, lasts until the next key.
	trouble error
	notice  string
	// sending is set while something is on its way to an inbox.
	sending bool
	prompt  *prompt
	helping bool
}

const (
	minWidth, minHeight = 40, 12
	// taskLimit bounds one reading, or one write to an inbox.
	taskLimit = 30 * time.Second
)

func (m *model) Init() tea.Cmd { return m.refresh() }

func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case step:
		return m, message()
	case tea.WindowSizeMsg:
		m.width = message.Width
		m.height = message.Height
	case tea.PasteMsg:
		if m.prompt != nil {
			m.prompt.insert(message.Content)
		}
	case tea.KeyPressMsg:
		return m, m.press(message)
	}
	return m, nil
}

func (m *model) press(message tea.KeyPressMsg) tea.Cmd {
	m.notice = ""
	key := message.String()
	switch {
	case key == "ctrl+c", key == "q" && m.prompt == nil && !m.helping:
		return tea.Quit
	case key == "ctrl+z":
		return tea.Suspend
	case m.cramped(): // nothing is decided unseen
	case m.prompt != nil:
		return m.edit(key, message.Text)
	case m.helping || key == "?":
		m.helping = !m.helping
	default:
		return m.screen.press(key)
	}
	return nil
}

func (m *model) cramped() bool { return m.width < minWidth || m.height < minHeight }

func (m *model) open(s screen) tea.Cmd {
	m.screen = s
	m.trouble = nil
	return m.refresh()
}

// refresh reads what the screen shows, now and then again and again. The slower that is, the less often it does so.
func (m *model) refresh() tea.Cmd {
	m.round++
	round := m.round
	work, every := m.screen.reading()
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(m.ctx, taskLimit)
		defer cancel()
		began := time.Now()
		waiting, err := m.Store.Ledger.Waiting(ctx, store.Everything())
		var hasWorker bool
		if err == nil {
			hasWorker, err = m.Store.Queue.HasWorker(ctx)
		}
		var then func() error
		if err == nil {
			then, err = work(ctx)
		}
		pause := min(max(every, 4*time.Since(began)), 8*every)
		return m.during(round, func() tea.Cmd {
			m.trouble = err
			if err == nil {
				m.waiting = waiting
				m.noWorker = !hasWorker
				m.trouble = then()
			}
			w, ok := m.screen.(*watch)
			if ok && m.trouble == nil && w.lacksDiff() {
				return m.refresh()
			}
			return tea.Tick(pause, func(time.Time) tea.Msg { return m.during(round, m.refresh) })
		})
	}
}

func (m *model) during(round int, do step) step {
	return func() tea.Cmd {
		if round != m.round {
			return nil
		}
		return do()
	}
}

// send writes to an inbox. One write at a time keeps them in the order of the keys.
func (m *model) send(write func(context.Context) error, sent, unsent func()) tea.Cmd {
	if m.sending {
		unsent()
		return nil
	}
	m.sending = true
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(m.ctx, taskLimit)
		defer cancel()
		err := write(ctx)
		return step(func() tea.Cmd {
			m.sending = false
			if err == nil {
				sent()
			} else {
				m.notice = m.complaint("Not sent: ", err)
				unsent()
			}
			return m.refresh()
		})
	}
}

func (m *model) complaint(what string, err error) string {
	refusal, ok := errors.AsType[permit.Refusal](err)
	if ok {
		return amber.paint(refusal.Reason)
	}
	return red.paint(what + m.Masker.Mask(err.Error()))
}

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.cramped() {
		view.Content = strings.Join(
			wrap("The window is too small for the cockpit. Enlarge it, or press q.", max(m.width, 1)),
			"\n",
		)
		return view
	}
	rows, status, keys := m.screen.draw(m.width, m.height-2)
	if m.helping {
		rows = filled(help(m.width), len(rows))
		status = ""
		keys = []binding{{"any key", "back"}}
	}
	if m.trouble != nil {
		status = m.complaint("Trying again: ", m.trouble)
	}
	last := legend(keys, m.width)
	if m.prompt != nil {
		var column int
		last, column = m.prompt.draw(m.width)
		if m.prompt.takesText {
			view.Cursor = tea.NewCursor(column, m.height-1)
		}
		status = m.prompt.hint()
	}
	rows = append(rows, rule(cmp.Or(m.notice, status), m.width), last)
	for i, row := range rows {
		rows[i] = fit(row, m.width)
	}
	view.Content = strings.Join(rows, "\n")
	return view
}

// noWorkerWarning is shown with runs that cannot go on without a worker.
const noWorkerWarning = "No worker is running: start huginn serve"

// where is a run's thread, or its clone.
func where(row store.Row) string {
	if row.Number == 0 {
		return row.Repo[strings.LastIndexByte(row.Repo, '/')+1:]
	}
	return row.Repo + "#" + itoa(row.Number)
}
