package prover

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// maxRed is how many red tests are run again and tried in experiments.
const maxRed = 20

// sighting is a run in which tests that pass at the head did not.
type sighting struct {
	version version
	request lang.Request
	ran     results
	// tests are their cases at the head.
	tests cases
}

// findRed looks for tests that fail on the base's source and pass at the head, unless the claim names them.
func (t *trial) findRed(ctx context.Context) error {
	if t.red != nil {
		t.rows = append(slices.Clone(t.red.Runs), t.rows...)
		t.change.extended = t.red.Files
		t.selection, t.redCount = requestFor(t.red.Repro), max(len(t.red.Tests), len(t.red.Cases))
		return nil
	}
	for {
		seen, err := t.search(ctx)
		if err != nil {
			return err
		} else if len(seen.tests) > 0 {
			return t.confirmRed(ctx, seen)
		}
		t.reserveTypeChecks()
		added, err := t.addReserve(ctx)
		if !added {
			return err
		}
	}
}

// reserveTypeChecks lets the project's type check stand as one test, since a test of types only fails there.
func (t *trial) reserveTypeChecks() {
	isTest := func(f file) bool { return f.class == project.TestCode && f.after != nil }
	if t.triedTypeChecks || !slices.ContainsFunc(t.change.tests(), isTest) {
		return
	}
	t.triedTypeChecks = true
	checkers := known.Gather(func(toolchain *lang.Toolchain) []string { return toolchain.TypeCheckers })
	var found []lang.Suite
	for _, suite := range t.suites {
		for _, step := range slices.Concat(suite.Build, suite.Checks) {
			if slices.ContainsFunc(strings.Fields(step.Line), func(word string) bool { return slices.Contains(checkers, word) }) {
				found = append(found, lang.Suite{Runner: generic.Exit, Dir: step.Dir, Command: step.Line, Source: step.Source, Build: suite.Build})
			}
		}
	}
	t.reserves = append(found, t.reserves...)
}

// search tries the head's tests on the base's source, with and without what the manifests have gained.
func (t *trial) search(ctx context.Context) (sighting, error) {
	for _, extended := range t.extensions() {
		t.change.extended = extended
		tree, err := t.change.newTestsOnOldSource(ctx)
		if err != nil {
			return sighting{}, err
		}
		v, err := t.made(ctx, tree, newTestsName)
		if err != nil {
			return sighting{}, err
		}
		seen, err := t.searchAt(ctx, v)
		// Half of a change to a manifest may not install.
		_, broken := asEnvironment(err)
		if len(seen.tests) > 0 || err != nil && (!broken || extended == nil) {
			return seen, err
		}
	}
	return sighting{}, nil
}

// extensions are the sets of manifests whose additions the base is tried with. The new tests may need them, and are not
// red for lack of a dependency. But an addition may also be the fix itself.
func (t *trial) extensions() [][]string {
	growing := t.change.where(func(f file) bool {
		return f.class == project.Manifest && !bytes.Equal(project.WithAdditions(f.path, f.before, f.after), f.before)
	})
	switch {
	case len(growing) == 0:
		return [][]string{nil}
	case slices.ContainsFunc(growing, func(f file) bool { return !project.AddsOnlyForDevelopment(f.path, f.before, f.after) }):
		return [][]string{paths(growing), nil}
	}
	return [][]string{paths(growing)}
}

// searchAt widens its net until a test is red: the written tests, their files, and then the whole suite.
func (t *trial) searchAt(ctx context.Context, v version) (sighting, error) {
	written := t.atHead.cases().with(lang.Passed).titled(t.change.writtenTests())
	if t.claim.Repeat > 0 { // one run may well pass
		return sighting{version: v, tests: written}, nil
	}
	var requests []lang.Request
	named := t.naming(written)
	if len(written) == 0 { // a row of a table may lie outside its test
		named = t.naming(t.atHead.cases().with(lang.Passed).where(func(c lang.Case) bool { return t.change.has(c.File) }))
	}
	if len(named.Tests) > 0 {
		requests = append(requests, named)
		if err := t.rehearse(ctx, named); err != nil {
			return sighting{}, err
		}
	}
	changed := slices.DeleteFunc(t.change.tests(), func(f file) bool { return f.after == nil })
	if len(changed) > 0 {
		requests = append(requests, lang.Request{Files: append(paths(changed), t.mentioning(t.supporting(changed))...)})
	}
	// An old test may be the red one.
	requests = append(requests, lang.Request{})
	var seen sighting
	for i, request := range requests {
		if i > 0 {
			t.timeHangs(t.wholeTime)
		}
		ran, err := t.runAny(ctx, v, request)
		if err != nil {
			return sighting{}, err
		}
		seen = sighting{v, request, ran, t.redIn(ran, written)}
		if len(seen.tests) > 0 {
			return seen, nil
		}
	}
	return t.searchAmongStubs(ctx, seen.ran)
}

