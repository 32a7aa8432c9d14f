package tui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

var toneMarks = map[story.Tone]mark{
	story.Plain:  {"·", plain},
	story.Stage:  {"▸", blue.bold()},
	story.Good:   passed,
	story.Bad:    failed,
	story.Person: needed,
}

func timelinePage(moments []story.Moment) (p page) {
	const clock = len(time.TimeOnly) + 1
	for _, moment := range moments {
		m, indent := toneMarks[moment.Tone], 2
		if moment.Tone == story.Stage && moment.Child == "" {
			indent = 0
		}
		first := len(p)
		p.prose(
			faint.paint(moment.Time.Local().Format(time.TimeOnly))+spaces(indent+1)+m.String()+" "+child(moment.Place),
			m.style,
			moment.Title,
		)
		if len(p) > first {
			p[first].landmark = indent == 0
		}
		p.prose(spaces(clock+indent+2), faint, moment.Words)
		p.code(clock+indent+2, plain, text.Cut(moment.Output, 1500))
	}
	return p
}

func child(at story.Place) string {
	if at.Child == "" {
		return ""
	}
	return violet.paint(text.Line(at.Child, 20)) + " "
}

func transcriptPage(lines []story.Line, expanded bool) page {
	p := make(page, len(lines))
	for i := range lines {
		line := &lines[i]
		p[i] = block{landmark: line.Kind == story.Heading, rows: func(width int) []string {
			lead := child(line.Place)
			rows := transcriptRows(line, expanded, width-ansi.StringWidth(lead))
			for j := range rows {
				rows[j] = lead + rows[j]
			}
			if i+1 < len(lines) && lines[i+1].Kind == story.Heading {
				rows = append(rows, "")
			}
			return rows
		}}
	}
	if len(p) == 0 {
		p.prose("", faint, "The model has not been asked anything.")
	}
	return p
}

// markup is what sets the parts of a brief apart, and would crowd out their words in one line.
var markup = regexp.MustCompile(`(?m)^(#+ |</?(data|maintainer)\b.*>$)`)

// glimpse is how many lines of a tool's result are shown while the transcript is not expanded.
const glimpse = 3

func transcriptRows(line *story.Line, expanded bool, width int) []string {
	content := strings.Trim(line.Text, "\n")
	switch line.Kind {
	case story.Heading:
		return []string{rule(blue.bold().paint(line.Title), width)}
	case story.Reply:
		return beside(violet.paint("● "), "  ", plain, wrap(cmp.Or(content, "(nothing)"), min(width-2, measure)))
	case story.Call:
		title := cyan.paint("→ ") + cyan.bold().paint(line.Tool)
		if expanded {
			return append([]string{title}, arguments(content, width)...)
		}
		return []string{title + " " + plain.paint(line.Title)}
	case story.Result:
		s := map[bool]style{false: faint, true: red}[line.Refused]
		if line.Refused {
			content = failed.sign + " " + content
		}
		if expanded {
			return barred(2, s, fold(content, width-4))
		}
		lines := strings.SplitN(content, "\n", glimpse+1)
		if len(lines) > glimpse && strings.Contains(lines[glimpse], "\n") {
			lines[glimpse] = "… " + text.Plural(strings.Count(lines[glimpse], "\n")+1, "more line")
		}
		for i, one := range lines {
			lines[i] = tabs.Replace(text.Head(one, 8*width))
		}
		return barred(2, s, lines)
	}
	name := map[story.Kind]string{story.Prompt: "Instructions", story.Brief: "Brief", story.Compaction: "Compacted"}[line.Kind]
	if expanded {
		return append([]string{bold.paint("▾ " + name)}, barred(2, plain, wrap(content, width-4))...)
	}
	return []string{
		faint.paint("▸ " + name + ": " + text.Line(markup.ReplaceAllString(text.Head(content, 8*width), " "), width)),
	}
}

// arguments shows a call's, with strings as the text that they hold.
func arguments(encoded string, width int) (rows []string) {
	var named map[string]json.RawMessage
	if json.Unmarshal([]byte(encoded), &named) != nil {
		return barred(2, plain, fold(encoded, width-4))
	}
	for _, name := range slices.Sorted(maps.Keys(named)) {
		var value string
		if json.Unmarshal(named[name], &value) != nil {
			var indented bytes.Buffer
			_ = json.Indent(&indented, named[name], "", "  ") // it has been parsed
			value = indented.String()
		}
		label := "  " + faint.paint(name+":")
		lines := fold(text.Reveal(strings.TrimRight(value, "\n")), width-6)
		if len(lines) == 1 && ansi.StringWidth(label+lines[0]) < width {
			rows = append(rows, label+" "+plain.paint(lines[0]))
		} else {
			rows = append(append(rows, label), barred(4, plain, lines)...)
		}
	}
	return rows
}
