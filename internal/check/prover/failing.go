package prover

import (
	"context"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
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

// FindTests completes a repro whose Files are the changed ones, if any. Without Tests, it takes those that fail
// with the change, or else that it wrote. With them, it adds the files that hold them.
func (p Prover) FindTests(ctx context.Context, repro proof.Repro) (proof.Repro, error) {
	if len(repro.Tests) > 0 {
		holders, err := p.holders(ctx, repro)
		repro.Files = lang.Distinct(append(holders, repro.Files...))
		return repro, err
	}
	changed, err := p.readChange(ctx, repro.Base, repro.Commit)
	if err != nil {
		return repro, err
	}
	l, err := p.newLab(ctx, changed)
	if err != nil {
		return repro, err
	}
	defer l.close()
	found, err := l.findChanged(ctx, changed, repro.Files)
	broken, isBroken := asEnvironment(err)
	if isBroken {
		return repro, broken
	}
	repro.Tests = candidates(found.innermost())
	return repro, err
}

// maxCandidates bounds the tests that are carried through the history at once.
const maxCandidates = 20

// candidates takes the rows of each test function in turn, so that one large table does not crowd out the others.
func candidates(failed cases) []string {
	rowsSoFar, place := map[string]int{}, map[string]int{}
	for _, c := range failed {
		place[c.Name] = rowsSoFar[c.Title()]
		rowsSoFar[c.Title()]++
	}
	names := failed.names()
	slices.SortStableFunc(names, func(a, b string) int { return place[a] - place[b] })
	return names[:min(len(names), maxCandidates)]
}

// findChanged gives the tests that fail with a change of tests, or else those that it wrote.
func (l *lab) findChanged(ctx context.Context, changed *change, files []string) (cases, error) {
	ran, err := l.runReaching(ctx, "changed tests", l.headVersion(), lang.Request{Files: files})
	if err != nil {
		return nil, err
	}
	written := changed.writtenTests()
	failed := ran.cases().with(lang.Failed)
	if len(failed.titled(written)) > 0 {
		failed = failed.titled(written)
	}
	found, err := l.newlyFailing(ctx, failed)
	// Data may look like code, and not load as a test.
	mayBeData := func(file string) bool { return project.Classify(file).OfTests() && !isTestByName(file) }
	onlyData := len(slices.DeleteFunc(slices.Clone(files), mayBeData)) == 0
	writtenAreBroken := len(written) > 0 && len(ran.problems()) > 0 && !onlyData
	if err == nil && len(found) == 0 && len(failed.titled(written)) == 0 && !writtenAreBroken {
		found, err = l.findReaders(ctx, changed, files)
	}
	for _, likeliest := range []cases{found, failed, ran.cases().live().titled(written)} {
		if len(likeliest) > 0 || err != nil {
			return likeliest, err
		}
	}
	missing, lacksName := ran.problem(lang.MissingName)
	if lacksName {
		const reason = "The changed tests did not run, because a name is missing."
		return nil, brokenEnvironment{reason: reason + because(missing.Output)}
	}
	return nil, brokenEnvironment{reason: "None of the changed tests ran, so name one." + because(ran.trouble())}
}

// newlyFailing leaves out the tests that fail without the change too, as one does that needs a network.
func (l *lab) newlyFailing(ctx context.Context, failed cases) (cases, error) {
	if len(failed) == 0 {
		return nil, nil
	}
	before, err := l.run(ctx, "failing tests", l.baseVersion(), failed.request())
	return failed.innermost().without(before.cases().with(lang.Failed)), err
}

// runReaching runs a request, and takes the project's further suites for as long as none of its tests runs. If those do
// not help, they are put back, and what they say counts for nothing.
func (l *lab) runReaching(ctx context.Context, what string, v version, request lang.Request) (results, error) {
	usual := l.plan
	usual.suites = slices.Clone(l.suites)
	usual.reserves = slices.Clone(l.reserves)
	var first results
	for {
		ran, err := l.run(ctx, what, v, request)
		_, lacksName := ran.problem(lang.MissingName)
		if err != nil || len(ran.cases().live()) > 0 || lacksName {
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
