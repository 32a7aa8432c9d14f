package cmake

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/huginn-bot/huginn/internal/lang"
)

// statement is a command of a script, as it is written.
type statement struct {
	text    string
	ofTests bool
}

// withTests returns a CMakeLists.txt that lists the tests of another version of it, and builds all else as before.
// It returns the very same bytes if the two list the same. Comments may be lost, so the result is only for running.
func withTests(file string, own, other []byte) []byte {
	switch {
	case lang.Match(files.Tests, file):
		return other
	case own == nil:
		return nil
	}
	before, after := statements(string(own)), statements(string(other))
	// Versions without their tests are compared with one another, so all of those get the same layout.
	if other != nil && slices.Equal(only(before, true), only(after, true)) {
		return own
	}
	var result []statement
	lines, at := asLines(before), 0
	for _, edit := range udiff.Lines(lines, asLines(after)) {
		result = slices.Concat(result, fromLines(lines[at:edit.Start]),
			only(fromLines(lines[edit.Start:edit.End]), false), only(fromLines(edit.New), true))
		at = edit.End
	}
	script := []byte{}
	for _, s := range append(result, fromLines(lines[at:])...) {
		script = append(script, s.text+"\n"...)
	}
	return script
}

func only(all []statement, ofTests bool) []statement {
	return slices.DeleteFunc(slices.Clone(all), func(s statement) bool { return s.ofTests != ofTests })
}

var blocks = []string{"if", "foreach", "while", "function", "macro", "block"}

// statements takes a command to be about tests if it names one, or lies in a block whose start does.
func statements(script string) (all []statement) {
	var open []bool
	for _, c := range parseScript(script) {
		inTests := len(open) > 0 && open[len(open)-1]
		ofTests := inTests || namedLikeTest(c.name) || slices.ContainsFunc(c.args, namedLikeTest)
		switch {
		case slices.Contains(blocks, c.name):
			open = append(open, ofTests)
		case c.name == "else", c.name == "elseif":
			ofTests = inTests
		case len(open) > 0 && slices.Contains(blocks, strings.TrimPrefix(c.name, "end")):
			ofTests = inTests
			open = open[:len(open)-1]
		}
		all = append(all, statement{script[c.start:c.end], ofTests})
	}
	return all
}

// asLines gives each statement one line, so that a comparison of lines compares whole statements.
func asLines(all []statement) string {
	var lines strings.Builder
	for _, s := range all {
		lines.WriteString(strconv.FormatBool(s.ofTests) + " " + strconv.Quote(s.text) + "\n")
	}
	return lines.String()
}

func fromLines(lines string) (all []statement) {
	for line := range strings.Lines(lines) {
		ofTests, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		text, _ := strconv.Unquote(quoted) // asLines has quoted it
		all = append(all, statement{text, ofTests == "true"})
	}
	return all
}
