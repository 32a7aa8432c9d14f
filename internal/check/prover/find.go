package prover

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/project"
)

// redGreen finds the tests that fail on the base's source, and sees them pass at the head.
type redGreen struct {
	*trial
	triedTypeChecks bool
	// rehearsals are the runs of the new tests at the head that came before it was known which are red.
	rehearsals []results
}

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
func (g *redGreen) findRed(ctx context.Context) error {
	if g.red != nil {
		g.rows = append(slices.Clone(g.red.Runs), g.rows...)
		g.change.extended = g.red.Files
		g.selection, g.redCount = requestFor(g.red.Repro), max(len(g.red.Tests), len(g.red.Cases))
		return nil
	}
	for {
		seen, err := g.search(ctx)
		if err == nil && len(seen.tests) > 0 {
			err = g.confirmRed(ctx, seen)
		}
		if err != nil || g.red != nil || len(seen.tests) > 0 && len(g.proof.Blocking()) > 0 {
			return err
		}
		g.reserveTypeChecks()
		added, err := g.addReserve(ctx)
		if !added {
			return err
		}
	}
}

// reserveTypeChecks lets the project's type check stand as one test, since a test of types only fails there.
func (g *redGreen) reserveTypeChecks() {
	isTest := func(f file) bool { return f.class == project.TestCode && f.after != nil }
	if g.triedTypeChecks || !slices.ContainsFunc(g.change.tests(), isTest) {
		return
	}
	g.triedTypeChecks = true
	var found []lang.Suite
	for _, suite := range g.suites {
		for _, step := range typeChecks(suite) {
			check := lang.Suite{Runner: generic.Exit, Dir: step.Dir, Command: step.Line, Source: step.Source}
			check.Build = suite.Build
			found = append(found, check)
		}
	}
	g.reserves = append(found, g.reserves...)
}

