package prover

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/usage"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// change is the files that differ between two commits.
type change struct {
	mirror         *gitops.Mirror
	from, to       string
	base, head     *gitops.Tree
	atBase, atHead *usage.Commit
	files          []file
	// extended lists the manifests whose additions count as part of the tests, such as a dependency that a new test
	// needs.
	extended []string
}

// file is one of them. Nil is an absent file, or one too large to read.
type file struct {
	path          string
	class         project.Class
	before, after []byte
	// changesTests is set if its tests or its test set-up changed, and changesSource if anything else did.
	changesTests, changesSource bool
}

func newFile(path string, class project.Class, before, after []byte) file {
	if class == project.Source && lang.Match(known.Files().SharedSetup, path) &&
		shape.ValuesOf(path, before, "test") != shape.ValuesOf(path, after, "test") {
		class = project.TestSetup
	}
	f := file{path: path, class: class, before: before, after: after}
	switch {
	case class.OfTests():
		f.changesTests = true
	case class == project.Manifest:
		f.changesTests = !shape.Same(path, after, f.withTests(after, before))
		f.changesSource = !shape.Same(path, f.withTests(before, nil), f.withTests(after, nil))
	default:
		changesExamples := !bytes.Equal(shape.Examples(path, before), shape.Examples(path, after))
		f.changesTests = changesExamples ||
			shape.SharesTests(path) && !shape.Same(path, f.tests(before), f.tests(after))
		f.changesSource = !f.changesTests || !shape.Same(path, f.withTests(before, nil), f.withTests(after, nil))
	}
	return f
}

// readChange gives each file the part that it plays at the base, so that a change cannot give it another.
func (p Prover) readChange(ctx context.Context, from, to string) (*change, error) {
	c := &change{mirror: p.Mirror, from: from, to: to}
	changes, err := p.Mirror.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	c.base, c.atBase, err = p.readCommit(from)
	if err != nil {
		return nil, err
	}
	c.head, c.atHead, err = p.readCommit(to)
	if err != nil {
		return nil, err
	}
	for _, changed := range changes {
		class, err := c.classify(ctx, changed.Path)
		if err != nil {
			return nil, err
		}
		before, _ := c.base.ReadFile(changed.Path)
		after, _ := c.head.ReadFile(changed.Path)
		c.files = append(c.files, newFile(changed.Path, class, before, after))
	}
	return c, nil
}

func (c *change) classify(ctx context.Context, file string) (project.Class, error) {
	if !c.atBase.Has(file) {
		return c.atHead.Classify(ctx, file, true)
	}
	class, err := c.atBase.Classify(ctx, file, false)
	if err != nil || class != project.Source || c.atHead.Has(file) || project.IsCode(file) {
		return class, err
	}
	// A new test may be about nothing but the absence of a file that nobody used.
	return c.atHead.Classify(ctx, file, true)
}

func (p Prover) readCommit(commit string) (*gitops.Tree, *usage.Commit, error) {
	tree, err := p.Mirror.Tree(commit)
	if err != nil {
		return nil, nil, err
	}
	used, err := usage.At(p.Mirror, tree, p.Settings.Proof)
	return tree, used, err
}

func (c *change) where(keep func(file) bool) []file {
	return slices.DeleteFunc(slices.Clone(c.files), func(f file) bool { return !keep(f) })
}

// sources are the files of source that changed in more than their tests.
func (c *change) sources() []file {
	return c.where(func(f file) bool { return f.class == project.Source && f.changesSource })
}

// tests are the files whose tests, test data or test set-up changed.
func (c *change) tests() []file {
	return c.where(func(f file) bool { return f.changesTests })
}

// edits are the changed lines of source and of manifests.
func (c *change) edits() (edits []lang.Edit) {
	for _, f := range c.where(func(f file) bool { return f.changesSource && f.class != project.Prose }) {
		var lines strings.Builder
		for _, hunk := range shape.Hunks(f.oldSource(), f.after) {
			lines.WriteString(hunk.Old + "\n" + hunk.New + "\n")
		}
		edits = append(edits, lang.Edit{File: f.path, Lines: lines.String()})
	}
	return edits
}

func (c *change) has(path string) bool {
	return slices.ContainsFunc(c.files, func(f file) bool { return f.path == path })
}

func (c *change) editsManifest() bool {
	return slices.ContainsFunc(c.files, func(f file) bool { return f.class == project.Manifest })
}

func (c *change) onlyProse() bool {
	return !slices.ContainsFunc(c.files, func(f file) bool { return f.class != project.Prose })
}

// classes leaves out the prose that goes with other changes, or a line in the changelog would affect every package.
func (c *change) classes() map[string]project.Class {
	classes, onlyProse := map[string]project.Class{}, c.onlyProse()
	for _, f := range c.files {
		if f.class != project.Prose || onlyProse {
			classes[f.path] = f.class
		}
	}
	return classes
}

func paths(files []file) []string {
	var all []string
	for _, f := range files {
		all = append(all, f.path)
	}
	return all
}

// markDrivers makes test set-up of the files that decide what one of the suites reports.
func (c *change) markDrivers(p *plan) {
	for i, f := range c.files {
		drives := slices.ContainsFunc(p.suites, func(suite lang.Suite) bool { return project.Drives(suite, f.path) })
		if f.class == project.Source && (drives || p.newlyLoads(f.path) || p.preloads(f.path)) {
			c.files[i] = newFile(f.path, project.TestSetup, f.before, f.after)
		}
	}
}

