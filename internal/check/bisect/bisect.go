// Package bisect searches a repository's history for the commit at which a test's result changed. It needs no model.
//
// It names a commit only if it has seen, more than once, one result there and the opposite at its parent.
package bisect

import (
	"context"
	"errors"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/text"
)

// maxCommits bounds how far back a search goes.
const maxCommits = 20_000

// Outcome is what the test did at one commit.
type Outcome struct {
	Passed bool
	// Kind is the same for failures of one sort, such as all failed assertions. It is empty if the test passed, or if
	// the environment kept it from running.
	Kind string
	// Failure is why it did not pass, in a few lines. Detail is that without what varies from run to run.
	Failure, Detail string
	// Unbuilt is set if the test did not get to run, or failed for want of a name.
	Unbuilt bool
	// OtherAssertion is set if the test failed at another assertion than the one that the search follows.
	OtherAssertion bool
}

func (o Outcome) gaveNoAnswer() bool { return !o.Passed && (o.Unbuilt || o.Kind == "") }

// Tester runs the test at a commit. Dependencies that are installed are quick, and a commit's own are exact.
type Tester interface {
	Try(ctx context.Context, commit string, ownDependencies bool) (Outcome, error)
	HasOtherDependencies(commit string) bool
	// BrokenInstall describes an install that fails at one commit and not at another, or is empty.
	BrokenInstall(ctx context.Context, commit, other string) (string, error)
	// AllowDated lets it fall back on the packages and the tools of a commit's time, which are slow to install. It
	// reports whether that may now help the given commit.
	AllowDated(commit string) bool
}

// Search is one for a test, from today's commit back.
type Search struct {
	Mirror *gitops.Mirror
	Tester Tester
	Today  string
	// Progress, if set, is told in a line what each try showed.
	Progress func(line string)

	// mended is set if the test passes today. failure is the sort of failure that counts.
	mended  bool
	failure Outcome
	// tried has each commit's latest side, and confirmed the sides that have been seen repeatedly.
	tried, confirmed map[string]side
	// obstacles has, for each skipped commit, what the test did there.
	obstacles map[string]string
	// outcomes has all that the test did at each commit.
	outcomes map[string][]Outcome
}

// ErrPasses means that there is no failure to trace.
var ErrPasses = errors.New("the test passes")

// CannotRunError means that the test could not be run today.
type CannotRunError struct{ Output string }

func (e CannotRunError) Error() string { return "the test could not be run:\n" + e.Output }

// Introduced finds the commit since which the test fails. When ctx ends, it returns what it knows by then.
func (s *Search) Introduced(ctx context.Context) (proof.History, error) {
	var err error
	s.failure, err = s.Tester.Try(ctx, s.Today, true)
	switch {
	case ctx.Err() != nil:
		return proof.History{Limit: proof.OutOfTime}, nil
	case err != nil:
		return proof.History{}, err
	case s.failure.Passed:
		return proof.History{}, ErrPasses
	case s.failure.Kind == "":
		return proof.History{}, CannotRunError{s.failure.Failure}
	}
	return s.find(ctx, Version{})
}

// Mended finds the commit since which a test passes that passes today, if it fails at an earlier version. Otherwise
// the result has no Version.
func (s *Search) Mended(ctx context.Context, version Version) (proof.History, error) {
	s.mended = true
	// It has to fail there twice, since a failure by chance would be called fixed.
	for range 2 {
		var err error
		s.failure, err = s.Tester.Try(ctx, version.Commit, true)
		if err == nil && s.failure.gaveNoAnswer() && s.Tester.AllowDated(version.Commit) {
			s.failure, err = s.Tester.Try(ctx, version.Commit, true)
		}
		if ctx.Err() != nil {
			return proof.History{Limit: proof.OutOfTime}, nil
		}
		if err != nil || s.failure.Passed || s.failure.gaveNoAnswer() {
			return proof.History{Failure: s.failure.Failure}, err
		}
	}
	found, err := s.find(ctx, version)
	found.Version = version.Name
	return found, err
}

// find searches with installed dependencies first. A change of those may be the cause, which a second search shows.
// If old commits give no answer, a third takes the packages of their time.
func (s *Search) find(ctx context.Context, since Version) (proof.History, error) {
	stop := since.Commit
	s.tried = map[string]side{}
	s.obstacles = map[string]string{}
	s.outcomes = map[string][]Outcome{}
	found, err := s.searchFromToday(ctx, stop, false)
	mayGoOn := err == nil && found.Commit == nil && found.Limit != proof.OtherAssertion && ctx.Err() == nil
	mayDiffer := found.Limit == proof.Unsteady || s.triedOtherDependencies()
	if mayGoOn && mayDiffer && !s.suspectStands(ctx, found) {
		var exact proof.History
		exact, err = s.searchFromToday(ctx, stop, true)
		found = better(found, exact)
	}
	if err == nil && ctx.Err() == nil && found.Limit == proof.CannotRun && s.allowDated() {
		var dated proof.History
		dated, err = s.searchFromToday(ctx, stop, false)
		found = better(found, dated)
	}
	found.Failure = s.failure.Failure
	found.Tried = len(s.tried)
	for _, side := range s.tried {
		if side == skipped {
			found.Skipped++
		}
	}
	if err == nil && s.mended && found.Commit != nil {
		found.Commit.Tag, err = firstRelease(context.WithoutCancel(ctx), s.Mirror, found.Commit.ID, since.Name)
	}
	return found, err
}

