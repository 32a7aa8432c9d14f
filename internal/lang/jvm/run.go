package jvm

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/junit"
)

func naming() lang.Naming {
	return junit.Naming("com.example.CartTest.addsTax or com.example.CartTest$Nested.addsTax")
}

// run is one job of either build tool. It selects whole classes unless it is told otherwise, since not every version of
// every test framework can select a method.
type run struct {
	*lang.Job
	sources *sources
	// classes are the top-level classes to run, and modules the folders to run them in. None stands for all.
	classes, modules []string
	// excluded are the tests that have brought down their process.
	excluded []culprit
}

// outcome is what one start of a build tool gave.
type outcome struct {
	lang.Ran
	cases    []lang.Case
	problems []lang.Problem
}

// newRun works out what a job selects. It is nil if that is nothing.
func newRun(j *lang.Job, manifests ...string) *run {
	r := &run{Job: j, sources: readSources(j, manifests...)}
	for _, member := range j.Suite.Packages {
		r.sources.modules[member.Dir] = true
	}
	if j.Whole() {
		r.modules = slices.Clone(j.Suite.Scope)
		for i, dir := range r.modules {
			r.modules[i] = path.Join(j.Suite.Dir, dir)
		}
		for _, member := range j.Suite.Only {
			if len(j.Suite.Scope) == 0 {
				r.modules = append(r.modules, member.Dir)
			}
		}
		return r
	}
	for _, file := range j.Own(j.Files) {
		r.classes = append(r.classes, r.sources.classes[file]...)
	}
	for _, test := range j.Tests {
		r.classes = append(r.classes, r.classesOf(test)...)
	}
	r.classes = lang.Distinct(r.classes)
	for _, class := range r.classes {
		for _, file := range r.sources.files[class] {
			r.modules = append(r.modules, r.sources.moduleOf(file))
		}
	}
	r.modules = lang.Distinct(r.modules)
	if len(r.classes) == 0 {
		return nil
	}
	return r
}

// classesOf finds the classes of a test. A name that tells of none is looked for in the hints.
func (r *run) classesOf(test string) []string {
	classes := r.sources.classesOf(test)
	if len(classes) > 0 {
		return classes
	}
	for _, file := range r.Own(r.Hints) {
		if strings.Contains(string(lang.Read(r.Tree, file)), r.methodOf(test)) {
			classes = append(classes, r.sources.classes[file]...)
		}
	}
	return classes
}

func (r *run) methodOf(test string) string {
	return lang.Case{Name: strings.ReplaceAll(test, "#", "."), Naming: &r.Runner.Naming}.Title()
}

var plainMethod = regexp.MustCompile(`^([\w.$]+)\.(\w+)(\[.*)?$`)

// methodPatterns select the named tests without the rest of their classes, if that is wanted and their names allow it.
// The separator stands between a class and a method.
func (r *run) methodPatterns(separator string) (patterns []string) {
	if !r.Alone || r.Canary || len(r.Files) > 0 {
		return nil
	}
	for _, test := range r.Tests {
		parts := plainMethod.FindStringSubmatch(test)
		if parts == nil || r.sources.classAtStart(parts[1]) == "" {
			return nil
		}
		patterns = append(patterns, parts[1]+separator+parts[2]+"*") // JUnit 4 adds the row to the name
	}
	return lang.Distinct(patterns)
}

