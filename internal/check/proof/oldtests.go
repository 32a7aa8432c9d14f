package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// reachesOldTests reports whether the change to a file could alter what an old test accepts.
func (f file) reachesOldTests() bool {
	switch f.class {
	case project.TestData:
		return f.before != nil
	case project.Manifest:
		return f.touchesTests()
	case project.TestSetup:
		return f.touchesSetup() || f.before != nil && !shape.OnlyAdds(f.path, f.before, f.after)
	}
	return f.touchesTests() && !shape.OnlyAdds(f.path, f.tests(f.before), f.tests(f.after))
}

// checkOldTests runs the tests, as they stood before the fix, on the head's source. That catches an
// assertion that was loosened to let the change through.
func (t *trial) checkOldTests(ctx context.Context) (err error) {
	later := t.change
	if t.claim.Red != nil {
		later, err = readChange(ctx, t.Mirror, t.claim.Red.Tree, t.head)
		if err != nil {
			return err
		}
		t.showExpectations(t.change.where(func(f file) bool { return slices.Contains(t.red.Files, f.path) }))
	}
	if !slices.ContainsFunc(later.files, file.reachesOldTests) {
		return nil
	}
	tree, err := later.oldTestsOnNewSource(ctx, later.files)
	if err != nil {
		return err
	}
	v, err := t.made(ctx, tree, "head + old tests")
	if err != nil || v.commit == t.base {
		return err
	}
	ran, err := t.wholeSuite(ctx, v)
	if err != nil {
		return err
	}
	// What fails at head, or has vanished, has been said.
	expected := t.atBase.cases().with(lang.Passed).without(t.atHead.cases().with(lang.Failed)).without(t.atHead.cases().with(lang.Skipped))
	if t.claim.Red != nil {
		expected = append(expected.where(func(c lang.Case) bool {
			return !slices.Contains(t.red.Files, c.File) || ran.cases().statuses()[c.ID] != ""
		}),
			t.atHead.cases().with(lang.Passed).named(t.red.Tests...).without(expected)...)
	}
	harmed := expected.without(ran.cases().with(lang.Passed))
	if t.claim.Red == nil {
		allowed := t.meantToChange(harmed, ran)
		harmed = harmed.without(allowed)
		if len(allowed) > 0 {
			t.showExpectations(t.change.files)
		}
	}
	harmed, ran, err = t.confirm(ctx, v, harmed)
	if err == nil {
		t.block(
			"loosened",
			"Tests pass only because they, their fixtures or their set-up were changed: as they stood, they do not.",
			harmed.ids(),
			ran.output(ran.cases().with(lang.Failed)),
		)
	}
	return err
}

// meantToChange picks the old tests whose new form is the very red test, and those that merely no longer build.
func (t *trial) meantToChange(harmed cases, ran results) cases {
	var red cases
	if t.red != nil {
		red = t.atHead.cases().named(t.red.Tests...)
	}
	// If nothing but the red tests was rewritten, the others have been seen to pass as they stood.
	onlyRed := !slices.ContainsFunc(t.change.rewrittenFunctions(), func(f function) bool { return !slices.ContainsFunc(red, f.is) }) &&
		!slices.ContainsFunc(t.change.files, func(f file) bool {
			return f.class != project.TestCode && f.class != project.Source && f.reachesOldTests()
		})
	statuses, turned := ran.cases().statuses(), red.statuses()
	return harmed.where(func(c lang.Case) bool {
		unbuilt := statuses[c.ID] == "" &&
			slices.ContainsFunc(ran.problems(), func(p lang.Problem) bool { return p.Kind == lang.MissingName && affects(p, c) })
		isRed := turned[c.ID] != "" && (len(t.red.Missing) > 0 || slices.Contains(t.red.Cases, c.ID)) ||
			t.atHead.cases().statuses()[c.ID] == "" && slices.ContainsFunc(red, func(r lang.Case) bool { return r.Family() == c.Family() })
		return isRed || unbuilt && (onlyRed || t.claim.HarmlessOnly)
	})
}

// showExpectations shows the lines of old tests that were removed or replaced.
func (t *trial) showExpectations(files []file) {
	var changed []string
	var diff strings.Builder
	for _, f := range files {
		if !f.reachesOldTests() {
			continue
		}
		for _, hunk := range shape.Hunks(f.tests(f.before), f.tests(f.after)) {
			if strings.TrimSpace(hunk.Old) == "" {
				continue
			}
			changed = append(changed, f.path)
			for _, side := range [][2]string{{"-", hunk.Old}, {"+", hunk.New}} {
				for line := range strings.Lines(side[1]) {
					diff.WriteString(side[0] + strings.TrimRight(line, "\r\n") + "\n")
				}
			}
		}
	}
	t.note("expectations_changed", "Old tests now expect something else. Check that the old behaviour was wrong.", changed, diff.String())
}
