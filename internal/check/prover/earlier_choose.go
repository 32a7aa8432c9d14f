package prover

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Subject is what a search of the history follows.
type Subject struct {
	proof.Repro
	// Command, if set, stands for the test. See ForCommand.
	Command string
	// HasUnloaded is set if some of the changed tests did not build or load.
	HasUnloaded bool
}

// ForCommand gives a prover whose only test is a shell command, named generic.ExitName.
func (p Prover) ForCommand(line string) Prover {
	p.Settings.Tests = []config.Suite{{Runner: generic.Exit, Command: line}}
	return p
}

// FindTests completes a repro whose Files are the changed ones, if any. With Tests, it adds the files that hold them.
// Without, it takes what fails with the change, or else the tests that the change wrote.
func (p Prover) FindTests(ctx context.Context, repro proof.Repro) (Subject, error) {
	if len(repro.Tests) > 0 {
		holders, err := p.holders(ctx, repro)
		repro.Files = lang.Distinct(append(holders, repro.Files...))
		return Subject{Repro: repro}, err
	}
	found, err := p.chooseTests(ctx, repro)
	broken, isBroken := asEnvironment(err)
	if isBroken {
		return Subject{}, broken
	}
	return found.Subject, err
}

// choice is a subject, and whether it was seen to fail.
type choice struct {
	Subject
	fails bool
}

// chooser looks for the tests of a change of tests.
type chooser struct {
	*lab
	// prover made the lab.
	prover  Prover
	repro   proof.Repro
	changed *change
	// ran is the run of the changed files.
	ran results
}

func (p Prover) chooseTests(ctx context.Context, repro proof.Repro) (choice, error) {
	changed, err := p.readChange(ctx, repro.Base, repro.Commit)
	if err != nil {
		return choice{}, err
	}
	l, err := p.newLab(ctx, changed)
	if err != nil {
		return choice{}, err
	}
	defer l.close()
	l.focusOn(repro.Files)
	c := chooser{lab: l, prover: p, repro: repro, changed: changed}
	c.ran, err = c.runChanged(ctx)
	if err != nil {
		return choice{}, err
	}
	found, err := c.pick(ctx)
	_, found.HasUnloaded = c.ran.problem(lang.MissingName, lang.Build)
	return found, err
}

// runChanged runs the written tests, and their whole files unless one fails. A file may take many minutes.
func (c chooser) runChanged(ctx context.Context) (results, error) {
	titles := c.writtenTitles()
	if len(titles) > 0 && c.titlesAreNames() {
		written := lang.Request{Tests: titles, Hints: c.repro.Files}
		ran, err := c.runReaching(ctx, "written tests", c.headVersion(), written)
		if err != nil || len(ran.cases().with(lang.Failed)) > 0 {
			return ran, err
		}
	}
	files := lang.Request{Files: c.repro.Files}
	isEnough := func(ran results) bool { return reaches(ran, files) && !c.ranOnlyOthers(ran) }
	return c.runUntil(ctx, "changed tests", c.headVersion(), files, isEnough)
}

// ranOnlyOthers reports whether a runner that knows no files, such as Cargo, ran tests but none of the written ones.
func (c chooser) ranOnlyOthers(ran results) bool {
	written := c.changed.writtenTests()
	fileless := ran.cases().reported().where(func(one lang.Case) bool { return one.File == "" })
	return len(written) > 0 && len(fileless) > 0 && len(ran.cases().live().titled(written)) == 0
}

func (c chooser) writtenTitles() (titles []string) {
	for test := range c.changed.writtenTests() {
		titles = append(titles, test.name)
	}
	slices.Sort(titles)
	return slices.Compact(titles)
}

// titlesAreNames reports whether the changed files' runners select a test without its file or its class.
func (c chooser) titlesAreNames() bool {
	return !slices.ContainsFunc(c.repro.Files, func(file string) bool {
		at := project.SuiteOf(c.suites, file)
		return at >= 0 && len(known.Runner(c.suites[at].Runner).Naming.Qualifiers) > 0
	})
}

// pick tries one way after another, until it has something that fails.
func (c chooser) pick(ctx context.Context) (choice, error) {
	narrower, err := c.withoutUnbuilt(ctx)
	if narrower.fails || unlessEnvironment(err) != nil {
		return narrower, err
	}
	failing, firstErr := c.failingTests(ctx)
	if len(failing) > 0 || unlessEnvironment(firstErr) != nil {
		return c.choose(failing, true), firstErr
	}
	unbuilt := c.unbuiltTests(lang.Build)
	if unbuilt.fails {
		return unbuilt, nil
	}
	typeCheck, err := c.failingTypeCheck(ctx)
	if typeCheck.fails || unlessEnvironment(err) != nil {
		return typeCheck, err
	}
	// This comes last, since a test that lacks a name is more likely that of something new than of something lost.
	unbuilt = c.unbuiltTests(lang.MissingName)
	if unbuilt.fails {
		return unbuilt, nil
	}
	if firstErr != nil {
		return choice{}, firstErr
	}
	return c.passingTests()
}

