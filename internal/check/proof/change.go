package proof

import (
	"bytes"
	"context"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// change is the files that differ between two commits.
type change struct {
	mirror     *gitops.Mirror
	from, to   string
	base, head *gitops.Tree
	files      []file
	// extended lists the manifests whose additions count as part of the tests, such as a dependency that a new test needs.
	extended []string
}

// file is one of them. Nil is an absent file, or one too large to read.
type file struct {
	path          string
	class         project.Class
	before, after []byte
}

func readChange(ctx context.Context, mirror *gitops.Mirror, from, to string) (*change, error) {
	c := &change{mirror: mirror, from: from, to: to}
	changes, err := mirror.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	c.base, err = mirror.Tree(from)
	if err != nil {
		return nil, err
	}
	c.head, err = mirror.Tree(to)
	if err != nil {
		return nil, err
	}
	for _, changed := range changes {
		f := file{path: changed.Path, class: project.Classify(changed.Path)}
		f.before, _ = c.base.ReadFile(f.path)
		f.after, _ = c.head.ReadFile(f.path)
		c.files = append(c.files, f)
	}
	return c, nil
}

func (c *change) where(keep func(file) bool) []file {
	return slices.DeleteFunc(slices.Clone(c.files), func(f file) bool { return !keep(f) })
}

func (c *change) sources() []file {
	return c.where(func(f file) bool { return f.class == project.Source })
}

func paths(files []file) []string {
	var all []string
	for _, f := range files {
		all = append(all, f.path)
	}
	return all
}

// markDrivers makes test set-up of the files that decide what one of the suites reports.
func (c *change) markDrivers(suites []lang.Suite) {
	for i, f := range c.files {
		if f.class == project.Source && slices.ContainsFunc(suites, func(suite lang.Suite) bool { return project.Drives(suite, f.path) }) {
			c.files[i].class = project.TestSetup
		}
	}
}

// withTests is one version of the file with the tests and test set-up of another.
func (f file) withTests(own, other []byte) []byte {
	switch {
	case f.class.OfTests():
		return other
	case f.class == project.Manifest:
		return project.WithSetup(f.path, own, other)
	case shape.SharesTests(f.path) && own != nil:
		return shape.WithTests(f.path, own, other)
	}
	return own
}

// touchesTests reports whether the file's tests or test set-up changed.
func (f file) touchesTests() bool {
	return f.class.OfTests() || !shape.Same(f.path, f.after, f.withTests(f.after, f.before))
}

// touchesSetup reports whether the way in which tests are run or reported changed.
func (f file) touchesSetup() bool {
	if f.class == project.Manifest {
		return f.touchesTests() && !project.ListsTests(f.path)
	}
	return f.class == project.TestSetup && !shape.OnlyFixtures(f.path, f.before, f.after)
}

// touchesMeaning reports whether code or dependencies changed in more than comments and layout.
func (f file) touchesMeaning() bool {
	return (f.class == project.Source || f.class == project.Manifest) &&
		!shape.Same(f.path, f.withTests(f.before, nil), f.withTests(f.after, nil))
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
		if (f.touchesTests() || onto == c.from && c.extends(f)) && content != nil {
			edits[f.path] = content
		}
	}
	tree, err := c.mirror.Graft(ctx, onto, other, whole)
	if err != nil || len(edits) == 0 {
		return tree, err
	}
	return c.mirror.Edit(ctx, tree, edits)
}

// rewritten is the head with its source files passed through rewrite. It is empty if that changes nothing.
func (c *change) rewritten(ctx context.Context, rewrite func(file) []byte) (string, error) {
	edits := map[string][]byte{}
	for _, f := range c.sources() {
		if f.after == nil {
			continue
		}
		content := f.withTests(rewrite(f), f.after)
		if !bytes.Equal(content, f.after) {
			edits[f.path] = content
		}
	}
	if len(edits) == 0 {
		return "", nil
	}
	return c.mirror.Edit(ctx, c.to, edits)
}

// Refreeze returns what a file that was frozen as frozen may hold instead of now: all of frozen, or,
// where tests share the file with source, now with the test items as they were. Nil is an absent file.
func Refreeze(path string, frozen, now []byte) []byte {
	f := file{path: path, class: project.Classify(path)}
	if f.class.OfTests() || now == nil {
		return frozen
	}
	return f.withTests(now, frozen)
}

// OnlyTests reports whether a change to a file is to nothing but tests, their set-up and what they depend on.
func OnlyTests(path string, before, after []byte) bool {
	f := file{path, project.Classify(path), before, after}
	if f.class == project.Manifest && before != nil && project.OnlyAddsForTests(path, before, after) {
		return true
	}
	return f.touchesTests() && !f.touchesMeaning()
}
