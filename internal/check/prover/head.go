package prover

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// runHead runs the whole suite with the change. It is the only whole run that most proofs need.
func (t *trial) runHead(ctx context.Context) (err error) {
	if len(t.suites) == 0 && t.takeReserve(paths(t.change.files)) {
		t.change.markDrivers(&t.plan)
	}
	if len(t.suites)+len(t.unaffected) == 0 {
		return brokenEnvironment{
			reason: strings.Join(append(slices.Clone(t.unreadable), "No tests were found to run."), " "),
		}
	}
	err = t.precompile(ctx)
	if err != nil {
		return err
	}
	t.atHead, err = t.run(ctx, wholeSuite, t.headVersion(), lang.Request{})
	if err != nil {
		return err
	}
	atBase := make(results, len(t.suites))
	for i := range t.suites {
		if t.atHead[i : i+1].anyPassed() {
			continue
		}
		atBase[i], err = t.tryFallbacks(ctx, i)
		if err != nil {
			return err
		}
	}
	err = t.requireAPass(ctx, atBase)
	if err == nil {
		err = t.change.markTests(ctx, t.atHead.cases())
	}
	t.wholeTime, t.headEnded = t.atHead.took(), time.Now()
	t.timeHangs(t.wholeTime)
	return err
}

// precompile has the base fill the repository's build cache, which the change's own builds may only read.
func (t *trial) precompile(ctx context.Context) error {
	if !t.sharesCache(ctx) {
		return nil
	}
	for _, suite := range t.suites {
		line := known.Runner(suite.Runner).Precompile
		if line == nil {
			continue
		}
		c, err := t.open(ctx, t.untouchedBase())
		_, broken := asEnvironment(err)
		if broken { // the change may be what mends the set-up
			return nil
		} else if err != nil {
			return err
		}
		// What fails here fails again where it counts.
		_, err = testrun.Step(ctx, c.box, lang.Step{Dir: suite.Dir, Line: line(suite)}, t.Settings.Proof.SuiteTimeout)
		if err != nil {
			return err
		}
	}
	return nil
}

// tryFallbacks is for a suite of which no test passes at the head. The base tells whether its command is at fault.
func (t *trial) tryFallbacks(ctx context.Context, i int) (lang.Result, error) {
	declared := t.suites[i].Line()
	atBase, err := t.firstThatPasses(ctx, i)
	if err != nil {
		return atBase, err
	}
	if t.suites[i].Line() == declared {
		return atBase, nil
	}
	t.atHead[i], err = t.runOneAtHead(ctx, i)
	return atBase, err
}

func (t *trial) runOneAtHead(ctx context.Context, i int) (lang.Result, error) {
	ran, err := t.runSome(ctx, wholeSuite, t.headVersion(), lang.Request{}, []int{i})
	if err != nil {
		return lang.Result{}, err
	}
	t.tabulate(wholeSuite, t.headVersion(), ran)
	return ran[i], nil
}

// requireAPass ends the proof if no test passes at either end in the suites that the change touches.
func (t *trial) requireAPass(ctx context.Context, atBase results) error {
	touched := t.concerned(lang.Request{Files: paths(t.change.files)})
	var ran results
	for _, i := range touched {
		ran = append(ran, atBase[i], t.atHead[i])
	}
	// The tests of a fix have been seen to run, and a change that claims nothing needs none.
	seenToRun := t.claim.Red != nil && len(ran.cases()) > 0
	needsNone := t.claim.HarmlessOnly && ran.trouble() == ""
	if len(touched) == 0 || ran.anyPassed() || seenToRun || needsNone {
		return nil
	}
	added, err := t.addReserve(ctx)
	if err == nil && !added {
		return t.nothingPasses(touched)
	}
	return err
}

// addReserve runs, at the head, one more suite that covers a changed test and that works. It reports whether there was
// one.
func (t *trial) addReserve(ctx context.Context) (bool, error) {
	const maxReserves = 3
	for t.reservesTaken < maxReserves && t.takeReserve(paths(t.change.tests())) {
		t.reservesTaken++
		t.change.markDrivers(&t.plan)
		last := len(t.suites) - 1
		result, err := t.runOneAtHead(ctx, last)
		if err != nil {
			return false, err
		}
		if (results{result}).anyPassed() {
			t.atHead = append(t.atHead, result)
			return true, t.shareBuilds(ctx, t.suites[last].Build)
		}
		t.dropLastSuite(result)
	}
	return false, nil
}

// shareBuilds gives a reserve's builds to the suites that did not pass without them, and runs those again. At the
// base they will run after those builds, so their first results could not be compared with that.
func (t *trial) shareBuilds(ctx context.Context, builds []lang.Step) (err error) {
	for i := range len(t.suites) - 1 {
		lacked := slices.DeleteFunc(slices.Clone(builds), func(step lang.Step) bool {
			return slices.ContainsFunc(t.suites[i].Build, step.Same)
		})
		hasTrouble := len(t.atHead[i].Problems) > 0 || len(cases(t.atHead[i].Cases).with(lang.Failed)) > 0
		if len(lacked) == 0 || !hasTrouble {
			continue
		}
		t.suites[i].Build = slices.Concat(t.suites[i].Build, lacked)
		t.atHead[i], err = t.runOneAtHead(ctx, i)
		if err != nil {
			return err
		}
	}
	return nil
}

// dropLastSuite is for a reserve that does not work here. It would only slow every later run.
func (t *trial) dropLastSuite(result lang.Result) {
	last := len(t.suites) - 1
	t.notes = append(
		t.notes,
		fmt.Sprintf("`%s` does not work here. %s", result.Command, lang.FirstError(results{result}.trouble())),
	)
	t.suites = t.suites[:last]
	delete(t.ranFiles, last)
	delete(t.ranTests, last)
}
