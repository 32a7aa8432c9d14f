package prover

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// searchAmongAbsent is for tests that pass at the head, and that the head's files of tests do not bring to the base.
func (g *redGreen) searchAmongAbsent(ctx context.Context, atBase results) (sighting, error) {
	absent := g.atHead.cases().with(lang.Passed).without(atBase.cases())
	if len(absent) == 0 {
		return sighting{}, nil
	}
	seen, err := g.searchWithData(ctx, absent)
	if err != nil || len(seen.tests) > 0 {
		return seen, err
	}
	return g.searchAmongStubs(ctx, absent)
}

// searchWithData is for tests that are made from files which seemed to be none, such as a folder of examples or a
// suite that a library offers to its users. If one fails on the base's source, those files count as the tests'
// from then on.
func (g *redGreen) searchWithData(ctx context.Context, absent cases) (sighting, error) {
	mixed := *g.change
	mixed.files = slices.Clone(mixed.files)
	for i, f := range mixed.files {
		mayHoldTests, err := g.change.mayHoldTests(ctx, f)
		if err != nil {
			return sighting{}, err
		}
		if mayHoldTests {
			mixed.files[i] = newFile(f.path, project.TestData, f.before, f.after)
		}
	}
	if len(mixed.tests()) == len(g.change.tests()) || len(mixed.sources()) == 0 {
		return sighting{}, nil
	}
	tree, err := mixed.newTestsOnOldSource(ctx)
	if err != nil {
		return sighting{}, err
	}
	seen, err := g.failingOn(ctx, tree, newTestsName, absent)
	if len(seen.tests) > 0 {
		g.change.files = mixed.files
	}
	return seen, err
}

// mayHoldTests reports whether a file is prose, or else data or new assertions that the product does not load.
func (c *change) mayHoldTests(ctx context.Context, f file) (bool, error) {
	if project.Classify(f.path) == project.Prose {
		return true, nil
	}
	asserts := func(hunk shape.Hunk) bool { return shape.Asserts(f.path, hunk.New) }
	isPlainCode := project.IsCode(f.path) && !slices.ContainsFunc(shape.Hunks(f.before, f.after), asserts)
	if f.class != project.Source || isPlainCode {
		return false, nil
	}
	isLoaded, err := c.atHead.IsLoaded(ctx, f.path)
	return !isLoaded, err
}

// searchAmongStubs is for tests that lie in the very code that is new, and so cannot be put on the base.
func (g *redGreen) searchAmongStubs(ctx context.Context, absent cases) (sighting, error) {
	if !slices.ContainsFunc(g.change.sources(), func(f file) bool { return f.changesTests }) {
		return sighting{}, nil
	}
	for _, flavour := range []lang.Flavour{shape.Nothing, shape.Something} {
		tree, _, err := g.change.stubbed(ctx, flavour)
		if err != nil || tree == "" {
			return sighting{}, err
		}
		seen, err := g.failingOn(ctx, tree, stubsName, absent)
		if err != nil || len(seen.tests) > 0 {
			return seen, err
		}
	}
	return sighting{}, nil
}

// failingOn runs some of the head's tests on a tree, and keeps those that fail.
func (g *redGreen) failingOn(ctx context.Context, tree, name string, tests cases) (sighting, error) {
	v, err := g.made(ctx, tree, name)
	if err != nil {
		return sighting{}, err
	}
	request := g.naming(tests)
	ran, err := g.runAny(ctx, v, request)
	return sighting{v, request, ran, tests.among(ran.cases().with(lang.Failed))}, err
}
