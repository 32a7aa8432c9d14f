package proof

import (
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
)

// compareBuilds blocks on a build that fails only with the change.
func (t *trial) compareBuilds() {
	before := t.atBase.failedBuilds()
	for _, failure := range t.atHead.failedBuilds() {
		t.judgeStep(failure, slices.ContainsFunc(before, func(old lang.Failure) bool { return old.Line == failure.Line }))
	}
}

// runChecks runs the rest of the project's test command at the head, and at the base whatever fails there.
func (t *trial) runChecks(ctx context.Context) error {
	done := map[[2]string]bool{}
	for _, suite := range t.suites {
		for _, step := range suite.Checks {
			key := [2]string{step.Dir, step.Line}
			if done[key] {
				continue
			}
			done[key] = true
			failure, err := t.check(ctx, t.headVersion(), suite, step)
			if err != nil {
				return err
			} else if failure == nil {
				continue
			}
			older, err := t.check(ctx, t.baseVersion(), suite, step)
			if err != nil {
				return err
			}
			t.judgeStep(*failure, older != nil)
		}
	}
	return nil
}

func (l *lab) check(ctx context.Context, v version, suite lang.Suite, step lang.Step) (*lang.Failure, error) {
	c, err := l.open(ctx, v)
	if err == nil {
		err = c.build(ctx, c.buildsOf(suite), l.Settings.Proof.SuiteTimeout, l.progress)
	}
	if err != nil {
		return nil, err
	}
	line := lang.FromRoot(step.Dir, step.Line)
	l.progress("check at " + Short(v.name) + ": " + line)
	began := time.Now()
	failure, err := testrun.Step(ctx, c.box, step, l.Settings.Proof.SuiteTimeout)
	row := Run{What: "check", Commit: v.name, Command: line, Outcome: "passed", Times: 1, Took: time.Since(began)}
	if failure != nil {
		row.Outcome = "failed"
	}
	l.rows = append(l.rows, row)
	return failure, err
}

func (t *trial) judgeStep(failure lang.Failure, failsAtBase bool) {
	if failsAtBase {
		item := failure.Line + ": " + lang.FirstError(failure.Output)
		t.note("older_check_failure", "One of the project's own commands fails both at the base and with the change.", []string{item}, "")
		return
	}
	t.block("check_failed", "One of the project's own commands passes at the base and fails with the change.", []string{failure.Line}, failure.Output)
}
