package tui

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// style holds the parameters of a Select Graphic Rendition sequence.
// Lip Gloss is not used because it probes the terminal as it is loaded, which every other command would pay for.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	amber  style = "33"
	blue   style = "34"
	violet style = "35"
	cyan   style = "36"
)

func (s style) bold() style     { return s.with("1") }
func (s style) reversed() style { return s.with("7") }

func (s style) with(more style) style { return style(strings.TrimPrefix(string(s+";"+more), ";")) }

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

// paint makes any text fit for a row. All text reaches the screen through it, and painted text is never painted again.
func (s style) paint(content string) string {
	content = oneLine.Replace(text.Terminal(content))
	if s == plain || content == "" {
		return content
	}
	return "\x1b[" + string(s) + "m" + content + ansi.ResetStyle
}

var tabs = strings.NewReplacer("\t", "    ")

// wrap breaks prose between words, and fold breaks code anywhere. Neither paints.
func wrap(prose string, width int) []string {
	return fold(ansi.Wordwrap(tabs.Replace(text.Terminal(prose)), width, ""), width)
}

func fold(code string, width int) []string {
	return strings.Split(ansi.Hardwrap(tabs.Replace(text.Terminal(code)), width, true), "\n")
}

// fit cuts a painted row to a width, and pad also fills it up.
func fit(row string, width int) string { return ansi.Truncate(row, width, "…") }

func pad(row string, width int) string {
	row = fit(row, width)
	return row + spaces(width-ansi.StringWidth(row))
}

func padLeft(row string, width int) string { return spaces(width-ansi.StringWidth(row)) + row }

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

// spread puts two painted texts at the ends of a row. The left one gives way.
func spread(left, right string, width int) string {
	if right == "" {
		return left
	}
	return pad(left, width-ansi.StringWidth(right)-3) + "  " + right
}

// rule is a line across the screen, with a painted text set into it.
func rule(label string, width int) string {
	if label != "" {
		label = faint.paint("─") + " " + fit(label, width-4) + " "
	}
	return label + faint.paint(strings.Repeat("─", max(width-ansi.StringWidth(label), 0)))
}

func filled(rows []string, height int) []string {
	return append(rows, make([]string, max(height-len(rows), 0))...)[:height]
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, " · ")
}

// mark is a sign with its colour. The sign alone says as much, for those who see no colours.
type mark struct {
	sign string
	style
}

var (
	passed  = mark{"✓", green}
	failed  = mark{"✗", red}
	active  = mark{"●", cyan}
	needed  = mark{"◆", amber}
	pending = mark{"○", faint}

	stateMarks = map[run.State]mark{
		run.Queued: pending, run.Running: active, run.Waiting: {"◆", amber.bold()},
		run.Done: passed, run.Partial: {"◐", violet}, run.Failed: failed, run.Cancelled: {"–", faint},
	}
)

func (m mark) String() string            { return m.paint(m.sign) }
func (m mark) label(words string) string { return m.paint(m.sign + " " + words) }

func itoa(n int) string { return strconv.Itoa(n) }

// rounded writes a count in at most five columns.
func rounded(n int) string {
	switch {
	case n < 1000:
		return itoa(n)
	case n < 99_950:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	case n < 99_950_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	}
	return fmt.Sprintf("%.0fM", float64(n)/1e6)
}

func age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return itoa(max(int(d.Seconds()), 0)) + "s"
	case d < time.Hour:
		return itoa(int(d.Minutes())) + "m"
	case d < 48*time.Hour:
		return itoa(int(d.Hours())) + "h"
	}
	return itoa(int(d.Hours()/24)) + "d"
}

// span writes 3h rather than 3h0m0s.
func span(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.Round(time.Second).String())
}

// dollars is empty where no prices are set.
func dollars(cost float64) string {
	if cost == 0 {
		return ""
	}
	return fmt.Sprintf("$%.2f", cost)
}
