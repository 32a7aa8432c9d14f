package tui

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/change"
)

// diff is a change, set out once as pages: each file by itself, and all of them under a summary.
type diff struct {
	name  string
	files []page
	whole page
}

// maxDiff is how many bytes of a change are shown.
const maxDiff = 4 << 20

func newDiff(name string, c change.Change, masker *text.Masker) diff {
	d := diff{name: name}
	d.whole.prose("", amber, c.Note)
	if len(c.Files) > 1 {
		var added, removed int
		for _, file := range c.Files {
			added += file.Added
			removed += file.Removed
		}
		d.whole.row(bold.paint(text.Plural(len(c.Files), "file")) + "  " + counts(added, removed))
	}
	room := maxDiff
	for _, file := range c.Files {
		shown := text.Head(file.Diff, room)
		p := filePage(file, masker.Mask(shown))
		room -= len(shown)
		if len(shown) < len(file.Diff) {
			p.prose(
				"",
				amber,
				fmt.Sprintf("The rest of this file is left out, since the change is larger than %d MB.", maxDiff>>20),
			)
		}
		d.whole.gap()
		d.files = append(d.files, p)
		d.whole = append(d.whole, p...)
	}
	return d
}

func counts(added, removed int) string {
	return green.paint("+"+text.Number(added)) + " " + red.paint("−"+text.Number(removed))
}

var hunkStart = regexp.MustCompile(`^@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@ ?(.*)`)

func filePage(file change.File, hunks string) page {
	p := page{{landmark: true, rows: func(width int) []string { return fileTitle(file, width) }}}
	var before, after int
	for line := range strings.Lines(hunks) {
		line = strings.TrimSuffix(line, "\n")
		start := hunkStart.FindStringSubmatch(line)
		if start != nil {
			before, _ = strconv.Atoi(start[1]) // they are digits
			after, _ = strconv.Atoi(start[2])
			if len(p) > 1 || start[3] != "" {
				p.row(faint.paint("    ⋮   ") + cyan.paint(text.Reveal(start[3])))
			}
			continue
		}
		sign := line[:min(len(line), 1)]
		switch sign {
		case "+":
			p = append(p, diffLine(after, green, sign, line[1:]))
			after++
		case "-":
			p = append(p, diffLine(before, red, sign, line[1:]))
			before++
		case " ":
			p = append(p, diffLine(after, plain, sign, line[1:]))
			before++
			after++
		default: // git's word on a last newline, or the journal's on what it has cut
			p.prose(spaces(8), amber, text.Reveal(line))
		}
	}
	return p
}

// fileTitle is never cut, for the end of a path may be what matters.
func fileTitle(file change.File, width int) []string {
	name := strings.NewReplacer("\n", "␊", "\t", "␉").Replace(text.Reveal(file.Path))
	if file.OldPath != "" {
		name = text.Reveal(file.OldPath) + " → " + name
	}
	var facts []string
	if file.Kind != "modified" {
		facts = append(facts, file.Kind)
	}
	if file.Becomes != "" {
		facts = append(facts, "now a "+file.Becomes)
	}
	if file.Write != nil && file.Write.Risk != "" {
		facts = append(facts, file.Write.Risk)
	} else if file.Binary {
		facts = append(facts, "binary")
	}
	about := strings.TrimLeft(amber.paint(dotted(facts...))+"  "+counts(file.Added, file.Removed), " ")
	rows := fold(name, width-2)
	if len(name)+len(dotted(facts...))+26 > width {
		return append(beside("  ", "  ", bold, rows), rule(about, width))
	}
	return []string{rule(bold.paint(name)+"  "+about, width)}
}

// diffLine is folded, never cut. It keeps its rows, since a line may be a whole minified file.
func diffLine(number int, s style, sign, code string) block {
	var rows []string
	var foldedAt int
	return block{rows: func(width int) []string {
		if width != foldedAt {
			lead := faint.paint(padLeft(itoa(number), 5)) + " " + s.paint(sign) + " "
			room := max(len(itoa(number)), 5) + 3
			rows = beside(lead, spaces(room-2)+faint.paint("↪ "), s, fold(text.Reveal(code), width-room))
			foldedAt = width
		}
		return rows
	}}
}

func diffPage(r *run.Run, d diff) (p page) {
	if r.Entry != nil && len(r.Entry.Edits) > 0 && r.Entry.Commits == 0 && r.Task.Kind() != loop.KindChat {
		p.prose(
			active.String()+" ",
			plain,
			"Not committed: "+text.Line(strings.Join(slices.Sorted(maps.Keys(r.Entry.Edits)), ", "), 400),
		)
		p.gap()
	} else if len(d.whole) == 0 {
		p.prose("", faint, "Nothing has been changed.")
	}
	return append(p, d.whole...)
}
