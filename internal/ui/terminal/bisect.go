package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// BisectRequest says which test to trace through the history of the clone that holds Dir.
type BisectRequest struct {
	Dir string
	// Tests may be empty if a changed test fails.
	Tests []string
	// Head is where the search starts. TestsFrom is the revision that holds the test, or empty for the work tree.
	Head, TestsFrom string
	// FailsAt, if set, is a revision at which a test fails that passes at Head.
	FailsAt string
	Repeat  int
	Timeout time.Duration
}

// DefaultBisectTimeout is longer than a run's, since here the search is all that was asked for.
const DefaultBisectTimeout = 20 * time.Minute

// Bisection is what `huginn bisect` prints.
type Bisection struct {
	// Summary says in words what the other fields hold.
	Summary string   `json:"summary"`
	Tests   []string `json:"tests"`
	// Unexplained are further changed tests that fail, and did so before the commit too.
	Unexplained []string `json:"unexplained,omitempty"`
	proof.History
}

// Bisect searches a clone's history. It needs no model and no database.
func (t Terminal) Bisect(ctx context.Context, request BisectRequest) (Bisection, error) {
	clone, err := gitops.FindClone(ctx, request.Dir)
	if err != nil {
		return Bisection{}, err
	}
	repo, err := t.OpenClone(ctx, clone)
	if err != nil {
		return Bisection{}, err
	}
	defer repo.Close()
	defer t.Progress.end()
	repo.Installer.Progress = t.begin
	b := &bisector{Terminal: t, request: request, clone: clone, repo: repo}
	repro, err := b.placeTest(ctx)
	if err != nil {
		return Bisection{}, err
	}
	found, err := b.trace(ctx, repo.Prover(), repro)
	// An old start may not work with the latest packages and tools.
	date, isOld := bisect.OldDate(repo.Mirror, repro.Base)
	if isOld && b.mayGoOn(ctx, found) && !errors.Is(err, bisect.ErrPasses) {
		t.begin("try again with the packages and the tools of " + date.Format(time.DateOnly))
		dated, datedErr := b.trace(ctx, repo.Prover().AsOf(date), repro)
		if datedErr == nil && (err != nil || dated.Commit != nil) {
			found, err = dated, nil
		}
	}
	found.Summary = summarize(found)
	return found, err
}

func summarize(found Bisection) string {
	history := found.History
	summary := history.Words(strconv.Quote)
	if summary == "" && history.Limit == proof.FirstCommit {
		summary = "There is no earlier commit to try. A shallow clone needs `git fetch --unshallow`."
	}
	if history.Commit != nil && len(found.Unexplained) > 0 {
		summary += fmt.Sprintf(" That holds only for %s. Other changed tests fail at an earlier commit too: %s. "+
			"If one of those shows the bug, search again with its name.",
			found.Tests[0], text.Line(strings.Join(found.Unexplained, ", "), 300))
	}
	return cmp.Or(summary, "The time ran out before an earlier commit was tried.")
}

type bisector struct {
	Terminal
	request BisectRequest
	clone   gitops.Clone
	repo    *datadir.Repo
	// deadline is for all searches together. It is set when the first begins.
	deadline time.Time
}

// mayGoOn reports whether another search is worth starting.
func (b *bisector) mayGoOn(ctx context.Context, found Bisection) bool {
	return found.Commit == nil && ctx.Err() == nil && (b.deadline.IsZero() || time.Now().Before(b.deadline))
}

// trace follows all candidates at once. One failing test can spoil another, so it then follows the first few alone.
func (b *bisector) trace(ctx context.Context, p prover.Prover, repro proof.Repro) (Bisection, error) {
	const maxAlone = 4
	repro, err := p.FindTests(ctx, repro)
	if err != nil {
		return Bisection{}, err
	}
	found, err := b.follow(ctx, p, repro)
	if err != nil || !b.choosesTest() || len(found.Tests) < 2 {
		return found, err
	}
	for _, test := range found.Tests[:min(len(found.Tests), maxAlone)] {
		if !b.mayGoOn(ctx, found) {
			break
		}
		repro.Tests = []string{test}
		alone, err := b.follow(ctx, p, repro)
		if err == nil && alone.Commit != nil {
			found = alone
		}
	}
	return found, nil
}

func (b *bisector) choosesTest() bool { return len(b.request.Tests) == 0 && b.request.FailsAt == "" }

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
	return Bisection{Tests: tester.Tests(), Unexplained: tester.Dropped(), History: history}, err
}

