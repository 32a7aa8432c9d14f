package cmake

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// askForDurations makes the tests that start Catch2 or doctest with no arguments print how long each case took, since
// those otherwise name only the cases that fail. A report would replace the output that PASS_REGULAR_EXPRESSION reads.
func (b *build) askForDurations(tests []test) error {
	for _, file := range b.walk(isTestsFile) {
		script := string(b.read(file))
		extended := script
		for _, c := range slices.Backward(parseScript(script)) {
			if c.name != "add_test" || len(c.args) != 2 {
				continue
			}
			at := slices.IndexFunc(tests, func(t test) bool { return t.Name == c.arg(0) })
			if at < 0 || !b.startsProgram(tests[at]) {
				continue
			}
			option := durationOption(b.read(tests[at].program.file))
			if option != "" {
				extended = extended[:c.end-1] + " " + option + extended[c.end-1:]
			}
		}
		if extended == script {
			continue
		}
		err := b.write(file, extended)
		if err != nil {
			return fmt.Errorf("ask the test programs for their cases: %w", err)
		}
	}
	return nil
}

// durationOption knows a framework by the texts that it puts into a program.
func durationOption(program []byte) string {
	switch {
	case bytes.Contains(program, []byte("[doctest] ")):
		return "--duration=true"
	case bytes.Contains(program, []byte("Catch")) && bytes.Contains(program, []byte("--durations")):
		return "--durations yes"
	}
	return ""
}

var (
	durationLine = regexp.MustCompile(`\d+\.\d+ s: (.*)`)
	failureLine  = regexp.MustCompile(`(?m):\d+: (?:FAILED:|(?:FATAL )?ERROR: )`)
	skipLine     = regexp.MustCompile(`:\d+: SKIPPED:`)
)

// timedCases reads the cases of Catch2 or doctest. Catch2 prints the same line for a section as for a case, so
// isCase must tell them apart. It also runs a case once for each of its sections.
func timedCases(o outcome, isCase func(name string) bool) (cases []lang.Case) {
	places := map[string]int{}
	var printed strings.Builder
	for line := range strings.Lines(o.printed) {
		match := durationLine.FindStringSubmatch(line)
		if match == nil {
			printed.WriteString(line)
			continue
		}
		name := strings.TrimSpace(match[1])
		if !isCase(name) {
			continue
		}
		c := timedCase(name, printed.String(), o)
		printed.Reset()
		place, seen := places[name]
		if !seen {
			places[name] = len(cases)
			cases = append(cases, c)
		} else if cases[place].Status != lang.Failed && c.Status != lang.Passed {
			cases[place] = c
		}
	}
	return cases
}

// timedCase judges a case by what was printed since the last one. A heading with its name comes before its failures.
func timedCase(name, printed string, o outcome) lang.Case {
	const unwrapped = 30 // Catch2 breaks a long heading into lines
	heading := strings.Index(printed, name[:min(len(name), unwrapped)])
	if heading < 0 {
		return innerCase(name, lang.Passed, "")
	}
	own := printed[heading:]
	failed := failureLine.MatchString(own)
	switch {
	case failed && o.status == lang.Failed:
		return innerCase(name, lang.Failed, own)
	case failed, skipLine.MatchString(own): // a failure that the program forgives is an expected one
		return innerCase(name, lang.Skipped, own)
	}
	return innerCase(name, lang.Passed, "")
}