// searchFromToday starts one search. What an earlier one has confirmed was seen with other dependencies.
func (s *Search) searchFromToday(ctx context.Context, stop string, own bool) (proof.History, error) {
	s.confirmed = map[string]side{}
	return s.searchBranch(ctx, s.Today, stop, own)
}

// better keeps the result of the first search unless the second has got further.
func better(first, second proof.History) proof.History {
	if second.Commit != nil || second.Before != nil && (first.Before == nil || second.Limit != proof.OutOfTime) {
		return second
	}
	return first
}

// allowDated reports whether the packages of its time may help some commit that was skipped.
func (s *Search) allowDated() bool {
	for commit, side := range s.tried {
		if side == skipped && s.Tester.AllowDated(commit) {
			return true
		}
	}
	return false
}

// suspectStands reports whether the suspect's own dependencies, and its parent's, change nothing.
func (s *Search) suspectStands(ctx context.Context, found proof.History) bool {
	if found.Suspect == nil {
		return false
	}
	tried, err := s.try(ctx, found.Suspect.ID, true)
	if err != nil || tried.side != same {
		return false
	}
	suspect, err := s.Mirror.ReadCommit(found.Suspect.ID)
	if err != nil {
		return false
	}
	before := s.tried[suspect.Parent]
	tried, err = s.try(ctx, suspect.Parent, true)
	return err == nil && tried.side == before
}

func (s *Search) triedOtherDependencies() bool {
	for commit := range s.tried {
		if s.Tester.HasOtherDependencies(commit) {
			return true
		}
	}
	return false
}

// searchBranch searches the first parents of tip, which is on today's side.
func (s *Search) searchBranch(ctx context.Context, tip, stop string, own bool) (proof.History, error) {
	commits, err := s.Mirror.FirstParents(ctx, tip, stop, maxCommits)
	if err != nil {
		return proof.History{Limit: proof.OutOfTime}, unlessEnded(ctx, err)
	}
	l := line{commits, map[int]result{0: {side: same}}}
	if !s.mended {
		l.results[0] = result{same, s.failure.Detail}
	}
	if stop != "" && len(commits) > 1 { // the opposite result is expected there
		l.results[len(commits)-1], err = s.try(ctx, commits[len(commits)-1], own)
		if err != nil {
			return s.bounded(l, proof.OutOfTime), unlessEnded(ctx, err)
		}
	}
	for {
		found, err := s.narrow(ctx, l, own)
		hasBoundary := found.Commit != nil || found.Limit == proof.OtherAssertion
		if err != nil || !hasBoundary && found.Limit != proof.FirstCommit {
			return found, err
		}
		changedLater, err := s.spotCheck(ctx, l, own)
		if !changedLater {
			return found, unlessEnded(ctx, err)
		}
	}
}

// spotCheck tries some of the commits that the search has passed over, since a bug may have been mended and come back.
// It reports whether one has the opposite result.
func (s *Search) spotCheck(ctx context.Context, l line, own bool) (bool, error) {
	const maxChecks = 6
	for range maxChecks {
		at, found := l.passedOver()
		if !found {
			break
		}
		tried, err := s.try(ctx, l.commits[at], own)
		if err != nil {
			return false, err
		}
		l.results[at] = tried
		if tried.side == opposite {
			return true, nil
		}
	}
	return false, nil
}

// narrow goes on from the results so far, to the newest change of side among them.
func (s *Search) narrow(ctx context.Context, l line, own bool) (proof.History, error) {
	commits := l.commits
	for at, more := l.next(); more; at, more = l.next() {
		tried, err := s.try(ctx, commits[at], own)
		if err != nil {
			return s.bounded(l, proof.OutOfTime), unlessEnded(ctx, err)
		}
		l.results[at] = tried
	}
	lastSame, firstOpposite := l.bounds()
	switch {
	case lastSame == len(commits)-1:
		return s.bounded(l, proof.FirstCommit), nil
	case firstOpposite != lastSame+1:
		return s.bounded(l, proof.CannotRun), nil
	}
	steady, err := s.confirm(ctx, commits[lastSame], commits[firstOpposite])
	if err != nil {
		return s.bounded(l, proof.OutOfTime), unlessEnded(ctx, err)
	}
	if !steady {
		return proof.History{Limit: proof.Unsteady}, nil
	}
	found := s.bounded(l, "")
	found.Obstacle, err = s.brokenInstall(ctx, commits[lastSame], commits[firstOpposite])
	if err != nil {
		return s.bounded(l, proof.OutOfTime), unlessEnded(ctx, err)
	}
	if found.Obstacle != "" {
		found.Limit, found.Suspect = proof.Install, found.Oldest
		return found, nil
	}
	if s.failsAnotherAssertion(commits[lastSame]) || s.failsAnotherAssertion(commits[firstOpposite]) {
		found.Limit, found.Suspect = proof.OtherAssertion, found.Oldest
		return found, nil
	}
	found.Commit, err = s.withinMerge(ctx, *found.Oldest, own)
	return found, err
}

