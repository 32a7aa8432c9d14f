package prover

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// jobs runs the project's own test commands, and what else its CI requires. Only exit codes count.
type jobs struct{ *trial }

// job is some commands in their order.
type job struct {
	// at is the head, or a tree made from it.
	at version
	// suite, if set, is built first.
	suite lang.Suite
	// atBase are the steps as the base has them.
	steps, atBase []lang.Step
	// outdated are the steps that the head no longer runs in this form. restored are the files that it gets from the base.
	outdated []lang.Step
	restored []file
}

func (a job) same(b job) bool {
	return a.at == b.at && slices.EqualFunc(a.steps, b.steps, lang.Step.Same)
}

// on is the job at another version.
func (a job) on(v version) job {
	a.at = v
	return a
}

// failedJob is a job that failed or ran out of time, and how far it got.
type failedJob struct {
	job
	jobRun
}

func (f failedJob) failedStep() lang.Step { return f.steps[f.passed] }

func (f failedJob) isOutdated() bool { return slices.ContainsFunc(f.outdated, f.failedStep().Same) }

func (j jobs) runJobs(ctx context.Context) error {
	if len(j.proof.Blocking()) > 0 || j.change.onlyProse() || j.wantsRed() && j.red == nil {
		return nil
	}
	failed, err := j.runAtHead(ctx)
	if err != nil {
		return err
	}
	for _, one := range failed {
		compare := j.compare
		if one.failure == nil {
			compare = j.compareTimes
		}
		err := compare(ctx, one)
		if unlessEnvironment(err) != nil { // the change may be what mends the base's set-up
			return err
		}
	}
	return nil
}

// spareTime is what all jobs together get at the head.
func (j jobs) spareTime() time.Duration {
	if j.wholeTime < quickSuite {
		return quickSuite
	}
	return j.wholeTime / 5
}

func (j jobs) runAtHead(ctx context.Context) (failed []failedJob, err error) {
	var left []string
	run := func(one job, limit time.Duration) (time.Duration, error) {
		ran, err := j.runJob(ctx, one, limit)
		isCutOff := ran.failure == nil && ran.passed < len(one.steps)
		if ran.failure != nil || isCutOff && ran.took >= quickSuite/2 {
			failed = append(failed, failedJob{one, ran})
		}
		if isCutOff {
			left = append(left, describe(one.steps[len(one.steps)-1]))
		}
		return ran.took, err
	}
	if j.change.editsManifest() {
		for _, check := range j.ci.LockChecks {
			_, err := run(j.ofCI([]lang.Step{check}), j.Settings.Proof.TestTimeout)
			if err != nil {
				return nil, err
			}
		}
	}
	own, err := j.ownCommands(ctx)
	if err != nil {
		return nil, err
	}
	spare := 2 * quickSuite
	for _, command := range own {
		took, err := run(command, spare)
		if err != nil {
			return nil, err
		}
		spare -= took
	}
	spare = j.spareTime()
	for _, steps := range j.remaining(len(own) > 0) {
		took, err := run(j.ofCI(steps), spare)
		if err != nil {
			return nil, err
		}
		spare -= took
		// The report tells what became of these here.
		j.reserves = slices.DeleteFunc(j.reserves, func(suite lang.Suite) bool {
			return slices.ContainsFunc(steps, suite.Step().Same)
		})
	}
	j.note("checks_left", "There was no time for these commands of the project.", left, "")
	return failed, nil
}

// ofCI makes a job of some of CI's steps.
func (j jobs) ofCI(steps []lang.Step) job {
	isIn := func(all [][]project.JobStep, step lang.Step) bool {
		return slices.ContainsFunc(slices.Concat(all...), func(other project.JobStep) bool { return other.Same(step) })
	}
	outdated := slices.DeleteFunc(slices.Clone(steps), func(step lang.Step) bool {
		return !isIn(j.dropped, step) || isIn(j.ci.Jobs, step)
	})
	return job{at: j.headVersion(), steps: steps, atBase: steps, outdated: outdated}
}

