package proof

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// findRed looks for tests that fail on the base's source and pass at head, unless the claim names them.
func (t *trial) findRed(ctx context.Context) error {
	if t.red != nil {
		t.rows = append(slices.Clone(t.red.Runs), t.rows...)
		t.change.extended = t.red.Files
		return nil
	}
	found, v, err := t.search(ctx)
	t.unreproduced = len(found) == 0
	if err != nil || t.unreproduced {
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

// search looks in the suites that have run, and then in those in reserve.
func (t *trial) search(ctx context.Context) (cases, version, error) {
	for {
		for _, extended := range t.extensions() {
			t.change.extended = extended
			tree, err := t.change.newTestsOnOldSource(ctx)
			if err != nil {
				return nil, version{}, err
			}
			v, err := t.made(ctx, tree, newTestsName)
			if err != nil {
				return nil, v, err
			}
			found, err := t.candidates(ctx, v)
			// Half of a change to a manifest may not install.
			_, broken := asEnvironment(err)
			if len(found) > 0 || err != nil && (!broken || extended == nil) {
				return found, v, err
			}
		}
		added, err := t.addReserve(ctx)
		if !added {
			return nil, version{}, err
		}
	}
}

// extensions are the sets of manifests whose additions the base is tried with. The new tests may need them, and are not
// red for lack of a dependency. But an addition may also be the fix itself.
func (t *trial) extensions() [][]string {
	growing := t.change.where(func(f file) bool {
		return f.class == project.Manifest && !bytes.Equal(project.WithAdditions(f.path, f.before, f.after), f.before)
	})
	switch {
	case len(growing) == 0:
		return [][]string{nil}
	case slices.ContainsFunc(growing, func(f file) bool { return !project.AddsOnlyForDevelopment(f.path, f.before, f.after) }):
		return [][]string{paths(growing), nil}
	}
	return [][]string{paths(growing)}
}

// candidates tries the changed test files, then those that mention a changed fixture or helper, then the whole suite.
func (t *trial) candidates(ctx context.Context, v version) (cases, error) {
	if t.claim.Repeat > 0 { // one run may well pass
		return t.rewrittenTests(t.atHead.cases().with(lang.Passed)), nil
	}
	if v.commit == t.base {
		return t.turnedGreen(t.atBase), nil
	}
	changed := t.change.where(func(f file) bool { return f.touchesTests() && f.after != nil })
	shared := slices.DeleteFunc(slices.Clone(changed), func(f file) bool {
		return f.class == project.Source || slices.Contains(t.atHead.cases().files(), f.path)
	})
	requests := []lang.Request{{Files: append(paths(changed), t.mentioning(shared)...)}}
	if len(shared) > 0 {
		requests = append(requests, lang.Request{Timeout: t.Settings.Proof.SuiteTimeout})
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
		found := t.turnedGreen(ran)
		if len(found) > 0 {
			return found, nil
		}
		p, slow := ran.problem(lang.TimedOut)
		if slow && len(ran.cases()) == 0 {
			return nil, tooSlow(ran, p)
		}
	}
	return t.turnedGreen(t.atBase), nil
}

// tooSlow is for a run that was cut off before its first test, which says nothing about the tests.
func tooSlow(ran results, p lang.Problem) error {
	return brokenEnvironment{
		"`" + ran.command() + "` ran out of time before any test began. Raise `proof.test_timeout` if the build needs longer.",
		p.Output,
	}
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

// turnedGreen lists the cases that pass at head, and that failed in a run, lacked a name to be built with, or may hang.
func (t *trial) turnedGreen(before results) cases {
	statuses, passing := before.cases().statuses(), t.atHead.cases().with(lang.Passed)
	failed := passing.where(func(c lang.Case) bool { return statuses[c.ID] == lang.Failed })
	if len(failed) > 0 {
		return failed
	}
	stoppedBy := func(kind lang.Kind) cases {
		return passing.where(func(c lang.Case) bool {
			stops := func(p lang.Problem) bool { return p.Kind == kind && affects(p, c) }
			return statuses[c.ID] == "" && slices.ContainsFunc(before.problems(), stops)
		})
	}
	unbuilt := stoppedBy(lang.MissingName)
	// An endless loop leaves some runners no way to report. The run of these tests by name shows whether they hang.
	rewritten := t.rewrittenTests(slices.Concat(unbuilt, stoppedBy(lang.TimedOut)))
	if len(rewritten) > 0 {
		return rewritten
	}
	old := t.atBase.cases().statuses()
	return unbuilt.where(func(c lang.Case) bool { return c.WholeProgram && old[c.ID] != "" })
}

// rewrittenTests keeps the cases that are new, or whose function has changed.
func (t *trial) rewrittenTests(all cases) cases {
	old, rewritten := t.atBase.cases().statuses(), t.change.rewrittenFunctions()
	return all.where(func(c lang.Case) bool {
		return old[c.ID] == "" || slices.ContainsFunc(rewritten, func(f function) bool { return f.is(c) })
	})
}

// function is a function or a titled block in a file of tests.
type function struct{ path, name string }

func (f function) is(c lang.Case) bool {
	return f.name == c.Title() && (c.File == "" || c.File == f.path)
}

// rewrittenFunctions lists the old functions in tests whose meaning has changed.
func (c *change) rewrittenFunctions() []function {
	var rewritten []function
	for _, f := range c.where(file.touchesTests) {
		before, after := shape.Bodies(f.path, f.tests(f.before)), shape.Bodies(f.path, f.tests(f.after))
		for name, body := range before {
			now, kept := after[name]
			if kept && now != body {
				rewritten = append(rewritten, function{f.path, name})
			}
		}
	}
	return rewritten
}

// tests is the part of one version of the file that is tests.
func (f file) tests(content []byte) []byte {
	if f.class == project.Source {
		return shape.InlineTests(f.path, content)
	}
	return content
}
