package proof

import (
	"bytes"
	"context"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/code/shape"
)

// change is the files that differ between two commits.
type change struct {
	mirror     *gitops.Mirror
	from, to   string
	base, head *gitops.Tree
	files      []file
}

// file is one of them. Nil is an absent file, or one too large to read.
type file struct {
	path          string
	class         testrun.Class
	before, after []byte
}

func readChange(ctx context.Context, mirror *gitops.Mirror, from, to string) (*change, error) {
	c := &change{mirror: mirror, from: from, to: to}
	changes, err := mirror.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	if c.base, err = mirror.Tree(from); err != nil {
		return nil, err
	}
	if c.head, err = mirror.Tree(to); err != nil {
		return nil, err
	}
	for _, changed := range changes {
		f := file{path: changed.Path, class: testrun.Classify(changed.Path)}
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
	return c.where(func(f file) bool { return f.class == testrun.Source })
}

func paths(files []file) []string {
	var all []string
	for _, f := range files {
		all = append(all, f.path)
	}
	return all
}

// withTests is one version of a file with the tests and test set-up of another.
func withTests(path string, own, other []byte) []byte {
	switch class := testrun.Classify(path); {
	case class.OfTests():
		return other
	case class == testrun.Manifest:
		return testrun.WithSetup(path, own, other)
	case shape.SharesTests(path) && own != nil:
		return shape.WithTests(path, own, other)
	}
	return own
}

// touchesTests reports whether the file's tests or test set-up changed.
func (f file) touchesTests() bool {
	return f.class.OfTests() || !shape.Same(f.path, f.after, withTests(f.path, f.after, f.before))
}

// touchesSetup reports whether the way in which tests are run or reported changed.
func (f file) touchesSetup() bool {
	return f.class == testrun.TestSetup && !shape.OnlyFixtures(f.path, f.before, f.after) || f.class == testrun.Manifest && f.touchesTests()
}

// touchesMeaning reports whether code or dependencies changed in more than comments and layout.
func (f file) touchesMeaning() bool {
	return (f.class == testrun.Source || f.class == testrun.Manifest) &&
		!shape.Same(f.path, withTests(f.path, f.before, nil), withTests(f.path, f.after, nil))
}

// newTestsOnOldSource is the base with the head's tests.
func (c *change) newTestsOnOldSource(ctx context.Context) (string, error) {
	return c.mix(ctx, c.from, c.to, c.files, func(f file) []byte { return withTests(f.path, f.before, f.after) })
}

// oldTestsOnNewSource is the head with the base's tests in the given files.
func (c *change) oldTestsOnNewSource(ctx context.Context, files []file) (string, error) {
	return c.mix(ctx, c.to, c.from, files, func(f file) []byte { return withTests(f.path, f.after, f.before) })
}

// mix takes whole test files from the other commit, and gives the rest the content that is wanted.
func (c *change) mix(ctx context.Context, onto, other string, files []file, wanted func(file) []byte) (string, error) {
	var whole []string
	edits := map[string][]byte{}
	for _, f := range files {
		if f.class.OfTests() {
			whole = append(whole, f.path)
		} else if content := wanted(f); f.touchesTests() && content != nil {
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
		if content := withTests(f.path, rewrite(f), f.after); !bytes.Equal(content, f.after) {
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
	if testrun.Classify(path).OfTests() || now == nil {
		return frozen
	}
	return withTests(path, now, frozen)
}

// OnlyTests reports whether a change to a file is to nothing but tests and their set-up.
func OnlyTests(path string, before, after []byte) bool {
	f := file{path, testrun.Classify(path), before, after}
	return f.touchesTests() && !f.touchesMeaning()
}
