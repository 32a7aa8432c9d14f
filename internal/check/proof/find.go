package proof

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/code/shape"
)

// findRed looks for tests that fail on the base's source and pass at head, unless the claim names them.
func (t *trial) findRed(ctx context.Context) error {
	if t.red != nil {
		t.rows = append(slices.Clone(t.red.Runs), t.rows...)
		return nil
	}
	tree, err := t.change.newTestsOnOldSource(ctx)
	if err != nil {
		return err
	}
	v, err := t.made(ctx, tree, newTestsName)
	if err != nil {
		return err
	}
	found, err := t.candidates(ctx, v)
	if t.unreproduced = len(found) == 0; err != nil || t.unreproduced {
		return err
	}
	repro := Repro{Base: t.base, Commit: t.head, Tests: found.names(), Repeat: t.claim.Repeat}
	repro.Files = slices.Concat(found.files(), paths(t.change.where(file.touchesTests)))
	red, err := t.seeRed(ctx, repro, v)
	if err != nil {
		return err
	}
	if red.Verdict != "" {
		t.unreproduced = true
		t.block("not_red", red.Reason, red.Tests, red.Failure)
	} else {
		t.red = &red
	}
	return nil
}

// candidates tries the changed test files, then those that mention a changed fixture or helper, then the whole suite.
func (t *trial) candidates(ctx context.Context, v version) (cases, error) {
	if t.claim.Repeat > 0 { // one run may well pass
		return t.rewrittenTests(t.atHead.cases().with(testrun.Passed)), nil
	}
	if v.commit == t.base {
		return t.turnedGreen(t.atBase), nil
	}
	changed := t.change.where(func(f file) bool { return f.touchesTests() && f.after != nil })
	shared := slices.DeleteFunc(slices.Clone(changed), func(f file) bool {
		return f.class == testrun.Source || slices.Contains(t.atHead.cases().files(), f.path)
	})
	requests := []testrun.Request{{Files: append(paths(changed), t.mentioning(shared)...)}}
	if len(shared) > 0 {
		requests = append(requests, testrun.Request{Timeout: t.Settings.Proof.SuiteTimeout})
	}
	for _, request := range requests {
		what := "changed tests"
		if request.Files == nil {
			what = wholeSuite
		}
		ran, err := t.run(ctx, what, v, request)
		if err != nil {
			return nil, err
		}
		if found := t.turnedGreen(ran); len(found) > 0 {
			return found, nil
		} else if p, slow := ran.problem(testrun.TimedOut); slow && len(ran.cases()) == 0 {
			return nil, tooSlow(ran, p)
		}
	}
	return t.turnedGreen(t.atBase), nil
}

// tooSlow is for a run that was cut off before its first test, which says nothing about the tests.
func tooSlow(ran results, p testrun.Problem) error {
	return brokenEnvironment{"`" + ran.command() + "` ran out of time before any test began. Raise `proof.test_timeout` if the build needs longer.", p.Output}
}

// mentioning lists the test files that name one of the files, or its folder.
func (t *trial) mentioning(files []file) []string {
	return slices.DeleteFunc(t.atHead.cases().files(), func(test string) bool {
		content, _ := t.change.head.ReadFile(test)
		return !slices.ContainsFunc(files, func(f file) bool {
			stem, _, _ := strings.Cut(strings.TrimPrefix(path.Base(f.path), "."), ".")
			return bytes.Contains(content, []byte(stem)) || path.Ext(f.path) != path.Ext(test) && strings.HasPrefix(f.path, path.Dir(test)+"/")
		})
	})
}

// turnedGreen lists the cases that pass at head, and that failed in a run or lacked a name to be built with.
func (t *trial) turnedGreen(before results) cases {
	statuses, passing := before.cases().statuses(), t.atHead.cases().with(testrun.Passed)
	if failed := passing.where(func(c testrun.Case) bool { return statuses[c.ID] == testrun.Failed }); len(failed) > 0 {
		return failed
	}
	return t.rewrittenTests(passing.where(func(c testrun.Case) bool {
		return statuses[c.ID] == "" && slices.ContainsFunc(before.problems(), func(p testrun.Problem) bool { return p.Kind == testrun.MissingName && affects(p, c) })
	}))
}

// rewrittenTests keeps the cases that are new, or whose function has changed.
func (t *trial) rewrittenTests(all cases) cases {
	old, rewritten := t.atBase.cases().statuses(), t.change.rewrittenFunctions()
	return all.where(func(c testrun.Case) bool {
		return old[c.ID] == "" || slices.ContainsFunc(rewritten, func(f function) bool { return f.is(c) })
	})
}

// function is a function or a titled block in a file of tests.
type function struct{ path, name string }

func (f function) is(c testrun.Case) bool {
	return f.name == c.Title() && (c.File == "" || c.File == f.path)
}

// rewrittenFunctions lists the old functions in tests whose meaning has changed.
func (c *change) rewrittenFunctions() []function {
	var rewritten []function
	for _, f := range c.where(file.touchesTests) {
		before, after := shape.Bodies(f.path, f.tests(f.before)), shape.Bodies(f.path, f.tests(f.after))
		for name, body := range before {
			if now, kept := after[name]; kept && now != body {
				rewritten = append(rewritten, function{f.path, name})
			}
		}
	}
	return rewritten
}

// tests is the part of one version of the file that is tests.
func (f file) tests(content []byte) []byte {
	if f.class == testrun.Source {
		return shape.InlineTests(f.path, content)
	}
	return content
}
