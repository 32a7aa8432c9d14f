package terminal

import (
	"context"
	"time"

	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
)

// mayGoOn reports whether another search is worth starting.
func (b *bisector) mayGoOn(ctx context.Context, found Bisection) bool {
	return !found.isAnswer() && ctx.Err() == nil && (b.deadline.IsZero() || time.Now().Before(b.deadline))
}

func (b *bisector) choosesTest() bool {
	return len(b.request.Tests) == 0 && b.request.Command == "" && b.request.FailsAt == ""
}

// traceDated is for an old start, which may not work with the latest packages and tools. It reports whether that gave
// a result.
func (b *bisector) traceDated(ctx context.Context, repro proof.Repro) (Bisection, bool) {
	date, isOld := bisect.OldDate(b.repo.Mirror, repro.Base)
	suites, err := b.repo.Prover().Suites(ctx, repro.Commit)
	if err != nil || !isOld || !prover.DateMatters(suites) {
		return Bisection{}, false
	}
	b.begin("try again with the packages and the tools of " + date.Format(time.DateOnly))
	found, err := b.trace(ctx, b.repo.Prover().Dated(date), repro)
	return found, err == nil
}

// trace finds the tests to follow, and searches the history with them.
func (b *bisector) trace(ctx context.Context, p prover.Prover, repro proof.Repro) (Bisection, error) {
	if b.request.Command != "" {
		found, err := b.follow(ctx, p, repro)
		found.Tests = []string{b.request.Command}
		return found, err
	}
	repro, err := p.FindTests(ctx, repro)
	if err != nil {
		return Bisection{}, err
	}
	began := time.Now()
	found, err := b.follow(ctx, p, repro)
	if err != nil || !b.choosesTest() {
		return found, err
	}
	if found.Commit == nil && len(found.Tests) > 1 {
		return b.followEach(ctx, p, repro, found), nil
	}
	if found.Commit == nil {
		return found, nil
	}
	// The others may never have passed, and searching the whole history for that takes far longer than a find.
	const least = time.Minute
	limited, cancel := context.WithTimeout(ctx, max(time.Since(began), least))
	defer cancel()
	return b.followUnexplained(limited, p, repro, found), nil
}

// followEach follows the first few candidates alone, since one failing test can spoil another.
func (b *bisector) followEach(ctx context.Context, p prover.Prover, repro proof.Repro, found Bisection) Bisection {
	const maxAlone = 4
	for _, test := range found.Tests[:min(len(found.Tests), maxAlone)] {
		if !b.mayGoOn(ctx, found) {
			break
		}
		repro.Tests = []string{test}
		alone, err := b.follow(ctx, p, repro)
		if err == nil && alone.Commit != nil {
			return alone
		}
	}
	return found
}

// followUnexplained looks for the causes of the candidates that a found commit does not explain. If one of them has
// another cause, nothing tells which test shows the bug that the user means.
func (b *bisector) followUnexplained(
	ctx context.Context, p prover.Prover, repro proof.Repro, found Bisection,
) Bisection {
	causes := []Trace{found.Trace}
	repro.Tests = found.Unexplained
	for len(repro.Tests) > 0 {
		other, err := b.follow(ctx, p, repro)
		if err != nil || other.Before == nil {
			break
		}
		if other.Commit == nil || other.Commit.ID != found.Commit.ID {
			causes = append(causes, other.Trace)
		}
		repro.Tests = other.Unexplained
	}
	if len(causes) > 1 {
		return ambiguous(causes, repro.Tests)
	}
	found.Unexplained = repro.Tests
	return found
}

// follow runs one search.
func (b *bisector) follow(ctx context.Context, p prover.Prover, repro proof.Repro) (Bisection, error) {
	tester, err := p.Backport(ctx, repro)
	if err != nil {
		return Bisection{}, err
	}
	defer tester.Close()
	if b.choosesTest() {
		tester.FollowAny()
	}
	history, err := b.search(ctx, tester, repro)
	return Bisection{Trace: Trace{tester.Tests(), history}, Unexplained: tester.Unexplained()}, err
}
