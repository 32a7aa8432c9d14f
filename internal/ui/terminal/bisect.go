package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// BisectRequest says which test to trace through the history of the clone that holds Dir.
type BisectRequest struct {
	Dir string
	// Tests may be empty if a changed test fails.
	Tests []string
	// Command, if set, is a shell command that stands for the test, and fails by its exit code.
	Command string
	// Head is where the search starts. TestsFrom is the revision that holds the test, or empty for the work tree.
	Head, TestsFrom string
	// FailsAt, if set, is a revision at which a test fails that passes at Head.
	FailsAt string
	Repeat  int
	Timeout time.Duration
}

// DefaultBisectTimeout is longer than a run's, since here the search is all that was asked for.
const DefaultBisectTimeout = 20 * time.Minute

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
	found, err := b.traceWithAnyPackages(ctx, repro)
	found.Summary = found.summarize()
	if found.Limit == proof.FirstCommit && repo.Mirror.IsShallow() {
		found.Summary += " This clone is shallow: run `git fetch --unshallow`, and search again."
	}
	if err != nil && !errors.Is(err, bisect.ErrPasses) {
		err = b.withSetupNotes(ctx, err, repro.Base)
	}
	return found, err
}

// withSetupNotes adds what the set-up went without, which is often why a test cannot be used.
func (b *bisector) withSetupNotes(ctx context.Context, failure error, commit string) error {
	notes, err := b.repo.Installer.Notes(ctx, commit)
	if err != nil || len(notes) == 0 {
		return failure
	}
	return fmt.Errorf("%w\n%s", failure, strings.Join(notes, "\n"))
}

type bisector struct {
	Terminal
	request BisectRequest
	clone   gitops.Clone
	repo    *datadir.Repo
	// deadline is for all searches together. It is set when the first begins.
	deadline time.Time
	// fix is the revision that holds the test, if that is the start's child and changes the source too.
	fix string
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
	isFix, err := b.repo.Prover().IsFixOf(ctx, repro.Base, to)
	if err != nil {
		return repro, err
	}
	if isFix && b.request.TestsFrom != "" {
		b.fix = to
	}
	if b.request.Command != "" {
		return b.placeCommand(ctx, repro, from, to)
	}
	if len(repro.Files)+len(repro.Tests) == 0 {
		return repro, errors.New("no test has changed; write one that fails, name one as its runner does, " +
			"or give a failing command with --command")
	}
	return repro, b.focusInstalls(ctx, repro)
}

// focusInstalls spares the set-up the projects and packages that hold none of the tests.
func (b *bisector) focusInstalls(ctx context.Context, repro proof.Repro) error {
	files := repro.Files
	if len(repro.Tests) > 0 {
		named, err := b.repo.Prover().FindTests(ctx, repro)
		if err != nil {
			return err
		}
		files = named.Files
	}
	// Data may be read by tests in any language.
	if !slices.ContainsFunc(files, func(file string) bool { return !project.IsCode(file) }) {
		b.repo.Installer.Focus = files
	}
	return nil
}

// placeCommand also carries back every new file, since nothing tells which of them a command needs.
func (b *bisector) placeCommand(ctx context.Context, repro proof.Repro, from, to string) (proof.Repro, error) {
	added, err := b.repo.Prover().NewFiles(ctx, from, to)
	if err != nil {
		return repro, err
	}
	repro.Files = lang.Distinct(append(repro.Files, added...))
	repro.Commit, err = b.repo.Prover().WithTests(ctx, repro.Base, to, repro.Files)
	return repro, err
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

func (t tracer) search(ctx context.Context, tester bisect.Tester, repro proof.Repro) (proof.History, error) {
	// Today's dependencies are installed before the clock starts, and the test is seen to pass or to fail.
	today, err := tester.Try(ctx, repro.Base, true)
	if err != nil {
		return proof.History{}, err
	}
	if t.needsLoadedTest && !today.Passed && today.Unbuilt {
		return proof.History{}, errNotLoaded
	}
	if t.deadline.IsZero() {
		t.deadline = time.Now().Add(t.request.Timeout)
	}
	// An interrupt ends the search as the time limit does, so that what it knows by then is printed.
	limited, cancel := context.WithDeadline(ctx, t.deadline)
	defer cancel()
	search := &bisect.Search{Mirror: t.repo.Mirror, Tester: tester, Today: repro.Base, Progress: t.begin}
	switch {
	case today.Passed && t.request.FailsAt == "":
		return proof.History{}, fmt.Errorf(
			"%w at %s (%s); to find the commit that mended it, name a revision where it fails with --fails-at",
			bisect.ErrPasses, t.request.Head, cmp.Or(t.request.Command, repro.Tests[0]))
	case today.Passed:
		return t.searchMend(limited, search)
	case t.request.FailsAt != "":
		return proof.History{}, fmt.Errorf("the test does not pass at %s; leave out --fails-at\n%s",
			t.request.Head, today.Failure)
	}
	err = t.requireCure(ctx, tester, today)
	if err != nil {
		return proof.History{}, err
	}
	history, err := search.Introduced(limited)
	if errors.Is(err, bisect.ErrPasses) {
		err = errors.New("the test failed once and then passed; for an intermittent bug, use --repeat")
	}
	return history, err
}

// requireCure refuses a failure that the fix does not cure. That comes from the set-up, and a search would blame the
// commit from which the set-up no longer does.
func (b *bisector) requireCure(ctx context.Context, tester bisect.Tester, today bisect.Outcome) error {
	if b.fix == "" || today.Kind == "" {
		return nil
	}
	for _, ownDependencies := range []bool{false, true} {
		fixed, err := tester.Try(ctx, b.fix, ownDependencies)
		if err != nil || fixed.Passed || fixed.Kind != today.Kind {
			return err
		}
	}
	return fmt.Errorf("the test fails with the source of %s too, so here it does not show the bug which that mends; "+
		"to follow it anyway, put it in the work tree and leave out --tests-from\n%s", b.request.TestsFrom, today.Failure)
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
