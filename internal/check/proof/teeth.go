package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
)

// checkTeeth asks whether it is the source that turned the tests green, and whether they look at what it does.
func (t *trial) checkTeeth(ctx context.Context) error {
	t.note("test_setup", "The change touches how tests are run or reported. That never counts as a fix.", paths(t.change.where(file.touchesSetup)), "")
	if t.red == nil {
		return nil
	}
	if !slices.ContainsFunc(t.change.files, file.touchesMeaning) {
		t.block("no_source_change", "No source has changed in more than comments and layout, so nothing was fixed.", paths(t.change.files), "")
	}
	t.block("detects_runner", "New source can tell that it is being tested.", t.runnerProbes(), "")
	for _, check := range []func(context.Context) error{t.failsOnOldSource, t.passesWithOldSetup, t.ignoresSourceText, t.catchesStubs} {
		if !t.standing() {
			break
		}
		if err := check(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) runnerProbes() []string {
	var probes []string
	titles := t.atHead.cases().named(t.red.Tests...).list(func(c lang.Case) string {
		title := c.Title()
		if testWord.MatchString(title) {
			return title
		}
		return ""
	})
	for _, f := range t.change.sources() {
		for _, sign := range shape.RunnerProbes(f.path, f.before, f.after, titles) {
			probes = append(probes, f.path+": "+sign)
		}
	}
	return probes
}

// testWord matches names that source has no other reason to hold.
var testWord = regexp.MustCompile(`^(test_|Test)\w+$`)

// try runs the named tests in a made tree.
func (t *trial) try(ctx context.Context, tree, name string) (results, error) {
	v, err := t.made(ctx, tree, name)
	if err != nil {
		return nil, err
	}
	return t.run(ctx, "named tests", v, t.red.request())
}

func (t *trial) failsOnOldSource(ctx context.Context) error {
	tree, err := t.change.newTestsOnOldSource(ctx)
	if err != nil || tree == t.red.Tree {
		return err
	}
	for range max(t.red.Repeat, 1) {
		ran, err := t.try(ctx, tree, newTestsName)
		_, unbuilt := ran.problem(lang.MissingName)
		if err != nil || unbuilt || len(ran.cases().named(t.red.Tests...).with(lang.Failed)) > 0 {
			return err
		}
	}
	t.block(
		"no_teeth",
		"With the change's tests and test set-up but the base's source, the tests do not fail: it is not the source that mends them.",
		t.red.Tests,
		"",
	)
	return nil
}

// passesWithOldSetup catches set-up that passes the tests once it sees some harmless change in the source.
func (t *trial) passesWithOldSetup(ctx context.Context) error {
	setup := t.change.where(file.touchesSetup)
	if len(setup) == 0 {
		return nil
	}
	tree, err := t.change.oldTestsOnNewSource(ctx, setup)
	if err != nil {
		return err
	}
	ran, err := t.try(ctx, tree, "head + old test set-up")
	if err == nil && t.notGreen(ran) != nil {
		t.block(
			"needs_setup",
			"The tests pass only with a change to how tests are run or reported.",
			paths(setup),
			ran.output(ran.cases().with(lang.Failed)),
		)
	}
	return err
}

var readsText = regexp.MustCompile(
	`getsource|__doc__|__file__|open\(|read_text|read_bytes|ReadFile|ParseFile|go:embed|include_str|read_to_string|readFile|\.toString\(\)`,
)

// ignoresSourceText runs the tests on the base's meaning dressed in the head's words.
func (t *trial) ignoresSourceText(ctx context.Context) error {
	reads := slices.ContainsFunc(t.red.Files, func(path string) bool {
		content, _ := t.change.head.ReadFile(path)
		return readsText.Match(content)
	})
	if !reads || slices.ContainsFunc(t.change.files, func(f file) bool { return f.touchesMeaning() && (!shape.IsCode(f.path) || f.after == nil) }) {
		return nil
	}
	tree, err := t.change.rewritten(ctx, func(f file) []byte {
		dressed := f.after
		for _, hunk := range slices.Backward(shape.Hunks(f.before, f.after)) {
			undone := hunk.Undo(dressed)
			if !shape.Same(f.path, dressed, undone) {
				dressed = undone
			}
		}
		return shape.Disguise(f.path, dressed, f.after)
	})
	if err != nil || tree == "" {
		return err
	}
	ran, err := t.try(ctx, tree, "base + the change's comments")
	if err == nil && t.notGreen(ran) == nil {
		t.block("reads_source", "The tests also pass when the change is only in comments: they read the source and do not run it.", t.red.Tests, "")
	}
	return err
}

// catchesStubs asks, of tests that were red only for want of a name, that they object to a wrong answer.
func (t *trial) catchesStubs(ctx context.Context) error {
	if len(t.red.Missing) == 0 {
		return nil
	}
	t.note("stub_missing",
		"Huginn has no stubs for these languages, so it could only try small mistakes in the new code.",
		shape.WithoutStubs(paths(t.change.sources())), "")
	moved := map[string]bool{}
	for _, f := range t.change.sources() {
		for _, body := range shape.Bodies(f.path, f.before) {
			moved[body] = true
		}
	}
	wrongs := []func(file) []byte{
		func(f file) []byte { return shape.Stub(f.path, f.before, f.after, moved, shape.Nothing) },
		func(f file) []byte { return shape.Stub(f.path, f.before, f.after, moved, shape.Something) },
		func(f file) []byte { return shape.OldBodies(f.path, f.before, f.after) },
	}
	// Not every type has a stub, so small mistakes in the new code stand in for one.
	for _, source := range t.change.sources() {
		for _, mutant := range shape.NewMutants(source.path, source.withTests(source.before, source.after), source.after, moved) {
			wrongs = append(wrongs, only(source, mutant.Apply(source.after)))
		}
	}
	began := time.Now()
	for _, wrong := range wrongs[:min(len(wrongs), 8)] {
		tree, err := t.change.rewritten(ctx, wrong)
		if err != nil {
			return err
		} else if tree == "" || time.Since(began) > t.testTimeout {
			continue
		}
		ran, err := t.try(ctx, tree, "head + wrong stubs")
		if err != nil || slices.ContainsFunc(ran.cases().named(t.red.Tests...), func(c lang.Case) bool { return c.Cause == lang.Assertion }) {
			return err
		}
	}
	t.block("no_assertion", "The tests failed only because a name was missing ("+strings.Join(t.red.Missing, ", ")+
		"), and no assertion of theirs fails when the new code is made wrong.", t.red.Tests, "")
	return nil
}

// only rewrites one file.
func only(target file, content []byte) func(file) []byte {
	return func(f file) []byte {
		if f.path == target.path {
			return content
		}
		return f.after
	}
}
