package prover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

// results has one entry for each suite. That of a suite that was not started is empty.
type results []lang.Result

type cases []lang.Case

func (r results) cases() cases {
	var all cases
	for _, result := range r {
		all = append(all, result.Cases...)
	}
	return all
}

func (r results) problems() []lang.Problem {
	var all []lang.Problem
	for _, result := range r {
		all = append(all, result.Problems...)
	}
	return all
}

// problem finds the first problem of one of the kinds.
func (r results) problem(kinds ...lang.Kind) (lang.Problem, bool) {
	for _, p := range r.problems() {
		if slices.Contains(kinds, p.Kind) {
			return p, true
		}
	}
	return lang.Problem{}, false
}

// keptFromRunning reports whether a runner says that a test was not built for want of a name.
func (r results) keptFromRunning(name string) bool {
	return slices.ContainsFunc(r.problems(), func(p lang.Problem) bool {
		return p.Kind == lang.MissingName && slices.Contains(p.Tests, name)
	})
}

func (r results) anyPassed() bool {
	return slices.ContainsFunc(r.cases(), func(c lang.Case) bool { return c.Status == lang.Passed })
}

func (r results) failedBuilds() (all []lang.Failure) {
	for _, result := range r {
		for _, failure := range result.FailedBuilds {
			if !slices.Contains(all, failure) {
				all = append(all, failure)
			}
		}
	}
	return all
}

// trouble is all that went wrong: what failed builds printed, and then the tests.
func (r results) trouble() string {
	var parts []string
	for _, failure := range r.failedBuilds() {
		parts = append(parts, "$ "+failure.Line+"\n"+strings.TrimSpace(failure.Output))
	}
	parts = append(parts, r.output(r.cases().with(lang.Failed)))
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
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

func (r results) took() (sum time.Duration) {
	for _, result := range r {
		sum += result.Took
	}
	return sum
}

func (r results) tally() string {
	var parts []string
	all := r.cases()
	for _, status := range []lang.Status{lang.Failed, lang.Passed, lang.Skipped} {
		count := len(all.with(status))
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, status))
		}
	}
	problems := r.problems()
	if len(problems) > 0 {
		parts = append(parts, problemWords[problems[0].Kind])
	} else if parts == nil {
		return "no test ran"
	}
	return strings.Join(parts, ", ")
}

var problemWords = map[lang.Kind]string{
	lang.MissingName: "a name is missing", lang.Syntax: "syntax error", lang.Build: "did not build or load",
	lang.Environment: "could not run", lang.Incomplete: "ended early", lang.TimedOut: "ran out of time",
	lang.Outside: "failed outside any test",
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
		parts = append(
			parts,
			fmt.Sprintf("%d more failed: %s", len(unshown), text.Line(strings.Join(unshown, ", "), 600)),
		)
	}
	for _, p := range r.problems() {
		if len(parts) < 3 {
			parts = append(parts, strings.Trim(p.Output, "\n"))
		}
	}
	return strings.Join(parts, "\n\n")
}

// evidence says in a few lines why each of the first tests failed, or else what kept them from running.
func (r results) evidence(failed cases, code string) string {
	const maxShown = 5
	failed = failed.innermost() // a test that only fails through those within it has nothing to add
	var all strings.Builder
	for _, c := range failed[:min(len(failed), maxShown)] {
		failure := evidence.Read(c.Runner, c.Output, code)
		if c.Cause == lang.Hang {
			failure = evidence.Failure{Lines: []string{"It did not end in time."}}
		}
		all.WriteString(c.Name + "\n" + failure.String())
	}
	if len(failed) > maxShown {
		fmt.Fprintf(&all, "and %d more\n", len(failed)-maxShown)
	}
	problems := r.problems()
	if len(failed) == 0 && len(problems) > 0 {
		p := problems[0]
		failure := evidence.Failure{Lines: evidence.Read("", p.Output, "").Lines}
		all.WriteString(place(p, r.command()) + "\n" + failure.String())
	}
	return text.Cut(strings.TrimRight(all.String(), "\n"), proof.MaxDetail)
}

// place names a problem in a line.
func place(p lang.Problem, command string) string {
	if p.File == "" && p.Package == "." {
		return "the root package: " + problemWords[p.Kind]
	}
	const maxCommand = 80
	return cmp.Or(p.File, p.Package, text.Line(command, maxCommand)) + ": " + problemWords[p.Kind]
}

func (c cases) where(keep func(lang.Case) bool) (kept cases) {
	for _, one := range c {
		if keep(one) {
			kept = append(kept, one)
		}
	}
	return kept
}

func (c cases) without(others cases) cases {
	known := others.statuses()
	return c.where(func(one lang.Case) bool { return known[one.ID] == "" })
}

func (c cases) among(others cases) cases {
	known := others.statuses()
	return c.where(func(one lang.Case) bool { return known[one.ID] != "" })
}

