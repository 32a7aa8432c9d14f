package prover

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/lang"
)

// assertion is what a test's output shows of the assertion that failed. Each part may be empty.
type assertion struct {
	// code is the line of the test that the failure names. Its number differs between the forms of a test.
	code             string
	expected, actual string
}

// differsFrom asks for both values to differ, since a runner may not tell which of them is the expected one.
func (a assertion) differsFrom(other assertion) bool {
	if a.code != "" && other.code != "" && a.code != other.code {
		return true
	}
	return a.expected != "" && other.expected != "" && a.expected != other.expected && a.actual != other.actual
}

// assertionsAt gives the assertion at which each test has failed at a commit, by the test's name.
func (b *Backporter) assertionsAt(commit string, failed cases) map[string]assertion {
	found := map[string]assertion{}
	for _, c := range failed.innermost() {
		if c.Cause != lang.Assertion {
			continue
		}
		failure := evidence.Read(c.Runner, c.Output, "")
		one := assertion{expected: evidence.Steady(failure.Expected), actual: evidence.Steady(failure.Actual)}
		output := strings.Join(failure.Lines, "\n")
		for _, file := range b.repro.Files {
			one.code += b.firstLineNamed(output, commit, file)
		}
		found[c.Name] = one
	}
	return found
}

// firstLineNamed gives the line of a commit's file to which an output first points.
func (b *Backporter) firstLineNamed(output, commit, file string) string {
	place := regexp.MustCompile(`\b` + regexp.QuoteMeta(path.Base(file)) + `(?::|", line )(\d+)`)
	numbers := lang.Captures(place, output)
	if numbers == nil {
		return ""
	}
	number, _ := strconv.Atoi(numbers[0]) // these are digits
	lines := strings.Split(string(b.read(commit, file)), "\n")
	if number < 1 || number > len(lines) {
		return ""
	}
	return strings.TrimSpace(lines[number-1])
}

// failsOtherAssertions reports whether each of the tests has failed at another assertion than at first.
func (t *trackedBug) failsOtherAssertions(now map[string]assertion) bool {
	for test, one := range now {
		if !one.differsFrom(t.assertions[test]) {
			return false
		}
	}
	return len(now) > 0
}
