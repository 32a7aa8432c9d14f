package proof

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/text"
)

// results has one entry for each suite. That of a suite that was not started is empty.
type results []testrun.Result

type cases []testrun.Case

func (r results) cases() cases {
	var all cases
	for _, result := range r {
		all = append(all, result.Cases...)
	}
	return all
}

func (r results) problems() []testrun.Problem {
	var all []testrun.Problem
	for _, result := range r {
		all = append(all, result.Problems...)
	}
	return all
}

// problem finds the first problem of one of the kinds.
func (r results) problem(kinds ...testrun.Kind) (testrun.Problem, bool) {
	for _, p := range r.problems() {
		if slices.Contains(kinds, p.Kind) {
			return p, true
		}
	}
	return testrun.Problem{}, false
}

func (r results) command() string {
	var commands []string
	for _, result := range r {
		if result.Command != "" {
			commands = append(commands, result.Command)
		}
	}
	if len(commands) > 1 {
		return "(" + strings.Join(commands, "); (") + ")"
	}
	return strings.Join(commands, "")
}

func (r results) tally() string {
	var parts []string
	for _, status := range []testrun.Status{testrun.Failed, testrun.Passed, testrun.Skipped} {
		if count := len(r.cases().with(status)); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, status))
		}
	}
	if problems := r.problems(); len(problems) > 0 {
		parts = append(parts, problemWords[problems[0].Kind])
	} else if parts == nil {
		return "no test ran"
	}
	return strings.Join(parts, ", ")
}

var problemWords = map[testrun.Kind]string{
	testrun.MissingName: "a name is missing", testrun.Syntax: "syntax error", testrun.Build: "did not build or load",
	testrun.Environment: "could not run", testrun.Incomplete: "ended early", testrun.TimedOut: "ran out of time",
}

// output is what the failures and problems printed, first ones first.
func (r results) output(failed cases) string {
	var parts []string
	var unshown []string
	for _, c := range failed {
		if strings.TrimSpace(c.Output) != "" && len(parts) < 3 {
			parts = append(parts, c.Name+"\n"+strings.Trim(c.Output, "\n"))
		} else if len(parts) >= 3 {
			unshown = append(unshown, c.Name)
		}
	}
	if unshown != nil {
		parts = append(parts, fmt.Sprintf("%d more failed: %s", len(unshown), text.Line(strings.Join(unshown, ", "), 600)))
	}
	for _, p := range r.problems() {
		if len(parts) < 3 {
			parts = append(parts, strings.Trim(p.Output, "\n"))
		}
	}
	return strings.Join(parts, "\n\n")
}

func (c cases) where(keep func(testrun.Case) bool) cases {
	return slices.DeleteFunc(slices.Clone(c), func(one testrun.Case) bool { return !keep(one) })
}

func (c cases) with(status testrun.Status) cases {
	return c.where(func(one testrun.Case) bool { return one.Status == status })
}

func (c cases) named(names ...string) cases {
	return c.where(func(one testrun.Case) bool { return slices.ContainsFunc(names, one.Matches) })
}

// statuses maps ids to statuses. That of a case which did not run is empty.
func (c cases) statuses() map[string]testrun.Status {
	byID := make(map[string]testrun.Status, len(c))
	for _, one := range c {
		byID[one.ID] = one.Status
	}
	return byID
}

func (c cases) ids() []string { return c.list(func(one testrun.Case) string { return one.ID }) }

func (c cases) files() []string { return c.list(func(one testrun.Case) string { return one.File }) }

// names leaves out those that another of the names selects too.
func (c cases) names() []string {
	all := c.list(func(one testrun.Case) string { return one.Name })
	return c.where(func(one testrun.Case) bool {
		return !slices.ContainsFunc(all, func(name string) bool {
			return len(name) < len(one.Name) && strings.HasPrefix(one.Name, name) && one.Matches(name)
		})
	}).list(func(one testrun.Case) string { return one.Name })
}

// list gives each distinct value that is not empty once, in order.
func (c cases) list(of func(testrun.Case) string) []string {
	var values []string
	seen := map[string]bool{"": true}
	for _, one := range c {
		if value := of(one); !seen[value] {
			values, seen[value] = append(values, value), true
		}
	}
	return values
}

// request runs these cases again.
func (c cases) request() testrun.Request { return testrun.Request{Tests: c.names(), Hints: c.files()} }

// affects reports whether a problem can have kept a case from running.
func affects(p testrun.Problem, c testrun.Case) bool {
	return p.File == "" && p.Package == "" || p.File != "" && p.File == c.File || p.Package != "" && p.Package == c.Package
}
