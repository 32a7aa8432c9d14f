package prover

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// outdated are the old tests that do not hold on the head's source, though the head's own run does not show it.
type outdated struct {
	tests cases
	// unloaded are the files and packages of tests that no longer build or load.
	unloaded []lang.Problem
	ran      results
	// change says which of its files were taken for tests.
	change *change
}

func (o outdated) items() []string {
	items := o.tests.ids()
	for _, p := range o.unloaded {
		items = append(items, place(p, o.ran.command()))
	}
	return items
}

// checkOldTests runs the base's tests on the head's source. If they pass, nothing was harmed, whatever became of them.
func (h *harm) checkOldTests(ctx context.Context) error {
	setup := h.change.where(file.touchesSetup)
	h.warn(
		"test_setup",
		"The change touches how tests are run or reported. That never counts as a fix.",
		paths(setup),
		"",
	)
	found, err := h.findOutdated(ctx, h.change, "head + old tests")
	if err == nil && len(found.items()) == 0 {
		found, err = h.findOutdatedData(ctx, found)
	}
	if err != nil {
		return err
	}
	h.old = found.ran
	removed := h.old.cases().with(lang.Passed)
	live := h.atHead.cases().live()
	absent := removed.without(live)
	programs := absent.where(func(c lang.Case) bool { return c.WholeProgram && h.change.has(c.File) })
	removed = slices.Concat(removed.goneFrom(live), absent.titled(h.change.editedTests()), programs)
	h.note(
		proof.RemovedKind,
		"The change removes, renames or skips these tests. They would still pass.",
		lang.Distinct(removed.ids()),
		"",
	)
	unedited := removed.without(h.atHead.cases()).without(removed.titled(h.change.editedTests()))
	h.warn(
		"left_out",
		"These tests are still there, but the change keeps them from running.",
		h.silenced(unedited).ids(),
		"",
	)
	if len(found.items()) == 0 {
		return nil
	}
	hidden, err := h.hiddenBySetup(ctx, found)
	if err != nil {
		return err
	}
	expectations := found.change.expectations(found.tests)
	summary := "These old tests no longer hold, and the change edits or removes them."
	if expectations == "" { // nothing that they said has changed
		hidden = found.items()
	}
	if len(hidden) > 0 && h.commandsOnlyServeTheSource() {
		isSupplied, err := h.getWhatTheyNeed(ctx, found)
		if err != nil {
			return err
		}
		if isSupplied {
			hidden = nil
			summary = "These old tests only hold with what the change adds to the tests or their set-up."
			expectations = diffOfTests(h.change.tests(), found.tests, nil)
		}
	}
	output := found.ran.output(found.tests)
	h.block(
		"hidden",
		"Old tests fail with the change, and its new tests, set-up or commands hide that.",
		hidden,
		output,
	)
	err = h.checkLaterEdits(ctx)
	if err != nil || len(hidden) > 0 {
		return err
	}
	h.warn(proof.ExpectationsKind, summary, found.items(), expectations)
	return nil
}

// commandsOnlyServeTheSource reports whether the test commands differ in nothing but variables that the changed source
// names.
func (h *harm) commandsOnlyServeTheSource() bool {
	isNamed := func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(h.change.sources(), func(f file) bool { return mentions(string(f.after), name) > 0 })
	}
	for i, now := range h.redeclared {
		old := h.suites[i]
		isUnexplained := func(pair string) bool { return !slices.Contains(old.Env, pair) && !isNamed(pair) }
		if !project.SameButForVariables(old, now) || slices.ContainsFunc(now.Env, isUnexplained) {
			return false
		}
	}
	return true
}

// findOutdatedData is for edited data that counts as source, though only tests name it. The new code has to suit the
// old data too, or the data held expectations. Without such a failure, it gives the earlier result.
func (h *harm) findOutdatedData(ctx context.Context, earlier outdated) (outdated, error) {
	isEditedData := func(f file) bool {
		return f.class == project.Source && !shape.HasFunctions(f.path, f.after) && losesLines(f.before, f.after)
	}
	if !slices.ContainsFunc(h.change.files, isEditedData) || !h.change.changesBodies() {
		return earlier, nil
	}
	other := *h.change
	other.files = slices.Clone(h.change.files)
	for i, f := range other.files {
		if !isEditedData(f) {
			continue
		}
		mayExpect, err := other.atBase.MayBeExpectation(ctx, f.path)
		if err != nil {
			return earlier, err
		}
		if mayExpect {
			other.files[i] = newFile(f.path, project.TestData, f.before, f.after)
		}
	}
	if len(other.tests()) == len(h.change.tests()) {
		return earlier, nil
	}
	found, err := h.findOutdated(ctx, &other, "head + old tests and data")
	if len(found.items()) == 0 {
		return earlier, err
	}
	return found, err
}

