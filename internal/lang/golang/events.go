package golang

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// goReport is what `go test -json` said of one package.
type goReport struct {
	importPath string
	status     lang.Status
	// summed is set if the test binary got as far as its last line.
	summed  bool
	unbuilt bool
	build   string
	output  strings.Builder
	tests   []*goTest
	byName  map[string]*goTest
}

type goTest struct {
	name   string
	status lang.Status
	paused bool
	output strings.Builder
}

// printed is the output of the package and of all its tests.
func (r *goReport) printed() string {
	var all strings.Builder
	all.WriteString(r.output.String())
	for _, test := range r.tests {
		all.WriteString(test.output.String())
	}
	return all.String()
}

// panicIn reports whether the panic was printed within the test's family.
func (r *goReport) panicIn(name string) bool {
	family := strings.Split(name, "/")[0] + "/"
	return slices.ContainsFunc(r.tests, func(t *goTest) bool {
		return strings.HasPrefix(t.name+"/", family) && goPanic.MatchString(t.output.String())
	}) || goPanic.MatchString(r.output.String())
}

// parseGo also returns the lines that are no events.
func parseGo(output string) (reports []*goReport, loose string) {
	var other strings.Builder
	byPath, builds := map[string]*goReport{}, map[string]string{}
	for line := range strings.Lines(output) {
		var e struct{ Action, Package, Test, Output, ImportPath, FailedBuild string }
		if json.Unmarshal([]byte(line), &e) != nil || e.Package == "" {
			builds[e.ImportPath] += e.Output
			if e.Action == "" {
				other.WriteString(line)
			}
			continue
		}
		report := byPath[e.Package]
		if report == nil {
			report = &goReport{importPath: e.Package, byName: map[string]*goTest{}}
			byPath[e.Package], reports = report, append(reports, report)
		}
		status := map[string]lang.Status{"pass": lang.Passed, "fail": lang.Failed, "skip": lang.Skipped}[e.Action]
		if e.Test == "" {
			report.output.WriteString(e.Output)
			report.status, report.build = cmp.Or(
				status,
				report.status,
			), cmp.Or(
				report.build,
				builds[cmp.Or(e.FailedBuild, "-")],
			)
			report.summed = report.summed || e.Output == "PASS\n" || e.Output == "FAIL\n"
			report.unbuilt = report.unbuilt || strings.HasSuffix(e.Output, " [build failed]\n") ||
				strings.HasSuffix(e.Output, " [setup failed]\n")
			continue
		}
		test := report.byName[e.Test]
		if test == nil {
			test = &goTest{name: e.Test}
			report.byName[e.Test], report.tests = test, append(report.tests, test)
		}
		if !goFraming.MatchString(e.Output) {
			test.output.WriteString(e.Output)
		}
		if e.Action == "pause" || e.Action == "cont" {
			test.paused = e.Action == "pause"
		}
		// Code can print a result of its own, so a later one never improves on an earlier.
		if test.status == "" || status == lang.Failed || status == lang.Skipped && test.status == lang.Passed {
			test.status = status
		}
	}
	return reports, other.String()
}

var resultLines = regexp.MustCompile(`"Action":"[^o]|"Output":"(PASS|FAIL|panic: |fatal error: )`)

var failures = lang.FailureRules{
	Comparisons: []string{
		`expected *: (?P<expected>.+)\n\s*actual *: (?P<actual>.+)`,
		`(?i)\b(?:got|have|actual)\b:?\s+(?P<actual>.+?)[,;]?\s+(?:but )?(?:want|wanted|expected)\b:?\s+(?P<expected>.+)`,
		`(?i)\b(?:want|wanted|expected)\b:?\s+(?P<expected>.+?)[,;]?\s+(?:but )?(?:got|have|actual)\b:?\s+(?P<actual>.+)`,
		` = (?P<actual>.+?)[,;] (?:want|expected):? (?P<expected>.+)`,
	},
	// A frame of the repository's own has lost its leading slash with the checkout's path.
	Noise: `(?m)^\S.*\n\t/.*$|^goroutine \d+ .*$|^\[signal .*$| \+0x[0-9a-f]+$`,
}

var goFraming = regexp.MustCompile(`^\s*(=== (RUN|PAUSE|CONT|NAME)|--- (PASS|FAIL|SKIP):) `)

var reportedLine = regexp.MustCompile(`(?m)^\s+\S+_test\.go:\d+: `)

// faults numbers what a test reported. Its words cannot name the row of a table, since they hold the wrong result too.
func faults(output string) (names []string) {
	const most = 1000
	for i := range reportedLine.FindAllStringIndex(output, most) {
		names = append(names, strconv.Itoa(i))
	}
	return names
}