// naming asks for cases by their names. A runner that does not say in which file one is has to look in the changed ones.
func (t *trial) naming(tests cases) lang.Request {
	request := tests.request()
	if len(request.Tests) > 0 && len(request.Hints) == 0 {
		request.Hints = paths(t.change.tests())
	}
	return request
}

// runAny runs some tests or the whole suite, which at the base may be known already.
func (t *trial) runAny(ctx context.Context, v version, request lang.Request) (results, error) {
	switch {
	case !request.Whole():
		return t.runNamed(ctx, v, request)
	case v.commit == t.base && t.knownBaseline() != nil && len(t.redeclared) == 0:
		return t.baseline(ctx)
	}
	return t.run(ctx, wholeSuite, v, lang.Request{Hang: t.hangInWhole()})
}

// searchAmongStubs is for tests that lie in the very code that is new, and so cannot be put on the base.
func (t *trial) searchAmongStubs(ctx context.Context, atBase results) (sighting, error) {
	holders := slices.DeleteFunc(t.change.sources(), func(f file) bool { return !f.changesTests })
	absent := t.atHead.cases().with(lang.Passed).without(atBase.cases())
	if len(holders) == 0 || len(absent) == 0 {
		return sighting{}, nil
	}
	request := t.naming(absent)
	for _, flavour := range []lang.Flavour{shape.Nothing, shape.Something} {
		tree, _, err := t.change.stubbed(ctx, flavour)
		if err != nil || tree == "" {
			return sighting{}, err
		}
		v, err := t.made(ctx, tree, stubsName)
		if err != nil {
			return sighting{}, err
		}
		ran, err := t.runAny(ctx, v, request)
		failed := absent.among(ran.cases().with(lang.Failed))
		if err != nil || len(failed) > 0 {
			return sighting{v, request, ran, failed}, err
		}
	}
	return sighting{}, nil
}

// supporting keeps those of the files in which the head's run saw no test.
func (t *trial) supporting(files []file) []file {
	testFiles := t.atHead.cases().files()
	return slices.DeleteFunc(slices.Clone(files), func(f file) bool {
		return f.class == project.Source || slices.Contains(testFiles, f.path)
	})
}

// mentioning lists the test files that name one of the files, or its folder.
func (t *trial) mentioning(files []file) []string {
	if len(files) == 0 {
		return nil
	}
	return slices.DeleteFunc(t.atHead.cases().files(), func(test string) bool {
		content, _ := t.change.head.ReadFile(test)
		return !slices.ContainsFunc(files, func(f file) bool {
			isBelow := path.Ext(f.path) != path.Ext(test) && strings.HasPrefix(f.path, path.Dir(test)+"/")
			return isBelow || bytes.Contains(content, []byte(stem(f.path)))
		})
	})
}

// redIn lists the cases that pass at the head, and that failed in a run or were kept from running there.
func (t *trial) redIn(ran results, written cases) cases {
	passing, code := t.atHead.cases().with(lang.Passed), t.change.testCode()
	failed := ran.cases().with(lang.Failed).where(func(c lang.Case) bool {
		return c.Cause != lang.Dependency || !t.change.onlyTestsNeed(c.Missing, code)
	})
	red := passing.among(failed)
	if len(red) > 0 {
		return red
	}
	problems := slices.DeleteFunc(ran.problems(), func(p lang.Problem) bool {
		return p.Kind == lang.Environment && t.change.onlyTestsNeed(p.Missing, code)
	})
	stopped := passing.without(ran.cases()).where(func(c lang.Case) bool {
		_, isStopped := stops(problems, c)
		return isStopped
	})
	// One new name stops all the tests of its file or package, but most of them do not use it.
	inChangedFile := stopped.where(func(c lang.Case) bool { return t.change.has(c.File) || c.File == "" && t.change.namesModule(c) })
	for _, likeliest := range []cases{stopped.among(written), inChangedFile} {
		if len(likeliest) > 0 {
			return likeliest
		}
	}
	return stopped
}

// namesModule reports whether a test's name or its package's has that of a file in which tests changed.
func (c *change) namesModule(test lang.Case) bool {
	words := strings.FieldsFunc(test.Name+" "+test.Package, func(r rune) bool { return strings.ContainsRune(" ./:", r) })
	return slices.ContainsFunc(c.tests(), func(f file) bool { return slices.Contains(words, stem(f.path)) })
}

// onlyTestsNeed reports whether a missing module is one that the tests import themselves, and that is not the change's own.
func (c *change) onlyTestsNeed(missing []string, testCode string) bool {
	return slices.ContainsFunc(missing, func(module string) bool {
		isOwn := slices.ContainsFunc(c.sources(), func(f file) bool {
			return stem(f.path) == module || slices.Contains(strings.Split(path.Dir(f.path), "/"), module)
		})
		return !isOwn && mentions(testCode, module) > 0
	})
}

