package prover

import (
	"context"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
)

// TestsOnto puts the tests that changed between two commits on a third, and lists their files. It gives that commit
// itself if none did.
func (p Prover) TestsOnto(ctx context.Context, onto, from, to string) (commit string, files []string, err error) {
	changed, err := p.readChange(ctx, from, to)
	if err != nil {
		return "", nil, err
	}
	files = paths(changed.tests())
	commit, err = p.WithTests(ctx, onto, to, files)
	return commit, files, err
}

// IsFixOf reports whether a commit is the child of another, and changes its source.
func (p Prover) IsFixOf(ctx context.Context, parent, commit string) (bool, error) {
	read, err := p.Mirror.ReadCommit(commit)
	if err != nil || read.Parent != parent {
		return false, err
	}
	changed, err := p.readChange(ctx, parent, commit)
	if err != nil {
		return false, err
	}
	return len(changed.sources()) > 0, nil
}

// NewFiles lists the files that were added between two commits.
func (p Prover) NewFiles(ctx context.Context, from, to string) ([]string, error) {
	changed, err := p.readChange(ctx, from, to)
	if err != nil {
		return nil, err
	}
	return paths(changed.where(func(f file) bool { return f.before == nil })), nil
}

// WithTests makes a child of a commit with the tests that some files have in another. It gives the commit itself if
// that changes nothing.
func (p Prover) WithTests(ctx context.Context, onto, from string, files []string) (string, error) {
	tree, err := p.withTestsOf(ctx, onto, from, files)
	if err != nil {
		return "", err
	}
	base, err := p.Mirror.Tree(onto)
	if err != nil || base.ID() == tree {
		return onto, err
	}
	return p.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: onto, Message: "Under test"})
}

// newlyFailing leaves out the tests that fail without the change too, as one does that needs a network.
func (l *lab) newlyFailing(ctx context.Context, failed cases) (cases, error) {
	if len(failed) == 0 {
		return nil, nil
	}
	before, err := l.run(ctx, "failing tests", l.baseVersion(), failed.request())
	return failed.innermost().without(before.cases().with(lang.Failed)), err
}

// runReaching runs a request in the first suites that get to one of its tests.
func (l *lab) runReaching(ctx context.Context, what string, v version, request lang.Request) (results, error) {
	return l.runUntil(ctx, what, v, request, func(ran results) bool { return reaches(ran, request) })
}

// runUntil runs a request, and takes the project's further suites until the run is enough. If those do not help, they
// are put back, and what they say counts for nothing.
func (l *lab) runUntil(
	ctx context.Context,
	what string,
	v version,
	request lang.Request,
	isEnough func(results) bool,
) (results, error) {
	if !slices.Contains(request.Tests, generic.ExitName) {
		l.preferNamedTests()
	}
	usual := l.plan
	usual.suites = slices.Clone(l.suites)
	usual.reserves = slices.Clone(l.reserves)
	var first results
	for {
		ran, err := l.runPastBuild(ctx, what, v, request)
		if err != nil || isEnough(ran) {
			return ran, err
		}
		if first == nil {
			first = ran
		}
		if !l.takeReserve(slices.Concat(request.Files, request.Hints)) {
			l.plan = usual
			return first, nil
		}
	}
}

// runPastBuild runs a request again if its time ran out before any test. A first build can take that long, and what it
// has built is kept.
func (l *lab) runPastBuild(ctx context.Context, what string, v version, request lang.Request) (results, error) {
	ran, err := l.run(ctx, what, v, request)
	_, timedOut := ran.problem(lang.TimedOut)
	if err != nil || !timedOut || len(ran.cases()) > 0 {
		return ran, err
	}
	return l.run(ctx, what, v, request)
}

// reaches reports whether a run got to a request's tests, or failed to for want of a name.
func reaches(ran results, request lang.Request) bool {
	named := ran.cases().named(request.Tests...)
	if len(named.with(lang.Skipped)) > 0 {
		return len(named.reported().live()) > 0
	}
	_, lacksName := ran.problem(lang.MissingName)
	return len(ran.cases().live()) > 0 || lacksName
}

// holders lists the files of tests that a test's name gives, or else that mention its title.
func (p Prover) holders(ctx context.Context, repro proof.Repro) ([]string, error) {
	tree, err := p.Mirror.Tree(repro.Commit)
	if err != nil {
		return nil, err
	}
	suites, err := p.Suites(ctx, repro.Commit)
	if err != nil {
		return nil, err
	}
	var files, titles []string
	for _, name := range repro.Tests {
		file := fileIn(tree, name)
		if file != "" {
			files = append(files, file)
			continue
		}
		for _, suite := range suites {
			titles = append(titles, lang.Case{Name: name, Naming: &known.Runner(suite.Runner).Naming}.Title())
		}
	}
	mentioning, err := p.Mirror.Grep(ctx, repro.Commit, titles, true)
	mentioning = slices.DeleteFunc(mentioning, func(file string) bool {
		content, _ := tree.ReadFile(file)
		return !project.Classify(file).OfTests() && len(shape.InlineTests(file, content)) == 0
	})
	return append(files, mentioning...), err
}

// fileIn gives the file with whose path a test's name starts, or nothing.
func fileIn(tree *gitops.Tree, name string) string {
	for end, letter := range name + " " {
		if (letter == ':' || letter == ' ') && shape.IsCode(name[:end]) && tree.Mode(path.Clean(name[:end])) != "" {
			return path.Clean(name[:end])
		}
	}
	return ""
}
