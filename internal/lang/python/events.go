package python

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

const nothingToMock = "does not have the attribute"

var (
	pythonMissing = regexp.MustCompile(
		`cannot import name '(\w+)'|(?:module '[\w.]+'|type object '\w+'|'[A-Z]\w*' object) has no attribute '(\w+)'|` +
			`name '(\w+)' is not defined|(\w+)\(\) (?:got an unexpected keyword|takes .* positional)|` + nothingToMock + ` '(\w+)'`,
	)
	pythonNoModule = regexp.MustCompile(`No module named '([\w.]+)'`)
	pythonSyntax   = regexp.MustCompile(`(?m)^E\s+(Syntax|Indentation|Tab)Error`)
)

var failures = lang.FailureRules{
	Comparisons: []string{
		`(?m)^E\s+(?:AssertionError: )?assert (?P<actual>.+?) (?:==|is) (?P<expected>.+)$`,
		`(?m)AssertionError: (?:\w+ differ: )?(?P<actual>.+?) (?:!=|is not) (?P<expected>.+)$`,
		`Expected:\n\s+(?P<expected>.+)\nGot:\n\s+(?P<actual>.+)`,
	},
	Noise: `(?m)^(/|\.\./|<).*:\d+: in .*(\n    .*)*|^  File "[/<].*(\n    .*)*|^Traceback \(most.*|^[ ~]*\^[ ~^]*$|` +
		`^E\s+(Use -v to get.*)?$|^(_ )+_? ?$|^ImportError while importing test module .*|^Hint: make sure .*|^Traceback:$`,
}

// event is what the plug-ins write.
type event struct {
	Event, Name, File, Outcome, Output, Message string
	// SubTest is set if the event is about one of the test's sub-tests.
	SubTest string
	// Own is set if the test's own file raised the exception.
	Asserted, Own, Hung bool
	Status              int
}

// record adds what a report holds, and reports whether a test ended the process.
func record(j *lang.Job, r lang.Ran, report []byte, first bool) (crashed bool) {
	open, finished := map[string]*lang.Case{}, false
	for line := range bytes.Lines(report) {
		var e event
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		file, _, _ := strings.Cut(cmp.Or(e.File, e.Name), "::")
		switch c := open[e.Name]; {
		case e.Event == "finish":
			const interrupted, noTests = 2, 5
			finished = e.Status < interrupted || e.Status == noTests || len(j.Result.Problems) > 0
		case e.Event == "uncollected" && first && e.Outcome == "skipped":
			j.Result.Cases = append(
				j.Result.Cases,
				lang.Case{Name: e.Name, File: file, Status: lang.Skipped, Output: e.Output},
			)
		case e.Event == "uncollected" && first:
			j.Problem(loadProblem(j, file, e.Output))
		case e.Event == "start":
			open[e.Name] = &lang.Case{Name: e.Name, File: file}
		case c != nil:
			e.apply(j, c)
			if e.Event == "teardown" && c.Status != "" {
				j.Result.Cases = append(j.Result.Cases, *c)
				delete(open, e.Name)
			}
		}
	}
	switch {
	case r.TimedOut:
		j.Broke(r, "")
	case len(open) > 0:
		for _, c := range open {
			c.Status = lang.Failed
			c.Cause = lang.Exit
			c.Output = r.Output
			j.Result.Cases = append(j.Result.Cases, *c)
		}
		return true
	case !finished && strings.Contains(r.Output, "while loading conftest"):
		j.Problem(loadProblem(j, "", r.Output))
	case !finished && len(j.Result.Cases) > 0:
		j.Problem(lang.Problem{Kind: lang.Incomplete, Output: r.Output})
	case !finished:
		j.Broke(r, "")
	}
	return false
}

// apply adds the outcome of one of a test's three parts. A failure is never taken back.
func (e event) apply(j *lang.Job, c *lang.Case) {
	if e.SubTest != "" && e.Outcome == "failed" {
		c.Faults = append(c.Faults, lang.Steady(e.SubTest))
	}
	switch {
	case c.Status == lang.Failed:
	case e.Outcome == "skipped":
		c.Status, c.Output = lang.Skipped, e.Output
	case e.Outcome == "passed" && e.Event == "call" && c.Status == "":
		c.Status = lang.Passed
	case e.Outcome != "passed":
		c.Status = lang.Failed
		c.Cause = lang.Panic
		c.Output = e.Output
		module := lang.Captures(pythonNoModule, e.Message)
		switch {
		case len(module) > 0 && !ownModule(j, module[0]):
			c.Cause, c.Missing = lang.Dependency, module
		case e.Event != "call":
			c.Cause = lang.Fixture
		case e.Hung:
			c.Cause = lang.Hang
		case e.Asserted:
			c.Cause = lang.Assertion
		case e.Own, strings.Contains(e.Message, nothingToMock):
			c.Missing = append(module, lang.Captures(pythonMissing, e.Message)...)
		}
	}
}

func loadProblem(j *lang.Job, file, output string) lang.Problem {
	return explainWith(output, file, func(module string) bool { return ownModule(j, module) })
}

// explain sorts the output of a script, of whose project nothing is known.
func explain(output string) lang.Problem {
	if !strings.Contains(output, "Traceback (most recent call last)") {
		return lang.Problem{Kind: lang.Build, Output: output}
	}
	return explainWith(output, "", func(module string) bool { return strings.Contains(module, ".") })
}

func explainWith(output, file string, isOwn func(module string) bool) lang.Problem {
	p := lang.Problem{Kind: lang.Build, File: file, Output: output}
	modules := lang.Captures(pythonNoModule, output)
	p.Missing = append(modules, lang.Captures(pythonMissing, output)...)
	switch {
	case pythonSyntax.MatchString(output):
		p.Kind, p.Missing = lang.Syntax, nil
	case len(modules) > 0 && !isOwn(modules[0]):
		p.Kind = lang.Environment
	case len(p.Missing) > 0:
		p.Kind = lang.MissingName
	}
	return p
}

// ownModule reports whether a module that was not found would be part of one of the project's packages.
func ownModule(j *lang.Job, module string) bool {
	top, _, nested := strings.Cut(module, ".")
	return nested && (j.Exists(path.Join(j.Suite.Dir, top)) || j.Exists(path.Join(j.Suite.Dir, "src", top)))
}
