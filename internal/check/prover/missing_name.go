package prover

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
)

// The experiments here are for tests that were red only for want of a name.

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
	// The old functions may not build beside the rest, and the tests may be about those.
	return e.catchesStubs(ctx, old == "" || passesOnOld || len(difference.Rewritten) == 0)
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

// catchesStubs makes the new functions wrong. complete says that no other part of the change is untried.
func (e experiments) catchesStubs(ctx context.Context, complete bool) error {
	crashes, passes := 0, 0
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