// markTests goes by where the runner has found tests, whatever the files are called: in prose, or in code that nothing
// else loads. A change of nothing but prose needs no test, so it stays as it is.
func (c *change) markTests(ctx context.Context, ran cases) error {
	if c.onlyProse() {
		return nil
	}
	for i, f := range c.files {
		own := ran.where(func(one lang.Case) bool { return one.File == f.path })
		if len(own) > 0 && f.class == project.Prose {
			c.files[i] = newFile(f.path, project.TestData, f.before, f.after)
		}
		if len(own) == 0 || f.class != project.Source || !f.declaresTests(own) {
			continue
		}
		isUsed, err := c.atHead.IsUsed(ctx, f.path)
		if err != nil {
			return err
		} else if !isUsed {
			c.files[i] = newFile(f.path, project.TestCode, f.before, f.after)
		}
	}
	return nil
}

// declaresTests is false for source that only shares its file with the tests, or that a runner's plug-in checks.
func (f file) declaresTests(own cases) bool {
	if len(shape.Examples(f.path, f.after))+len(shape.InlineTests(f.path, f.after)) > 0 {
		return false
	}
	bodies := shape.Bodies(f.path, f.after)
	return slices.ContainsFunc(own, func(one lang.Case) bool { return bodies[one.Title()] != "" })
}

// withTests is one version of the file with the tests and test set-up of another.
func (f file) withTests(own, other []byte) []byte {
	switch {
	case f.class.OfTests():
		return other
	case f.class == project.Manifest:
		return project.WithSetup(f.path, own, other)
	case own != nil:
		return shape.WithTests(f.path, own, other)
	}
	return own
}

// tests is the part of one version of the file that is tests.
func (f file) tests(content []byte) []byte {
	if f.class.OfTests() || f.class == project.Manifest {
		return content
	}
	return shape.InlineTests(f.path, content)
}

// oldSource is the file before the change but with its later tests, so that it differs from after in source alone.
func (f file) oldSource() []byte { return f.withTests(f.before, f.after) }

// touchesSetup reports whether the way in which tests are run or reported changed.
func (f file) touchesSetup() bool {
	if f.class == project.Manifest {
		return f.changesTests && !project.ListsTests(f.path)
	}
	return f.class == project.TestSetup && !shape.OnlyFixtures(f.path, f.before, f.after)
}

// newTestsOnOldSource is the base with the head's tests.
func (c *change) newTestsOnOldSource(ctx context.Context) (string, error) {
	return c.mix(ctx, c.from, c.to, c.files, func(f file) []byte {
		before := f.before
		if c.extends(f) {
			before = project.WithAdditions(f.path, f.before, f.after)
		}
		return f.withTests(before, f.after)
	})
}

func (c *change) extends(f file) bool {
	return f.class == project.Manifest && slices.Contains(c.extended, f.path)
}

// oldTestsOnNewSource is the head with the base's tests in the given files.
func (c *change) oldTestsOnNewSource(ctx context.Context, files []file) (string, error) {
	return c.mix(ctx, c.to, c.from, files, func(f file) []byte { return f.withTests(f.after, f.before) })
}

// mix takes whole test files from the other commit, and gives the rest the content that is wanted.
func (c *change) mix(ctx context.Context, onto, other string, files []file, wanted func(file) []byte) (string, error) {
	var whole []string
	edits := map[string][]byte{}
	for _, f := range files {
		if f.class.OfTests() {
			whole = append(whole, f.path)
			continue
		}
		content := wanted(f)
		if (f.changesTests || onto == c.from && c.extends(f)) && content != nil {
			edits[f.path] = content
		}
	}
	tree, err := c.mirror.Graft(ctx, onto, other, whole)
	if err != nil || len(edits) == 0 {
		return tree, err
	}
	return c.mirror.Edit(ctx, tree, edits)
}

// edited is a tree with some files passed through rewrite, which gives nil to leave one alone. It is empty if that
// changes nothing.
func (c *change) edited(ctx context.Context, onto string, files []file, rewrite func(file) []byte) (string, error) {
	edits := map[string][]byte{}
	for _, f := range files {
		content := rewrite(f)
		if content != nil && (onto != c.to || !bytes.Equal(content, f.after)) {
			edits[f.path] = content
		}
	}
	if len(edits) == 0 {
		return "", nil
	}
	return c.mirror.Edit(ctx, onto, edits)
}

// rewritten is the head with its source files passed through rewrite, and their tests as they are.
func (c *change) rewritten(ctx context.Context, rewrite func(file) []byte) (string, error) {
	return c.edited(ctx, c.to, c.sources(), func(f file) []byte {
		if f.after == nil {
			return nil
		}
		return f.withTests(rewrite(f), f.after)
	})
}

// Refreeze returns what a file that was frozen as frozen may hold instead of now: all of frozen, or,
// where tests share the file with source, now with the test items as they were. Nil is an absent file.
func Refreeze(path string, frozen, now []byte) []byte {
	f := file{path: path, class: project.Classify(path)}
	holdsTests := len(shape.InlineTests(path, frozen))+len(shape.Examples(path, frozen)) > 0
	if now != nil && (f.class == project.Manifest || f.class == project.Source && holdsTests) {
		return f.withTests(now, frozen)
	}
	return frozen
}

// OnlyTests lists the files between two commits or trees whose change is to nothing but tests, their set-up and what
// they depend on.
func (p Prover) OnlyTests(ctx context.Context, from, to string) ([]string, error) {
	c, err := p.readChange(ctx, from, to)
	if err != nil {
		return nil, err
	}
	return paths(c.where(func(f file) bool {
		addsForTests := f.class == project.Manifest && f.before != nil &&
			project.OnlyAddsForTests(f.path, f.before, f.after)
		return addsForTests || f.changesTests && !f.changesSource
	})), nil
}