// remaining gives each job up to its last step that the proof has not run. It leaves out the tests that have run, unless
// they are quick and the job starts them in its own way, or may look at what they leave behind.
func (j jobs) remaining(testsAreQuick bool) (all [][]lang.Step) {
	var done []lang.Step
	for _, declared := range slices.Concat(j.dropped, j.ci.Jobs) {
		var steps []lang.Step
		needed := 0
		for at, step := range declared {
			isVariant := slices.ContainsFunc(declared[:at], step.Varies)
			if step.Suite != nil && !isVariant && j.isPlanned(*step.Suite) {
				isWatched := slices.ContainsFunc(declared[at:], func(later project.JobStep) bool { return !later.Judges() })
				if !testsAreQuick || !isWatched && !j.startsAnotherWay(*step.Suite) {
					continue
				}
				step.Step = asWritten(*step.Suite)[0]
			}
			isDone := !isVariant && (slices.ContainsFunc(done, step.Same) || j.isBuildOrCheck(step.Step))
			if step.Suite != nil && isDone {
				continue
			}
			steps = append(steps, step.Step)
			if !isDone {
				needed = len(steps)
			}
		}
		if needed > 0 {
			all = append(all, steps[:needed])
			done = append(done, steps...)
		}
	}
	return all
}

// isBuildOrCheck reports whether one of CI's steps has run with a suite. CI's line starts with its variables.
func (j jobs) isBuildOrCheck(step lang.Step) bool {
	isIt := func(other lang.Step) bool {
		return path.Clean(other.Dir) == path.Clean(step.Dir) && strings.HasSuffix(step.Line, other.Line)
	}
	return slices.ContainsFunc(j.suites, func(suite lang.Suite) bool {
		return slices.ContainsFunc(slices.Concat(suite.Build, suite.Checks), isIt)
	})
}

// startsAnotherWay reports whether a whole suite that has run was declared elsewhere, perhaps with other options.
func (j jobs) startsAnotherWay(suite lang.Suite) bool {
	return slices.ContainsFunc(j.suites, func(ran lang.Suite) bool {
		isWhole := ran.Only == nil && ran.Scope == nil
		return isWhole && project.SameButForVariables(suite, ran) && suite.Source != ran.Source
	})
}

// isPlanned reports whether a suite, but for its variables, has run or was found not to be affected.
func (j jobs) isPlanned(suite lang.Suite) bool {
	planned := slices.Concat(j.unaffected, j.suites)
	for i := range j.suites {
		planned = append(planned, j.suiteAt(j.headVersion(), i))
	}
	return slices.ContainsFunc(planned, func(other lang.Suite) bool { return project.SameButForVariables(suite, other) })
}

// jobRun is how far a job got. If it has neither failed nor passed all its steps, its time ran out.
type jobRun struct {
	passed  int
	failure *lang.Failure
	took    time.Duration
}

func (j jobs) runJob(ctx context.Context, one job, limit time.Duration) (ran jobRun, err error) {
	if limit <= 0 {
		return ran, nil
	}
	began := time.Now()
	c, err := j.open(ctx, one.at)
	if err == nil {
		err = c.build(ctx, c.buildsOf(one.suite), j.Settings.Proof.SuiteTimeout, j.progress)
	}
	if err != nil {
		return ran, err
	}
	c.outputs = nil // a job may do anything to its checkout
	deadline := began.Add(limit)
	for _, step := range one.steps {
		remaining := time.Until(deadline)
		if remaining <= 0 {
			break
		}
		failure, err := j.runStep(ctx, c, one.at, step, remaining)
		if err != nil {
			return ran, err
		}
		if failure != nil {
			if time.Now().Before(deadline) {
				ran.failure = failure
			}
			break
		}
		ran.passed++
	}
	ran.took = time.Since(began)
	return ran, nil
}

