package prover

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

const addedSkippedKind = "added_skipped"

// warnOfPatterns points a reader at what no run can settle.
func (t *trial) warnOfPatterns() {
	tested := map[string]bool{}
	for _, f := range t.change.tests() {
		maps.Copy(tested, shape.NewLiterals(f.path, f.tests(f.before), f.tests(f.after)))
	}
	var special, swallowing []string
	for _, f := range t.change.sources() {
		source := f.withTests(f.after, nil)
		for _, comparison := range shape.NewComparisons(f.path, f.withTests(f.before, nil), source) {
			if tested[comparison.Literal] {
				special = append(special, fmt.Sprintf("%s:%d: %s", f.path, comparison.Line, comparison.Literal))
			}
		}
		for _, hunk := range shape.Hunks(f.oldSource(), f.after) {
			if shape.CatchesAll(f.path, hunk) {
				swallowing = append(swallowing, fmt.Sprintf("%s:%d", f.path, hunk.Line))
			}
		}
	}
	t.warn(
		"special_case",
		"New code branches on one of the test's own values. Check that it also mends other inputs.",
		special,
		"",
	)
	t.warn("swallows_error", "New code catches every error and passes none on.", swallowing, "")
	t.warn(
		"vendored",
		"The change edits a copy of a dependency, and no manifest. Copying it again would undo that.",
		t.change.editedCopies(),
		"",
	)
	if t.red != nil {
		t.warn(
			"asserts_nothing",
			"These tests show no assertion, so they only prove that nothing crashes or hangs.",
			t.withoutAssertions(),
			"",
		)
	}
	t.warn(
		"mocks_new_code",
		"The tests put a mock in the place of new code, so they say nothing about that.",
		t.change.mockedFunctions(),
		"",
	)
	added := t.atHead.cases().titled(t.change.addedTests())
	ran := added.with(lang.Passed).titles()
	added = added.with(lang.Skipped).where(func(c lang.Case) bool { return !ran[c.Title()] })
	t.warn(addedSkippedKind, "These new tests are skipped, so they prove nothing.", added.ids(), "")
}

// editedCopies lists the changed files of vendored dependencies, unless a manifest changes with them.
func (c *change) editedCopies() []string {
	if slices.ContainsFunc(c.files, func(f file) bool { return f.class == project.Manifest }) {
		return nil
	}
	return paths(c.where(func(f file) bool { return f.before != nil && strings.Contains("/"+f.path, "/vendor/") }))
}

var mocking = regexp.MustCompile(`(?i)mock|patch|spy|stub`)

// mockedFunctions lists the added ones that a new line of a test names beside a word for mocking.
func (c *change) mockedFunctions() (names []string) {
	added := c.difference().Added
	for line := range strings.Lines(c.newTestCode()) {
		for _, name := range added {
			if name != "" && !mocking.MatchString(name) && mocking.MatchString(line) &&
				regexp.MustCompile(`[."']`+regexp.QuoteMeta(name)+`\s*(["']|=[^=])`).MatchString(line) {
				names = append(names, name)
			}
		}
	}
	return lang.Distinct(names)
}

// withoutAssertions lists the red tests that show no sign of one.
func (t *trial) withoutAssertions() (names []string) {
	titles := t.redTitles()
	for _, f := range t.change.tests() {
		names = append(names, shape.WithoutAssertions(f.path, f.tests(f.after), titles)...)
	}
	return lang.Distinct(names)
}