// fetch brings a revision into the mirror.
func (b *bisector) fetch(ctx context.Context, revision string) (string, error) {
	commit, err := b.clone.Resolve(ctx, revision)
	if err != nil {
		return "", err
	}
	_, err = b.repo.Mirror.Fetch(ctx, b.repo.Remote, commit)
	return commit, err
}

// placeTest puts the test on the commit from which the search starts.
func (b *bisector) placeTest(ctx context.Context) (repro proof.Repro, err error) {
	repro = proof.Repro{Tests: b.request.Tests, Repeat: b.request.Repeat}
	repro.Base, err = b.fetch(ctx, b.request.Head)
	if err != nil {
		return repro, err
	}
	tree, err := b.repo.Mirror.Tree(repro.Base)
	if err != nil {
		return repro, err
	}
	settings, err := project.Settings(tree.ReadFile, b.Settings.Run)
	if err != nil {
		return repro, err
	}
	b.repo.Trust(repro.Base, settings)
	from, to, err := b.changeWithTest(ctx, repro.Base)
	if err != nil {
		return repro, err
	}
	repro.Commit, repro.Files, err = b.repo.Prover().TestsOnto(ctx, repro.Base, from, to)
	if err != nil {
		return repro, err
	}
	if len(repro.Files)+len(repro.Tests) == 0 {
		return repro, errors.New("no test has changed; write one that fails, or name one as its runner does")
	}
	return repro, nil
}

// changeWithTest gives the two commits between which the test was written.
func (b *bisector) changeWithTest(ctx context.Context, head string) (from, to string, err error) {
	if b.request.TestsFrom != "" {
		to, err = b.fetch(ctx, b.request.TestsFrom)
		return head, to, err
	}
	snapshot, err := worktree.TakeSnapshot(ctx, b.clone, b.repo.Mirror, b.Settings.OwnFiles())
	return snapshot.Head, snapshot.Commit, err
}

func (b *bisector) search(ctx context.Context, tester bisect.Tester, repro proof.Repro) (proof.History, error) {
	// Today's dependencies are installed before the clock starts, and the test is seen to pass or to fail.
	today, err := tester.Try(ctx, repro.Base, true)
	if err != nil {
		return proof.History{}, err
	}
	if b.deadline.IsZero() {
		b.deadline = time.Now().Add(b.request.Timeout)
	}
	// An interrupt ends the search as the time limit does, so that what it knows by then is printed.
	limited, cancel := context.WithDeadline(ctx, b.deadline)
	defer cancel()
	search := &bisect.Search{Mirror: b.repo.Mirror, Tester: tester, Today: repro.Base}
	switch {
	case today.Passed && b.request.FailsAt == "":
		return proof.History{}, fmt.Errorf(
			"%w at %s (%s); to find the commit that mended it, name a revision where it fails with --fails-at",
			bisect.ErrPasses, b.request.Head, repro.Tests[0])
	case today.Passed:
		return b.searchMend(limited, search)
	case b.request.FailsAt != "":
		return proof.History{}, fmt.Errorf("the test does not pass at %s; leave out --fails-at\n%s",
			b.request.Head, today.Failure)
	}
	history, err := search.Introduced(limited)
	if errors.Is(err, bisect.ErrPasses) {
		err = errors.New("the test failed once and then passed; for an intermittent bug, use --repeat")
	}
	return history, err
}

func (b *bisector) searchMend(ctx context.Context, search *bisect.Search) (proof.History, error) {
	commit, err := b.fetch(ctx, b.request.FailsAt)
	if err != nil {
		return proof.History{}, err
	}
	history, err := search.Mended(ctx, bisect.Version{Name: b.request.FailsAt, Commit: commit})
	switch {
	case err != nil || history.Version != "" || history.Limit == proof.OutOfTime:
		return history, err
	case history.Failure == "":
		return history, fmt.Errorf("the test passes at %s too", b.request.FailsAt)
	}
	return history, fmt.Errorf("the test cannot run at %s:\n%s", b.request.FailsAt, history.Failure)
}

// Bisection prints the result of a search, its answer last.
func (p Printer) Bisection(found Bisection) {
	p.line("")
	p.indented(text.Cut(found.Failure, 2500))
	p.line("\nThe search followed %s.", text.Line(strings.Join(found.Tests, ", "), 300))
	p.line("The test was tried at %s, and gave no answer at %d.", text.Plural(found.Tried, "commit"), found.Skipped)
	p.line("%s", found.Summary)
}
