package prover

import (
	"cmp"
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/bisect"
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
type attempt func(ctx context.Context, commit string, forms []form) (answer, error)

// AllowDated lets an old commit that gives no answer be tried with the packages and the tools of its time. It reports
// whether that is new, and may help the given commit.
func (b *Backporter) AllowDated(commit string) bool {
	_, isOld := bisect.OldDate(b.lab.Mirror, commit)
	if b.dated.allowed || !isOld || b.lab.AsOf == nil {
		return false
	}
	b.dated.allowed = true
	return true
}

// withDated adds the dated environments to an attempt. Exact runs take the last useful one first, so that a commit and
// its parent are compared in the same, and neither is blamed for what a package changed.
func (b *Backporter) withDated(usual attempt, exact bool) attempt {
	first, second := usual, b.tryDated
	if exact {
		first, second = second, first
	}
	return func(ctx context.Context, commit string, forms []form) (answer, error) {
		seen, err := first(ctx, commit, forms)
		if err != nil || seen.worth >= sameKind {
			return seen, err
		}
		other, err := second(ctx, commit, forms)
		if err != nil || other.worth >= sameKind {
			return other, err
		}
		if seen.Failure == "" {
			seen = other
		}
		return b.tryInstallingDated(ctx, commit, forms, seen)
	}
}

// tryDated tries the useful ones.
func (b *Backporter) tryDated(ctx context.Context, commit string, forms []form) (seen answer, err error) {
	for i, e := range b.dated.useful {
		seen, err = b.tryForms(ctx, commit, forms, e)
		if err != nil {
			return seen, err
		}
		if seen.worth >= sameKind {
			b.dated.useful = slices.Insert(slices.Delete(b.dated.useful, i, i+1), 0, e)
			break
		}
	}
	return seen, nil
}

func (b *Backporter) tryInstallingDated(
	ctx context.Context, commit string, forms []form, failed answer,
) (answer, error) {
	date, isOld := bisect.OldDate(b.lab.Mirror, commit)
	if !isOld || b.dated.installs == maxDatedInstalls || slices.Contains(b.dated.futile, failed.trouble()) {
		return failed, nil
	}
	b.dated.installs++
	e := &environment{commit: commit, plan: cmp.Or(b.installed(commit), b.today).plan, asOf: date}
	seen, err := b.tryForms(ctx, commit, forms, e)
	if seen.worth < sameKind {
		b.dated.futile = append(b.dated.futile, failed.trouble())
		return failed, err
	}
	b.dated.useful = slices.Insert(b.dated.useful, 0, e)
	return seen, err
}
