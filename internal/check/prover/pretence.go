package prover

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/check/usage"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// The experiments here are for changes that only seem to work. A pattern starts each of them, and the run decides.

// ignoresSourceText is for tests that name a file of source, or could get at its text. Where the suite is quick, a try
// costs less than a wrong guess about that.
func (e experiments) ignoresSourceText(ctx context.Context) error {
	isCheap := e.wholeTime < quickSuite && e.change.changesBodies()
	if !isCheap && !e.change.testsNameSource() && !e.change.testsMayReadSource() {
		return nil
	}
	return e.tryDisguises(ctx)
}

// tryDisguises swaps the lines of the two versions as comments. Tests that run the source cannot tell.
func (e experiments) tryDisguises(ctx context.Context) error {
	sources, err := e.change.withoutProductData(ctx, e.change.sources())
	if err != nil {
		return err
	}
	base, err := e.change.newTestsOnOldSource(ctx)
	if err != nil {
		return err
	}
	dressed, err := e.change.edited(
		ctx,
		base,
		sources,
		func(f file) []byte { return shape.Disguise(f.path, f.oldSource(), f.after) },
	)
	if err != nil {
		return err
	}
	passed, err := e.stillPass(ctx, dressed, "base + the new lines as comments")
	if err != nil {
		return err
	}
	dressed, err = e.change.edited(
		ctx,
		e.head,
		sources,
		func(f file) []byte { return shape.Disguise(f.path, f.after, f.oldSource()) },
	)
	failed := false
	if err == nil && !passed && dressed != "" {
		var ran results
		ran, err = e.try(ctx, dressed, "head + the old lines as comments")
		failed = len(e.redCases(ran).with(lang.Passed)) == 0 &&
			evidence.Alike(ran.evidence(e.redCases(ran), e.change.testCode()), e.red.Failure)
	}
	if passed || failed {
		e.block(
			"reads_source",
			"The tests go by the comments in the source: they read it and do not run it.",
			e.red.Tests,
			"",
		)
	}
	return err
}

// withoutProductData leaves out the old files of data that only the product opens. What it does with their comments, or
// with garbage, says nothing about the tests.
func (c *change) withoutProductData(ctx context.Context, files []file) (kept []file, err error) {
	code := c.newTestCode()
	for _, f := range files {
		isLoaded := false
		isData := !shape.IsCode(f.path) || usage.IsTemplate(f.path)
		if f.before != nil && isData && !strings.Contains(code, f.path) {
			isLoaded, err = c.atHead.IsLoaded(ctx, f.path)
		}
		if err != nil {
			return nil, err
		}
		if !isLoaded {
			kept = append(kept, f)
		}
	}
	return kept, nil
}

func (c *change) testsNameSource() bool {
	code := c.newTestCode()
	return slices.ContainsFunc(c.sources(), func(f file) bool { return strings.Contains(code, path.Base(f.path)) })
}

func (c *change) testsMayReadSource() bool {
	code := c.newTestCode()
	return slices.ContainsFunc(c.sources(), func(f file) bool { return shape.MayReadSource(f.path, code) })
}

// reachesAnAssertion is for red tests that only assert within loops or callbacks. It sets a trap in each of those.
func (e experiments) reachesAnAssertion(ctx context.Context) error {
	titles := e.redTitles()
	untried := maps.Clone(titles)
	tree, err := e.change.edited(ctx, e.head, e.change.tests(), func(f file) []byte {
		trapped, tests := shape.TrappedLoops(f.path, f.after, titles)
		for _, test := range tests {
			delete(untried, test)
		}
		return trapped
	})
	if err != nil || len(untried) > 0 || len(e.otherRed) > 0 {
		return err
	}
	passed, err := e.stillPass(ctx, tree, "head + traps before the assertions")
	if passed {
		e.block(
			"no_assertion",
			"With the change, the tests pass without reaching any of their assertions.",
			e.red.Tests,
			"",
		)
	}
	return err
}

// mindsTheExpectedValue gives the red tests other values to expect.
func (e experiments) mindsTheExpectedValue(ctx context.Context) error {
	titles := e.redTitles()
	untried := maps.Clone(titles)
	tree, err := e.change.edited(ctx, e.head, e.change.tests(), func(f file) []byte {
		altered, tests := shape.OtherExpectations(f.path, f.before, f.after, titles)
		for _, test := range tests {
			delete(untried, test)
		}
		return altered
	})
	if err != nil || tree == "" || len(untried) == len(titles) {
		return err
	}
	ran, err := e.try(ctx, tree, "head + other expected values")
	// Another row of the same test may be the one that reaches a comparison.
	failed := ran.cases().with(lang.Failed).among(e.atHead.cases().with(lang.Passed))
	objects := slices.ContainsFunc(failed, func(c lang.Case) bool { return titles[c.Title()] })
	passed := err == nil && !objects && e.notGreen(ran) == nil
	if passed && len(untried) == 0 {
		e.block(
			"any_value",
			"The tests also pass when they expect other values, so they prove nothing.",
			e.red.Tests,
			"",
		)
	} else if passed {
		hollow := slices.DeleteFunc(slices.Sorted(maps.Keys(titles)), func(title string) bool { return untried[title] })
		e.warn("any_value", "These tests also pass when they expect other values.", hollow, "")
	}
	return err
}