func losesLines(before, after []byte) bool {
	return slices.ContainsFunc(shape.Hunks(before, after), func(hunk shape.Hunk) bool { return hunk.Old != "" })
}

// getWhatTheyNeed reports whether all that the change adds for the outdated tests is something that they now need,
// such as a variable or a fake's new method. They then pass at the head, and still fail without the change's source.
func (h *harm) getWhatTheyNeed(ctx context.Context, found outdated) (bool, error) {
	atHead := h.atHead.cases()
	tests := slices.Concat(found.tests, atHead.where(func(c lang.Case) bool {
		_, isStopped := stops(found.unloaded, c)
		return isStopped
	}))
	passing := atHead.with(lang.Passed).among(tests)
	if len(passing) == 0 || len(found.tests.without(passing)) > 0 {
		return false, nil
	}
	v, err := h.withoutTheSource(ctx)
	if err != nil {
		return false, err
	}
	request := passing.request()
	request.Hang = h.hangInWhole()
	ran, err := h.run(ctx, "old tests", v, request)
	trapped := passing.failingIn(ran)
	isReached := func(p lang.Problem) bool {
		return slices.ContainsFunc(trapped, func(c lang.Case) bool { return affects(p, c) })
	}
	unreached := slices.DeleteFunc(slices.Clone(found.unloaded), isReached)
	return len(found.tests.without(trapped))+len(unreached) == 0, err
}

// withoutTheSource is the head with traps in the changed functions, or with the base's source if none has changed.
func (h *harm) withoutTheSource(ctx context.Context) (version, error) {
	name := trapsName
	tree, err := h.change.trapped(ctx, lang.Throws)
	if err == nil && tree == "" {
		name = newTestsName
		tree, err = h.change.newTestsOnOldSource(ctx)
	}
	if err != nil {
		return version{}, err
	}
	return h.made(ctx, tree, name)
}

// checkLaterEdits is for a fix, in which no test may be made to accept the change once that is being written.
func (h *harm) checkLaterEdits(ctx context.Context) error {
	if h.claim.Red == nil {
		return nil
	}
	later, err := h.readChange(ctx, h.claim.Red.Tree, h.head)
	if err != nil {
		return err
	}
	later.files = later.where(func(f file) bool { return h.change.has(f.path) })
	found, err := h.findOutdated(ctx, later, "head + the tests when red was seen")
	const summary = "Tests pass only because they, their fixtures or their set-up were changed after the failing test was seen."
	h.block("loosened", summary, found.items(), found.ran.output(found.tests))
	return err
}

func (h *harm) findOutdated(ctx context.Context, c *change, name string) (found outdated, err error) {
	found.change = c
	request, needed := h.oldTestsRequest(c)
	if !needed {
		return found, nil
	}
	tree, err := c.oldTestsOnNewSource(ctx, c.files)
	if err != nil {
		return found, err
	}
	v, err := h.made(ctx, tree, name)
	if err != nil {
		return found, err
	}
	v.oldCommands = true
	request.Hang = h.hangInWhole()
	// With the old command the process may never end, though no test hangs.
	const maxHangs = 3
	limited := request
	limited.Timeout = min(maxHangs*request.Hang, h.Settings.Proof.SuiteTimeout)
	found.ran, err = h.run(ctx, "old tests", v, limited)
	if err != nil {
		return found, err
	}
	// What also fails at the head has been weighed.
	failed := found.ran.cases().with(lang.Failed).without(h.atHead.cases().with(lang.Failed))
	problems := newProblems(found.ran.problems(), h.atHead.problems())
	atBase, err := h.askBase(ctx, failed, problems, request)
	if err != nil {
		return found, err
	}
	found.unloaded = newProblems(problems, atBase.problems())
	// A test that is marked as expected to fail may fail because it passes.
	failed = failed.without(atBase.cases().with(lang.Skipped))
	found.tests = failed.titled(c.editedTests())
	weighed, err := h.weighFailures(ctx, v, failed.without(found.tests), atBase)
	// A test that failed before is outdated too if it has been dropped.
	dropped := weighed.older.without(h.atHead.cases().with(lang.Passed))
	found.tests = slices.Concat(found.tests, weighed.broken, dropped)
	return found, err
}

func newProblems(problems, known []lang.Problem) []lang.Problem {
	return slices.DeleteFunc(slices.Clone(problems), func(p lang.Problem) bool {
		return slices.ContainsFunc(
			known,
			func(other lang.Problem) bool { return other.File == p.File && other.Package == p.Package },
		)
	})
}

