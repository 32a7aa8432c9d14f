package prover

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/lang"
)

// failures are the failed tests of a run, sorted by whose fault they are.
type failures struct {
	// older fail at the base too, flaky ones fail by chance, and broken ones because of the change.
	older, flaky, broken cases
	// altered are those of the older ones that now fail in another way.
	altered cases
}

// weighFailures sorts the tests that failed at a version. atBase holds a first run of them at the base.
func (h *harm) weighFailures(
	ctx context.Context,
	v version,
	failed cases,
	atBase results,
) (sorted failures, err error) {
	before := atBase.cases().byID()
	sorted.older = failed.where(func(c lang.Case) bool {
		old := before[c.ID]
		return old.Status == lang.Failed && failsAlike(old, c) && !failsMore(c, old)
	})
	suspects := failed.without(sorted.older)
	if len(suspects) == 0 {
		return sorted, nil
	}
	// A test that passes by itself, or that fails at the base in another way, is only judged among all the others.
	alone := suspects.request()
	alone.Hang = h.hangInWhole()
	ran, err := h.run(ctx, "new failures", v, alone)
	if err != nil {
		return sorted, err
	}
	again := ran.cases().statuses()
	byThemselves := suspects.where(func(c lang.Case) bool {
		return again[c.ID] == lang.Failed && before[c.ID].Status != lang.Failed
	})
	first := tally{}
	first.add(byThemselves, ran, atBase)
	err = h.ruleOutChance(ctx, v, alone, byThemselves, first, &sorted)
	if err != nil {
		return sorted, err
	}
	err = h.ruleOutChance(ctx, v, lang.Request{Hang: h.hangInWhole()}, suspects.without(byThemselves), tally{}, &sorted)
	sorted.altered = suspects.among(sorted.older)
	return sorted, err
}

var digits = regexp.MustCompile(`\d+`)

// failsAlike passes over numbers, since lines move and the test fails either way.
func failsAlike(a, b lang.Case) bool {
	failure := func(c lang.Case) string {
		return evidence.Read(c.Runner, digits.ReplaceAllString(c.Output, "0"), "").String()
	}
	return a.Cause == b.Cause && failure(a) == failure(b)
}

// failsMore reports whether a part of a test fails that did not in an older failure of it.
func failsMore(now, old lang.Case) bool {
	isNew := func(fault string) bool { return !slices.Contains(old.Faults, fault) }
	return len(old.Faults) > 0 && slices.ContainsFunc(now.Faults, isNew)
}

// ruleOutChance repeats a request at a version and at the base, until each suspect is seen to fail at the one alone,
// or at both, or at neither. It takes several runs at a time, since each change of tree may need a build.
func (h *harm) ruleOutChance(
	ctx context.Context,
	v version,
	request lang.Request,
	suspects cases,
	seen tally,
	sorted *failures,
) error {
	// A test that has passed with the change is probably flaky, and gets less time to show otherwise.
	const forUnsteady = 20 * time.Second
	began := time.Now()
	for _, runs := range []int{1, 4, 8, 16} {
		if len(suspects) == 0 {
			break
		}
		err := h.repeatBoth(ctx, v, request, suspects, &seen, runs-seen.runs)
		if err != nil {
			return err
		}
		var undecided cases
		for _, c := range suspects {
			changed, base := seen.changed[c.ID], seen.base[c.ID]
			always := changed == seen.runs
			outOfTime := runs == 16 || time.Since(began) > h.Settings.Proof.TestTimeout ||
				!always && time.Since(began) > forUnsteady
			switch {
			case base == seen.runs && always:
				sorted.older = append(sorted.older, c)
			case base > 0 && !always, changed == 0 && seen.runs > 1:
				sorted.flaky = append(sorted.flaky, c)
			case beyondChance(changed, base, seen.runs), outOfTime && always && base == 0:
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

func (h *harm) repeatBoth(
	ctx context.Context,
	v version,
	request lang.Request,
	suspects cases,
	seen *tally,
	times int,
) error {
	what := "new failures"
	if request.Whole() {
		what = wholeSuite
	}
	var ran [2][]results
	for end, at := range []version{v, h.baseVersion()} {
		for range times {
			one, err := h.run(ctx, what, at, request)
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
	after, before := changed.cases().byID(), base.cases().byID()
	for _, c := range suspects {
		if after[c.ID].Status != lang.Passed {
			t.changed[c.ID]++
		}
		if before[c.ID].Status == lang.Failed && !failsMore(after[c.ID], before[c.ID]) {
			t.base[c.ID]++
		}
	}
}

// beyondChance reports whether so many more failures with the change are unlikely for a test that is as flaky at both
// ends. It is Fisher's exact test: four failures against none in four runs are just enough. It needs a test that never
// failed at the base, or always with the change.
func beyondChance(changed, base, runs int) bool {
	const accepted = 0.015
	// All failures fall at the one end, or all passes at the other.
	alike := changed
	if base > 0 {
		alike = runs - base
	}
	chance := 1.0
	for i := range alike {
		chance *= float64(runs-i) / float64(2*runs-i)
	}
	return chance <= accepted
}

func (c cases) byID() map[string]lang.Case {
	found := make(map[string]lang.Case, len(c))
	for _, one := range c {
		found[one.ID] = one
	}
	return found
}