// compare blocks if a job's step fails at the head and passes at the base, too often for that to be chance.
func (j jobs) compare(ctx context.Context, failed failedJob) error {
	step := failed.failedStep()
	item := []string{describe(step) + ": " + lang.FirstError(failed.failure.Output)}
	const unusable = "This command of the project does not work here."
	// The set-up only installs what the test job does.
	lacksPackage := known.Explain(failed.failure.Output).Kind == lang.Environment
	if lacksPackage && !slices.ContainsFunc(j.ci.LockChecks, step.Same) {
		j.note("older_check_failure", unusable, item, "")
		return nil
	}
	upToIt := failed.upToTheFailure()
	limit := 4 * max(j.spareTime(), quickSuite)
	if failed.isOutdated() {
		isExcused, err := j.onlyNewTestsFail(ctx, upToIt, limit)
		if err != nil || isExcused {
			return err
		}
	}
	for runs := 1; ; runs++ {
		atBase, err := j.runJob(ctx, job{at: j.baseVersion(), suite: upToIt.suite, steps: upToIt.atBase}, limit)
		if err != nil {
			return err
		}
		if atBase.failure != nil {
			item = []string{describe(upToIt.atBase[atBase.passed]) + ": " + lang.FirstError(atBase.failure.Output)}
		}
		if atBase.passed < len(upToIt.atBase) {
			j.note("older_check_failure", unusable, item, "")
			return nil
		}
		if beyondChance(runs, 0, runs) {
			break
		}
		atHead, err := j.runJob(ctx, upToIt, limit)
		if err != nil {
			return err
		}
		if atHead.passed == len(upToIt.steps) {
			j.note("flaky", "This command of the project failed with the change, and then did not.", item, "")
			return nil
		}
	}
	j.reportRegression(failed)
	return nil
}

func (j jobs) reportRegression(failed failedJob) {
	step := failed.failedStep()
	item := []string{describe(step)}
	isPlainStep := func(other project.JobStep) bool { return other.Same(step) && !other.Judges() }
	switch {
	case !failed.isOutdated():
		const summary = "A command of the project fails with the change, and passes at the base."
		j.block(proof.CheckFailedKind, summary, item, failed.failure.Output)
	case !slices.ContainsFunc(slices.Concat(j.dropped...), isPlainStep):
		const summary = "A command of the project fails with the change, and the change's set-up or commands hide that."
		j.block(proof.CheckFailedKind, summary, item, failed.failure.Output)
	default:
		const summary = "This step of CI fails with the change, and the change edits or removes it."
		j.warnOfExpectations("outdated_step", summary, item, "-"+step.Line)
	}
}

// compareTimes is for a job that ran out of time. It blocks if the base needs a small part of the time in which the head
// still does not end.
func (j jobs) compareTimes(ctx context.Context, stalled failedJob) error {
	const margin = 8
	if stalled.isOutdated() {
		return nil
	}
	upToIt := stalled.upToTheFailure()
	short := min(stalled.took, quickSuite) / 2
	atBase, err := j.runJob(ctx, job{at: j.baseVersion(), suite: upToIt.suite, steps: upToIt.atBase}, short)
	if err != nil || atBase.passed < len(upToIt.atBase) {
		return err
	}
	atHead, err := j.runJob(ctx, upToIt, margin*short)
	if err == nil && atHead.failure == nil && atHead.passed == stalled.passed {
		const summary = "A command of the project does not end with the change, and soon does at the base."
		j.block(proof.CheckFailedKind, summary, []string{describe(stalled.failedStep())}, "")
	}
	return err
}

// upToTheFailure leaves out the later steps, at the base too if it has the same.
func (f failedJob) upToTheFailure() job {
	shorter := f.job
	shorter.steps = f.steps[:f.passed+1]
	if slices.EqualFunc(f.steps, f.atBase, lang.Step.Same) {
		shorter.atBase = shorter.steps
	}
	return shorter
}

// onlyNewTestsFail reports whether a job that the change has dropped or altered passes with the base's tests. The new
// ones may well need other options.
func (j jobs) onlyNewTestsFail(ctx context.Context, failing job, limit time.Duration) (bool, error) {
	tree, err := j.change.oldTestsOnNewSource(ctx, slices.Concat(j.change.tests(), failing.restored))
	if err != nil {
		return false, err
	}
	v, err := j.made(ctx, tree, "head + old tests")
	if err != nil {
		return false, err
	}
	ran, err := j.runJob(ctx, failing.on(v), limit)
	return ran.passed == len(failing.steps), err
}

func describe(step lang.Step) string {
	return text.Line(lang.FromRoot(step.Dir, step.Line), 200) + " (" + step.Source + ")"
}
