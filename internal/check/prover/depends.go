package prover

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/evidence"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// experiments run the red tests on trees that are made for the purpose.
type experiments struct{ *trial }

const (
	stubsName        = "head + wrong stubs"
	trapsName        = "head + traps in the changed functions"
	oldFunctionsName = "head + the old functions"
	// garbled is valid in no language and no format.
	garbled = ")]} \x01 garbled\n"
)

// checkDependence asks whether the red tests depend on what the change does. Each step is an experiment: it runs them
// on a tree on which they must fail, or must pass, if they do.
func (e experiments) checkDependence(ctx context.Context) error {
	all := []func(context.Context) error{
		e.failsOnOldSource, e.passesWithOldSetup, e.catchesWrongCode, e.needsMoreThanAConstant, e.executesTheChange,
		e.needsMoreThanAFile, e.needsMoreThanWhatTheyRead, e.ignoresSourceText,
		e.mindsTheExpectedValue, e.ignoresTheRunner,
	}
	for _, experiment := range all {
		if !e.standing() {
			break
		}
		err := experiment(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

// try runs the red tests on a made tree.
func (e experiments) try(ctx context.Context, tree, name string) (results, error) {
	v, err := e.made(ctx, tree, name)
	if err != nil {
		return nil, err
	}
	return e.runNamed(ctx, v, e.selection)
}

// stillPass reports whether the red tests pass on a made tree. Without a tree, they do not.
func (e experiments) stillPass(ctx context.Context, tree, name string) (bool, error) {
	if tree == "" {
		return false, nil
	}
	ran, err := e.try(ctx, tree, name)
	return err == nil && e.notGreen(ran) == nil, err
}

func (t *trial) redCases(ran results) cases { return ran.cases().named(t.red.Tests...) }

// redTitles names the functions of the red tests. A name may also select others that were not red.
func (t *trial) redTitles() map[string]bool {
	all := t.redCases(t.atHead)
	red := all.where(func(c lang.Case) bool { return slices.Contains(t.red.Cases, c.ID) })
	if len(red) == 0 {
		red = all
	}
	return red.innermost().titles()
}

// failsOnOldSource is for tests that were seen to fail on another tree than the base's source with the head's tests.
func (e experiments) failsOnOldSource(ctx context.Context) error {
	tree, err := e.change.newTestsOnOldSource(ctx)
	if err != nil || tree == e.red.Tree || e.claim.Red == nil && e.red.Tree != "" {
		return err
	}
	for range max(e.red.Repeat, 1) {
		passed, err := e.stillPass(ctx, tree, newTestsName)
		if err != nil || !passed {
			return err
		}
	}
	e.block(
		"no_teeth",
		"With the change's tests and test set-up but the base's source, the tests do not fail: it is not the source that mends them.",
		e.red.Tests,
		"",
	)
	return nil
}

// passesWithOldSetup catches set-up that passes the tests once it sees some harmless change in the source. Tests that
// merely need the new set-up fail without it in another way than they did at the base.
func (e experiments) passesWithOldSetup(ctx context.Context) error {
	setup := e.change.where(file.touchesSetup)
	if !slices.ContainsFunc(setup, e.change.mayLookAtSource) {
		return nil
	}
	tree, err := e.change.oldTestsOnNewSource(ctx, setup)
	if err != nil {
		return err
	}
	v, err := e.made(ctx, tree, "head + old test set-up")
	if err != nil {
		return err
	}
	v.oldCommands = true
	ran, err := e.runNamed(ctx, v, e.selection)
	failed := e.redCases(ran).with(lang.Failed)
	failure := ran.evidence(failed, e.change.testCode())
	if len(failed) > 0 && evidence.Alike(failure, e.red.Failure) {
		e.block(
			"needs_setup",
			"Without the change to how tests are run or reported, the tests fail just as they did before.",
			e.red.Tests,
			failure,
		)
	}
	return err
}

// mayLookAtSource reports whether a file of set-up could tell the head's source from the base's. A function that
// was only rewritten is there in both.
func (c *change) mayLookAtSource(setup file) bool {
	code, difference := string(setup.after), c.difference()
	names := slices.Concat(difference.Values, difference.Added)
	isNamed := func(name string) bool { return name != "" && mentions(code, name) > 0 }
	readsSource := func(hunk shape.Hunk) bool { return shape.MayReadSource(setup.path, hunk.New) }
	return project.IsCode(setup.path) &&
		(slices.ContainsFunc(names, isNamed) || slices.ContainsFunc(shape.Hunks(setup.before, setup.after), readsSource))
}

// executesTheChange sets a trap in each changed function. Where only values or data changed, it garbles their files.
func (e experiments) executesTheChange(ctx context.Context) error {
	for _, trap := range []lang.Trap{lang.Throws, lang.NeverEnds} {
		tree, err := e.change.trapped(ctx, trap)
		if err != nil {
			return err
		} else if tree == "" {
			return e.loadsTheChange(ctx)
		}
		ran, err := e.try(ctx, tree, trapsName)
		if err != nil || e.notGreen(ran) != nil {
			return err
		}
		if trap == lang.Throws {
			trapped, err := e.trapsOtherRed(ctx, tree)
			if err != nil || trapped {
				return err
			}
		}
		// A new heading alone, such as a type's, may matter to a test that executes nothing.
		if !e.change.changesBodies() && !e.change.testsMayReadSource() {
			return e.loadsTheChange(ctx)
		}
		// A compiler or another thread may depend on a function, and keep its trap from the test.
		if trap == lang.Throws {
			needed, err := e.needsTheFunctions(ctx, ran)
			if err != nil || needed {
				return err
			}
		}
		// Where a runner takes whole files, another test would end in the loop, and the red ones would get the blame.
		if len(ran.cases().with(lang.Failed)) > 0 {
			break
		}
	}
	if e.change.mendsOutsideFunctions() || e.mendsASignature() {
		difference := e.change.difference()
		e.warn(
			"not_executed",
			"The tests went green by a change outside any function. They execute none of these.",
			slices.Concat(difference.Rewritten, difference.Added, difference.Moved),
			"",
		)
		return nil
	}
	e.block(
		"not_executed",
		"The tests execute none of the functions that changed, so they say nothing about them.",
		e.red.Tests,
		"",
	)
	return nil
}

// mendsASignature reports whether the red test is a type check, which executes nothing, and a heading has changed.
func (e experiments) mendsASignature() bool {
	if e.redByName() || len(e.change.difference().Added) == 0 {
		return false
	}
	isRed := func(c lang.Case) bool { return slices.Contains(e.red.Cases, c.ID) }
	at := slices.IndexFunc(e.atHead, func(result lang.Result) bool { return slices.ContainsFunc(result.Cases, isRed) })
	return at >= 0 && project.ChecksTypes(e.suites[at].Step())
}

func (c *change) changesBodies() bool {
	return slices.ContainsFunc(c.sources(), func(f file) bool { return shape.ChangesBodies(f.path, f.before, f.after) })
}

// trapped is the head with a trap in each changed function, or empty if there is none.
func (c *change) trapped(ctx context.Context, trap lang.Trap) (string, error) {
	return c.rewritten(ctx, func(f file) []byte { return shape.Trapped(f.path, f.before, f.after, trap) })
}

// needsTheFunctions reports whether the bug is back without what the change wrote in functions. Where a trap has
// stopped other tests, any failure will do.
func (e experiments) needsTheFunctions(ctx context.Context, trapped results) (bool, error) {
	tree, err := e.change.withoutNewBodies(ctx, e.change.difference().Values...)
	if err != nil || tree == "" {
		return false, err
	}
	ran, err := e.try(ctx, tree, oldFunctionsName)
	if err != nil || e.notGreen(ran) == nil {
		return false, err
	}
	if len(trapped.cases().with(lang.Failed)) > 0 {
		return true, nil
	}
	failure := e.redFailure(ran)
	// A test that looks at a function, or searches its file, depends on it too.
	if !evidence.Alike(failure, e.red.Failure) || e.change.testsMayReadSource() {
		return false, nil
	}
	if e.change.testsNameSource() { // ignoresSourceText tries them
		return true, nil
	}
	return true, e.tryDisguises(ctx)
}

// withoutNewBodies is the head with its old functions put back, and its old values but for the spared ones. New
// functions cannot be put back, so they are made wrong.
func (c *change) withoutNewBodies(ctx context.Context, spared ...string) (string, error) {
	moved := c.oldBodies()
	return c.rewritten(ctx, func(f file) []byte {
		return shape.StubFunctions(f.path, f.before, shape.OldBodies(f.path, f.before, f.after, spared...), moved)
	})
}

// trapsOtherRed reports whether a trap stops one of the red tests that the experiments otherwise leave out.
func (e experiments) trapsOtherRed(ctx context.Context, tree string) (bool, error) {
	if len(e.otherRed) == 0 {
		return false, nil
	}
	v, err := e.made(ctx, tree, trapsName)
	if err != nil {
		return false, err
	}
	e.timeHangs(e.wholeTime)
	ran, err := e.runAny(ctx, v, e.naming(e.otherRed))
	return len(e.otherRed.failingIn(ran)) > 0, err
}

func (e experiments) loadsTheChange(ctx context.Context) error {
	return e.mindsTheContent(ctx, e.change.where(func(f file) bool {
		return f.changesSource && f.class != project.Manifest && f.after != nil &&
			(f.before == nil || string(f.before) != string(f.after))
	}))
}

// needsMoreThanAFile is for tests that execute a changed function, and may still be red only for want of a new file.
func (e experiments) needsMoreThanAFile(ctx context.Context) error {
	if !e.change.changesBodies() {
		return nil
	}
	code := e.change.newTestCode()
	named := slices.DeleteFunc(e.change.sources(), func(f file) bool {
		return f.before != nil || shape.IsCode(f.path) || !strings.Contains(code, path.Base(f.path))
	})
	return e.mindsTheContent(ctx, named)
}

// needsMoreThanWhatTheyRead is for tests that execute a changed function, and also open a changed file that the product
// does not. They may be red for that file alone.
func (e experiments) needsMoreThanWhatTheyRead(ctx context.Context) error {
	opened, err := e.change.openedByTestsAlone(ctx)
	if err != nil || len(opened) == 0 || !e.change.changesBodies() {
		return err
	}
	base, err := e.change.newTestsOnOldSource(ctx)
	if err != nil {
		return err
	}
	tree, err := e.Mirror.Graft(ctx, base, e.head, opened)
	if err != nil {
		return err
	}
	passed, err := e.stillPass(ctx, tree, "base + the files that the tests read")
	if err != nil || !passed {
		return err
	}
	tree, err = e.Mirror.Graft(ctx, e.head, e.base, opened)
	if err != nil {
		return err
	}
	codeIsEnough, err := e.stillPass(ctx, tree, "head + the old files that the tests read")
	if !codeIsEnough {
		e.block("not_loaded", "The tests also pass on the old code, with these files that only they read.", opened, "")
	}
	return err
}

// openedByTestsAlone lists the changed data and manifests that the new tests name, and the product does not.
func (c *change) openedByTestsAlone(ctx context.Context) (opened []string, err error) {
	code := c.newTestCode()
	for _, f := range c.files {
		if !f.changesSource || project.IsCode(f.path) || !strings.Contains(code, path.Base(f.path)) {
			continue
		}
		isLoaded, err := c.atHead.IsLoaded(ctx, f.path)
		if err != nil {
			return nil, err
		}
		if !isLoaded {
			opened = append(opened, f.path)
		}
	}
	return opened, nil
}

// onlyHasToExist reports whether a new file has no content of its own, being empty or moved, and only the product can
// be asking for it.
func (c *change) onlyHasToExist(f file) bool {
	isOrigin := func(old file) bool { return old.after == nil && bytes.Equal(old.before, f.after) }
	hasNoNewContent := len(bytes.TrimSpace(f.after)) == 0 || slices.ContainsFunc(c.files, isOrigin)
	if f.before != nil || !hasNoNewContent {
		return false
	}
	code := c.newTestCode()
	return !strings.Contains(code, path.Base(f.path)) && mentions(code, path.Base(path.Dir(f.path))) == 0
}

// mindsTheContent blocks if the red tests pass at the base once some files are there, whatever those hold.
func (e experiments) mindsTheContent(ctx context.Context, written []file) error {
	written = slices.DeleteFunc(slices.Clone(written), e.change.onlyHasToExist)
	written, err := e.change.withoutProductData(ctx, written)
	if err != nil || len(written) == 0 {
		return err
	}
	// The rest is left as at the base: a file that is gone, a mode or a dependency may be what mends the tests.
	base, err := e.change.newTestsOnOldSource(ctx)
	if err != nil {
		return err
	}
	tree, err := e.change.edited(ctx, base, written, func(file) []byte { return []byte(garbled) })
	if err != nil {
		return err
	}
	if tree == "" {
		return nil
	}
	ran, err := e.try(ctx, tree, "base + the changed files garbled")
	// A compiler that checks tests of types reports a garbled file apart from them.
	_, objects := ran.problem(lang.Outside)
	if err == nil && !objects && e.notGreen(ran) == nil {
		e.block(
			"not_loaded",
			"The tests pass whatever the changed files hold, so they say nothing about them.",
			paths(written),
			"",
		)
	}
	return err
}

// difference is what the change does to the declarations of all its source.
func (c *change) difference() (all shape.Difference) {
	moved := c.oldBodies()
	for _, f := range c.sources() {
		d := shape.Compare(f.path, f.before, f.after, moved)
		all.Rewritten = append(all.Rewritten, d.Rewritten...)
		all.Added = append(all.Added, d.Added...)
		all.Empty = append(all.Empty, d.Empty...)
		all.Moved = append(all.Moved, d.Moved...)
		all.Values = append(all.Values, d.Values...)
		all.Constants = append(all.Constants, d.Constants...)
		all.Members = append(all.Members, d.Members...)
		all.NewConstants = append(all.NewConstants, d.NewConstants...)
	}
	return all
}

// oldBodies are those that a new function may have taken over, since their own function has lost them.
func (c *change) oldBodies() map[string]bool {
	bodies := map[string]bool{}
	for _, f := range c.sources() {
		for _, body := range shape.LostBodies(f.path, f.before, f.after) {
			bodies[body] = true
		}
	}
	return bodies
}