// failsAnotherAssertion reports whether a commit's last two runs failed alike, and at another assertion than the one
// that is traced. The bug behind that may have hidden this one, or come and gone before it.
func (s *Search) failsAnotherAssertion(commit string) bool {
	all := s.outcomes[commit]
	last := len(all) - 1
	return last > 0 && all[last].OtherAssertion && all[last].Detail == all[last-1].Detail
}

// brokenInstall describes an install that only fails on the side where the test does, and so may be its cause.
func (s *Search) brokenInstall(ctx context.Context, commit, parent string) (string, error) {
	if s.mended {
		return s.Tester.BrokenInstall(ctx, parent, commit)
	}
	return s.Tester.BrokenInstall(ctx, commit, parent)
}

func (s *Search) try(ctx context.Context, commit string, own bool) (result, error) {
	outcome, err := s.Tester.Try(ctx, commit, own)
	if err != nil || ctx.Err() != nil { // a run that was cut short shows nothing
		return result{}, errors.Join(err, ctx.Err())
	}
	s.outcomes[commit] = append(s.outcomes[commit], outcome)
	tried := result{detail: outcome.Detail}
	switch {
	case !outcome.Passed && outcome.Kind != s.failure.Kind:
		tried = result{skipped, outcome.Kind}
		s.obstacles[commit] = outcome.Failure
	case outcome.Passed == s.mended:
		tried.side = same
	default:
		tried.side = opposite
	}
	s.tried[commit] = tried.side
	if s.Progress != nil {
		s.Progress(proof.Short(commit) + ": " + outcomeWords(outcome, tried.side))
	}
	return tried, nil
}

func outcomeWords(outcome Outcome, on side) string {
	switch {
	case outcome.Passed:
		return "the test passes"
	case on == skipped:
		return "skipped: " + text.Line(outcome.Failure, 200)
	}
	return "the test fails"
}

// confirm runs the test twice more on each side of a change, with each commit's own dependencies.
func (s *Search) confirm(ctx context.Context, commit, parent string) (bool, error) {
	steady, err := s.repeats(ctx, parent, opposite)
	if err != nil || !steady {
		return false, err
	}
	return s.repeats(ctx, commit, same)
}

// repeats reports whether two more runs at a commit are on the expected side. A merge and a commit of its branch often
// have one parent, which is not run again.
func (s *Search) repeats(ctx context.Context, commit string, expected side) (bool, error) {
	if s.confirmed[commit] == expected {
		return true, nil
	}
	for range 2 {
		tried, err := s.try(ctx, commit, true)
		if err != nil || tried.side != expected {
			return false, err
		}
	}
	s.confirmed[commit] = expected
	return true, nil
}

// withinMerge gives the commit of a merged branch that changed the result. Where no single one did, it is the merge.
func (s *Search) withinMerge(ctx context.Context, found proof.Commit, own bool) (*proof.Commit, error) {
	merge, err := s.Mirror.ReadCommit(found.ID)
	if err != nil || merge.Merged == "" {
		return &found, err
	}
	tip, err := s.try(ctx, merge.Merged, own)
	if err != nil || tip.side != same {
		return &found, unlessEnded(ctx, err)
	}
	inner, err := s.searchBranch(ctx, merge.Merged, merge.Parent, own)
	if inner.Commit == nil {
		return &found, err
	}
	if inner.Commit.Pull == 0 {
		inner.Commit.Pull = found.Pull
	}
	return inner.Commit, err
}

// bounded says how far a search got.
func (s *Search) bounded(l line, limit proof.Limit) proof.History {
	lastSame, firstOpposite := l.bounds()
	found := proof.History{Oldest: describe(s.Mirror, l.commits[lastSame]), Depth: lastSame, Limit: limit}
	if limit == proof.CannotRun {
		found.Obstacle = s.obstacles[l.firstSkippedAfter(lastSame)]
	}
	begins, isKnown := l.failureBegins()
	if isKnown && firstOpposite < 0 && !s.mended {
		found.Suspect = describe(s.Mirror, l.commits[begins])
	}
	if firstOpposite >= 0 {
		found.Before = describe(s.Mirror, l.commits[firstOpposite])
	}
	return found
}

// unlessEnded drops the error of work that was cut short on purpose.
func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