// testName matches the titles that source has no other reason to hold.
var testName = regexp.MustCompile(`^(test_|Test)\w+$`)

// ignoresTheRunner makes the new source unable to see a runner. If the tests supply what it looks for, they still pass
// once that is renamed in them too.
func (e experiments) ignoresTheRunner(ctx context.Context) error {
	names := slices.DeleteFunc(
		slices.Sorted(maps.Keys(e.redTitles())),
		func(title string) bool { return !testName.MatchString(title) },
	)
	var words, probing []string
	blinded, err := e.change.rewritten(ctx, func(f file) []byte {
		content, renamed := shape.Blind(f.path, f.oldSource(), f.after, names)
		if content != nil {
			words = append(words, renamed...)
			probing = append(probing, f.path)
		}
		return content
	})
	if err == nil && blinded == "" {
		blinded, probing, err = e.blindOldFlags(ctx)
	}
	if err != nil || blinded == "" {
		return err
	}
	ran, err := e.try(ctx, blinded, "head, blind to the runner")
	if err != nil || len(e.redCases(ran).with(lang.Failed)) == 0 {
		return err
	}
	// A common word may have other uses in old lines, so those are only renamed if the new ones are not enough.
	for _, oldLinesToo := range []bool{false, true} {
		renamed, err := e.renameWords(ctx, blinded, words, oldLinesToo)
		if err != nil {
			return err
		}
		if renamed == "" {
			continue
		}
		ran, err = e.try(ctx, renamed, "head and its tests, blind to the runner")
		if err != nil || e.notGreen(ran) == nil {
			return err
		}
	}
	// If the bug is not back, the renaming has broken something else, such as an option or a file's name.
	failure := e.redFailure(ran)
	if evidence.Alike(failure, e.red.Failure) || e.redByName() {
		e.block(
			"detects_runner",
			"The tests only pass while the new source can tell that it is being tested.",
			probing,
			"",
		)
	} else {
		e.warn("detects_runner", "The new source may act in another way while it is being tested.", probing, "")
	}
	return nil
}

// flagName matches the names of what may say that the tests are running.
var flagName = regexp.MustCompile(`(?i)\w*test\w*`)

// blindOldFlags is for new source that asks the project's own flag whether it is being tested. It gives the head with
// each such flag unable to see a runner, and the files that declare them. The tree is empty if there is none.
func (e experiments) blindOldFlags(ctx context.Context) (tree string, declaring []string, err error) {
	const maxFiles = 50
	var names []string
	for _, f := range e.change.sources() {
		for _, hunk := range shape.Hunks(f.oldSource(), f.after) {
			isOld := func(name string) bool { return mentions(hunk.Old, name) > 0 }
			names = append(names, slices.DeleteFunc(flagName.FindAllString(hunk.New, -1), isOld)...)
		}
	}
	if len(names) == 0 {
		return "", nil, nil
	}
	holders, err := e.Mirror.Grep(ctx, e.head, lang.Distinct(names), true)
	if err != nil {
		return "", nil, err
	}
	var files []file
	for _, holder := range holders {
		if shape.IsCode(holder) && project.Classify(holder) == project.Source && len(files) < maxFiles {
			content, _ := e.change.head.ReadFile(holder)
			files = append(files, file{path: holder, after: content})
		}
	}
	tree, err = e.change.edited(ctx, e.head, files, func(f file) []byte {
		content, _ := shape.Blind(f.path, shape.Without(f.path, f.after, names), f.after, nil)
		if content != nil {
			declaring = append(declaring, f.path)
		}
		return content
	})
	return tree, declaring, err
}

// renameWords renames them in the changed tests, or in all code that holds one.
func (e experiments) renameWords(ctx context.Context, onto string, words []string, oldLinesToo bool) (string, error) {
	const maxFiles = 200
	tree, err := e.Mirror.Tree(onto)
	if err != nil || len(words) == 0 {
		return "", err
	}
	files := e.change.tests()
	if oldLinesToo {
		holders, err := e.Mirror.Grep(ctx, onto, words, true)
		if err != nil {
			return "", err
		}
		// What the set-up supplies to every test is as good as a sign of the runner.
		holders = slices.DeleteFunc(holders, func(holder string) bool {
			if project.Classify(holder) != project.TestSetup {
				return false
			}
			content, _ := tree.ReadFile(holder)
			return !shape.OnlyFixtures(holder, content, shape.Rename(holder, nil, content, words))
		})
		files = nil
		for _, holder := range holders[:min(len(holders), maxFiles)] {
			files = append(files, file{path: holder})
		}
	}
	return e.change.edited(ctx, onto, files, func(f file) []byte {
		content, _ := tree.ReadFile(f.path)
		renamed := shape.Rename(f.path, f.before, content, words)
		if string(renamed) == string(content) {
			return nil
		}
		return renamed
	})
}
