package proof

import (
	"context"
	"regexp"
	"time"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/lang"
)

// failures are the failed tests of a run, sorted by whose fault they are.
type failures struct {
	// older fail at the base too, flaky ones fail by chance, and broken ones because of the change.
	older, flaky, broken cases
}

// weighFailures sorts the tests that failed at a version. atBase holds a first run of them at the base.
func (t *trial) weighFailures(ctx context.Context, v version, failed cases, atBase results) (sorted failures, err error) {
	before := newIndex(atBase.cases(), failed)
	sorted.older = failed.where(func(c lang.Case) bool {
		old := before.find(c)
		return old.Status == lang.Failed && failsAlike(old, c)
	})
	suspects := failed.without(sorted.older)
	if len(suspects) == 0 {
		return sorted, nil
	}
	// A test that passes by itself, or that fails at the base in another way, is only judged among all the others.
	alone := suspects.request()
	alone.Hang = t.hangInWhole()
	ran, err := t.run(ctx, "new failures", v, alone)
	if err != nil {
		return sorted, err
	}
	again := newIndex(ran.cases(), failed)
	byThemselves := suspects.where(func(c lang.Case) bool {
		return again.find(c).Status == lang.Failed && before.find(c).Status != lang.Failed
	})
	first := tally{}
	first.add(byThemselves, ran, atBase)
	if err := t.ruleOutChance(ctx, v, alone, byThemselves, first, &sorted); err != nil {
		return sorted, err
	}
	err = t.ruleOutChance(ctx, v, lang.Request{Hang: t.hangInWhole()}, suspects.without(byThemselves), tally{}, &sorted)
	return sorted, err
}

func failsAlike(a, b lang.Case) bool {
	return evidence.Alike(evidence.Read(a.Runner, a.Output, "").String(), evidence.Read(b.Runner, b.Output, "").String())
}

// ruleOutChance repeats a request at a version and at the base, until each suspect is seen to fail at the one alone,
// or at both, or at neither. It takes several runs at a time, since each change of tree may need a build.
func (t *trial) ruleOutChance(ctx context.Context, v version, request lang.Request, suspects cases, seen tally, sorted *failures) error {
	// A test that has passed with the change is probably flaky, and gets less time to show otherwise.
	const forUnsteady = 20 * time.Second
	began := time.Now()
	for _, runs := range []int{1, 4, 8, 16} {
		if len(suspects) == 0 {
			break
		}
		if err := t.repeatBoth(ctx, v, request, suspects, &seen, runs-seen.runs); err != nil {
			return err
		}
		var undecided cases
		for _, c := range suspects {
			changed, base := seen.changed[c.ID], seen.base[c.ID]
			always := changed == seen.runs
			outOfTime := runs == 16 || time.Since(began) > t.Settings.Proof.TestTimeout || !always && time.Since(began) > forUnsteady
			switch {
			case base == seen.runs && always:
				sorted.older = append(sorted.older, c)
			case base > 0, changed == 0 && seen.runs > 1:
				sorted.flaky = append(sorted.flaky, c)
			case beyondChance(changed, seen.runs), outOfTime && always:
				sorted.broken = append(sorted.broken, c)
			case outOfTime:
				sorted.flaky = append(sorted.flaky, c)
			default:
				undecided = append(undecided, c)
			}
		}
		suspects = undecided
	}
	return nil
}

func (t *trial) repeatBoth(ctx context.Context, v version, request lang.Request, suspects cases, seen *tally, times int) error {
	what := "new failures"
	if request.Whole() {
		what = wholeSuite
	}
	var ran [2][]results
	for end, at := range []version{v, t.baseVersion()} {
		for range times {
			one, err := t.run(ctx, what, at, request)
			if err != nil {
				return err
			}
			ran[end] = append(ran[end], one)
		}
	}
	for i := range times {
		seen.add(suspects, ran[0][i], ran[1][i])
	}
	return nil
}

// tally counts each test's failures in as many runs at both ends.
type tally struct {
	runs          int
	changed, base map[string]int
}

// add counts a test that was not reached as failed with the change, and as not failed at the base.
func (t *tally) add(suspects cases, changed, base results) {
	if t.runs == 0 {
		t.changed, t.base = map[string]int{}, map[string]int{}
	}
	t.runs++
	after, before := newIndex(changed.cases(), suspects), newIndex(base.cases(), suspects)
	for _, c := range suspects {
		if after.find(c).Status != lang.Passed {
			t.changed[c.ID]++
		}
		if before.find(c).Status == lang.Failed {
			t.base[c.ID]++
		}
	}
}

// beyondChance reports whether so many failures, all at one end, are unlikely for a test that is as flaky at both.
// It is Fisher's exact test: four failures in four runs are just enough.
func beyondChance(failures, runs int) bool {
	const accepted = 0.015
	chance := 1.0
	for i := range failures {
		chance *= float64(runs-i) / float64(2*runs-i)
	}
	return chance <= accepted
}

// index finds a test in another run, also if its name holds the time or a random number.
type index struct{ byID, byStem map[string]lang.Case }

var unsteady = regexp.MustCompile(`[0-9a-f-]*\d[0-9a-f:. T-]{5,}`)

// newIndex is told the tests that will be looked for, so that it takes none of them for another.
func newIndex(run, wanted cases) index {
	made := index{byID: map[string]lang.Case{}, byStem: map[string]lang.Case{}}
	for _, c := range run {
		made.byID[c.ID] = c
	}
	for _, c := range run.without(wanted) {
		stem := unsteady.ReplaceAllString(c.ID, "")
		if stem != c.ID && made.byStem[stem].Status != lang.Failed {
			made.byStem[stem] = c
		}
	}
	return made
}

// find gives a case without a status if the run did not reach the test.
func (i index) find(c lang.Case) lang.Case {
	found, exact := i.byID[c.ID]
	if exact {
		return found
	}
	return i.byStem[unsteady.ReplaceAllString(c.ID, "")]
}
