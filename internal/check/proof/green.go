package proof

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

// seeGreen repeats the named tests at head. The first run has a test beside them that must fail.
func (t *trial) seeGreen(ctx context.Context) error {
	if t.red == nil {
		return nil
	}
	frozen, err := t.Mirror.Tree(t.red.Commit)
	if err != nil {
		return err
	}
	t.block(
		"frozen_changed",
		"The failing test was changed after it was seen to fail.",
		slices.DeleteFunc(slices.Clone(t.red.Files), func(path string) bool {
			then, _ := frozen.ReadFile(path)
			now, _ := t.change.head.ReadFile(path)
			return bytes.Equal(Refreeze(path, then, now), now)
		}),
		"",
	)

	request := t.red.request()
	for done, began := 0, time.Now(); t.standing() && t.again(done, t.red.Repeat, began); done++ {
		request.Canary = done == 0
		ran, err := t.run(ctx, "named tests", t.headVersion(), request)
		if err != nil {
			return err
		}
		summary := "The tests do not pass with the change."
		if done > 0 {
			summary = "The tests are flaky with the change: they passed at first, and then did not."
		}
		t.block("not_green", summary, t.notGreen(ran), ran.output(ran.cases().with(lang.Failed)))
		if t.standing() && slices.ContainsFunc(ran, func(r lang.Result) bool { return r.Canary == lang.CanarySilent }) {
			t.block("canary", "A test that was added in order to fail was not reported as failing, so this run's passes mean nothing.", t.red.Tests, "")
		}
	}
	return nil
}

// notGreen lists what keeps a run of the named tests from being green. A skip is no pass, and nor is silence.
func (t *trial) notGreen(ran results) []string {
	var lacking []string
	statuses := ran.cases().statuses()
	for _, name := range t.red.Tests {
		own := ran.cases().named(name)
		lacking = append(lacking, own.with(lang.Failed).ids()...)
		if len(own.with(lang.Passed))+len(own.with(lang.Failed)) == 0 {
			lacking = append(lacking, name+" (skipped, or never ran)")
		}
	}
	if lacking != nil {
		return lacking
	}
	for _, id := range t.red.Cases {
		if statuses[id] != lang.Passed {
			lacking = append(lacking, id+" (skipped, or never ran)")
		}
	}
	_, unfinished := ran.problem(lang.Incomplete, lang.TimedOut)
	if unfinished && lacking == nil {
		return []string{"the run ended early"}
	}
	return lacking
}
