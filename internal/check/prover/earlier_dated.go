package prover

import (
	"cmp"
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// maxDatedInstalls bounds them, since a test may simply be too new for the commits that it does not run at.
const maxDatedInstalls = 3

// datedEnvironments have the packages and the tools of their commit's time. An old commit that pins none of them often
// breaks with the latest.
type datedEnvironments struct {
	allowed bool
	// useful are those that have given an answer, the latest to do so first.
	useful   []*environment
	installs int
	// futile holds the failures that one did not cure.
	futile []string
}

// attempt is one way to run the forms of a test at a commit.
type attempt func(ctx context.Context, commit string, ways []way) (answer, error)

// AllowDated lets an old commit that gives no answer be tried with the packages and the tools of its time. It reports
// whether that is new, and may help the given commit.
func (b *Backporter) AllowDated(commit string) bool {
	_, isOld := bisect.OldDate(b.lab.Mirror, commit)
	if b.dated.allowed || !isOld || b.lab.Dated == nil || !DateMatters(b.today.plan.suites) {
		return false
	}
	b.dated.allowed = true
	return true
}

// DateMatters reports whether a dated set-up for some suites can differ from today's. A command of no known runner may
// use any toolchain.
func DateMatters(suites []lang.Suite) bool {
	return slices.ContainsFunc(suites, func(suite lang.Suite) bool {
		toolchain := known.ToolchainOf(suite.Runner)
		return toolchain.Machine.Dated != nil || toolchain == known.ToolchainOf(generic.Exit)
	})
}

// withDated adds the dated environments to an attempt. Exact runs take the last useful one first, so that a commit and
// its parent are compared in the same, and neither is blamed for what a package changed.
func (b *Backporter) withDated(usual attempt, exact bool) attempt {
	first, second := usual, b.tryDated
	if exact {
		first, second = second, first
	}
	return func(ctx context.Context, commit string, ways []way) (answer, error) {
		seen, err := first(ctx, commit, ways)
		if err != nil || seen.worth >= sameKind {
			return seen, err
		}
		other, err := second(ctx, commit, ways)
		if err != nil || other.worth >= sameKind {
			return other, err
		}
		if seen.Failure == "" {
			seen = other
		}
		return b.tryInstallingDated(ctx, commit, ways, seen)
	}
}

func (b *Backporter) tryDated(ctx context.Context, commit string, ways []way) (answer, error) {
	return b.tryEach(ctx, commit, ways, b.dated.useful)
}

func (b *Backporter) tryInstallingDated(
	ctx context.Context, commit string, ways []way, failed answer,
) (answer, error) {
	date, isOld := bisect.OldDate(b.lab.Mirror, commit)
	if !isOld || b.dated.installs == maxDatedInstalls || slices.Contains(b.dated.futile, failed.trouble()) {
		return failed, nil
	}
	b.dated.installs++
	e := &environment{commit: commit, plan: cmp.Or(b.installed(commit), b.today).plan, date: date}
	seen, err := b.tryForms(ctx, commit, ways, e)
	if seen.worth >= sameKind {
		b.dated.useful = slices.Insert(b.dated.useful, 0, e)
		return seen, err
	}
	if seen.uncoversAnother(failed) {
		return seen, err
	}
	b.dated.futile = append(b.dated.futile, failed.trouble())
	return failed, err
}
