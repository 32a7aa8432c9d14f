package prover

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/usage"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/project"
)

// ownCommands gives the project's test commands as they are written. To read each test's result, the suites drop
// options that can fail a command, such as a floor for coverage. A slow suite is not run twice.
func (j jobs) ownCommands(ctx context.Context) (all []job, err error) {
	isGreen := j.atHead.anyPassed() && len(j.atHead.cases().with(lang.Failed)) == 0
	if j.wholeTime >= quickSuite || !isGreen {
		return nil, nil
	}
	for i, old := range j.suites {
		now := j.suiteAt(j.headVersion(), i)
		isNarrowed := old.Only != nil || old.Scope != nil
		hasRunAsWritten := old.Runner == generic.Exit && old.AsWritten == nil
		if isNarrowed || hasRunAsWritten {
			continue
		}
		atHead := job{at: j.headVersion(), suite: now, steps: asWritten(now), atBase: asWritten(old)}
		if slices.ContainsFunc(all, atHead.same) { // one script may start several suites
			continue
		}
		hidden, err := j.withOldSetup(ctx, atHead)
		if err != nil {
			return nil, err
		}
		all = slices.Concat(all, []job{atHead}, hidden)
	}
	return all, nil
}

func asWritten(suite lang.Suite) []lang.Step {
	if suite.AsWritten != nil {
		return []lang.Step{*suite.AsWritten}
	}
	return []lang.Step{suite.Step()}
}

// withOldSetup gives the base's command on the head with the base's test set-up, if the change edits either. Where old
// tests are known not to hold, that command is bound to fail.
func (j jobs) withOldSetup(ctx context.Context, own job) ([]job, error) {
	setup := j.change.where(func(f file) bool { return f.touchesSetup() || isCheckScript(f, own.suite) })
	isSameCommand := slices.EqualFunc(own.steps, own.atBase, lang.Step.Same)
	if len(setup) == 0 && isSameCommand || j.proof.Expectations() != nil {
		return nil, nil
	}
	for i, f := range setup {
		if f.class == project.Source {
			setup[i] = newFile(f.path, project.TestSetup, f.before, f.after)
		}
	}
	tree, err := j.change.oldTestsOnNewSource(ctx, setup)
	if err != nil {
		return nil, err
	}
	v, err := j.made(ctx, tree, "head + old test set-up")
	return []job{{at: v, suite: own.suite, steps: own.atBase, atBase: own.atBase, outdated: own.atBase, restored: setup}}, err
}

var checkName = regexp.MustCompile(`(?i)check|lint|verify|validate`)

// isCheckScript reports whether a file is one of the project's own checks, which a suite's command starts.
func isCheckScript(f file, suite lang.Suite) bool {
	name := path.Base(f.path)
	starts := func(step lang.Step) bool { return strings.Contains(step.Line, name) }
	isStarted := slices.ContainsFunc(slices.Concat(suite.Build, suite.Checks), starts)
	return isStarted && f.before != nil && checkName.MatchString(name) && !usage.IsProduct(f.path)
}
