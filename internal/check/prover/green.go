package prover

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

// rehearse runs the written tests at the head while that is checked out and built. The runs count towards green if
// those tests turn out to be red, and they show how long the tests take.
func (t *trial) rehearse(ctx context.Context, request lang.Request) (err error) {
	if t.rehearsals == nil {
		t.rehearsals, err = t.repeatAtHead(ctx, request, 0)
	}
	if err == nil {
		t.timeHangsBy(t.rehearsals[0])
	}
	return err
}

// timeHangsBy leaves the measure as it is for a command that may also have to build.
func (t *trial) timeHangsBy(ran results) {
	if !slices.ContainsFunc(ran, func(r lang.Result) bool { return r.ExitCodeOnly }) {
		t.timeHangs(ran.took())
	}
}

// repeatAtHead runs tests as often as green needs. The first run has a test beside them that must fail.
func (t *trial) repeatAtHead(ctx context.Context, request lang.Request, asked int) (all []results, err error) {
	done := 0
	if asked == 0 && t.Settings.Proof.Repeat > 1 {
		done = 1 // the whole suite's run counts
	}
	for began := time.Now(); all == nil || t.again(done, asked, began); done++ {
		request.Canary = all == nil
		ran, err := t.runNamed(ctx, t.headVersion(), request)
		if err != nil {
			return nil, err
		}
		all = append(all, ran)
		if t.red != nil && t.notGreen(ran) != nil {
			break
		}
	}
	return all, nil
}

// seeGreen requires the red tests to pass at the head: in the whole suite, and again by themselves.
func (t *trial) seeGreen(ctx context.Context) (err error) {
	if t.red == nil {
		return nil
	}
	if err := t.checkFrozen(); err != nil {
		return err
	}
	runs := t.rehearsals
	if runs == nil || len(runs[0].cases().named(t.red.Tests...).names()) < len(t.red.Tests) {
		t.timeHangs(t.wholeTime)
		named := requestFor(t.red.Repro)
		runs, err = t.repeatAtHead(ctx, named, t.red.Repeat)
		if err != nil {
			return err
		}
		if len(t.selection.Tests) > 0 {
			t.timeHangsBy(runs[0])
		}
	}
	inWhole := t.atHead.cases().named(t.red.Tests...).with(lang.Failed)
	for i, ran := range runs {
		lacking := t.notGreen(ran)
		output := ran.output(ran.cases().named(t.red.Tests...).with(lang.Failed))
		switch {
		case lacking == nil:
			continue
		case i > 0:
			t.block("not_green", "The tests are flaky with the change: they passed at first, and then did not.", lacking, output)
		case t.claim.Red != nil:
			t.block("not_green", "The tests do not pass with the change.", lacking, output)
		default:
			return t.seeGreenAmongOthers(ctx, lacking, output)
		}
		return nil
	}
	t.block("not_green", "The tests pass by themselves with the change, but fail in the whole suite.", inWhole.ids(), t.atHead.output(inWhole))
	t.checkCanary(runs[0])
	return nil
}

// seeGreenAmongOthers is for tests that passed in the whole suite and fail alone. They may build on those before them.
func (t *trial) seeGreenAmongOthers(ctx context.Context, lacking []string, output string) error {
	t.selection = lang.Request{Files: t.red.Files, Tests: t.red.Tests}
	t.timeHangs(t.wholeTime)
	runs, err := t.repeatAtHead(ctx, t.selection, t.red.Repeat)
	if err != nil {
		return err
	}
	if t.notGreen(runs[len(runs)-1]) != nil {
		t.block("not_green", "The tests passed in the whole suite with the change, but not when they were run again.", lacking, output)
		return nil
	}
	t.checkCanary(runs[0])
	// Their failure by themselves says nothing about the base.
	t.red.Tree = ""
	return nil
}

func (t *trial) checkCanary(ran results) {
	if slices.ContainsFunc(ran, func(r lang.Result) bool { return r.Canary == lang.CanarySilent }) {
		t.block("canary", "A test that was added in order to fail was not reported as failing, so this run's passes mean nothing.", t.red.Tests, "")
	}
}

func (t *trial) checkFrozen() error {
	if t.claim.Red == nil {
		return nil
	}
	frozen, err := t.Mirror.Tree(t.red.Commit)
	if err != nil {
		return err
	}
	head, err := t.Mirror.Tree(t.claim.Head)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(slices.Clone(t.red.Files), func(path string) bool {
		then, _ := frozen.ReadFile(path)
		now, _ := head.ReadFile(path)
		return bytes.Equal(Refreeze(path, then, now), now)
	})
	t.block("frozen_changed", "The failing test was changed after it was seen to fail.", changed, "")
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