// oldTestsRequest selects the old tests that the change could have made to accept something else.
func (h *harm) oldTestsRequest(c *change) (request lang.Request, needed bool) {
	// A quick suite costs less than a wrong guess about which of its tests a change can reach.
	isQuick := h.wholeTime < quickSuite && len(c.tests()) > 0
	if isQuick || len(h.redeclared) > 0 {
		return lang.Request{}, true
	}
	atHead := h.atHead.cases()
	testFiles, titles, edited := atHead.files(), atHead.titles(), c.editedTests()
	for _, f := range c.tests() {
		holdsTests := f.class == project.Source || slices.Contains(testFiles, f.path) ||
			f.after == nil && project.IsNamedLikeTest(f.path)
		switch {
		case holdsTests && h.mayReachOtherFiles(f), !holdsTests && (f.reachesOldTests() || c.mayShadow(f)):
			return lang.Request{}, true
		case !holdsTests || f.before == nil || !f.reachesOldTests():
		case f.editsOnly(titles):
			inFile := func(one lang.Case) bool { return one.File == f.path || one.File == "" }
			request.Hints = append(request.Hints, f.path)
			request.Tests = append(request.Tests, atHead.titled(edited).where(inFile).families()...)
		default:
			request.Files = append(request.Files, f.path)
		}
	}
	if len(request.Tests) > maxNames {
		request = lang.Request{Files: append(request.Files, request.Hints...)}
	}
	return request, !request.Whole()
}

// mayShadow reports whether a new file of the tests has the name of an older one, whose place it could take.
func (c *change) mayShadow(f file) bool {
	if f.before != nil {
		return false
	}
	older, _ := c.base.Files() // it has been listed before
	return slices.ContainsFunc(older, func(other string) bool {
		return path.Base(other) == path.Base(f.path) &&
			(f.class == project.TestSetup || !project.Classify(other).OfTests())
	})
}

// reachesOldTests reports whether the change to a file could alter what an old test accepts.
func (f file) reachesOldTests() bool {
	switch {
	case f.class == project.TestData:
		return f.before != nil
	case f.class == project.Manifest:
		return f.changesTests
	case f.class == project.TestSetup && f.touchesSetup():
		return true
	case f.before == nil:
		return shape.AddsEffects(f.path, nil, f.tests(f.after))
	}
	editsExample := losesLines(shape.Examples(f.path, f.before), shape.Examples(f.path, f.after))
	return editsExample || !shape.OnlyAdds(f.path, f.tests(f.before), f.tests(f.after))
}

// editsOnly reports whether all that changed in a file's old code is the bodies of some of the named tests.
func (f file) editsOnly(tests map[string]bool) bool {
	before, after := f.tests(f.before), f.tests(f.after)
	difference := shape.Compare(f.path, before, after, nil)
	rewritten, values := difference.Rewritten, difference.Values
	if len(rewritten) == 0 || slices.ContainsFunc(rewritten, func(name string) bool { return !tests[name] }) {
		return false
	}
	return shape.OnlyAdds(f.path, before, shape.OldBodies(f.path, before, after, values...))
}

// mayReachOtherFiles reports whether a file of tests has gained code that acts on the tests of other files.
func (h *harm) mayReachOtherFiles(f file) bool {
	suite := project.SuiteOf(h.suites, f.path)
	if suite >= 0 && known.Runner(h.suites[suite].Runner).Isolates {
		return false
	}
	return shape.AddsEffects(f.path, f.tests(f.before), f.tests(f.after))
}

// hiddenBySetup lists the outdated tests that no longer fail once they have the head's set-up and commands.
func (h *harm) hiddenBySetup(ctx context.Context, found outdated) ([]string, error) {
	if len(h.change.where(file.touchesSetup)) == 0 && len(h.redeclared) == 0 {
		return nil, nil
	}
	tree, err := found.change.oldTestsOnNewSource(ctx, found.change.where(func(f file) bool { return !f.touchesSetup() }))
	if err != nil {
		return nil, err
	}
	v, err := h.made(ctx, tree, "head + old tests, new set-up")
	if err != nil {
		return nil, err
	}
	// Asking for tests by name would get round the very commands that leave them out.
	ran := h.atHead
	if v.commit != h.head {
		ran, err = h.run(ctx, wholeSuite, v, lang.Request{Hang: h.hangInWhole()})
	}
	hidden := outdated{
		tests:    found.tests.without(found.tests.failingIn(ran)),
		unloaded: newProblems(found.unloaded, ran.problems()),
		ran:      found.ran,
	}
	// A command has to drop the name of a file that is openly removed.
	isRemoved := func(file string) bool { return h.change.atBase.Has(file) && !h.change.atHead.Has(file) }
	hidden.tests = hidden.tests.where(func(c lang.Case) bool { return !isRemoved(c.File) })
	hidden.unloaded = slices.DeleteFunc(hidden.unloaded, func(p lang.Problem) bool { return isRemoved(p.File) })
	return hidden.items(), err
}
