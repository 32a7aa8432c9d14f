package jvm

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/junit"
)

// mavenTestOptions make every module run all its tests once, and keep checks of style from standing in their way.
var mavenTestOptions = slices.Concat(
	[]string{"--batch-mode", "--fail-never", "-Dstyle.color=never"},
	properties("true", "maven.test.failure.ignore"),
	properties("0",
		"surefire.rerunFailingTestsCount", "failsafe.rerunFailingTestsCount", "surefire.skipAfterFailureCount",
	),
	properties("false",
		"failIfNoTests", "surefire.failIfNoSpecifiedTests", "it.failIfNoSpecifiedTests",
		"failsafe.failIfNoSpecifiedTests", "disableXmlReport", "trimStackTrace", "jacoco.haltOnFailure",
		"maven.build.cache.enabled", "develocity.cache.local.enabled", "gradle.cache.local.enabled",
	),
	properties("true",
		"enforcer.skip", "rat.skip", "license.skip", "checkstyle.skip", "pmd.skip", "cpd.skip", "spotbugs.skip",
		"findbugs.skip", "spotless.check.skip", "spotless.apply.skip", "formatter.skip", "fmt.skip", "impsort.skip",
		"spring-javaformat.skip", "prettier.skip", "ktlint.skip", "sort.skip", "animal.sniffer.skip",
		"forbiddenapis.skip", "modernizer.skip", "japicmp.skip", "revapi.skip", "mdep.analyze.skip",
		"dependency-check.skip", "ossindex.skip", "maven.javadoc.skip", "maven.source.skip", "cyclonedx.skip",
		"spdx.skip", "invoker.skip", "gpg.skip", "maven.install.skip", "maven.deploy.skip",
	),
)

func properties(value string, names ...string) (options []string) {
	for _, name := range names {
		options = append(options, "-D"+name+"="+value)
	}
	return options
}

func runMaven(ctx context.Context, j *lang.Job) error {
	r := newRun(j, "pom.xml")
	if r == nil {
		return nil
	}
	read := func(file string) []byte { return lang.Read(j.Tree, file) }
	m := mavenRun{run: r, reactor: readReactor(j.Suite.Dir, read, func(string, error) {})}
	j.Show(m.call())
	return r.execute(ctx, m.start)
}

// mavenRun runs tests with Surefire and Failsafe.
type mavenRun struct {
	*run
	reactor reactor
}

var integrationTest = regexp.MustCompile(`(^|\.)IT[A-Z]\w*$|IT(Case)?$`)

