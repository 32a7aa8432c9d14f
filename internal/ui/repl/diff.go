package repl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// write shows a change to one file, with a remark beside its name.
func (s *screen) write(write run.Write, remark string) {
	remarks := slices.DeleteFunc(
		[]string{counts(write.Diff), write.Risk, remark},
		func(remark string) bool { return remark == "" },
	)
	var out strings.Builder
	out.WriteString(
		"\n" + s.paint(bold, s.safe(text.Reveal(write.Path))) + " " + s.paint(dim, strings.Join(remarks, ", ")) + "\n",
	)
	for _, line := range diffLines(s.masker.Mask(write.Diff)) {
		out.WriteString(s.paint(line.style, text.Reveal(line.text)) + "\n")
	}
	s.begin(out.String())
}

type diffLine struct {
	style style
	text  string
}

// diffLines leaves out those of git's headers that only name the file.
func diffLines(diff string) (lines []diffLine) {
	inHeader := false
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		starts := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
		}
		how := plain
		inHeader = starts("diff --git ") || inHeader && !starts("@@")
		switch {
		case inHeader && starts("diff --git ", "index ", "--- ", "+++ "):
			continue
		case inHeader, starts(`\`):
			how = dim
		case starts("@@"):
			how = cyan
		case starts("+"):
			how = green
		case starts("-"):
			how = red
		case starts("[…"):
			how = yellow
		}
		lines = append(lines, diffLine{how, line})
	}
	return lines
}

// counts gives the numbers of added and removed lines.
func counts(diff string) string {
	count := map[style]int{}
	for _, line := range diffLines(diff) {
		count[line.style]++
	}
	switch {
	case count[yellow] > 0:
		return "(too large to show whole)"
	case count[green]+count[red] == 0:
		return ""
	}
	return fmt.Sprintf("+%d -%d", count[green], count[red])
}
