package cmake

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
)

// run configures and builds the tree, and then runs the tests that the job asks for.
func run(ctx context.Context, j *lang.Job) error {
	if len(j.Tests) == 0 && !j.Whole() && len(j.Own(j.Files)) == 0 {
		return nil
	}
	b := newBuild(j)
	b.show(nil)
	ran, err := b.configure(ctx)
	if err != nil {
		return err
	}
	if ran.ExitCode != 0 {
		j.Problem(configureProblem(ran))
		return nil
	}
	tests, problems, err := b.buildRequested(ctx)
	j.Result.Problems = problems
	if err != nil || len(tests) == 0 {
		return err
	}
	b.show(tests)
	cases, problems, err := b.runTests(ctx, tests)
	j.Result.Add(cases...)
	j.Result.Problems = append(j.Result.Problems, problems...)
	if err != nil || !j.Canary {
		return err
	}
	return b.runCanary(ctx, tests)
}

// show records the line by which a person runs the same tests.
func (b *build) show(tests []test) {
	r := b.recipe
	if !b.job.Whole() && len(tests) > 0 {
		r.ctest = []string{"-R", lang.Quote(pattern(tests))}
	}
	line := r.line()
	if len(b.unregistered) > 0 {
		line = r.configureLine("build") + " && cmake --build build && cd build"
		for _, t := range tests {
			line += " && " + lang.Quote("./"+t.program.file)
		}
	}
	b.job.Result.Command = lang.FromRoot(b.job.Suite.Dir, lang.WithEnv(b.job.Suite.Env, line))
}

// buildRequested builds what the job's tests seem to need, and everything if that was not enough.
func (b *build) buildRequested(ctx context.Context) ([]test, []lang.Problem, error) {
	likely := b.likelyPrograms()
	all, problems, err := b.buildAndList(ctx, likely)
	if err == nil && len(likely) > 0 && len(problems) == 0 && !b.suffices(all) {
		all, problems, err = b.buildAndList(ctx, nil)
	}
	return b.requested(all), problems, err
}

func (b *build) buildAndList(ctx context.Context, chosen []*target) ([]test, []lang.Problem, error) {
	problems, err := b.compile(ctx, chosen)
	if err != nil || slices.ContainsFunc(problems, func(p lang.Problem) bool { return p.Package == "" }) {
		return nil, problems, err
	}
	tests, more, err := b.list(ctx)
	return tests, append(problems, more...), err
}

// likelyPrograms are the test programs that the job names, or whose sources it does.
func (b *build) likelyPrograms() []*target {
	if b.job.Whole() {
		return nil
	}
	var named []*target
	sources := b.job.Files
	for _, name := range b.job.Tests {
		at := slices.IndexFunc(b.registered, func(r registration) bool { return naming.Under(name, r.name) })
		if at >= 0 {
			named = append(named, b.registered[at].program)
		} else {
			sources = slices.Concat(b.job.Files, b.job.Hints)
		}
	}
	return slices.DeleteFunc(b.testPrograms(), func(t *target) bool {
		return !slices.Contains(named, t) && !t.isMadeOf(sources)
	})
}

// suffices reports whether each name has its test, and none of those may start a program that was left out.
func (b *build) suffices(all []test) bool {
	for _, name := range b.job.Tests {
		if len(b.named(all, name)) == 0 {
			return false
		}
	}
	mayStartOthers := func(t test) bool { return !b.startsProgram(t) || t.has("FIXTURES_REQUIRED") }
	return !slices.ContainsFunc(b.requested(all), mayStartOthers)
}

// requested keeps the tests that the job asks for.
func (b *build) requested(all []test) []test {
	if b.job.Whole() {
		return all
	}
	wanted := map[string]bool{}
	for _, name := range b.job.Tests {
		for _, t := range b.named(all, name) {
			wanted[t.Name] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(t test) bool {
		inFiles := t.program != nil && t.program.isMadeOf(b.job.Files) || t.mentions(b.job.Root, b.job.Files)
		return !wanted[t.Name] && !inFiles
	})
}

// named finds the tests of a name. That of a case alone selects the programs in whose sources it is written.
func (b *build) named(all []test, name string) []test {
	found := slices.DeleteFunc(slices.Clone(all), func(t test) bool { return !t.isNamed(name) })
	if len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(all), func(t test) bool { return b.fileOf(t.program, name) == "" })
}

// maxPattern is well within what CTest can compile.
const maxPattern = 8000

// pattern matches the names of the tests, and no others.
func pattern(tests []test) string {
	var names []string
	for _, t := range tests {
		names = append(names, regexp.QuoteMeta(t.Name))
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

// maxPrinted is how much of a test's output CTest keeps. The results of the cases within it are read from there.
const maxPrinted = 8 << 20

// runTests runs tests one after the other, since many share files without saying so.
func (b *build) runTests(ctx context.Context, tests []test) ([]lang.Case, []lang.Problem, error) {
	err := b.askForDurations(tests)
	if err != nil {
		return nil, nil, err
	}
	selection := b.recipe.ctest
	names := pattern(tests)
	if len(names) < maxPattern {
		selection = []string{"-R", lang.Quote(names)}
	}
	name, inside := b.job.ScratchFile(".xml")
	options := fmt.Sprintf("--output-junit %s --timeout %.0f --test-output-size-passed %d --test-output-size-failed %d",
		lang.Quote(inside), max(b.job.HangAfter().Seconds(), 1), maxPrinted, maxPrinted)
	const unset = "unset CTEST_OUTPUT_ON_FAILURE CTEST_PARALLEL_LEVEL CTEST_PROGRESS_OUTPUT GTEST_BRIEF GTEST_COLOR; "
	began := time.Now()
	ran, err := b.shell(ctx, unset+join(b.ctest()+" "+options, selection...))
	if err != nil {
		return nil, nil, err
	}
	outcomes, problems := readOutcomes(lang.Read(b.job.Scratch, name), ran, time.Since(began), b.job.HangAfter())
	var cases []lang.Case
	for _, t := range tests {
		// Tests in different folders may share a name.
		waiting := outcomes[t.Name]
		if len(waiting) > 0 {
			cases = append(cases, b.cases(t, waiting[0])...)
			outcomes[t.Name] = waiting[1:]
		} else if len(problems) == 0 {
			problems = []lang.Problem{{Kind: lang.Incomplete, Output: "CTest did not run " + t.Name + "."}}
		}
	}
	return cases, problems, nil
}
