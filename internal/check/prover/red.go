package prover

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// Red runs the tests at the base, after the whole suite. That fills the build cache, and shows how long tests take.
func (p Prover) Red(ctx context.Context, repro proof.Repro) (proof.Red, error) {
	return p.red(ctx, repro, true)
}

// Fails is Red for tests that no proof will follow.
func (p Prover) Fails(ctx context.Context, repro proof.Repro) (proof.Red, error) {
	return p.red(ctx, repro, false)
}

func (p Prover) red(ctx context.Context, repro proof.Repro, baseline bool) (red proof.Red, err error) {
	lab, v, err := p.labFor(ctx, repro)
	if err != nil {
		return proof.Red{}, err
	}
	defer lab.close()
	if baseline {
		var whole results
		whole, err = lab.baseline(ctx)
		lab.timeHangs(whole.took())
	}
	lab.rows = nil
	if err == nil {
		red, err = lab.seeRed(ctx, repro, v)
	}
	broken, ok := asEnvironment(err)
	if ok {
		return proof.Red{Repro: repro, Verdict: proof.Environment, Reason: broken.reason, Failure: broken.output}, nil
	}
	red.Runs = lab.rows
	return red, err
}

// labFor puts a repro's tests on the base. The version has the repro's commit as its name if it is just that.
func (p Prover) labFor(ctx context.Context, repro proof.Repro) (*lab, version, error) {
	change, err := p.readChange(ctx, repro.Base, repro.Commit)
	if err != nil {
		return nil, version{}, err
	}
	lab, err := p.newLab(ctx, change)
	if err != nil {
		return nil, version{}, err
	}
	change.files = change.where(func(f file) bool { return slices.Contains(repro.Files, f.path) })
	change.extended = repro.Files
	tree, err := change.newTestsOnOldSource(ctx)
	if err != nil {
		return nil, version{}, err
	}
	v, err := lab.made(ctx, tree, newTestsName)
	return lab, v, err
}

const (
	newTestsName = "base + new tests"
	flakyRed     = "The tests are flaky: they failed at first, and then did not. A flaky test proves nothing."
)

func (l *lab) runNamed(ctx context.Context, v version, request lang.Request) (results, error) {
	request.Hang = l.hang
	if len(request.Tests) == 0 {
		return l.run(ctx, "changed tests", v, request)
	}
	ran, err := l.run(ctx, "named tests", v, request)
	if l.blamesEnding && ran.endsBadly(request) {
		ran.blameEnding(request)
	}
	return ran, err
}

// seeRed repeats the tests. They must fail every time, or with Repeat, at least once.
func (l *lab) seeRed(ctx context.Context, repro proof.Repro, v version) (red proof.Red, err error) {
	for done, began := 0, time.Now(); l.again(done, repro.Repeat, began); done++ {
		ran, err := l.runNamed(ctx, v, requestFor(repro))
		if err != nil {
			return proof.Red{}, err
		}
		last := red
		red, err = l.judgeRed(repro, v, ran)
		if err != nil {
			return proof.Red{}, err
		}
		failed := red.Verdict == ""
		switch {
		case repro.Repeat > 0 && !failed && len(ran.cases().named(repro.Tests...).with(lang.Passed)) > 0:
			continue
		case repro.Repeat > 0, done == 0 && !failed:
			return red, nil
		case !failed:
			red.Reason = flakyRed
			red.Failure = last.Failure
			red.Passes = false
			return red, nil
		case done > 0:
			red.Cases = slices.DeleteFunc(red.Cases, func(id string) bool { return !slices.Contains(last.Cases, id) })
		}
	}
	return red, nil
}

