package tui

import (
	"github.com/charmbracelet/x/ansi"
)

// binding is a key, and what it does.
type binding struct{ key, does string }

func (b binding) String() string { return bold.paint(b.key) + " " + faint.paint(b.does) }

// legend lists as many of the keys as fit, and always the one that shows the rest.
func legend(keys []binding, width int) string {
	if len(keys) == 1 {
		return " " + keys[0].String()
	}
	more, row := binding{"?", "keys"}.String(), ""
	for _, key := range keys {
		longer := row + " " + key.String() + " "
		if ansi.StringWidth(longer+more) <= width-2 {
			row = longer
		}
	}
	return pad(row, width-ansi.StringWidth(more)-1) + more
}

var manual = [][]binding{{
	{"", "Anywhere"},
	{"↑ ↓  j k", "move"},
	{"space  b", "a page down, up"},
	{"g  G", "start, end"},
	{"q", "quit; the runs go on"},
	{},
	{"", "In the list"},
	{"enter", "open the run"},
	{"/", "search"},
	{"f", "filter by state"},
	{"w", "only those that wait"},
	{"esc", "clear the filters"},
	{},
}, {
	{"", "In a run"},
	{"← →  0-6", "change the view"},
	{"[  ]", "previous, next section"},
	{"e", "expand the transcript"},
	{"m", "send words, or answer"},
	{"s  r", "stop, retry"},
	{"esc", "back to the list"},
	{},
	{"", "When it waits for you"},
	{"y  n", "approve, reject"},
	{"t", "reject a write, saying why"},
	{"A", "approve all further writes"},
	{"R", "reject the rest and stop"},
}}

// help sets the manual's columns side by side, if there is room.
func help(width int) []string {
	const column = 39
	cell := func(b binding) string {
		if b.key == "" {
			return " " + blue.bold().paint(b.does)
		}
		return "  " + pad(bold.paint(b.key), 10) + plain.paint(b.does)
	}
	rows := []string{" " + brand + "  " + bold.paint("Keys"), rule("", width)}
	var below []string
	for i, left := range manual[0] {
		right := cell(manual[1][i])
		if width >= 2*column {
			rows = append(rows, pad(cell(left), column)+right)
		} else {
			rows, below = append(rows, right), append(below, cell(left))
		}
	}
	return append(append(rows, ""), below...)
}

var brand = violet.bold().reversed().paint(" HUGINN ")
