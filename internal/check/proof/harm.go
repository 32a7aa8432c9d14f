package proof

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
)

// runSuites runs the whole suite at both ends. A broken suite is only fatal if the change touches it.
func (t *trial) runSuites(ctx context.Context) (err error) {
	if len(t.suites) == 0 && t.takeReserve(paths(t.change.files)) {
		t.change.markDrivers(t.suites)
	}
	if len(t.suites)+len(t.unaffected) == 0 {
		return brokenEnvironment{reason: strings.Join(append(slices.Clone(t.unreadable), "No tests were found to run."), " ")}
	}
	t.atBase, err = t.baseline(ctx)
	if err != nil {
		return err
	}
	t.atHead, err = t.wholeSuite(ctx, t.headVersion())
	if err != nil {
		return err
	}
	if err := t.requireAPass(ctx); err != nil {
		return err
	}
	t.testTimeout = t.patience()
	for i := range t.suites {
		_, brokenBefore := t.atBase[i : i+1].problem(lang.Environment)
		p, broken := t.atHead[i : i+1].problem(lang.Environment)
		if broken && brokenBefore && t.change.has(p.File) {
			return brokenEnvironment{"`" + t.atHead[i].Command + "` could not run " + p.File + "." + because(p.Output), p.Output}
		}
	}
	return nil
}

// patience bounds a run of named tests. If the bug is an endless loop, each red run waits for it, and what the head
// needs for everything shows how long is too long.
func (t *trial) patience() time.Duration {
	patience := time.Minute
	for _, result := range t.atHead {
		patience += 10 * result.Took
	}
	return min(t.Settings.Proof.TestTimeout, patience)
}

// requireAPass ends the proof if no test passes at either end in the suites that the change touches.
func (t *trial) requireAPass(ctx context.Context) error {
	for {
		touched := t.concerned(lang.Request{Files: paths(t.change.files)})
		var ran results
		for _, i := range touched {
			ran = append(ran, t.atBase[i], t.atHead[i])
		}
		// The tests of a fix have been seen to run, and a change that claims nothing needs none.
		seenToRun := t.claim.Red != nil && len(ran.cases()) > 0
		needsNone := t.claim.HarmlessOnly && ran.trouble() == ""
		if len(touched) == 0 || ran.anyPassed() || seenToRun || needsNone {
			return nil
		}
		added, err := t.addReserve(ctx)
		if err != nil {
			return err
		} else if !added {
			return t.nothingPasses(touched)
		}
	}
}

// addReserve runs, at both ends, one more suite that covers a changed test and that works. It reports whether there was one.
func (t *trial) addReserve(ctx context.Context) (bool, error) {
	const maxReserves = 3
	if t.reservesTaken == maxReserves || !t.takeReserve(paths(t.change.where(file.touchesTests))) {
		return false, nil
	}
	t.reservesTaken++
	t.change.markDrivers(t.suites)
	last := len(t.suites) - 1
	before, err := t.runAtBase(ctx, last)
	if err != nil {
		return false, err
	}
	t.tabulate(wholeSuite, t.baseVersion(), results{before})
	after, err := t.runSome(ctx, wholeSuite, t.headVersion(), t.wholeRequest(), []int{last})
	if err != nil {
		return false, err
	}
	t.tabulate(wholeSuite, t.headVersion(), after)
	if !(results{before, after[last]}).anyPassed() { // it would only slow every later run
		note := fmt.Sprintf("No test passed with `%s`. %s", before.Command, lang.FirstError(after.trouble()))
		t.notes = append(t.notes, note)
		t.suites = t.suites[:last]
		delete(t.ranFiles, last)
		return t.addReserve(ctx)
	}
	t.atBase = append(t.atBase, before)
	t.atHead = append(t.atHead, after[last])
	return true, nil
}

func (c *change) has(path string) bool {
	return slices.ContainsFunc(c.files, func(f file) bool { return f.path == path })
}

