package cmake

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// innerCases reads the cases of a program from what it printed. isWritten knows the cases in its sources.
// GoogleTest's own report would not do: it is not written if a case ends the program.
func innerCases(o outcome, isWritten func(name string) bool) []lang.Case {
	cases := googleTestCases(o)
	if len(cases) > 0 {
		return cases
	}
	cases = unityCases(o.printed)
	if len(cases) > 0 {
		return cases
	}
	return timedCases(o, isWritten)
}

// A case may leave its last line open, so these need not start one.
var googleTestLine = regexp.MustCompile(`\[ +(RUN|OK|FAILED|SKIPPED) +\] ([\w/.]+)`)

var googleTestStatus = map[string]lang.Status{"OK": lang.Passed, "FAILED": lang.Failed, "SKIPPED": lang.Skipped}

func googleTestCases(o outcome) (cases []lang.Case) {
	var running string
	var printed strings.Builder
	for line := range strings.Lines(o.printed) {
		match := googleTestLine.FindStringSubmatch(line)
		switch {
		case match != nil && running == "" && match[1] == "RUN":
			running = match[2]
			printed.Reset()
		case match != nil && running == match[2] && match[1] != "RUN":
			cases = append(cases, innerCase(running, googleTestStatus[match[1]], printed.String()))
			running = ""
		case printed.Len() < lang.MaxOutput:
			printed.WriteString(line)
		}
	}
	if running == "" || strings.Contains(o.printed, truncated) {
		return cases
	}
	last := innerCase(running, lang.Failed, o.reason+"\n"+printed.String())
	last.Cause = lang.Exit
	if o.cause == lang.Hang || o.cause == lang.Panic {
		last.Cause = o.cause
	}
	return append(cases, last)
}

// truncated is how CTest says that it has not kept all of a test's output.
const truncated = "removed since it exceeds the threshold"

var unityLine = regexp.MustCompile(`(?m)^\S+\.(?:c|cc|cpp):\d+:(\w+):(PASS|FAIL|IGNORE)\b.*$`)

var unityStatus = map[string]lang.Status{"PASS": lang.Passed, "FAIL": lang.Failed, "IGNORE": lang.Skipped}

func unityCases(printed string) (cases []lang.Case) {
	for _, match := range unityLine.FindAllStringSubmatch(printed, -1) {
		cases = append(cases, innerCase(match[1], unityStatus[match[2]], match[0]))
	}
	return cases
}

func innerCase(name string, status lang.Status, output string) lang.Case {
	c := lang.Case{Name: name, Status: status}
	if status != lang.Passed {
		c.Output = output
	}
	if status == lang.Failed {
		c.Cause = lang.Assertion
	}
	return c
}

var (
	googleTestCase = regexp.MustCompile(`(?m)^\s*(?:TYPED_)?TEST(?:_[FP])?\(\s*(\w+)\s*,\s*(\w+)\s*\)`)
	titledCase     = regexp.MustCompile(`(?m)^\s*\w*TEST_CASE\w*\s*\((?:[\w:<> ]+,)?\s*"([^"\n]+)"`)
	scenario       = regexp.MustCompile(`(?m)^\s*SCENARIO\(\s*"([^"\n]+)"`)
	unityCase      = regexp.MustCompile(`\bRUN_TEST\(\s*(\w+)|(?m:^void (test\w+)\()`)
)

// writtenCases lists the names of the cases in a test file, as their frameworks report them.
func writtenCases(source string) (names []string) {
	for _, match := range googleTestCase.FindAllStringSubmatch(source, -1) {
		names = append(names, match[1]+"."+match[2])
	}
	names = append(names, lang.Captures(titledCase, source)...)
	for _, title := range lang.Captures(scenario, source) {
		names = append(names, "Scenario: "+title)
	}
	return append(names, lang.Captures(unityCase, source)...)
}