// call selects the modules and the classes.
func (m mavenRun) call() lang.Call {
	call := lang.Call{Words: slices.Clone(m.Suite.Targets)}
	if len(call.Words) == 0 && m.Suite.Command == m.Runner.Program {
		call.Words = []string{"test"}
	}
	selected := m.selectedModules()
	if len(selected) > 0 {
		call.Words = append(call.Words, lang.Quote("-pl", strings.Join(selected, ","), "-am"))
	}
	if m.Whole() {
		return call
	}
	var units, integrations []string
	for _, class := range m.classes {
		patterns := m.patternsOf(class)
		if slices.Contains(call.Words, "verify") && integrationTest.MatchString(class) {
			integrations = append(integrations, patterns...)
		} else {
			units = append(units, patterns...)
		}
	}
	call.Words = append(call.Words, m.filter("test", units))
	verify := slices.Index(call.Words, "verify")
	if verify >= 0 && len(integrations) > 0 {
		call.Words = append(call.Words, m.filter("it.test", integrations))
	} else if verify >= 0 {
		call.Words[verify] = m.reactor.lastPhase("package")
	}
	if len(selected) > 0 {
		call.Words = append(call.Words, "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	return call
}

// patternsOf selects the wanted tests of a top-level class.
func (m mavenRun) patternsOf(class string) []string {
	methods := slices.DeleteFunc(m.methodPatterns("#"), func(pattern string) bool {
		return !strings.HasPrefix(pattern, class+"#") && !strings.HasPrefix(pattern, class+"$")
	})
	switch {
	case len(methods) > 0:
		return methods
	case m.hasNestedClasses(class):
		return []string{class, class + "$*"}
	}
	return []string{class}
}

// selectedModules gives the modules to test as paths from the suite's folder, or none for all.
func (m mavenRun) selectedModules() (selected []string) {
	// Maven refuses a module that is not in the build, and which profiles are active is not known.
	certain := map[string]bool{m.Suite.Dir: true}
	for _, p := range m.reactor {
		for _, module := range p.Modules {
			dir := path.Join(p.dir, strings.TrimSpace(module))
			certain[dir] = certain[dir] || certain[p.dir]
		}
	}
	for _, dir := range m.modules {
		if !certain[dir] || len(m.reactor) < 2 || !lang.Within(m.Suite.Dir, dir) {
			return nil
		}
		selected = append(selected, m.Local(dir))
	}
	return selected
}

// hasNestedClasses reports whether a class holds further classes of tests.
// Some versions of Surefire only run those by name.
func (m mavenRun) hasNestedClasses(class string) bool {
	return strings.Contains(string(lang.Read(m.Tree, m.sources.fileOf(class, ""))), "@Nested")
}

func (m mavenRun) filter(property string, patterns []string) string {
	if len(patterns) == 0 {
		patterns = []string{"None"}
	}
	for _, c := range m.excluded {
		patterns = append(patterns, "!"+c.class+"#"+c.method)
	}
	return lang.Quote("-D" + property + "=" + strings.Join(patterns, ","))
}

func (m mavenRun) start(ctx context.Context, env []string) (outcome, error) {
	for _, stale := range m.reports() {
		err := m.Tree.Remove(stale)
		if err != nil {
			return outcome{}, fmt.Errorf("remove an old report: %w", err)
		}
	}
	call := m.call()
	call.Args, call.Env = mavenTestOptions, env
	ran, err := m.Start(ctx, call)
	if err != nil {
		return outcome{}, err
	}
	got := outcome{Ran: ran}
	for _, file := range m.reports() {
		cases, err := junit.Parse(lang.Read(m.Tree, file))
		for _, c := range cases {
			class, method := m.sources.splitName(c.Name, file)
			got.cases = append(got.cases, m.place(c, class, method, m.sources.moduleOf(file)))
		}
		if err != nil {
			output := file + " is not valid XML: " + err.Error()
			got.problems = append(got.problems, lang.Problem{Kind: lang.Incomplete, Output: output})
		}
	}
	got.problems = append(got.problems, m.problems(ran, len(got.cases) > 0)...)
	return got, nil
}

// splitName divides the name of a case in a report into its class and its method.
func (s *sources) splitName(name, report string) (class, method string) {
	outer := s.classAtStart(name)
	if outer != "" {
		nested, method, _ := strings.Cut(name[len(outer):], ".")
		return outer + nested, method
	}
	// Some versions of Surefire write a class's display name. The report is still named after the class.
	class = strings.TrimSuffix(strings.TrimPrefix(path.Base(report), "TEST-"), ".xml")
	family := name[:strings.IndexAny(name+"(", "([{")]
	at := strings.LastIndex(family, ".")
	if s.classAtStart(class) == "" && at > 0 { // a class of a dependency's
		class = name[:at]
	}
	return class, name[at+1:]
}

// reports lists Surefire's and Failsafe's reports, without any that are the data of a test.
func (m mavenRun) reports() (files []string) {
	_ = fs.WalkDir(m.Tree.FS(), m.Suite.Dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == m.Suite.Dir {
			return nil
		}
		isData := slices.Contains([]string{"src", "classes", "test-classes", "junitreports"}, entry.Name()) ||
			strings.HasSuffix(file, "target/it") || lang.Foreign(entry.Name())
		if entry.IsDir() && isData && !m.sources.modules[file] && !m.holdsModule(file) {
			return fs.SkipDir
		}
		inReports := strings.Contains("/"+file, "/target/") || strings.Contains(file, "-reports/")
		if entry.Type().IsRegular() && inReports && lang.Match([]string{"TEST-*.xml"}, file) {
			files = append(files, file)
		}
		return nil
	})
	return files
}

func (m mavenRun) holdsModule(dir string) bool {
	return slices.ContainsFunc(m.reactor, func(p *pom) bool { return lang.Within(dir, p.dir) })
}

var (
	mavenFailure = regexp.MustCompile(
		`(?m)^\[ERROR\] (?:Failed to execute goal|Plugin \S+ or one of its|No plugin found)`)
	failedProject  = regexp.MustCompile(`^[^\n]* on project ([^\s:]+):`)
	failedTests    = regexp.MustCompile(`There (?:are|were) test failures`)
	crashedProcess = regexp.MustCompile(
		`forked VM terminated|error in the forked process|timeout (?:or other error )?in the fork`)
	mavenAdvice = regexp.MustCompile(`(?s)\n\[ERROR\] *\n\[ERROR\] To see the full stack trace.*`)
)

// mavenFailures gives the message of each module that failed, from the end of Maven's output.
func mavenFailures(output string) (messages []string) {
	output = mavenAdvice.ReplaceAllString(output, "")
	starts := mavenFailure.FindAllStringIndex(output, -1)
	for i, start := range starts {
		end := len(output)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		messages = append(messages, output[start[0]:end])
	}
	return messages
}

func (m mavenRun) problems(ran lang.Ran, anyRan bool) (problems []lang.Problem) {
	failures := mavenFailures(ran.Output)
	uncompiled := slices.ContainsFunc(failures, compilerError.MatchString)
	for _, message := range failures {
		if failedTests.MatchString(message) || crashedProcess.MatchString(message) {
			continue
		}
		problem := m.explainBuild(message)
		switch {
		case compilerError.MatchString(message):
		case uncompiled: // it may only lack the module that did not compile
			problem.Kind = lang.Build
		case !anyRan:
			problem.Kind = lang.Environment
		}
		for _, p := range m.reactor {
			if slices.Contains(lang.Captures(failedProject, message), p.Artifact) {
				problem.Package = p.dir
			}
		}
		problems = append(problems, problem)
	}
	// Surefire only prints a crash when it is told to ignore failures.
	crash := crashedProcess.FindStringIndex(ran.Output)
	switch {
	case crash != nil && anyRan:
		problems = append(problems, lang.Problem{Kind: lang.Incomplete, Output: fromLine(ran.Output, crash[0])})
	case crash != nil:
		problems = append(problems, lang.Problem{Kind: lang.Environment, Output: fromLine(ran.Output, crash[0])})
	case len(failures) == 0 && !strings.Contains(ran.Output, "BUILD SUCCESS") && !anyRan:
		problems = append(problems, lang.Problem{Kind: lang.Environment, Output: ran.Output})
	case ran.ExitCode != 0 && len(failures) == 0:
		problems = append(problems, lang.Problem{Kind: lang.Incomplete, Output: ran.Output})
	}
	return problems
}

// fromLine cuts off the lines before an offset.
func fromLine(output string, at int) string {
	return output[strings.LastIndex(output[:at], "\n")+1:]
}
