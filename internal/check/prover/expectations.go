package prover

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/text"
)

// expectations is a diff of what old tests and their data said, and what they say now.
func (c *change) expectations(outdated cases) string {
	files := slices.DeleteFunc(c.tests(), func(f file) bool { return f.before == nil || !f.reachesOldTests() })
	added := map[string]bool{}
	for test := range c.addedTests() {
		added[test.name] = true
	}
	return diffOfTests(files, outdated, added)
}

// diffOfTests leaves out the added functions. The files of the outdated tests come first, and it says so if it had to
// stop.
func diffOfTests(files []file, outdated cases, added map[string]bool) string {
	own := outdated.files()
	slices.SortStableFunc(files, func(a, b file) int { return slices.Index(own, b.path) - slices.Index(own, a.path) })
	var lines []string
	for _, f := range files {
		lines = append(lines, f.expectations(added)...)
	}
	var diff strings.Builder
	for i, line := range lines {
		line = text.Cut(text.Terminal(line), 1000)
		if diff.Len()+len(line) > proof.MaxExpectations {
			fmt.Fprintf(&diff, "This list was cut: %s more are in the change.\n", text.Plural(len(lines)-i, "line"))
			break
		}
		diff.WriteString(line + "\n")
	}
	return diff.String()
}

// expectations gives all the file's hunks but those that only add one of the named functions.
func (f file) expectations(added map[string]bool) (lines []string) {
	before := slices.Concat(f.tests(f.before), shape.Examples(f.path, f.before))
	after := slices.Concat(f.tests(f.after), shape.Examples(f.path, f.after))
	if bytes.IndexByte(before, 0) >= 0 {
		return []string{"@@ " + f.path + " is not text, and has changed"}
	}
	spans := shape.Lines(f.path, after, added)
	for _, hunk := range shape.Hunks(before, after) {
		addsTest := slices.ContainsFunc(
			spans,
			func(span [2]int) bool { return hunk.Line <= span[0] && span[0] <= hunk.LastLine() },
		)
		if strings.TrimSpace(hunk.Old) == "" && addsTest {
			continue
		}
		lines = append(lines, "@@ "+f.path)
		for line := range strings.Lines(hunk.Old) {
			lines = append(lines, "-"+strings.TrimRight(line, "\r\n"))
		}
		for line := range strings.Lines(hunk.New) {
			lines = append(lines, "+"+strings.TrimRight(line, "\r\n"))
		}
	}
	return lines
}