// titled keeps the cases whose function is one of these.
func (c cases) titled(functions map[function]bool) cases {
	return c.where(func(one lang.Case) bool {
		return slices.ContainsFunc(one.Titles(), func(title string) bool { return functions[function{one.File, title}] })
	})
}

func (c cases) with(status lang.Status) cases {
	return c.where(func(one lang.Case) bool { return one.Status == status })
}

// innermost leaves out the cases that hold another of them, unless there are too many to compare.
func (c cases) innermost() cases {
	if len(c) > maxNames {
		return c
	}
	parents := map[string]bool{}
	for _, one := range c {
		for end := range len(one.Name) {
			if one.Naming.Under(one.Name, one.Name[:end]) {
				parents[one.Name[:end]] = true
			}
		}
	}
	return c.where(func(one lang.Case) bool { return !parents[one.Name] })
}

// live keeps the cases that ran.
func (c cases) live() cases {
	return c.where(func(one lang.Case) bool { return one.Status != lang.Skipped })
}

// named keeps the cases that the names select. A whole command only stands in for a test that no runner has reported.
func (c cases) named(names ...string) cases {
	selected := c.where(func(one lang.Case) bool { return slices.ContainsFunc(names, one.Matches) })
	reported := selected.reported()
	if len(reported) == len(selected) {
		return selected
	}
	for _, name := range names {
		if !slices.ContainsFunc(reported, func(one lang.Case) bool { return one.Matches(name) }) {
			return selected
		}
	}
	return reported
}

// reported leaves out the commands that stand in for their tests.
func (c cases) reported() cases {
	return c.where(func(one lang.Case) bool { return !one.Naming.StandsIn })
}

// statuses maps ids to statuses. That of a case which did not run is empty.
func (c cases) statuses() map[string]lang.Status {
	byID := make(map[string]lang.Status, len(c))
	for _, one := range c {
		byID[one.ID] = one.Status
	}
	return byID
}

func (c cases) ids() []string { return c.list(func(one lang.Case) string { return one.ID }) }

func (c cases) files() []string { return c.list(func(one lang.Case) string { return one.File }) }

// names leaves out those that another of the names selects too.
func (c cases) names() []string {
	all := map[string]bool{}
	for _, one := range c {
		all[one.Name] = true
	}
	return c.list(func(one lang.Case) string {
		for end := range len(one.Name) {
			if all[one.Name[:end]] && one.Matches(one.Name[:end]) {
				return ""
			}
		}
		return one.Name
	})
}

// sample keeps the cases of at most so many names. It takes one row of each test function before a second of any.
func (c cases) sample(most int) cases {
	families := map[string]string{}
	for _, one := range c {
		families[one.Name] = one.Family()
	}
	var firsts, others []string
	seen := map[string]bool{}
	for _, name := range c.names() {
		if seen[families[name]] {
			others = append(others, name)
		} else {
			firsts = append(firsts, name)
		}
		seen[families[name]] = true
	}
	names := append(firsts, others...)
	return c.named(names[:min(len(names), most)]...)
}

// families names the test functions of the cases. The name of a row may hold the time, so it selects nothing twice.
func (c cases) families() []string {
	whole := slices.Clone(c)
	for i := range whole {
		whole[i].Name = whole[i].Family()
	}
	return whole.names()
}

// list gives each distinct value that is not empty once, in order.
func (c cases) list(of func(lang.Case) string) []string {
	var values []string
	seen := map[string]bool{"": true}
	for _, one := range c {
		value := of(one)
		if !seen[value] {
			values, seen[value] = append(values, value), true
		}
	}
	return values
}

// maxNames is how many tests are asked for by name. More are run by their files, or with the whole suite.
const maxNames = 100

// request runs these cases again, and as few others as it can.
func (c cases) request() lang.Request {
	names := c.families()
	inUnknownFile := slices.ContainsFunc(c, func(one lang.Case) bool { return one.File == "" })
	switch {
	case len(names) <= maxNames:
		packages := c.list(func(one lang.Case) string { return one.Package })
		return lang.Request{Tests: names, Hints: c.files(), Packages: packages}
	case inUnknownFile:
		return lang.Request{}
	}
	return lang.Request{Files: c.files()}
}

// stops reports whether a problem of the run can have kept a case from running, and gives the first such.
func stops(problems []lang.Problem, c lang.Case) (lang.Problem, bool) {
	at := slices.IndexFunc(problems, func(p lang.Problem) bool { return affects(p, c) })
	if at < 0 {
		return lang.Problem{}, false
	}
	return problems[at], true
}

// affects reports whether a problem can have kept a case from running.
func affects(p lang.Problem, c lang.Case) bool {
	if p.Kind == lang.Outside {
		return false
	}
	return p.File == "" && p.Package == "" || p.File != "" && p.File == c.File ||
		p.Package != "" && p.Package == c.Package
}
