package terminal

import (
	"context"
	"errors"
	"time"

	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/lang/generic"
)

// mayGoOn reports whether another search is worth starting.
func (b *bisector) mayGoOn(ctx context.Context, found Bisection) bool {
	return !found.isAnswer() && ctx.Err() == nil && (b.deadline.IsZero() || time.Now().Before(b.deadline))
}

func (b *bisector) choosesTest() bool {
	return len(b.request.Tests) == 0 && b.request.Command == "" && b.request.FailsAt == ""
}

// traceWithAnyPackages searches with the latest packages and tools. An old start may not work with those, so it is
// also tried with the ones of its date. They come first if the test does not even load with the latest.
func (b *bisector) traceWithAnyPackages(ctx context.Context, repro proof.Repro) (Bisection, error) {
	latest := tracer{bisector: b, prover: b.repo.Prover()}
	date, isOld := bisect.OldDate(b.repo.Mirror, repro.Base)
	suites, err := latest.prover.Suites(ctx, repro.Commit)
	if err != nil || !isOld || !prover.DateMatters(suites) {
		return latest.trace(ctx, repro)
	}
	ifLoaded := tracer{bisector: b, prover: latest.prover, needsLoadedTest: true}
	found, err := ifLoaded.trace(ctx, repro)
	if !b.mayGoOn(ctx, found) || errors.Is(err, bisect.ErrPasses) {
		return found, err
	}
	b.begin("try again with the packages and the tools of " + date.Format(time.DateOnly))
	dated, datedErr := tracer{bisector: b, prover: latest.prover.Dated(date)}.trace(ctx, repro)
	switch {
	case datedErr == nil && (err != nil || dated.isAnswer()):
		return dated, nil
	case errors.Is(err, errNotLoaded): // a name that has gone from a package may be the very bug
		return latest.trace(ctx, repro)
	}
	return found, err
}

// tracer searches with one prover's packages and tools.
type tracer struct {
	*bisector
	prover prover.Prover
	// needsLoadedTest makes a search end with errNotLoaded if the test does not get to run at the start.
	needsLoadedTest bool
}

var errNotLoaded = errors.New("the test does not load")

// trace finds the tests to follow, and searches the history with them.
func (t tracer) trace(ctx context.Context, repro proof.Repro) (Bisection, error) {
	if t.request.Command != "" {
		return t.followCommand(ctx, repro, t.request.Command)
	}
	subject, err := t.prover.FindTests(ctx, repro)
	if err != nil {
		return Bisection{}, err
	}
	if t.needsLoadedTest && subject.HasUnloaded {
		return Bisection{}, errNotLoaded
	}
	repro = subject.Repro
	if subject.Command != "" {
		return t.followCommand(ctx, repro, subject.Command)
	}
	began := time.Now()
	found, err := t.follow(ctx, repro)
	if err != nil || !t.choosesTest() {
		return found, err
	}
	if found.Commit == nil && len(found.Tests) > 1 {
		return t.followEach(ctx, repro, found), nil
	}
	if found.Commit == nil || len(found.Unexplained) == 0 {
		return found, nil
	}
	t.begin("found " + proof.Short(found.Commit.ID) + "; search for the other failing tests, until Ctrl-C")
	// The others may never have passed, and searching the whole history for that takes far longer than a find.
	const least = time.Minute
	limited, cancel := context.WithTimeout(ctx, max(time.Since(began), least))
	defer cancel()
	return t.followUnexplained(limited, repro, found), nil
}

func (t tracer) followCommand(ctx context.Context, repro proof.Repro, line string) (Bisection, error) {
	repro.Tests = []string{generic.ExitName}
	t.prover = t.prover.ForCommand(line)
	found, err := t.follow(ctx, repro)
	found.Tests = []string{line}
	return found, err
}

// followEach follows the first few candidates alone, since one failing test can spoil another.
func (t tracer) followEach(ctx context.Context, repro proof.Repro, found Bisection) Bisection {
	const maxAlone = 4
	for _, test := range found.Tests[:min(len(found.Tests), maxAlone)] {
		if !t.mayGoOn(ctx, found) {
			break
		}
		repro.Tests = []string{test}
		alone, err := t.follow(ctx, repro)
		if err == nil && alone.Commit != nil {
			return alone
		}
	}
	return found
}

// followUnexplained looks for the causes of the candidates that a found commit does not explain. If one of them has
// another cause, nothing tells which test shows the bug that the user means.
func (t tracer) followUnexplained(ctx context.Context, repro proof.Repro, found Bisection) Bisection {
	causes := []Trace{found.Trace}
	repro.Tests = found.Unexplained
	for len(repro.Tests) > 0 {
		other, err := t.follow(ctx, repro)
		if err != nil || other.Before == nil {
			break
		}
		if other.Commit == nil || other.Commit.ID != found.Commit.ID {
			causes = append(causes, other.Trace)
		}
		repro.Tests = other.Unexplained
	}
	if len(causes) > 1 {
		return joined(causes, repro.Tests)
	}
	found.Unexplained = repro.Tests
	return found
}

// follow runs one search.
func (t tracer) follow(ctx context.Context, repro proof.Repro) (Bisection, error) {
	tester, err := t.prover.Backport(ctx, repro)
	if err != nil {
		return Bisection{}, err
	}
	defer tester.Close()
	if t.choosesTest() {
		tester.FollowAny()
	}
	history, err := t.search(ctx, tester, repro)
	return Bisection{Trace: Trace{tester.Tests(), history}, Unexplained: tester.Unexplained()}, err
}