func (l *lab) judgeRed(repro proof.Repro, v version, ran results) (proof.Red, error) {
	tree, err := l.Mirror.Tree(v.commit)
	if err != nil {
		return proof.Red{}, err
	}
	failed := ran.cases().named(repro.Tests...).with(lang.Failed)
	red := proof.Red{
		Repro:   repro,
		Tree:    tree.ID(),
		Cases:   failed.ids(),
		Failure: text.Cut(ran.output(failed), proof.MaxDetail),
	}
	refuse := func(format string, args ...any) (proof.Red, error) {
		red.Verdict, red.Reason = proof.NotReproduced, fmt.Sprintf(format, args...)
		return red, nil
	}
	if slices.ContainsFunc(failed, func(c lang.Case) bool { return c.Cause == lang.Dependency }) {
		return red, brokenEnvironment{
			"`" + ran.command() + "` needs a module that is not installed." + because(red.Failure),
			red.Failure,
		}
	}
	pointer := lfsPointer(tree, repro.Files, red.Failure)
	if pointer != "" && len(failed) > 0 {
		return red, brokenEnvironment{
			"The tests use " + pointer + ", which is a Git LFS pointer and not the file itself.",
			red.Failure,
		}
	}
	for _, name := range repro.Tests {
		own := ran.cases().named(name)
		unbuilt, isUnbuilt := ran.problem(lang.MissingName)
		_, crashes := ran.problem(lang.Build)
		_, cannotRun := ran.problem(lang.Environment)
		cutOff, slow := ran.problem(lang.TimedOut)
		switch {
		case len(own.with(lang.Failed)) > 0:
		case len(own.with(lang.Passed)) > 0:
			red.Passes = len(failed) == 0 && len(ran.problems()) == 0
			return refuse("%s passes at the base, so it does not show the problem.", name)
		case len(own) > 0:
			return refuse("%s was skipped, and a skip is not a failure.", name)
		case cannotRun:
			return red, brokenEnvironment{"`" + ran.command() + "` could not run." + because(red.Failure), red.Failure}
		case slow && len(ran.cases()) == 0:
			return red, tooSlow(ran, cutOff)
		case isUnbuilt && (ran.keptFromRunning(name) || l.declares(tree, repro, name)):
			red.Missing = unbuilt.Missing
		case crashes && l.declares(tree, repro, name):
			red.Unbuilt = true
		case len(ran.problems()) > 0 && !isUnbuilt:
			return refuse("%s did not run: %s.", name, problemWords[ran.problems()[0].Kind])
		default:
			red.Failure = strings.Join(ran.cases().names()[:min(20, len(ran.cases().names()))], "\n")
			return refuse("No test is named %s. %s", name, project.Describe(l.suites))
		}
	}
	if len(failed) > 0 && !slices.ContainsFunc(failed, func(c lang.Case) bool { return len(c.Missing) == 0 }) {
		red.Missing = append(red.Missing, failed[0].Missing...)
	}
	red.Failure = ran.evidence(failed, textOf(tree, repro.Files))
	return red, nil
}

func textOf(tree lang.Source, files []string) string {
	var all strings.Builder
	for _, file := range files {
		content, _ := tree.ReadFile(file)
		all.Write(content)
	}
	return all.String()
}

// tooSlow is for a run that was cut off before its first test, which says nothing about the tests.
func tooSlow(ran results, p lang.Problem) error {
	return brokenEnvironment{
		"`" + ran.command() + "` ran out of time before any test began. Raise `proof.test_timeout` if the build needs longer.",
		p.Output,
	}
}

// declares reports whether a test that could not be loaded is written in one of the repro's files.
func (l *lab) declares(tree lang.Source, repro proof.Repro, name string) bool {
	return slices.ContainsFunc(repro.Files, func(file string) bool {
		suite := project.SuiteOf(l.suites, file)
		content, _ := tree.ReadFile(file)
		return suite >= 0 &&
			(name == file || bytes.Contains(content, []byte(lang.Case{Name: name, Naming: &known.Runner(l.suites[suite].Runner).Naming}.Title())))
	})
}

const lfsHeader = "version https://git-lfs"

// lfsPointer finds a file that the tests or their output mention, and that is only a pointer.
func lfsPointer(tree *gitops.Tree, tests []string, output string) string {
	all, _ := tree.Files()
	if !slices.ContainsFunc(all, func(file string) bool { return path.Base(file) == ".gitattributes" }) {
		return ""
	}
	mentions := output + textOf(tree, tests)
	for _, file := range all {
		if strings.Contains(mentions, path.Base(file)) || strings.Contains(output, lfsHeader) {
			if tree.IsPointer(file) {
				return file
			}
		}
	}
	return ""
}

func requestFor(r proof.Repro) lang.Request { return lang.Request{Tests: r.Tests, Hints: r.Files} }
