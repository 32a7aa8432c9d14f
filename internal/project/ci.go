package project

import (
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// CI is what a project's workflows require of a pull request, as far as that can run with no network.
type CI struct {
	// Jobs leave out installs, and linters other than type checkers. Those that run ordinary tests come first.
	Jobs [][]JobStep
	// LockChecks fail where one of CI's installs would refuse a lockfile that is behind its manifest.
	LockChecks []lang.Step
}

// JobStep is a command of a job. Suite is set if it runs tests.
type JobStep struct {
	lang.Step
	Suite *lang.Suite
}

// Varies reports whether a step runs the tests of an earlier one again, with other variables.
func (s JobStep) Varies(earlier JobStep) bool {
	if s.Suite == nil || earlier.Suite == nil || slices.Equal(s.Suite.Env, earlier.Suite.Env) {
		return false
	}
	return SameButForVariables(*s.Suite, *earlier.Suite)
}

// Judges is false for a step that may only prepare for others.
func (s JobStep) Judges() bool { return s.Suite != nil || ChecksTypes(s.Step) }

func readCI(all []job) (ci CI) {
	required := slices.DeleteFunc(slices.Clone(all), func(j job) bool { return j.setsUp || j.optional })
	slices.SortStableFunc(required, func(a, b job) int { return a.rank() - b.rank() })
	for _, j := range required {
		ci.addLockChecks(j)
		work := j.work()
		if len(work) > 0 {
			ci.Jobs = append(ci.Jobs, work)
		}
	}
	return ci
}

// ciWithoutWorkflows is for a project that is tested by hand, or by another service. Each of its further suites and
// targets is a job.
func ciWithoutWorkflows(suites []lang.Suite, targets []declaration) CI {
	var jobs []job
	for _, target := range targets {
		jobs = append(jobs, job{declaration: target})
	}
	ci := readCI(jobs)
	for _, suite := range suites {
		if !suite.Reserve {
			continue
		}
		var work []JobStep
		for _, build := range suite.Build {
			work = append(work, JobStep{Step: build})
		}
		ci.Jobs = append(ci.Jobs, append(work, JobStep{Step: suite.Step(), Suite: &suite}))
	}
	return ci
}

// Dropped gives the jobs with steps that a later CI no longer requires, each with those that lead up to them.
func (ci CI) Dropped(later CI) (jobs [][]JobStep) {
	for _, job := range ci.Jobs {
		steps := slices.DeleteFunc(slices.Clone(job), func(step JobStep) bool { return step.Judges() && later.requires(step) })
		for len(steps) > 0 && later.requires(steps[len(steps)-1]) {
			steps = steps[:len(steps)-1]
		}
		if len(steps) > 0 {
			jobs = append(jobs, steps)
		}
	}
	return jobs
}

// requires reports whether a job runs a step's tests with the same options, since another option may leave some out.
func (ci CI) requires(step JobStep) bool {
	if step.Suite == nil {
		isSame := func(other JobStep) bool { return other.Same(step.Step) }
		return slices.ContainsFunc(slices.Concat(ci.Jobs...), isSame)
	}
	return slices.ContainsFunc(slices.Concat(ci.Jobs...), func(other JobStep) bool {
		if other.Suite == nil || other.Dir != step.Dir || other.Suite.Command != step.Suite.Command {
			return false
		}
		if !slices.Equal(other.Suite.Tail, step.Suite.Tail) {
			return false
		}
		runsAll := len(other.Suite.Targets) == 0
		return runsAll || len(step.Suite.Targets) > 0 && isSubset(step.Suite.Targets, other.Suite.Targets)
	})
}

func (ci *CI) addLockChecks(j job) {
	for _, c := range j.commands {
		if c.toolchain == nil || c.toolchain.LockCheck == nil || c.optional {
			continue
		}
		step := lang.Step{Dir: c.Dir, Line: c.toolchain.LockCheck(c.Command), Source: c.Source}
		if step.Line != "" && !slices.ContainsFunc(ci.LockChecks, step.Same) {
			ci.LockChecks = append(ci.LockChecks, step)
		}
	}
}

func (in declaration) name() string {
	_, name, _ := strings.Cut(in.source, ", job ")
	return name
}

// rank is the lower, the likelier a job is to show a fault soon.
func (j job) rank() int {
	switch {
	case !has(j.commands, lang.Tests):
		return 2
	case sideJob.MatchString(j.name()):
		return 1
	}
	return 0
}

// work lists what a job builds, runs and tests, but for what it releases.
func (j job) work() (found []JobStep) {
	onlyLints := roleOfName(j.name()) == lang.Checks // its unknown programs are linters too
	for _, c := range j.commands {
		switch {
		case c.optional:
		case c.role == lang.Tests:
			found = append(found, JobStep{Step: c.suite.Step(), Suite: &c.suite})
		case c.role <= lang.Checks && (c.compiles() || ChecksTypes(c.Step())):
			found = append(found, JobStep{Step: c.Step()})
		case onlyLints:
		case c.role == lang.Builds:
			found = append(found, JobStep{Step: c.Step()})
		case len(found) > 0 && c.failsOnEdits():
			found = append(found, JobStep{Step: c.unstaged().Step()})
		}
	}
	return found
}

func (c command) compiles() bool { return c.toolchain != nil && c.Is(c.toolchain.Compilers...) }

// failsOnEdits reports whether a command fails if earlier steps have changed a file, as a generator does to a stale one.
func (c command) failsOnEdits() bool { return c.Is("git diff") && c.Has("--exit-code", "--quiet") }

// unstaged has git compare the work tree, since nothing can be staged in the sandbox.
func (c command) unstaged() command {
	c.Words = slices.DeleteFunc(slices.Clone(c.Words), func(word string) bool { return word == "--cached" || word == "--staged" })
	return c
}

// ChecksTypes reports whether a step runs a type checker.
func ChecksTypes(step lang.Step) bool {
	checkers := known.Gather(func(toolchain *lang.Toolchain) []string { return toolchain.TypeCheckers })
	return slices.ContainsFunc(strings.Fields(step.Line), func(word string) bool { return slices.Contains(checkers, word) })
}