// search tries the head's tests on the base's source, with and without what the manifests have gained.
func (g *redGreen) search(ctx context.Context) (sighting, error) {
	for _, extended := range g.extensions() {
		g.change.extended = extended
		tree, err := g.change.newTestsOnOldSource(ctx)
		if err != nil {
			return sighting{}, err
		}
		v, err := g.made(ctx, tree, newTestsName)
		if err != nil {
			return sighting{}, err
		}
		seen, err := g.searchAt(ctx, v)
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
func (g *redGreen) extensions() [][]string {
	growing := g.change.where(func(f file) bool {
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
func (g *redGreen) searchAt(ctx context.Context, v version) (sighting, error) {
	written := g.atHead.cases().with(lang.Passed).titled(g.change.writtenTests())
	if g.claim.Repeat > 0 { // one run may well pass
		return sighting{version: v, tests: written}, nil
	}
	var requests []lang.Request
	named := g.naming(written)
	if len(written) == 0 { // a row of a table may lie outside its test
		named = g.naming(
			g.atHead.cases().with(lang.Passed).where(func(c lang.Case) bool { return g.change.has(c.File) }),
		)
	}
	if len(named.Tests) > 0 {
		requests = append(requests, named)
		err := g.rehearse(ctx, named)
		if err != nil {
			return sighting{}, err
		}
	}
	changed := slices.DeleteFunc(g.change.tests(), func(f file) bool { return f.after == nil })
	if len(changed) > 0 {
		requests = append(requests, lang.Request{Files: append(paths(changed), g.mentioning(g.supporting(changed))...)})
	}
	// An old test may be the red one.
	requests = append(requests, lang.Request{})
	var seen sighting
	for i, request := range requests {
		if i > 0 {
			g.timeHangs(g.wholeTime)
		}
		ran, err := g.runAny(ctx, v, request)
		if err != nil {
			return sighting{}, err
		}
		seen = sighting{version: v, request: request, ran: ran}
		seen.tests, err = g.redIn(ctx, seen, written)
		if err != nil || len(seen.tests) > 0 {
			return seen, err
		}
		ending, err := g.searchBadEnding(ctx, seen)
		if err != nil || len(ending.tests) > 0 {
			return ending, err
		}
	}
	return g.searchAmongAbsent(ctx, seen.ran)
}

// naming asks for cases by their names. A runner that does not say in which file one is has to look in the changed
// ones.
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

// supporting keeps those of the files in which the head's run saw no test.
func (g *redGreen) supporting(files []file) []file {
	testFiles := g.atHead.cases().files()
	return slices.DeleteFunc(slices.Clone(files), func(f file) bool {
		return f.class == project.Source || slices.Contains(testFiles, f.path)
	})
}

// mentioning lists the test files that name one of the files, or its folder.
func (g *redGreen) mentioning(files []file) []string {
	if len(files) == 0 {
		return nil
	}
	return slices.DeleteFunc(g.atHead.cases().files(), func(test string) bool {
		content, _ := g.change.head.ReadFile(test)
		return !slices.ContainsFunc(files, func(f file) bool {
			isBelow := path.Ext(f.path) != path.Ext(test) && strings.HasPrefix(f.path, path.Dir(test)+"/")
			return isBelow || bytes.Contains(content, []byte(stem(f.path)))
		})
	})
}

// redIn lists the cases that pass at the head, and that failed in a run or were kept from running there.
func (g *redGreen) redIn(ctx context.Context, seen sighting, written cases) (cases, error) {
	ran := seen.ran
	ofTests, err := g.change.missedByTestsAlone(ctx, ran)
	if err != nil {
		return nil, err
	}
	isOfTests := func(module string) bool { return slices.Contains(ofTests, module) }
	passing := g.atHead.cases().with(lang.Passed)
	failed := ran.cases().with(lang.Failed).where(func(c lang.Case) bool {
		return c.Cause != lang.Dependency || !slices.ContainsFunc(c.Missing, isOfTests)
	})
	red := passing.among(failed)
	if len(red) > 0 {
		return red, nil
	}
	stopped := seen.stopped(g.atHead, func(p lang.Problem) bool {
		return p.Kind == lang.Environment && slices.ContainsFunc(p.Missing, isOfTests)
	})
	// One new name stops all the tests of its file or package, but most of them do not use it.
	inChangedFile := stopped.where(
		func(c lang.Case) bool { return g.change.has(c.File) || c.File == "" && g.change.namesModule(c) },
	)
	for _, likeliest := range []cases{stopped.among(written), inChangedFile} {
		if len(likeliest) > 0 {
			return likeliest, nil
		}
	}
	return stopped, nil
}

// stopped lists the tests that pass at the head, that the run asked for, and that a problem of their own suite kept from
// running.
func (s sighting) stopped(atHead results, isExcused func(lang.Problem) bool) (stopped cases) {
	isAsked := func(c lang.Case) bool {
		inFile := len(s.request.Files) > 0 && (c.File == "" || slices.Contains(s.request.Files, c.File))
		return s.request.Whole() || inFile || slices.ContainsFunc(s.request.Tests, c.Matches)
	}
	for i, result := range s.ran[:min(len(s.ran), len(atHead))] {
		problems := slices.DeleteFunc(slices.Clone(result.Problems), isExcused)
		absent := cases(atHead[i].Cases).with(lang.Passed).without(s.ran.cases())
		stopped = append(stopped, absent.where(func(c lang.Case) bool {
			_, isStopped := stops(problems, c)
			return isStopped && isAsked(c)
		})...)
	}
	return stopped
}

// namesModule reports whether a test's name or its package's has that of a file in which tests changed.
func (c *change) namesModule(test lang.Case) bool {
	words := strings.FieldsFunc(
		test.Name+" "+test.Package,
		func(r rune) bool { return strings.ContainsRune(" ./:", r) },
	)
	return slices.ContainsFunc(c.tests(), func(f file) bool { return slices.Contains(words, stem(f.path)) })
}

// confirmRed repeats a sighting, and keeps the tests that are red each time.
func (g *redGreen) confirmRed(ctx context.Context, seen sighting) error {
	g.redCount = len(seen.tests.names())
	if g.claim.Repeat > 0 {
		return g.confirmIntermittent(ctx, seen)
	}
	first := seen.tests.sample(maxRed)
	g.otherRed = seen.tests.without(first)
	// Each test that hangs costs its whole time.
	hung := first.among(seen.ran.cases().where(func(c lang.Case) bool { return c.Cause == lang.Hang }))
	repeats := g.Settings.Proof.Repeat - 1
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
	g.selection = g.naming(first)
	if len(hung) > 0 {
		g.selection.Tests = first.names()
	}
	red, last, err := g.stillRed(ctx, seen, first, repeats)
	if err == nil && len(red) == 0 &&
		!slices.Equal(g.selection.Tests, seen.request.Tests) { // they may only fail among the others
		g.selection = seen.request
		red, last, err = g.stillRed(ctx, seen, first, repeats)
	}
	if err != nil {
		return err
	}
	if len(red) == 0 {
		p, slow := last.problem(lang.TimedOut)
		if slow && len(last.cases()) == 0 {
			return tooSlow(last, p)
		}
		// A wider run also meets old tests that fail by chance, and those are not the change's fault.
		own := first.titled(g.change.writtenTests())
		g.block("not_red", flakyRed, own.names(), seen.ran.evidence(seen.ran.cases().among(own), ""))
		g.note("flaky", "These old tests failed at the base, and then did not.", first.without(own).names(), "")
		return nil
	}
	g.redCount -= len(first.names()) - len(red.names())
	return g.adoptRed(seen.version, red, last)
}

func (g *redGreen) stillRed(ctx context.Context, seen sighting, red cases, repeats int) (cases, results, error) {
	last := seen.ran
	for done, began := 0, time.Now(); done < repeats && len(red) > 0 && g.again(done, 0, began); done++ {
		ran, err := g.runAny(ctx, seen.version, g.selection)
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

func (g *redGreen) adoptRed(v version, red cases, ran results) error {
	tree, err := g.Mirror.Tree(v.commit)
	if err != nil {
		return err
	}
	failed := ran.cases().among(red)
	repro := proof.Repro{
		Base:   g.base,
		Commit: g.head,
		Tests:  red.names(),
		Files:  lang.Distinct(append(red.files(), paths(g.change.tests())...)),
	}
	g.red = &proof.Red{
		Repro:   repro,
		Tree:    tree.ID(),
		Cases:   red.ids(),
		Failure: ran.evidence(failed, g.change.testCode()),
	}
	pointer := lfsPointer(tree, repro.Files, g.red.Failure)
	if pointer != "" && g.change.head.IsPointer(pointer) && strings.Contains(g.red.Failure, lfsHeader) {
		return brokenEnvironment{
			"The tests use " + pointer + ", which is a Git LFS pointer and not the file itself.",
			g.red.Failure,
		}
	}
	if len(failed) == 0 {
		p, _ := stops(ran.problems(), red[0])
		g.red.Missing, g.red.Unbuilt = p.Missing, len(p.Missing) == 0
	} else if !slices.ContainsFunc(failed, func(c lang.Case) bool { return len(c.Missing) == 0 }) {
		g.red.Missing = failed[0].Missing
	}
	return nil
}

func (g *redGreen) confirmIntermittent(ctx context.Context, seen sighting) error {
	repro := proof.Repro{Base: g.base, Commit: g.head, Tests: seen.tests.names(), Repeat: g.claim.Repeat}
	repro.Files = lang.Distinct(append(seen.tests.files(), paths(g.change.tests())...))
	red, err := g.seeRed(ctx, repro, seen.version)
	if err != nil {
		return err
	}
	if red.Verdict != "" {
		g.block("not_red", red.Reason, red.Tests, red.Failure)
		return nil
	}
	g.red, g.selection = &red, requestFor(red.Repro)
	return nil
}