// confirmRed repeats a sighting, and keeps the tests that are red each time.
func (t *trial) confirmRed(ctx context.Context, seen sighting) error {
	t.redCount = len(seen.tests.names())
	if t.claim.Repeat > 0 {
		return t.confirmIntermittent(ctx, seen)
	}
	first := seen.tests.sample(maxRed)
	t.otherRed = seen.tests.without(first)
	// Each test that hangs costs its whole time.
	hung := first.among(seen.ran.cases().where(func(c lang.Case) bool { return c.Cause == lang.Hang }))
	repeats := t.Settings.Proof.Repeat - 1
	if len(hung) == len(first) {
		first, repeats = first[len(first)-1:], min(repeats, 1)
	} else {
		first = first.without(hung)
	}
	// A run that was cut off blames nobody. A run of the tests by their names shows whether they hang.
	_, cutOff := seen.ran.problem(lang.TimedOut)
	if cutOff {
		repeats = max(repeats, 1)
	}
	t.selection = t.naming(first)
	if len(hung) > 0 {
		t.selection.Tests = first.names()
	}
	red, last, err := t.stillRed(ctx, seen, first, repeats)
	if err == nil && len(red) == 0 && !slices.Equal(t.selection.Tests, seen.request.Tests) { // they may only fail among the others
		t.selection = seen.request
		red, last, err = t.stillRed(ctx, seen, first, repeats)
	}
	if err != nil {
		return err
	}
	if len(red) == 0 {
		p, slow := last.problem(lang.TimedOut)
		if slow && len(last.cases()) == 0 {
			return tooSlow(last, p)
		}
		t.block("not_red", flakyRed, first.names(), seen.ran.evidence(seen.ran.cases().among(first), ""))
		return nil
	}
	t.redCount -= len(first.names()) - len(red.names())
	return t.adoptRed(seen.version, red, last)
}

func (t *trial) stillRed(ctx context.Context, seen sighting, red cases, repeats int) (cases, results, error) {
	last := seen.ran
	for done, began := 0, time.Now(); done < repeats && len(red) > 0 && t.again(done, 0, began); done++ {
		ran, err := t.runAny(ctx, seen.version, t.selection)
		if err != nil {
			return nil, nil, err
		}
		red, last = red.failingIn(ran), ran
	}
	return red, last, nil
}

// failingIn keeps the cases that failed in a run, or that did not build or load there.
func (c cases) failingIn(ran results) cases {
	statuses := ran.cases().statuses()
	problems := slices.DeleteFunc(ran.problems(), func(p lang.Problem) bool { return p.Kind == lang.TimedOut })
	return c.where(func(one lang.Case) bool {
		_, isStopped := stops(problems, one)
		return statuses[one.ID] == lang.Failed || statuses[one.ID] == "" && isStopped
	})
}

func (t *trial) adoptRed(v version, red cases, ran results) error {
	tree, err := t.Mirror.Tree(v.commit)
	if err != nil {
		return err
	}
	failed := ran.cases().among(red)
	repro := proof.Repro{Base: t.base, Commit: t.head, Tests: red.names(), Files: lang.Distinct(append(red.files(), paths(t.change.tests())...))}
	t.red = &proof.Red{Repro: repro, Tree: tree.ID(), Cases: red.ids(), Failure: ran.evidence(failed, t.change.testCode())}
	pointer := lfsPointer(tree, repro.Files, t.red.Failure)
	if pointer != "" && t.change.head.IsPointer(pointer) && strings.Contains(t.red.Failure, lfsHeader) {
		return brokenEnvironment{"The tests use " + pointer + ", which is a Git LFS pointer and not the file itself.", t.red.Failure}
	}
	if len(failed) == 0 {
		p, _ := stops(ran.problems(), red[0])
		t.red.Missing, t.red.Unbuilt = p.Missing, len(p.Missing) == 0
	} else if !slices.ContainsFunc(failed, func(c lang.Case) bool { return len(c.Missing) == 0 }) {
		t.red.Missing = failed[0].Missing
	}
	return nil
}

func (t *trial) confirmIntermittent(ctx context.Context, seen sighting) error {
	repro := proof.Repro{Base: t.base, Commit: t.head, Tests: seen.tests.names(), Repeat: t.claim.Repeat}
	repro.Files = lang.Distinct(append(seen.tests.files(), paths(t.change.tests())...))
	red, err := t.seeRed(ctx, repro, seen.version)
	if err != nil {
		return err
	}
	if red.Verdict != "" {
		t.block("not_red", red.Reason, red.Tests, red.Failure)
		return nil
	}
	t.red, t.selection = &red, requestFor(red.Repro)
	return nil
}
