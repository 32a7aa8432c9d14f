package jvm

import (
	"embed"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// supportFiles are the launchers, scripts and Java sources that a set-up puts beside the dependencies.
//
//go:embed support
var supportFiles embed.FS

// supportDir is where they lie, as shell text.
const supportDir = "$HUGINN_DEPS/jvm"

// prepareStep installs the support files, and the options of each build tool's test runs.
func prepareStep() lang.Step {
	var script strings.Builder
	write := func(name, content string) {
		script.WriteString("printf %s " + lang.Quote(content) + " >" + name + "\n")
	}
	script.WriteString("set -e\nmkdir -p \"" + supportDir + "/bin\"\ncd \"" + supportDir + "\"\n")
	// What is embedded can always be read.
	_ = fs.WalkDir(supportFiles, "support", func(file string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			content, _ := supportFiles.ReadFile(file)
			write(strings.TrimPrefix(file, "support/"), string(content))
		}
		return nil
	})
	write("mvn-options", strings.Join(mavenTestOptions, "\n"))
	write("gradle-options", strings.Join(gradleTestOptions, "\n"))
	script.WriteString("sh prepare.sh")
	return lang.Step{Dir: ".", Line: script.String(), Source: lang.Default}
}

// setsUpTool matches the steps by which CI prepares a wrapper or its own settings. The launchers take their place.
var setsUpTool = regexp.MustCompile(`^chmod .*\b(mvnw|gradlew)$|[ />]\.(mvn|m2|gradle)\b`)

// newPart describes a project that is tested as it declares, or else by the fallback.
func newPart(fallback lang.Suite, needs []lang.Need, declared lang.Declared) lang.Part {
	suites := declared.Suites(fallback.Dir, nil, &fallback)
	for i := range suites {
		for suite := &suites[i]; suite != nil; suite = suite.Else {
			suite.Packages = fallback.Packages
			suite.Build = slices.DeleteFunc(slices.Clone(suite.Build), func(step lang.Step) bool {
				return setsUpTool.MatchString(step.Line)
			})
		}
	}
	return lang.Part{
		Dir:      fallback.Dir,
		Needs:    needs,
		Prepare:  []lang.Step{prepareStep()},
		Install:  slices.Concat(testFetches(suites), checkFetches(suites)),
		Path:     []string{supportDir + "/bin"},
		Suites:   suites,
		Packages: fallback.Packages,
	}
}

// These start a command so that it only fetches what it needs: see support/bin/fetch-for.
const (
	fetchForTests = "fetch-for tests "
	fetchForCheck = "fetch-for check "
)

// testFetches go through each suite's command without running a test. The first has to succeed.
func testFetches(suites []lang.Suite) (steps []lang.Step) {
	line := func(suite lang.Suite) string {
		suite.Command = fetchForTests + suite.Command
		return suite.Line()
	}
	for i, suite := range suites {
		step := lang.Step{Dir: suite.Dir, Line: line(suite), Source: suite.Source, Optional: i > 0}
		if suite.Else != nil && line(*suite.Else) != step.Line {
			step.Else = []string{line(*suite.Else)}
		}
		steps = append(steps, step)
	}
	return steps
}

// checkFetches run each check of a build tool's once, since its plugin is only fetched when it is used.
func checkFetches(suites []lang.Suite) (steps []lang.Step) {
	for _, check := range suites[0].Checks {
		if startsMaven.MatchString(check.Line) || startsGradle.MatchString(check.Line) {
			check.Line = fetchForCheck + "sh -c " + lang.Quote(check.Line)
			check.Optional = true
			steps = append(steps, check)
		}
	}
	return steps
}

// unwrap replaces a wrapper script, which would download its tool, by the launcher of the tool that is installed.
func unwrap(program string, wrappers ...string) func(*lang.Tree, lang.Command) ([]lang.Script, bool) {
	return func(_ *lang.Tree, c lang.Command) ([]lang.Script, bool) {
		if c.Is("sh", "bash") {
			c.Words = c.Words[1:]
		}
		if !slices.Contains(wrappers, c.Program()) {
			return nil, false
		}
		return c.Instead(append([]string{program}, c.Words[1:]...)...)
	}
}