func (c chooser) choose(tests cases, fails bool) choice {
	repro := c.repro
	repro.Tests = candidates(tests.innermost())
	return choice{Subject{Repro: repro}, fails}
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

// failingTests prefers those that the change wrote, and that pass without it.
func (c chooser) failingTests(ctx context.Context) (cases, error) {
	written := c.changed.writtenTests()
	failed := c.ran.cases().with(lang.Failed)
	writtenFail := len(failed.titled(written)) > 0
	if writtenFail {
		failed = failed.titled(written)
	}
	found, err := c.newlyFailing(ctx, failed)
	// Data may look like code, and not load as a test.
	mayBeData := func(file string) bool { return project.Classify(file).OfTests() && !isTestByName(file) }
	onlyData := len(slices.DeleteFunc(slices.Clone(c.repro.Files), mayBeData)) == 0
	writtenAreBroken := len(written) > 0 && len(c.ran.problems()) > 0 && !onlyData
	if err == nil && len(found) == 0 && !writtenFail && !writtenAreBroken {
		found, err = c.findReaders(ctx, c.changed, c.repro.Files)
	}
	if len(found) > 0 || err != nil {
		return found, err
	}
	if writtenFail {
		return failed, nil
	}
	// What fails without the change too, and is no part of it, has nothing to do with the bug.
	return failed.where(func(one lang.Case) bool { return c.changed.has(one.File) }), nil
}

// withoutUnbuilt leaves out the changed files that do not compile, since one of them stops all tests of its package.
func (c chooser) withoutUnbuilt(ctx context.Context) (choice, error) {
	problem, found := c.ran.problem(lang.MissingName, lang.Build)
	isBlamed := func(file string) bool { return blames(problem, file) }
	rest := slices.DeleteFunc(slices.Clone(c.repro.Files), isBlamed)
	if !found || !slices.ContainsFunc(rest, c.changed.atHead.Has) || len(rest) == len(c.repro.Files) {
		return choice{}, nil
	}
	commit, err := c.WithTests(ctx, c.repro.Base, c.repro.Commit, rest)
	if err != nil {
		return choice{}, err
	}
	narrower := c.repro
	narrower.Commit, narrower.Files = commit, rest
	return c.prover.chooseTests(ctx, narrower)
}

// unbuiltTests takes the written tests if they do not compile, since a type that has become too strict is a bug too.
// A file in which none was written is a test that it compiles.
func (c chooser) unbuiltTests(kind lang.Kind) choice {
	problem, isUnbuilt := c.ran.problem(kind)
	repro := c.repro
	repro.Tests = c.writtenTitles()
	if len(repro.Tests) == 0 {
		repro.Tests = slices.DeleteFunc(slices.Clone(repro.Files), func(file string) bool { return !blames(problem, file) })
	}
	return choice{Subject{Repro: repro}, isUnbuilt && len(repro.Tests) > 0 && len(repro.Tests) <= maxCandidates}
}

func blames(problem lang.Problem, file string) bool {
	return problem.File == file || strings.Contains(problem.Output, path.Base(file))
}

// failingTypeCheck finds one that passes without the change, since a test of types only fails there.
func (c chooser) failingTypeCheck(ctx context.Context) (choice, error) {
	for _, suite := range c.suites {
		for _, step := range typeChecks(suite) {
			failure, err := c.check(ctx, c.headVersion(), suite, step)
			if err != nil {
				return choice{}, err
			}
			if failure == nil {
				continue
			}
			before, err := c.check(ctx, c.baseVersion(), suite, step)
			if err != nil {
				return choice{}, err
			}
			if before == nil {
				command := inTurn(append(slices.Clone(suite.Build), step))
				return choice{Subject{Repro: c.repro, Command: command}, true}, nil
			}
		}
	}
	return choice{}, nil
}

// inTurn is a command that runs some steps, and ends as the last does.
func inTurn(steps []lang.Step) string {
	var lines []string
	for _, step := range steps {
		line := step.Line
		if path.Clean(step.Dir) != "." {
			line = sandbox.OwnProgramsFirst() + " && " + line
		}
		lines = append(lines, "("+lang.FromRoot(step.Dir, line)+")")
	}
	return strings.Join(lines, "; ")
}

// passingTests is for a search for the commit that mended them.
func (c chooser) passingTests() (choice, error) {
	written := c.ran.cases().live().titled(c.changed.writtenTests())
	if len(written) > 0 {
		return c.choose(written, false), nil
	}
	const reason = "None of the changed tests ran, so name one, or give a command with --command."
	return choice{}, brokenEnvironment{reason: reason + because(c.ran.trouble())}
}
