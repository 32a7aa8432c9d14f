package prover

import (
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// Readiness says whether a commit's tests can be run with the prover's settings.
type Readiness struct {
	Ready bool
	// Reason says what was seen, in a sentence. Output is what the commands printed about it.
	Reason, Output string
}

// maxPlantings is how many of a suite's files are tried, since not every file can hold a planted test.
const maxPlantings = 3

// HasTests reports whether a commit holds a file of tests.
func (p Prover) HasTests(commit string) (bool, error) {
	tree, err := p.Mirror.Tree(commit)
	if err != nil {
		return false, err
	}
	files, err := tree.Files()
	return slices.ContainsFunc(files, isTestCode), err
}

func isTestCode(file string) bool { return project.Classify(file) == project.TestCode }

// AnyPasses is ready if some test passes at a commit. It shares its results with the proofs that have that base.
func (p Prover) AnyPasses(ctx context.Context, commit string) (Readiness, error) {
	return p.readiness(ctx, commit, func(_ *lab, ran results) (Readiness, error) {
		if len(ran.cases().with(lang.Passed)) == 0 {
			return nonePassed(ran), nil
		}
		return Readiness{Ready: true}, nil
	})
}

// TryRecipe is ready if a test passes in each suite, and the passes can be believed: in at least one suite a planted
// test is seen to fail, and in none does it go unreported.
func (p Prover) TryRecipe(ctx context.Context, commit string) (Readiness, error) {
	return p.readiness(ctx, commit, func(l *lab, ran results) (Readiness, error) {
		for i := range ran {
			one := ran[i : i+1]
			if len(one.cases().with(lang.Passed)) == 0 {
				return nonePassed(one), nil
			}
		}
		return l.plantInEach(ctx, ran)
	})
}

// readiness has the whole suite's results judged, if it gets as far as having any.
func (p Prover) readiness(
	ctx context.Context, commit string, judge func(*lab, results) (Readiness, error),
) (Readiness, error) {
	l, err := p.labAt(ctx, commit)
	if err != nil {
		return Readiness{}, err
	}
	defer l.close()
	if len(l.suites) == 0 {
		return Readiness{Reason: "No suite was found to run."}, nil
	}
	var found Readiness
	ran, err := l.baseline(ctx)
	if err == nil {
		found, err = judge(l, ran)
	}
	broken, ok := asEnvironment(err)
	if ok {
		return Readiness{Reason: broken.reason, Output: broken.output}, nil
	}
	return found, err
}

func nonePassed(ran results) Readiness {
	return refusal("No test passed", ran)
}

func refusal(what string, ran results) Readiness {
	return Readiness{
		Reason: what + " in `" + ran.command() + "` (" + ran.tally() + ").",
		Output: text.Cut(ran.output(ran.cases().with(lang.Failed)), proof.MaxDetail),
	}
}

// plantInEach runs a passing test of each suite again, beside one that must fail.
func (l *lab) plantInEach(ctx context.Context, whole results) (Readiness, error) {
	believed := false
	for i := range whole {
		samples, err := l.samples(whole[i : i+1].cases().with(lang.Passed))
		if err != nil {
			return Readiness{}, err
		}
		for _, sample := range samples {
			request := cases{sample}.request()
			request.Canary = true
			ran, err := l.run(ctx, "a planted test", l.untouchedBase(), request)
			if err != nil {
				return Readiness{}, err
			}
			own := ran[i : i+1]
			if own[0].Canary == lang.CanarySilent {
				return refusal("A test that was planted in order to fail was not reported as failing", own), nil
			}
			if own[0].Canary == lang.CanaryFailed && len(own.cases().named(sample.Name).with(lang.Passed)) > 0 {
				believed = true
				break
			}
		}
	}
	if !believed {
		return Readiness{
			Reason: "Tests were reported as passing, but none of them could be run again by its name beside a planted " +
				"test that fails. At least one suite must run the repository's test files through a known runner.",
			Output: text.Line(strings.Join(whole.cases().with(lang.Passed).ids(), ", "), proof.MaxDetail),
		}, nil
	}
	return Readiness{Ready: true, Reason: "The suite gave " + whole.tally() + ", and a planted test failed."}, nil
}

// samples picks passing tests from different files, test files first. A file that the commit lacks does not count,
// since the set-up may have written it.
func (l *lab) samples(passed cases) (cases, error) {
	tree, err := l.Mirror.Tree(l.base)
	if err != nil {
		return nil, err
	}
	inTestFiles := passed.where(func(c lang.Case) bool { return isTestCode(c.File) })
	var picked cases
	seen := map[string]bool{}
	for _, one := range slices.Concat(inTestFiles, passed) {
		if len(picked) == maxPlantings {
			break
		}
		if !seen[one.File] && (one.File == "" || tree.Mode(one.File) != "") {
			picked = append(picked, one)
		}
		seen[one.File] = true
	}
	return picked, nil
}
