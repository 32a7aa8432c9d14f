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

// jobs runs what the project's CI requires beside the suites and their checks. Only exit codes count.
type jobs struct{ *trial }

// failedJob is a job's steps up to the one that fails at the head.
type failedJob struct {
	steps   []lang.Step
	failure lang.Failure
}

func (j jobs) runJobs(ctx context.Context) error {
	if len(j.proof.Blocking()) > 0 || j.change.onlyProse() || j.wantsRed() && j.red == nil {
		return nil
	}
	failed, err := j.runAtHead(ctx)
	if err != nil {
		return err
	}
	for _, job := range failed {
		err := j.compare(ctx, job)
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

// stricterTime is what each stricter command gets. A slow suite's gets none, since it would take as long again.
func (j jobs) stricterTime() time.Duration {
	if j.wholeTime < quickSuite {
		return 4 * quickSuite
	}
	return 0
}

func (j jobs) runAtHead(ctx context.Context) (failed []failedJob, err error) {
	var left []string
	run := func(steps []lang.Step, limit time.Duration) (time.Duration, error) {
		ran, err := j.runJob(ctx, j.headVersion(), steps, limit)
		if ran.failure != nil {
			failed = append(failed, failedJob{steps[:ran.passed+1], *ran.failure})
		} else if ran.passed < len(steps) {
			left = append(left, describe(steps[len(steps)-1]))
		}
		return ran.took, err
	}
	if slices.ContainsFunc(j.change.files, func(f file) bool { return f.class == project.Manifest }) {
		for _, check := range j.ci.LockChecks {
			_, err := run([]lang.Step{check}, j.Settings.Proof.TestTimeout)
			if err != nil {
				return nil, err
			}
		}
	}
	for _, steps := range j.stricter() {
		_, err := run(steps, j.stricterTime())
		if err != nil {
			return nil, err
		}
	}
	spare := j.spareTime()
	for _, steps := range j.remaining() {
		took, err := run(steps, spare)
		if err != nil {
			return nil, err
		}
		spare -= took
		// The report tells what became of these here.
		j.reserves = slices.DeleteFunc(j.reserves, func(suite lang.Suite) bool {
			return slices.ContainsFunc(steps, suite.Step().Same)
		})
	}
	j.note("checks_left", "There was no time for these commands of the project's CI.", left, "")
	return failed, nil
}

// remaining gives each job up to its last step that the proof has not run, and without the tests that it has.
func (j jobs) remaining() (all [][]lang.Step) {
	var done []lang.Step
	for _, suite := range j.suites {
		done = slices.Concat(done, suite.Build, suite.Checks)
	}
	for _, job := range slices.Concat(j.dropped, j.ci.Jobs) {
		var steps []lang.Step
		needed := 0
		for at, step := range job {
			isVariant := slices.ContainsFunc(job[:at], step.Varies)
			// CI's line starts with its variables.
			isDone := !isVariant && slices.ContainsFunc(done, func(other lang.Step) bool {
				return path.Clean(other.Dir) == path.Clean(step.Dir) && strings.HasSuffix(step.Line, other.Line)
			})
			if step.Suite != nil && !isVariant && (isDone || j.isPlanned(*step.Suite)) {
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

// stricter gives the test commands whose options the suites have dropped.
func (j jobs) stricter() (all [][]lang.Step) {
	if len(j.atHead.cases().with(lang.Failed)) > 0 {
		return nil
	}
	for i := range j.suites {
		suite := j.suiteAt(j.headVersion(), i)
		if suite.Stricter != nil {
			all = append(all, append(slices.Clone(suite.Build), *suite.Stricter))
		}
	}
	return all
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

func (j jobs) runJob(ctx context.Context, v version, steps []lang.Step, limit time.Duration) (ran jobRun, err error) {
	if limit <= 0 {
		return ran, nil
	}
	began := time.Now()
	c, err := j.open(ctx, v)
	if err == nil {
		err = c.build(ctx, c.setupBuilds, j.Settings.Proof.SuiteTimeout, j.progress)
	}
	if err != nil {
		return ran, err
	}
	c.outputs = nil // a job may do anything to its checkout
	deadline := began.Add(limit)
	for _, step := range steps {
		remaining := time.Until(deadline)
		if remaining <= 0 {
			break
		}
		failure, err := j.runStep(ctx, c, v, step, remaining)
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
func (j jobs) compare(ctx context.Context, job failedJob) error {
	last := len(job.steps) - 1
	item := []string{describe(job.steps[last]) + ": " + lang.FirstError(job.failure.Output)}
	const unusable = "This command of the project's CI does not work here."
	// The set-up only installs what the test job does.
	lacksPackage := known.Explain(job.failure.Output).Kind == lang.Environment
	if lacksPackage && !slices.ContainsFunc(j.ci.LockChecks, job.steps[last].Same) {
		j.note("older_check_failure", unusable, item, "")
		return nil
	}
	limit := 4 * max(j.spareTime(), quickSuite)
	isExcused, err := j.onlyNewTestsFail(ctx, job, limit)
	if err != nil || isExcused {
		return err
	}
	for runs := 1; ; runs++ {
		atBase, err := j.runJob(ctx, j.baseVersion(), job.steps, limit)
		if err != nil {
			return err
		}
		if atBase.failure != nil {
			item = []string{describe(job.steps[atBase.passed]) + ": " + lang.FirstError(atBase.failure.Output)}
		}
		if atBase.passed <= last {
			j.note("older_check_failure", unusable, item, "")
			return nil
		}
		if beyondChance(runs, runs) {
			break
		}
		atHead, err := j.runJob(ctx, j.headVersion(), job.steps, limit)
		if err != nil {
			return err
		}
		if atHead.passed > last {
			j.note("flaky", "This command of the project's CI failed with the change, and then did not.", item, "")
			return nil
		}
	}
	const summary = "A command of the project's CI fails with the change, and passes at the base."
	j.block(proof.CheckFailedKind, summary, []string{describe(job.steps[last])}, job.failure.Output)
	return nil
}

// onlyNewTestsFail reports whether a job that the change has dropped or altered passes with the base's tests. The new
// ones may well need other options.
func (j jobs) onlyNewTestsFail(ctx context.Context, job failedJob, limit time.Duration) (bool, error) {
	failing := job.steps[len(job.steps)-1]
	isFailing := func(step project.JobStep) bool { return step.Same(failing) }
	if !slices.ContainsFunc(slices.Concat(j.dropped...), isFailing) ||
		slices.ContainsFunc(slices.Concat(j.ci.Jobs...), isFailing) {
		return false, nil
	}
	tree, err := j.change.oldTestsOnNewSource(ctx, j.change.tests())
	if err != nil {
		return false, err
	}
	v, err := j.made(ctx, tree, "head + old tests")
	if err != nil {
		return false, err
	}
	ran, err := j.runJob(ctx, v, job.steps, limit)
	return ran.passed == len(job.steps), err
}

func describe(step lang.Step) string {
	return text.Line(lang.FromRoot(step.Dir, step.Line), 200) + " (" + step.Source + ")"
}
