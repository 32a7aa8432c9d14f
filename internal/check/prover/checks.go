package prover

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// checks runs what is no test: the project's builds and checks, the linters, and the loading of code that no test
// loads.
type checks struct {
	*trial
	// dependents mention a name that the change has removed or altered.
	dependents []string
	// loadedAsTheyAre are the files that seem not to parse or load, and that a passing test uses all the same.
	loadedAsTheyAre []string
	// failedChecks have yet to be tried at the base.
	failedChecks []failedCheck
}

// failedCheck is a build or a check that fails at the head.
type failedCheck struct {
	suite   lang.Suite
	step    lang.Step
	failure lang.Failure
	// files are those that it compiles, if Huginn chose it. What it is given may not exist at the base.
	files []string
}

// isWorseThan reports whether it shows a fault that the same check's failure at the base does not.
func (c failedCheck) isWorseThan(older lang.Failure) bool {
	isNewError := func(file string) bool {
		place := path.Base(file) + ":"
		return strings.Contains(c.failure.Output, place) && !strings.Contains(older.Output, place)
	}
	return c.step.IsFault(c.failure.Output) &&
		(!c.step.IsFault(older.Output) || slices.ContainsFunc(c.files, isNewError))
}

// runChecks runs, at the head, the project's build, its type check and the rest of its test command. The checks are the
// base's, so a change cannot drop one.
func (k *checks) runChecks(ctx context.Context) error {
	done := map[[2]string]bool{}
	for i, suite := range k.suites {
		steps := slices.Concat(suite.Checks, k.redeclared[i].Checks)
		for _, step := range steps {
			key := [2]string{step.Dir, step.Line}
			if done[key] {
				continue
			}
			done[key] = true
			err := k.checkHead(ctx, k.suiteAt(k.headVersion(), i), step, nil)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// compile builds some files in the configurations that the tests may have left out. Past the first few steps, it
// only takes the time that the proof can spare, and says what is left.
func (k *checks) compile(ctx context.Context, files []string) error {
	const always, leastTime = 5, 10 * time.Second
	tree, err := lang.NewTree(k.change.head)
	if err != nil {
		return err
	}
	var steps, releaseChecks []lang.Step
	for _, toolchain := range known.Toolchains() {
		if toolchain.Compile != nil {
			steps = append(steps, toolchain.Compile(tree, files)...)
		}
		if toolchain.ReleaseChecks != nil {
			releaseChecks = append(releaseChecks, toolchain.ReleaseChecks(tree, k.change.edits())...)
		}
	}
	for _, step := range slices.CompactFunc(releaseChecks, lang.Step.Same) {
		err := k.checkHead(ctx, lang.Suite{}, step, nil)
		if err != nil {
			return err
		}
	}
	deadline := time.Now().Add(max(leastTime, k.wholeTime/4))
	var left []string
	for i, step := range steps {
		if i >= always && time.Now().After(deadline) {
			left = append(left, lang.FromRoot(step.Dir, step.Line))
			continue
		}
		err := k.checkHead(ctx, lang.Suite{}, step, files)
		if err != nil {
			return err
		}
	}
	k.note("checks_left", "There was no time for these checks of code that the tests may not load.", left, "")
	return nil
}

func (k *checks) checkHead(ctx context.Context, suite lang.Suite, step lang.Step, files []string) error {
	failure, err := k.check(ctx, k.headVersion(), suite, step)
	if failure != nil && step.MayBeRegression(failure.Output) {
		k.failedChecks = append(k.failedChecks, failedCheck{suite, step, *failure, files})
	}
	return err
}

// compareChecks tries at the base whatever failed at the head.
func (k *checks) compareChecks(ctx context.Context) error {
	for _, failure := range k.atHead.failedBuilds() {
		failsAtBase, err := k.buildFailsAtBase(ctx, failure)
		if err != nil {
			return err
		}
		k.judgeStep(failure, failsAtBase)
	}
	supplied := newSuppliedModules(k.change)
	for _, failed := range k.failedChecks {
		isSupplied, err := supplied.explain(ctx, failed)
		if err != nil {
			return err
		} else if isSupplied {
			continue
		}
		older, err := k.check(ctx, k.baseVersion(), failed.suite, failed.step)
		if err != nil {
			return err
		}
		k.judgeStep(failed.failure, older != nil && !failed.isWorseThan(*older))
	}
	return nil
}

func (k *checks) buildFailsAtBase(ctx context.Context, failure lang.Failure) (bool, error) {
	c, err := k.open(ctx, k.baseVersion())
	if err != nil {
		return false, err
	}
	for i, suite := range k.suites {
		if !slices.Contains(k.atHead[i].FailedBuilds, failure) {
			continue
		}
		err := c.build(ctx, c.buildsOf(suite), k.Settings.Proof.SuiteTimeout, k.progress)
		if err != nil {
			return false, err
		}
		return slices.ContainsFunc(
			c.failedBuilds(suite),
			func(old lang.Failure) bool { return old.Line == failure.Line },
		), nil
	}
	return false, nil
}

func (l *lab) check(ctx context.Context, v version, suite lang.Suite, step lang.Step) (*lang.Failure, error) {
	c, err := l.open(ctx, v)
	if err == nil {
		err = c.build(ctx, c.buildsOf(suite), l.Settings.Proof.SuiteTimeout, l.progress)
	}
	if err != nil {
		return nil, err
	}
	failure, err := l.runStep(ctx, c, v, step, l.Settings.Proof.SuiteTimeout)
	// A check may need what the one before it has built.
	return failure, errors.Join(err, c.keepOutputs(ctx))
}

// runStep runs a check in a version's checkout, and adds it to the table.
func (l *lab) runStep(
	ctx context.Context,
	c *checkout,
	v version,
	step lang.Step,
	limit time.Duration,
) (*lang.Failure, error) {
	line := lang.FromRoot(step.Dir, step.Line)
	l.progress("check at " + proof.Short(v.name) + ": " + line)
	began := time.Now()
	failure, err := testrun.Step(ctx, c.box, step, limit)
	row := proof.Run{What: "check", Commit: v.name, Command: line, Outcome: "failed", Times: 1, Took: time.Since(began)}
	switch {
	case failure == nil:
		row.Outcome = "passed"
	case row.Took >= limit:
		row.Outcome = "ran out of time"
	case !step.MayBeRegression(failure.Output):
		row.Outcome = "could not tell"
	}
	l.rows = append(l.rows, row)
	return failure, err
}

func (k *checks) judgeStep(failure lang.Failure, failsAtBase bool) {
	if failsAtBase {
		item := failure.Line + ": " + lang.FirstError(failure.Output)
		k.note(
			"older_check_failure",
			"A build or a check fails both at the base and with the change.",
			[]string{item},
			"",
		)
		return
	}
	k.block(
		proof.CheckFailedKind,
		"A build or a check fails with the change, and did not at the base.",
		[]string{failure.Line},
		failure.Output,
	)
}
