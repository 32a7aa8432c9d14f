// Package history finds, for a run, the commit that introduced its bug or that has mended it already.
package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/check/bisect"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// PullOf gives the pull request that brought a commit, or zero.
type PullOf func(ctx context.Context, commit string) int

// Tracer searches the history beside the run's own work. Only the goroutine that drives the run may call it.
// A search that a crash cuts short starts again.
type Tracer struct {
	run    *run.Journal
	repo   *datadir.Repo
	pullOf PullOf
	// current is the search under way, or nil.
	current *search
}

// search is one for the test that was seen to fail in a tree. found is set once done is closed.
type search struct {
	tree  string
	stop  context.CancelFunc
	done  chan struct{}
	found run.Traced
}

// New makes one, which the caller closes. pullOf may be nil.
func New(j *run.Journal, repo *datadir.Repo, pullOf PullOf) *Tracer {
	return &Tracer{run: j, repo: repo, pullOf: pullOf}
}

// Close ends a search that is under way, and drops its result.
func (t *Tracer) Close() {
	if t.current != nil {
		t.current.stop()
		<-t.current.done
		t.current = nil
	}
}

// Await starts the search if the run needs one, and records its result if that comes within the time.
func (t *Tracer) Await(ctx context.Context, wait time.Duration) error {
	if !t.run.NeedsTracing() {
		return nil
	}
	if t.current == nil || t.current.tree != t.run.Work.Red.Tree {
		t.Close()
		t.start(ctx)
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-timer.C:
	case <-t.current.done:
	}
	select {
	case <-t.current.done:
		return t.record(ctx)
	default:
		return nil
	}
}

// Finish stops the search, and records how far it got.
func (t *Tracer) Finish(ctx context.Context) error {
	if t.current == nil || !t.run.NeedsTracing() || t.current.tree != t.run.Work.Red.Tree {
		return nil
	}
	t.current.stop()
	<-t.current.done
	return t.record(ctx)
}

func (t *Tracer) record(ctx context.Context) error {
	found := t.current.found
	t.Close()
	t.addDetails(ctx, &found)
	return t.run.Add(ctx, found)
}

// start gives the search copies of what it needs, since the run moves on meanwhile.
func (t *Tracer) start(ctx context.Context) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), t.run.Settings.Bisect.Timeout)
	work := t.run.Work
	s := &search{tree: work.Red.Tree, stop: stop, done: make(chan struct{})}
	t.current = s
	repo := t.repo.Apart("history")
	repo.Installer.Progress = nil
	repro := work.Red.Repro
	s.found.Tests = slices.Clone(repro.Tests)
	go func() {
		defer close(s.done)
		// A fix does not depend on the search, so one that fails has found nothing.
		history, err := introduced(ctx, repo, repro, work.Test)
		if err == nil {
			s.found.History = history
		}
	}()
}

func introduced(ctx context.Context, repo *datadir.Repo, repro proof.Repro, test *review.Test) (proof.History, error) {
	var err error
	if test != nil { // its draft may be on another machine
		repeat := repro.Repeat
		repro, err = repo.PlaceTest(ctx, repro.Base, *test)
		repro.Repeat = repeat
	} else { // its commit may hold a fix too
		repro.Commit, err = repo.Prover().WithTests(ctx, repro.Base, repro.Commit, repro.Files)
	}
	if err != nil {
		return proof.History{}, err
	}
	tester, err := repo.Prover().Backport(ctx, repro)
	if err != nil {
		return proof.History{}, err
	}
	defer tester.Close()
	search := bisect.Search{Mirror: repo.Mirror, Tester: tester, Today: repro.Base}
	return search.Introduced(ctx)
}

// addDetails adds the commit's pull request and its diff, as far as they can be had.
func (t *Tracer) addDetails(ctx context.Context, found *run.Traced) {
	const maxDiff = 30_000
	commit := found.History.Commit
	if commit == nil {
		return
	}
	if t.pullOf != nil {
		commit.Pull = cmp.Or(t.pullOf(ctx, commit.ID), commit.Pull)
	}
	if found.History.Version == "" {
		diff, _ := t.repo.Mirror.Diff(ctx, commit.ID+"^", commit.ID)
		found.Diff = text.Cut(text.Clean(diff), maxDiff)
	}
}

// TryNamedVersions runs a test that passes today on the versions that the report names. If it fails at one, it finds
// the commit that mended it. It records that, and gives the versions that it tried.
func (t *Tracer) TryNamedVersions(ctx context.Context, repro proof.Repro) (tried []string, err error) {
	timeout := t.run.Settings.Bisect.Timeout
	if timeout == 0 {
		return nil, nil
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	found := run.Traced{Tests: repro.Tests}
	found.History, tried = t.mended(limited, repro)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if found.History.Version == "" {
		return tried, nil
	}
	t.addDetails(ctx, &found)
	return tried, t.run.Add(ctx, found)
}

// mended gives an empty history if anything goes wrong, since the report is then simply not reproduced.
func (t *Tracer) mended(ctx context.Context, repro proof.Repro) (found proof.History, tried []string) {
	versions, err := bisect.Versions(ctx, t.repo.Mirror, t.repo.Remote, t.run.Report(), repro.Base)
	if err != nil || len(versions) == 0 {
		return found, nil
	}
	tester, err := t.repo.Prover().Backport(ctx, repro)
	if err != nil {
		return found, nil
	}
	defer tester.Close()
	for _, version := range versions {
		search := bisect.Search{Mirror: t.repo.Mirror, Tester: tester, Today: repro.Base}
		history, err := search.Mended(ctx, version)
		if err != nil || history.Limit == proof.OutOfTime && history.Version == "" {
			break
		}
		tried = append(tried, version.Name)
		if history.Version != "" {
			history.Later = t.versionWith(ctx, history.Commit, versions)
			return history, tried
		}
	}
	return found, tried
}

// versionWith names the first of some versions that has a commit, which may be nil.
func (t *Tracer) versionWith(ctx context.Context, commit *proof.Commit, versions []bisect.Version) string {
	for _, version := range versions {
		if commit != nil && t.repo.Mirror.Descends(ctx, version.Commit, commit.ID) {
			return version.Name
		}
	}
	return ""
}
