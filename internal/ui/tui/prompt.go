package tui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/huginn-bot/huginn/internal/text"
)

// prompt is a question in the last row, which takes every key until it is answered or dropped.
type prompt struct {
	label string
	// verb says what Enter does.
	verb   string
	submit func(typed string) tea.Cmd
	// Without takesText, it only wants to be confirmed.
	takesText bool
	typed     []rune
	cursor    int
}

// maxTyped is the length of a comment on GitHub.
const maxTyped = 65_536

func (p *prompt) insert(content string) {
	added := []rune(text.Terminal(content))
	if p.takesText && len(p.typed)+len(added) <= maxTyped {
		p.typed = slices.Insert(p.typed, p.cursor, added...)
		p.cursor += len(added)
	}
}

func (p *prompt) remove(from, to int) {
	from = max(from, 0)
	to = min(to, len(p.typed))
	p.typed = slices.Delete(p.typed, from, to)
	p.cursor = from
}

// edit gives a key to the prompt.
func (m *model) edit(key, typed string) tea.Cmd {
	p := m.prompt
	switch {
	case key == "enter":
		m.prompt = nil
		return p.submit(string(p.typed))
	case key == "esc", !p.takesText:
		m.prompt = nil
	case key == "left":
		p.cursor = max(p.cursor-1, 0)
	case key == "right":
		p.cursor = min(p.cursor+1, len(p.typed))
	case key == "home", key == "ctrl+a":
		p.cursor = 0
	case key == "end", key == "ctrl+e":
		p.cursor = len(p.typed)
	case key == "backspace", key == "ctrl+h":
		p.remove(p.cursor-1, p.cursor)
	case key == "delete":
		p.remove(p.cursor, p.cursor+1)
	case key == "ctrl+u":
		p.remove(0, p.cursor)
	case key == "ctrl+w":
		before := strings.TrimRight(string(p.typed[:p.cursor]), " ")
		p.remove(len([]rune(before[:strings.LastIndexByte(before, ' ')+1])), p.cursor)
	default:
		p.insert(typed)
	}
	return nil
}

func (p *prompt) hint() string {
	return binding{"enter", p.verb}.String() + "  " + binding{"esc", "cancel"}.String()
}

// draw gives the row, moved sideways to keep the cursor in it, and the cursor's column.
func (p *prompt) draw(width int) (row string, column int) {
	label := " " + amber.bold().paint(p.label) + " "
	room := width - ansi.StringWidth(label) - 1
	before := plain.paint(string(p.typed[max(p.cursor-width, 0):p.cursor]))
	over := ansi.StringWidth(before) - room
	if over > 0 {
		before = ansi.TruncateLeft(before, over+2, "…")
	}
	return label + before + plain.paint(string(p.typed[p.cursor:])), ansi.StringWidth(label + before)
}
