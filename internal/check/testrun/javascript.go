package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	jsMissing = regexp.MustCompile(`TypeError: (?:\(0 , )?(?:[\w$]+\.)*([\w$]+)\)? is not a (?:function|constructor)|ReferenceError: ([\w$]+) is not defined|` +
		`(?:does not provide an export named|has no exported member|Named export) '([\w$]+)'|error: '(?:[\w$]+\.)*([\w$]+) is not a (?:function|constructor)'`)
	jsNoModule  = regexp.MustCompile(`(?:Cannot find (?:module|package)|Failed to (?:load url|resolve import)) ['"]?([^\s'"]+)`)
	jsSyntax    = regexp.MustCompile(`SyntaxError|Transform failed|Failed to parse|Parse failure`)
	jsAssertion = regexp.MustCompile(`AssertionError|ERR_ASSERTION|expect\(|Snapshot|(?m)^\s*(compare|operator|diff|expected|wanted):`)
	jsTimeout   = regexp.MustCompile(`Exceeded timeout of|Test timed out|testTimeoutFailure|timeout!`)
	jsThrown    = regexp.MustCompile(`\b(Type|Range|Reference|Syntax)Error\b|tapCaught|failureType: '(uncaught|unhandled|testCode)`)
)

// jsFiles finds the files that hold the requested tests.
func jsFiles(j *job) []string {
	files := slices.Clone(j.Files)
	for _, test := range j.Tests {
		file, _, _ := strings.Cut(strings.TrimPrefix(strings.ReplaceAll(test, " › ", nest), "./"), nest)
		if j.exists(file) {
			files = append(files, file)
		} else {
			files = append(files, j.Hints...)
		}
	}
	return slices.DeleteFunc(j.own(files), func(file string) bool { return Classify(file) != TestCode })
}

// jsFailure tells why a test failed from what its runner printed.
func jsFailure(c *Case) {
	c.Status, c.Cause = Failed, Assertion
	modules := captures(jsNoModule, c.Output)
	switch {
	case jsTimeout.MatchString(c.Output):
		c.Cause = Hang
	case len(modules) > 0 && !jsOwnModule(modules[0]):
		c.Cause = Dependency
	case jsAssertion.MatchString(c.Output):
	case jsThrown.MatchString(c.Output), len(modules) > 0:
		c.Cause, c.Missing = Panic, append(modules, captures(jsMissing, c.Output)...)
	}
}

func jsOwnModule(name string) bool { return strings.HasPrefix(name, ".") || path.IsAbs(name) }

// jsProblem sorts the error of a file that did not load.
func jsProblem(file, output string) Problem {
	modules := captures(jsNoModule, output)
	p := Problem{Kind: Build, File: file, Output: output, Missing: append(modules, captures(jsMissing, output)...)}
	switch {
	case len(modules) > 0 && !jsOwnModule(modules[0]):
		p.Kind = Environment
	case len(p.Missing) > 0:
		p.Kind = MissingName
	case jsSyntax.MatchString(output):
		p.Kind = Syntax
	}
	return p
}

// jsHang blames the named tests of files that never ended. A busy loop stops a runner's own timers and
// its reporting, so there is nothing else to go by.
func jsHang(j *job, r ran, files []string) {
	blamed := false
	for _, file := range files {
		for _, test := range j.Tests {
			c := Case{Name: file + nest + strings.TrimPrefix(test, file+nest), File: file, Runner: j.suite.Runner, Status: Failed, Cause: Hang}
			reported := slices.ContainsFunc(j.result.Cases, func(other Case) bool { return other.Name == c.Name })
			if c.Output = "The test's file did not end in time."; !reported && strings.Contains(string(read(j.tree, file)), c.Title()) {
				j.result.Cases, blamed = append(j.result.Cases, c), true
			}
		}
	}
	if !blamed {
		j.broke(r, "")
	}
}