// compareSuites goes through the tests one by one.
func (t *trial) compareSuites(ctx context.Context) error {
	before, after := t.atBase.cases(), t.atHead.cases()
	was, is := before.statuses(), after.statuses()
	failed := after.with(lang.Failed)
	if t.red != nil && !t.standing() { // that has been said
		failed = failed.where(func(c lang.Case) bool { return !slices.ContainsFunc(t.red.Tests, c.Matches) })
	}
	older := func(c lang.Case) bool {
		return was[c.ID] == lang.Failed || was[c.ID] == "" && !t.change.has(c.File) &&
			slices.ContainsFunc(t.atBase.problems(), func(p lang.Problem) bool { return affects(p, c) })
	}
	fresh := failed.where(func(c lang.Case) bool { return !older(c) })
	confirmed, ran, err := t.confirm(ctx, t.headVersion(), fresh)
	if err != nil {
		return err
	}
	t.block("newly_failing", "Tests fail that did not fail at the base.", confirmed.ids(), ran.output(confirmed))
	t.note("flaky", "These failed once with the change, and passed when run again.", fresh.without(confirmed).ids(), "")
	t.note("older_failures", "These fail at the base too.", failed.where(older).ids(), "")

	live := before.where(func(c lang.Case) bool { return c.Status != lang.Skipped })
	t.block(
		"newly_skipped",
		"Tests are skipped that ran at the base.",
		live.where(func(c lang.Case) bool { return is[c.ID] == lang.Skipped }).ids(),
		"",
	)
	gone := t.unmatched(live.where(func(c lang.Case) bool { return is[c.ID] == "" }), after.with(lang.Passed).without(before))
	_, slowBefore := t.atBase.problem(lang.TimedOut)
	_, slow := t.atHead.problem(lang.TimedOut)
	if slow && slowBefore {
		gone = gone.where(func(c lang.Case) bool { return t.change.has(c.File) })
	}
	t.block("vanished", "Tests that ran at the base no longer run.", gone.ids(), t.atHead.output(nil))
	t.compareProblems()
	t.compareBuilds()
	return nil
}

func (c cases) without(others cases) cases {
	known := others.statuses()
	return c.where(func(one lang.Case) bool { return known[one.ID] == "" })
}

// confirm runs failed cases again with their files, and keeps those that do not pass this time either.
func (t *trial) confirm(ctx context.Context, v version, failed cases) (cases, results, error) {
	if len(failed) == 0 {
		return nil, nil, nil
	}
	request := failed.request()
	request.Files = failed.files()
	ran, err := t.run(ctx, "new failures", v, request)
	return failed.without(ran.cases().with(lang.Passed)), ran, err
}

func (t *trial) compareProblems() {
	for i, suite := range t.suites {
		if len(suite.Scope) > 0 {
			t.note("scoped", "The repository's settings limit the suite to these. No other test was run.", suite.Scope, "")
		}
		for _, p := range t.atHead[i].Problems {
			place := []string{cmp.Or(p.File, p.Package, t.atHead[i].Command) + ": " + problemWords[p.Kind]}
			if slices.ContainsFunc(t.atBase[i].Problems, func(old lang.Problem) bool {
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
	row := func(c lang.Case) string { return c.Name[len(c.Family()):] }
	keys := []func(c lang.Case, bodies map[string]string) string{
		func(c lang.Case, _ map[string]string) string { return c.Title() + row(c) },
		func(c lang.Case, _ map[string]string) string { return digits.ReplaceAllString(c.ID, "") },
		func(c lang.Case, bodies map[string]string) string { return bodies[c.Title()] },
		func(c lang.Case, _ map[string]string) string { return c.Package + " " + c.Family() },
	}
	for _, key := range keys {
		free := map[string]cases{}
		for _, c := range arrived {
			free[key(c, after)] = append(free[key(c, after)], c)
		}
		var taken cases
		gone = gone.where(func(c lang.Case) bool {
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
