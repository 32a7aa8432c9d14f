package cmake

import (
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

// outcome is how one of CTest's tests ended.
type outcome struct {
	status lang.Status
	cause  lang.Cause
	// reason is CTest's word for it, and printed the test's output.
	reason, printed string
}

// report is what --output-junit writes. Unlike other such reports, it has the output of the tests that passed.
type report struct {
	Tests []struct {
		Name    string `xml:"name,attr"`
		Status  string `xml:"status,attr"`
		Printed string `xml:"system-out"`
		Skipped struct {
			Message string `xml:"message,attr"`
		} `xml:"skipped"`
	} `xml:"testcase"`
}

// readOutcomes gives the outcomes by the tests' names. Older versions only say in their log why a test failed,
// and none writes a report if it is ended early.
func readOutcomes(written []byte, ran lang.Ran, took, hangAfter time.Duration) (map[string][]outcome, []lang.Problem) {
	log := parseLog(ran.Output)
	if ran.TimedOut {
		return log.outcomes(took-log.took >= hangAfter/2), []lang.Problem{{Kind: lang.TimedOut, Output: ran.Output}}
	}
	var r report
	err := xml.Unmarshal(written, &r)
	if err != nil {
		return nil, []lang.Problem{{Kind: lang.Environment, Output: "CTest wrote no report.\n" + ran.Output}}
	}
	outcomes := map[string][]outcome{}
	for _, t := range r.Tests {
		o := outcome{status: lang.Skipped, reason: t.Skipped.Message, printed: t.Printed}
		switch {
		case t.Status == "run":
			o.status = lang.Passed
		case t.Status == "fail":
			o = failure(log.endings[t.Name], t.Printed)
		case strings.HasPrefix(o.reason, "Fixture dependency failed"):
			o.status, o.cause = lang.Failed, lang.Fixture
		}
		outcomes[t.Name] = append(outcomes[t.Name], o)
	}
	return outcomes, nil
}

var failedAssertion = regexp.MustCompile(`Assertion .* ?failed|FAILED:`)

func failure(ending, printed string) outcome {
	o := outcome{status: lang.Failed, cause: lang.Assertion, reason: ending, printed: printed}
	switch {
	case strings.HasPrefix(ending, "Timeout"):
		o.cause = lang.Hang
	case strings.Contains(ending, "SegFault"), strings.Contains(printed, "Sanitizer:"):
		o.cause = lang.Panic
	case strings.Contains(ending, "Exception") && !failedAssertion.MatchString(printed):
		o.cause = lang.Panic
	}
	return o
}

// testLog is what CTest printed while it ran.
type testLog struct {
	// endings gives its words for each test that ended, such as "Passed" or "Exception: SegFault".
	endings map[string]string
	// running is the test that began and did not end.
	running string
	// took is the time of the tests that ended.
	took time.Duration
}

var (
	startLine = regexp.MustCompile(`^ *Start +\d+: (.*)$`)
	endLine   = regexp.MustCompile(`^ *\d+/\d+ +Test +#\d+: (.*)$`)
	duration  = regexp.MustCompile(` +([\d.]+) sec$`)
)

// parseLog reads the log of tests that ran one after the other.
func parseLog(output string) testLog {
	log := testLog{endings: map[string]string{}}
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, "\r\n")
		started := startLine.FindStringSubmatch(line)
		if started != nil {
			log.running = started[1]
			continue
		}
		match := endLine.FindStringSubmatch(line)
		if match == nil || log.running == "" || !strings.HasPrefix(match[1], log.running) {
			continue
		}
		ending := strings.TrimLeft(strings.TrimPrefix(match[1], log.running), " .*")
		timed := duration.FindStringSubmatch(ending)
		if timed != nil {
			seconds, _ := strconv.ParseFloat(timed[1], 64)
			log.took += time.Duration(seconds * float64(time.Second))
			ending = strings.TrimSuffix(ending, timed[0])
		}
		log.endings[log.running] = ending
		log.running = ""
	}
	return log
}

// outcomes stands in for the report. A test's own TIMEOUT overrides the runner's, so the last one may have hung.
func (l testLog) outcomes(lastHung bool) map[string][]outcome {
	outcomes := map[string][]outcome{}
	for name, ending := range l.endings {
		o := failure(ending, "")
		switch {
		case ending == "Passed":
			o = outcome{status: lang.Passed}
		case hasPrefix(ending, "Skipped", "Not Run"):
			o = outcome{status: lang.Skipped, reason: ending}
		}
		outcomes[name] = []outcome{o}
	}
	if l.running != "" && lastHung {
		outcomes[l.running] = []outcome{failure("Timeout", "")}
	}
	return outcomes
}
