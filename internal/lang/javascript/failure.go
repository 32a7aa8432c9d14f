package javascript

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	jsMissing = regexp.MustCompile(
		`TypeError: (?:\(0 , )?(?:[\w$]+\.)*([\w$]+)\)? is not a (?:function|constructor)|ReferenceError: ([\w$]+) is not defined|` +
			`(?:does not provide an export named|has no exported member|Named export) '([\w$]+)'|error: '(?:[\w$]+\.)*([\w$]+) is not a (?:function|constructor)'`,
	)
	jsNoModule = regexp.MustCompile(
		`(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?([^\s'"]+)`,
	)
	jsSyntax    = regexp.MustCompile(`SyntaxError|Transform failed|Failed to parse|Parse failure`)
	jsAssertion = regexp.MustCompile(
		`AssertionError|ERR_ASSERTION|assertion: |expect\(|Snapshot|(?m)^\s*(compare|operator|diff|expected|wanted):`,
	)
	jsTimeout = regexp.MustCompile(
		`Exceeded timeout of|Timeout of \d+ms exceeded|Test timed out|testTimeoutFailure|timeout!`,
	)
	jsThrown = regexp.MustCompile(
		`\b(Type|Range|Reference|Syntax)Error\b|tapCaught|failureType: '(uncaught|unhandled|testCode)`,
	)
)

var failures = lang.FailureRules{
	Comparisons: []string{
		`Expected[\w ]*: +(?P<expected>.+)\nReceived[\w ]*: +(?P<actual>.+)`,
		`(?m)^\s*expected: +(?P<expected>[^|>\s].*)\n\s*actual: +(?P<actual>[^|>\s].*)`,
		`(?m)^\s*actual: +(?P<actual>[^|>\s].*)\n\s*expected: +(?P<expected>[^|>\s].*)`,
		`(?m)expected (?P<actual>.+?) to (?:be|(?:deeply |strictly )?equal) (?P<expected>.+?)(?: // .*)?$`,
		`(?m)^(?:.*\]: )?\s*(?P<actual>\S.*?) (?:!==|==) (?P<expected>.+)$`,
		`(?m)^\s*\+ (?P<actual>[^a].*)\n\s*- (?P<expected>.+)`,
	},
	Noise: `(?m)^.*(node_modules/.*:\d|\bnode:[\w/]+:\d|\(<anonymous>\)|\(index \d+\)).*$|` +
		`^\s*(---|\.\.\.|not ok \d.*|(- |file: |url: )?\S*node_modules/\S*)$|` +
		`^\s*(duration_ms|type|location|failureType|code|name|operator|stack|generatedMessage): .*$|^\s*error: \|-$`,
}

// markFailed tells why a test failed from what its runner printed.
func markFailed(c *lang.Case) {
	c.Status, c.Cause = lang.Failed, lang.Assertion
	modules := lang.Captures(jsNoModule, c.Output)
	switch {
	case jsTimeout.MatchString(c.Output):
		c.Cause = lang.Hang
	case len(modules) > 0 && !jsOwnModule(modules[0]):
		c.Cause, c.Missing = lang.Dependency, modules
	case jsAssertion.MatchString(c.Output):
	case jsThrown.MatchString(c.Output), len(modules) > 0:
		c.Cause, c.Missing = lang.Panic, append(modules, lang.Captures(jsMissing, c.Output)...)
	}
}

func jsOwnModule(name string) bool { return strings.HasPrefix(name, ".") || path.IsAbs(name) }

// loadProblem sorts the error of a file that did not load.
func loadProblem(file, output string) lang.Problem {
	modules := lang.Captures(jsNoModule, output)
	p := lang.Problem{
		Kind:    lang.Build,
		File:    file,
		Output:  output,
		Missing: append(modules, lang.Captures(jsMissing, output)...),
	}
	switch {
	case len(modules) > 0 && !jsOwnModule(modules[0]):
		p.Kind = lang.Environment
	case len(p.Missing) > 0:
		p.Kind = lang.MissingName
	case jsSyntax.MatchString(output):
		p.Kind = lang.Syntax
	}
	return p
}

// blameHang blames the named tests of files that never ended. A busy loop stops a runner's own timers and
// its reporting, so there is nothing else to go by.
func blameHang(j *lang.Job, r lang.Ran, files []string) {
	blamed := false
	for _, file := range files {
		for _, test := range j.Tests {
			c := lang.Case{
				Name:   file + nest + strings.TrimPrefix(test, file+nest),
				File:   file,
				Naming: &naming,
				Status: lang.Failed,
				Cause:  lang.Hang,
			}
			reported := slices.ContainsFunc(j.Result.Cases, func(other lang.Case) bool { return other.Name == c.Name })
			c.Output = "The test's file did not end in time."
			if !reported && strings.Contains(string(lang.Read(j.Tree, file)), c.Title()) {
				j.Result.Add(c)
				blamed = true
			}
		}
	}
	switch {
	case blamed:
	case len(files) == 1:
		j.Broke(r, files[0])
	default:
		j.Broke(r, "")
	}
}
