package prover

import (
	"context"
	"path"
	"regexp"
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
		e.needsMoreThanAFile, e.ignoresSourceText, e.mindsTheExpectedValue, e.ignoresTheRunner,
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

// mayLookAtSource reports whether a file of set-up could tell the head's source from the base's.
func (c *change) mayLookAtSource(setup file) bool {
	code, difference := string(setup.after), c.difference()
	names := slices.Concat(difference.Values, difference.Added, difference.Rewritten)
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
	if !e.failsAsBefore(ran) {
		return false, nil
	}
	// A test that searches the source depends on it too.
	return true, e.tryDisguises(ctx)
}

// failsAsBefore reports whether the red tests show the bug in a run.
func (e experiments) failsAsBefore(ran results) bool {
	failed := e.redCases(ran).with(lang.Failed)
	return e.notGreen(ran) != nil && evidence.Alike(ran.evidence(failed, e.change.testCode()), e.red.Failure)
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
	code := e.change.newTestCode()
	named := slices.DeleteFunc(e.change.sources(), func(f file) bool {
		return f.before != nil || shape.IsCode(f.path) || !strings.Contains(code, path.Base(f.path))
	})
	if !e.change.changesBodies() {
		return nil
	}
	return e.mindsTheContent(ctx, named)
}

// mindsTheContent blocks if the red tests pass at the base once some files are there, whatever those hold.
func (e experiments) mindsTheContent(ctx context.Context, written []file) error {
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

// stubbed is the head with wrong stubs for what it adds. It is not complete if some function has none.
func (c *change) stubbed(ctx context.Context, flavour lang.Flavour) (tree string, complete bool, err error) {
	moved, complete := c.oldBodies(), true
	tree, err = c.rewritten(ctx, func(f file) []byte {
		stubbed, all := shape.Stub(f.path, f.before, f.after, moved, flavour)
		complete = complete && all
		return stubbed
	})
	return tree, complete, err
}

// lacksMethod matches a compiler's word that a type cannot be used as the test uses it, which is a fault like any
// other.
var lacksMethod = regexp.MustCompile(`does not implement|is not implemented for|is not satisfied`)

// redByName reports whether the tests only failed because they themselves use something that the change adds or
// reshapes. A name that other code misses is a crash like any other.
func (e experiments) redByName() bool {
	if len(e.red.Missing) == 0 && !e.red.Unbuilt || lacksMethod.MatchString(e.red.Failure) {
		return false
	}
	code := e.change.testCode()
	isUsed := func(name string) bool {
		return name != "" && regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(name)+`([^\w=]|=\s|$)`).MatchString(code)
	}
	isBlamed := func(name string) bool { return isUsed(name) && strings.Contains(e.red.Failure, name) }
	return slices.ContainsFunc(e.red.Missing, isUsed) || slices.ContainsFunc(e.change.difference().Added, isBlamed)
}

// catchesWrongCode asks, of tests that were red only for want of a name, that they object to a wrong answer.
func (e experiments) catchesWrongCode(ctx context.Context) error {
	difference := e.change.difference()
	// Where only headings are new, all there is to show is that the call is accepted.
	onlyHeadings := len(difference.Added) > 0 && !e.change.changesBodies()
	if !e.redByName() || onlyHeadings {
		return nil
	}
	// A name that the manual shows, and that is not there, is a bug in itself.
	if len(difference.Added) == 0 && slices.ContainsFunc(e.red.Missing, e.change.atBase.ManualShows) {
		return nil
	}
	if len(difference.Added) == 0 && slices.ContainsFunc(e.red.Missing, e.change.givesDefault) {
		return nil
	}
	old, err := e.change.rewritten(ctx, func(f file) []byte { return shape.OldBodies(f.path, f.before, f.after) })
	if err != nil {
		return err
	}
	passesOnOld := false
	if old != "" {
		ran, err := e.try(ctx, old, oldFunctionsName)
		if err != nil || len(e.redCases(ran).with(lang.Failed)) > 0 {
			return err
		}
		passesOnOld = e.notGreen(ran) == nil
	}
	if len(difference.Added) == 0 && (passesOnOld && len(difference.Rewritten) > 0 || len(difference.Moved) > 0) {
		e.block(
			"no_assertion",
			"The tests failed only for want of a name, and what it stands for did the same before.",
			e.red.Tests,
			"",
		)
		return nil
	}
	return e.catchesStubs(ctx)
}

// givesDefault reports whether the change gives an attribute a value in its class, and renames nothing.
func (c *change) givesDefault(name string) bool {
	altersName := func(f file) bool { return len(shape.Altered(f.path, f.before, f.after)) > 0 }
	return slices.Contains(c.difference().Members, name) && !slices.ContainsFunc(c.sources(), altersName)
}

// isObjection reports whether a test failed by its own check. To wait for an event is to check that it comes.
func isObjection(failed lang.Case) bool {
	return failed.Cause == lang.Assertion || failed.Cause == lang.Hang
}

func (e experiments) catchesStubs(ctx context.Context) error {
	crashes, passes, complete := 0, 0, true
	for _, flavour := range []lang.Flavour{shape.Nothing, shape.Something} {
		tree, all, err := e.change.stubbed(ctx, flavour)
		complete = complete && all
		if err != nil {
			return err
		} else if tree == "" {
			break
		}
		ran, err := e.try(ctx, tree, stubsName)
		failed := e.redCases(ran).with(lang.Failed)
		if err != nil || slices.ContainsFunc(failed, isObjection) {
			return err
		}
		if len(failed) > 0 {
			crashes++
		} else if e.notGreen(ran) == nil {
			passes++
		}
	}
	asserts := len(e.withoutAssertions()) < len(e.redTitles())
	nothingTried := complete && crashes+passes == 0
	switch {
	case crashes > 0 && asserts:
		return e.reachesAnAssertion(ctx)
	case passes > 0 && complete, !asserts && !nothingTried:
		e.block(
			"no_assertion",
			"The tests failed only for want of a name, and no assertion of theirs fails when the new code is made wrong.",
			e.red.Tests,
			"",
		)
	default:
		e.warn(
			"stub_missing",
			"The tests failed only for want of a name, and Huginn could not make a wrong version of the new code to try them with.",
			e.red.Tests,
			"",
		)
	}
	return nil
}
