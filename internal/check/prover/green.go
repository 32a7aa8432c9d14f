package prover

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/lang"
)

// rehearse runs the written tests at the head while that is checked out and built. The runs count towards green if
// those tests turn out to be red, and they show how long the tests take.
func (g *redGreen) rehearse(ctx context.Context, request lang.Request) (err error) {
	if g.rehearsals == nil {
		g.rehearsals, err = g.repeatAtHead(ctx, request, 0)
	}
	if err == nil {
		g.timeHangsBy(g.rehearsals[0])
	}
	return err
}

// timeHangsBy leaves the measure as it is for a command that may also have to build.
func (g *redGreen) timeHangsBy(ran results) {
	if !slices.ContainsFunc(ran, func(r lang.Result) bool { return r.ExitCodeOnly }) {
		g.timeHangs(ran.took())
	}
}

// repeatAtHead runs tests as often as green needs. The first run has a test beside them that must fail.
func (g *redGreen) repeatAtHead(ctx context.Context, request lang.Request, asked int) (all []results, err error) {
	done := 0
	if asked == 0 && g.Settings.Proof.Repeat > 1 {
		done = 1 // the whole suite's run counts
	}
	for began := time.Now(); all == nil || g.again(done, asked, began); done++ {
		request.Canary = all == nil
		ran, err := g.runNamed(ctx, g.headVersion(), request)
		if err != nil {
			return nil, err
		}
		all = append(all, ran)
		if g.red != nil && g.notGreen(ran) != nil {
			break
		}
	}
	return all, nil
}

// seeGreen requires the red tests to pass at the head: in the whole suite, and again by themselves.
func (g *redGreen) seeGreen(ctx context.Context) (err error) {
	if g.red == nil {
		return nil
	}
	err = g.checkFrozen()
	if err != nil {
		return err
	}
	runs := g.rehearsals
	if runs == nil || len(runs[0].cases().named(g.red.Tests...).names()) < len(g.red.Tests) {
		g.timeHangs(g.wholeTime)
		named := requestFor(g.red.Repro)
		runs, err = g.repeatAtHead(ctx, named, g.red.Repeat)
		if err != nil {
			return err
		}
		if len(g.selection.Tests) > 0 {
			g.timeHangsBy(runs[0])
		}
	}
	inWhole := g.atHead.cases().named(g.red.Tests...).with(lang.Failed)
	for i, ran := range runs {
		lacking := g.notGreen(ran)
		output := ran.output(ran.cases().named(g.red.Tests...).with(lang.Failed))
		switch {
		case lacking == nil:
			continue
		case i > 0:
			g.block(
				"not_green",
				"The tests are flaky with the change: they passed at first, and then did not.",
				lacking,
				output,
			)
		case g.claim.Red != nil:
			g.block("not_green", "The tests do not pass with the change.", lacking, output)
		default:
			return g.seeGreenAmongOthers(ctx, ran)
		}
		return nil
	}
	g.block(
		"not_green",
		"The tests pass by themselves with the change, but fail in the whole suite.",
		inWhole.ids(),
		g.atHead.output(inWhole),
	)
	g.checkCanary(runs[0])
	return nil
}

// seeGreenAmongOthers is for tests that passed in the whole suite and fail alone. They may build on those before them.
func (g *redGreen) seeGreenAmongOthers(ctx context.Context, alone results) error {
	lacking, output := g.notGreen(alone), alone.output(g.redCases(alone).with(lang.Failed))
	g.selection = lang.Request{Files: g.red.Files, Tests: g.red.Tests}
	g.timeHangs(g.wholeTime)
	runs, err := g.repeatAtHead(ctx, g.selection, g.red.Repeat)
	if err != nil {
		return err
	}
	if g.notGreen(runs[len(runs)-1]) != nil {
		g.block(
			"not_green",
			"The tests passed in the whole suite with the change, but not when they were run again.",
			lacking,
			output,
		)
		return nil
	}
	g.checkCanary(runs[0])
	// Their failure by themselves says nothing about the base.
	g.red.Tree = ""
	return g.checkLoneFailure(ctx, alone)
}

// checkLoneFailure blocks if the tests' failure by themselves is the very bug that they show among the others.
func (g *redGreen) checkLoneFailure(ctx context.Context, alone results) error {
	tree, err := g.change.newTestsOnOldSource(ctx)
	if err != nil {
		return err
	}
	v, err := g.made(ctx, tree, newTestsName)
	if err != nil {
		return err
	}
	amongOthers, err := g.runNamed(ctx, v, g.selection)
	failure := g.redFailure(alone)
	if failure != "" && evidence.Alike(failure, g.redFailure(amongOthers)) {
		const summary = "The change only works after other tests have run. By themselves, the tests fail as they did before."
		g.block("not_green", summary, g.red.Tests, failure)
	}
	return err
}

// redFailure says why the red tests failed in a run.
func (t *trial) redFailure(ran results) string {
	return ran.evidence(t.redCases(ran).with(lang.Failed), t.change.testCode())
}

func (g *redGreen) checkCanary(ran results) {
	if slices.ContainsFunc(ran, func(r lang.Result) bool { return r.Canary == lang.CanarySilent }) {
		g.block(
			"canary",
			"A test that was added in order to fail was not reported as failing, so this run's passes mean nothing.",
			g.red.Tests,
			"",
		)
	}
}

func (g *redGreen) checkFrozen() error {
	if g.claim.Red == nil {
		return nil
	}
	frozen, err := g.Mirror.Tree(g.red.Commit)
	if err != nil {
		return err
	}
	head, err := g.Mirror.Tree(g.claim.Head)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(slices.Clone(g.red.Files), func(path string) bool {
		then, _ := frozen.ReadFile(path)
		now, _ := head.ReadFile(path)
		return bytes.Equal(Refreeze(path, then, now), now)
	})
	g.block("frozen_changed", "The failing test was changed after it was seen to fail.", changed, "")
	return nil
}

// notGreen lists what keeps a run of the red tests from being green. A skip is no pass, and nor is silence. But a test
// that passes may skip some of the tests within it, as long as another that was red passes.
func (t *trial) notGreen(ran results) []string {
	var lacking []string
	all := ran.cases()
	for _, name := range t.red.Tests {
		own := all.named(name)
		lacking = append(lacking, own.with(lang.Failed).ids()...)
		if len(own.with(lang.Passed))+len(own.with(lang.Failed)) == 0 {
			lacking = append(lacking, name+" (skipped, or never ran)")
		}
	}
	if lacking != nil {
		return lacking
	}
	statuses := all.statuses()
	passes := func(id string) bool { return statuses[id] == lang.Passed }
	for _, id := range t.red.Cases {
		if statuses[id] == "" || !slices.ContainsFunc(t.red.Cases, passes) {
			lacking = append(lacking, id+" (skipped, or never ran)")
		}
	}
	_, unfinished := ran.problem(lang.Incomplete, lang.TimedOut)
	if unfinished && lacking == nil {
		return []string{"the run ended early"}
	}
	return lacking
}
