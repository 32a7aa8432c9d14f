package proof

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/code/shape"
)

// runSuites runs the whole suite at both ends. A broken suite is only fatal if the change touches it.
func (t *trial) runSuites(ctx context.Context) (err error) {
	if len(t.suites) == 0 {
		return brokenEnvironment{reason: "No tests were found to run."}
	}
	if t.atBase, err = t.baseline(ctx); err != nil {
		return err
	}
	if t.atHead, err = t.wholeSuite(ctx, t.headVersion()); err != nil {
		return err
	}
	// If the bug is an endless loop, each red run waits for it. What the head needs for everything shows how long is too long.
	patience := time.Minute
	for _, result := range t.atHead {
		patience += 10 * result.Took
	}
	t.Settings.Proof.TestTimeout = min(t.Settings.Proof.TestTimeout, patience)
	for i := range t.suites {
		before, after := t.atBase[i:i+1], t.atHead[i:i+1]
		_, brokenBefore := before.problem(testrun.Environment)
		p, broken := after.problem(testrun.Environment)
		touched := len(t.suites) == 1 || slices.ContainsFunc(t.change.files, func(f file) bool { return testrun.SuiteOf(t.suites, f.path) == i })
		if broken && touched && (len(after.cases()) == 0 && (brokenBefore || len(before.cases()) == 0) || brokenBefore && t.change.has(p.File)) {
			return brokenEnvironment{"`" + after.command() + "` could not run.", p.Output}
		}
	}
	return nil
}

func (c *change) has(path string) bool {
	return slices.ContainsFunc(c.files, func(f file) bool { return f.path == path })
}

// compareSuites goes through the tests one by one.
func (t *trial) compareSuites(ctx context.Context) error {
	before, after := t.atBase.cases(), t.atHead.cases()
	was, is := before.statuses(), after.statuses()
	failed := after.with(testrun.Failed)
	if t.red != nil && !t.standing() { // that has been said
		failed = failed.where(func(c testrun.Case) bool { return !slices.ContainsFunc(t.red.Tests, c.Matches) })
	}
	older := func(c testrun.Case) bool {
		return was[c.ID] == testrun.Failed || was[c.ID] == "" && !t.change.has(c.File) &&
			slices.ContainsFunc(t.atBase.problems(), func(p testrun.Problem) bool { return affects(p, c) })
	}
	fresh := failed.where(func(c testrun.Case) bool { return !older(c) })
	confirmed, ran, err := t.confirm(ctx, t.headVersion(), fresh)
	if err != nil {
		return err
	}
	t.block("newly_failing", "Tests fail that did not fail at the base.", confirmed.ids(), ran.output(confirmed))
	t.note("flaky", "These failed once with the change, and passed when run again.", fresh.without(confirmed).ids(), "")
	t.note("older_failures", "These fail at the base too.", failed.where(older).ids(), "")

	live := before.where(func(c testrun.Case) bool { return c.Status != testrun.Skipped })
	t.block("newly_skipped", "Tests are skipped that ran at the base.", live.where(func(c testrun.Case) bool { return is[c.ID] == testrun.Skipped }).ids(), "")
	gone := t.unmatched(live.where(func(c testrun.Case) bool { return is[c.ID] == "" }), after.with(testrun.Passed).without(before))
	_, slowBefore := t.atBase.problem(testrun.TimedOut)
	if _, slow := t.atHead.problem(testrun.TimedOut); slow && slowBefore {
		gone = gone.where(func(c testrun.Case) bool { return t.change.has(c.File) })
	}
	t.block("vanished", "Tests that ran at the base no longer run.", gone.ids(), t.atHead.output(nil))
	t.compareProblems()
	return nil
}

func (c cases) without(others cases) cases {
	known := others.statuses()
	return c.where(func(one testrun.Case) bool { return known[one.ID] == "" })
}

// confirm runs failed cases again with their files, and keeps those that do not pass this time either.
func (t *trial) confirm(ctx context.Context, v version, failed cases) (cases, results, error) {
	if len(failed) == 0 {
		return nil, nil, nil
	}
	request := failed.request()
	request.Files = failed.files()
	ran, err := t.run(ctx, "new failures", v, request)
	return failed.without(ran.cases().with(testrun.Passed)), ran, err
}

func (t *trial) compareProblems() {
	for i, suite := range t.suites {
		if len(suite.Scope) > 0 {
			t.note("scoped", "The repository's settings limit the suite to these. No other test was run.", suite.Scope, "")
		}
		for _, p := range t.atHead[i].Problems {
			place := []string{cmp.Or(p.File, p.Package, t.atHead[i].Command) + ": " + problemWords[p.Kind]}
			if slices.ContainsFunc(t.atBase[i].Problems, func(old testrun.Problem) bool {
				return old.File == p.File && old.Package == p.Package && old.Kind == p.Kind
			}) {
				t.note("not_run", "Some tests were not run, neither at the base nor with the change.", place, "")
			} else {
				t.block("broken", "With the change, some tests cannot be run to their end.", place, p.Output)
			}
		}
	}
}

var digits = regexp.MustCompile(`\d+`)

// unmatched returns the cases that are gone, but for those that came back moved, renumbered or renamed.
func (t *trial) unmatched(gone, arrived cases) cases {
	before, after := t.change.testBodies()
	row := func(c testrun.Case) string { return c.Name[len(c.Family()):] }
	keys := []func(c testrun.Case, bodies map[string]string) string{
		func(c testrun.Case, _ map[string]string) string { return c.Title() + row(c) },
		func(c testrun.Case, _ map[string]string) string { return digits.ReplaceAllString(c.ID, "") },
		func(c testrun.Case, bodies map[string]string) string { return bodies[c.Title()] },
		func(c testrun.Case, _ map[string]string) string { return c.Package + " " + c.Family() },
	}
	for _, key := range keys {
		free := map[string]cases{}
		for _, c := range arrived {
			free[key(c, after)] = append(free[key(c, after)], c)
		}
		var taken cases
		gone = gone.where(func(c testrun.Case) bool {
			k := key(c, before)
			if k == "" || len(free[k]) == 0 {
				return true
			}
			taken, free[k] = append(taken, free[k][0]), free[k][1:]
			return false
		})
		arrived = arrived.without(taken)
	}
	return gone
}

// testBodies maps the names of the changed files' tests to their meaning, before and after.
func (c *change) testBodies() (before, after map[string]string) {
	before, after = map[string]string{}, map[string]string{}
	for _, f := range c.files {
		for name, body := range shape.Bodies(f.path, f.tests(f.before)) {
			before[name] = body
		}
		for name, body := range shape.Bodies(f.path, f.tests(f.after)) {
			after[name] = body
		}
	}
	return before, after
}
