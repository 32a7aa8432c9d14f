package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// block is a part of a page. It is only laid out while it is on the screen, so a page's length costs next to nothing.
type block struct {
	// rows gives at least one.
	rows func(width int) []string
	// landmark is set for those between which [ and ] jump.
	landmark bool
}

type page []block

// row adds one that is painted.
func (p *page) row(painted string) {
	*p = append(*p, block{rows: func(int) []string { return []string{painted} }})
}

// gap adds an empty row, but not at the top.
func (p *page) gap() {
	if len(*p) > 0 {
		p.row("")
	}
}

func (p *page) heading(title string) {
	p.gap()
	p.row(blue.bold().paint(title))
	(*p)[len(*p)-1].landmark = true
}

// prose adds text, if there is any, beside a painted lead.
func (p *page) prose(lead string, s style, content string) {
	content = strings.TrimSpace(content)
	if content != "" {
		*p = append(*p, block{rows: func(width int) []string {
			room := ansi.StringWidth(lead)
			return beside(lead, spaces(room), s, wrap(content, min(max(width-room, 1), measure)))
		}})
	}
}

// measure is the longest line of prose that reads well.
const measure = 110

// code adds a program's text, if there is any, with a bar down its side.
func (p *page) code(indent int, s style, content string) {
	content = strings.Trim(content, "\n")
	if content != "" {
		*p = append(
			*p,
			block{rows: func(width int) []string { return barred(indent, s, fold(content, max(width-indent-2, 1))) }},
		)
	}
}

func barred(indent int, s style, lines []string) []string {
	bar := spaces(indent) + faint.paint("│ ")
	return beside(bar, bar, s, lines)
}

// beside paints lines, with one lead before the first and another before the rest.
func beside(first, rest string, s style, lines []string) []string {
	rows := make([]string, len(lines))
	for i, line := range lines {
		rows[i] = first + s.paint(line)
		first = rest
	}
	return rows
}

// place is a row of a page. Unlike a row's number, it stays with its text when the width changes.
type place struct{ block, row int }

func (a place) before(b place) bool { return cmp.Or(a.block-b.block, a.row-b.row) < 0 }

// scroll is how far a page has been read.
type scroll struct {
	top place
	// following keeps the end in view as the page grows.
	following bool
}

// pane is a page in a space on the screen.
type pane struct {
	page
	*scroll
	width, height int
}

func (p pane) length(block int) int { return len(p.page[block].rows(p.width)) }

// moved is the place so many rows further on, or back, as far as the page goes.
func (p pane) moved(from place, rows int) place {
	at := place{from.block, from.row + rows}
	for at.row < 0 && at.block > 0 {
		at.block--
		at.row += p.length(at.block)
	}
	for at.block < len(p.page) && at.row >= p.length(at.block) {
		at.row -= p.length(at.block)
		at.block++
	}
	return place{at.block, max(at.row, 0)}
}

// bottom is the top from which the page's end is just seen.
func (p pane) bottom() place { return p.moved(place{len(p.page), 0}, -p.height) }

// settle keeps the top on the page, which may have changed, and reports whether the end is in view.
func (p pane) settle() (atEnd bool) {
	if p.top.block < len(p.page) {
		p.top.row = min(p.top.row, p.length(p.top.block)-1)
	}
	bottom := p.bottom()
	if p.following || !p.top.before(bottom) {
		p.top = bottom
		return true
	}
	return false
}

// press scrolls. A page that grows is followed from the moment its end is reached.
func (p pane) press(key string, grows bool) {
	p.settle()
	switch key {
	case "[":
		landmark := p.top.block - 1 + min(p.top.row, 1)
		for landmark > 0 && !p.page[landmark].landmark {
			landmark--
		}
		p.top = place{max(landmark, 0), 0}
	case "]":
		next := min(p.top.block+1, len(p.page))
		i := slices.IndexFunc(p.page[next:], func(b block) bool { return b.landmark })
		if i >= 0 {
			p.top = place{next + i, 0}
		}
	case "home", "g":
		p.top = place{}
	case "end", "G":
		p.top = p.bottom()
	default:
		p.top = p.moved(p.top, stride(key, p.height))
	}
	p.following = false
	p.following = p.settle() && grows
}

// stride is how many rows a key moves, in a space of this height.
func stride(key string, height int) int {
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup", "b":
		return 1 - height
	case "pgdown", "space":
		return height - 1
	}
	return 0
}

func (p pane) draw() (rows []string, atEnd bool) {
	atEnd = p.settle()
	for at := p.top; at.block < len(p.page) && len(rows) < p.height; at = (place{at.block + 1, 0}) {
		rows = append(rows, p.page[at.block].rows(p.width)[at.row:]...)
	}
	return filled(rows, p.height), atEnd
}
