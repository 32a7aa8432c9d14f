package prover

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Some bugs only show once their test has passed: a rejection that nobody handles, a goroutine that leaks, or a timer
// that keeps the process alive.

// searchBadEnding is for written tests that pass on the base's source, and whose run ends well only at the head. From
// then on, such an ending counts as their failure.
func (g *redGreen) searchBadEnding(ctx context.Context, named sighting) (sighting, error) {
	if len(named.request.Tests) == 0 || !named.ran.endsBadly(named.request) {
		return sighting{}, nil
	}
	// A planted test would hide the ending, so the rehearsals do not tell.
	atHead, err := g.runNamed(ctx, g.headVersion(), named.request)
	if err != nil || len(atHead.problems()) > 0 {
		return sighting{}, err
	}
	g.blamesEnding = true
	named.ran, err = g.runNamed(ctx, named.version, named.request)
	named.tests = g.atHead.cases().with(lang.Passed).among(named.ran.cases().with(lang.Failed))
	g.blamesEnding = len(named.tests) > 0
	return named, err
}

// endsBadly reports whether all the named tests passed, and the run then failed or did not end.
func (r results) endsBadly(request lang.Request) bool {
	passed := r.cases().with(lang.Passed)
	lacks := func(name string) bool { return len(passed.named(name)) == 0 }
	_, isBad := r.problem(lang.Outside, lang.TimedOut)
	return isBad && !slices.ContainsFunc(request.Tests, lacks) && len(r.cases().with(lang.Failed)) == 0
}

// blameEnding makes the named tests fail with the problem that ended their run.
func (r results) blameEnding(request lang.Request) {
	for i, result := range r {
		if len(result.Problems) == 0 {
			continue
		}
		problem := result.Problems[0]
		cause := lang.Panic
		if problem.Kind == lang.TimedOut {
			cause = lang.Hang
		}
		for at, c := range result.Cases {
			if c.Status == lang.Passed && slices.ContainsFunc(request.Tests, c.Matches) {
				c.Status, c.Cause, c.Output = lang.Failed, cause, problem.Output
				result.Cases[at] = c
			}
		}
		r[i].Problems = nil
	}
}