// plantCanaries adds a failing test to each class of a named test.
func (r *run) plantCanaries() error {
	planted := map[string]bool{}
	for _, test := range r.Tests {
		for _, class := range r.classesOf(test) {
			file := r.sources.fileOf(class, "")
			word := lang.RandomName()
			extended := withCanary(file, lang.Read(r.Tree, file), word, r.methodOf(test))
			if planted[file] || extended == nil {
				continue
			}
			planted[file] = true
			r.Canaries = append(r.Canaries, word)
			err := r.Overwrite(file, extended)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// execute starts the build tool, and starts it again without any test that brought down its process.
// The function is given the assignments that load the watchdog.
func (r *run) execute(ctx context.Context, start func(ctx context.Context, env []string) (outcome, error)) error {
	if r.Canary {
		err := r.plantCanaries()
		if err != nil {
			return fmt.Errorf("plant a failing test: %w", err)
		}
	}
	for range lang.MaxRestarts {
		report, inside := r.ScratchFile(".txt")
		agent := fmt.Sprintf(`-javaagent:%s/watchdog.jar=%d,%s`, supportDir, r.HangAfter().Milliseconds(), inside)
		got, err := start(ctx, []string{`JAVA_TOOL_OPTIONS="\"` + agent + `\" ${JAVA_TOOL_OPTIONS-}"`})
		if err != nil {
			return err
		}
		culprits := parseCulprits(lang.Read(r.Scratch, report))
		r.record(got.cases, culprits)
		repeated := slices.ContainsFunc(culprits, func(c culprit) bool {
			return slices.ContainsFunc(r.excluded, c.same)
		})
		r.excluded = append(r.excluded, culprits...)
		switch {
		case got.TimedOut:
			r.Broke(got.Ran, "")
		case len(culprits) > 0 && r.hasAllNamed():
		case len(culprits) > 0 && !r.Whole() && !repeated && culprits[0].cause == lang.Exit:
			continue
		case len(culprits) > 0:
			output := culprits[0].name() + " kept other tests from running."
			r.Problem(lang.Problem{Kind: lang.Incomplete, Output: output})
		default:
			r.Result.Problems = append(r.Result.Problems, got.problems...)
		}
		return nil
	}
	r.TooManyRestarts()
	return nil
}

// hasAllNamed reports whether only named tests were asked for, and each has a result.
func (r *run) hasAllNamed() bool {
	return len(r.Files)+len(r.Canaries) == 0 && len(r.Tests) > 0 &&
		!slices.ContainsFunc(r.Tests, func(test string) bool { return len(r.Result.Named(test)) == 0 })
}

// record adds the results that no earlier start has given.
func (r *run) record(cases []lang.Case, culprits []culprit) {
	for _, c := range culprits {
		// The build tool takes a test that never ended for a skipped one.
		cases = slices.DeleteFunc(cases, func(reported lang.Case) bool {
			return reported.Status == lang.Skipped && r.Runner.Naming.Under(reported.Name, c.name())
		})
		file := r.sources.fileOf(c.class, "")
		failed := lang.Case{Status: lang.Failed, Cause: c.cause, Output: c.stack}
		cases = append(cases, r.place(failed, c.class, c.method, r.sources.moduleOf(file)))
	}
	earlier := map[[2]string]bool{}
	for _, c := range r.Result.Cases {
		earlier[[2]string{c.Package, c.Name}] = true
	}
	for _, c := range lastAttempts(cases) {
		if !earlier[[2]string{c.Package, c.Name}] {
			r.Result.Add(c)
		}
	}
}

// willBeRetried matches the reasons with which JUnit Pioneer and rerunner-jupiter skip an attempt that has failed.
var willBeRetried = regexp.MustCompile(`failed ~> will retry|but repeat the test`)

// lastAttempts gives a test that was retried its last result under its first name. Each attempt is reported as a row,
// so a failure and a pass would otherwise have different names.
func lastAttempts(cases []lang.Case) (kept []lang.Case) {
	firstNames := map[string]string{}
	for _, c := range cases {
		family := c.Family()
		c.Name = cmp.Or(firstNames[family], c.Name)
		if c.Status == lang.Skipped && willBeRetried.MatchString(c.Output) {
			firstNames[family] = c.Name
			continue
		}
		delete(firstNames, family)
		kept = append(kept, c)
	}
	return kept
}

// classFailures are what runners write for the method when a class fails outside its tests.
var classFailures = []string{"", "initializationError", "executionError", "classMethod"}

// place gives a case its name, its file and its module.
func (r *run) place(c lang.Case, class, method, module string) lang.Case {
	c.Name = testName(class, method)
	c.File = r.sources.fileOf(class, module)
	c.Package = module
	c.Naming = &r.Runner.Naming
	if c.Status == lang.Failed && slices.Contains(classFailures, method) {
		c.Cause = lang.Fixture
	}
	return c
}

var (
	parameterTypes = regexp.MustCompile(`^([^(\[{]+)(?:\([\w\s,.$\[\]]*\)|\{[\w\s,.$\[\]]*\})(\[.*)?$`)
	// unstable matches what differs from run to run in a parameter's text: an object's address, or a lambda's.
	unstable = regexp.MustCompile(`\$\$Lambda[$/][\w$/.]*(?:@[0-9a-f]+)?|@[0-9a-f]{5,8}\b`)
)

// testName is the same for every version of a runner: without the types of the parameters, but with the row.
func testName(class, method string) string {
	if method == "" {
		return class
	}
	return class + "." + unstable.ReplaceAllString(parameterTypes.ReplaceAllString(method, "$1$2"), "")
}

// explainBuild sorts one failure of a build, and finds the module that it belongs to.
func (r *run) explainBuild(output string) lang.Problem {
	problem := explainFor(output, r.sources.owns)
	for _, file := range lang.Captures(compilerError, output) {
		if lang.Within(r.Root, file) {
			problem.File = lang.Relative(r.Root, file)
			problem.Package = r.sources.moduleOf(problem.File)
			break
		}
	}
	problem.Output = strings.ReplaceAll(problem.Output, r.Root+"/", "")
	return problem
}
