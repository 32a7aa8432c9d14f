package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Covers reports whether a file is in a suite's folder and language.
func Covers(suite lang.Suite, file string) bool {
	return known.Runner(suite.Runner).Covers(suite, file)
}

// SuiteOf returns the index of the first of the innermost suites that cover a file, or -1.
func SuiteOf(suites []lang.Suite, file string) int {
	found := -1
	for i, suite := range suites {
		if Covers(suite, file) && (found < 0 || !lang.Within(suite.Dir, suites[found].Dir)) {
			found = i
		}
	}
	return found
}

// Active lists the suites that are not held in reserve.
func (p *Project) Active() []lang.Suite {
	return slices.DeleteFunc(slices.Clone(p.Suites), func(suite lang.Suite) bool { return suite.Reserve })
}

// Command is one of a project's commands, as people are shown it.
type Command struct {
	// Purpose is install, build, check or test.
	Purpose string
	// Line runs from the repository's root.
	Line, Source string
}

// Commands lists each command once, in the order in which they run.
func (p *Project) Commands() (commands []Command) {
	seen := map[Command]bool{}
	add := func(purpose string, steps ...lang.Step) {
		for _, step := range steps {
			c := (Command{purpose, lang.FromRoot(step.Dir, step.Line), step.Source})
			if !seen[c] {
				seen[c] = true
				commands = append(commands, c)
			}
		}
	}
	add("install", p.Installs()...)
	for _, suite := range p.Active() {
		add("build", suite.Build...)
		add("test", lang.Step{Dir: suite.Dir, Line: suite.Line(), Source: suite.Source})
		add("check", suite.Checks...)
	}
	return commands
}

// Describe tells a model how tests run in these suites and how to name one.
func Describe(suites []lang.Suite) string {
	if len(suites) == 0 {
		return "No tests were found. The harness knows these runners: " + strings.Join(known.RunnerNames(), ", ") + "."
	}
	const maxShown = 10
	var lines []string
	for _, suite := range suites[:min(len(suites), maxShown)] {
		place := "the root"
		if suite.Dir != "." {
			place = suite.Dir
		}
		line := fmt.Sprintf("Tests run with `%s` in %s.", suite.Line(), place)
		if len(suite.Build) > 0 {
			line += " Build first, from the root: " + fromRoot(suite.Build) + "."
		}
		lines = append(lines, line+" A test is named like this: "+known.Runner(suite.Runner).Naming.Example)
	}
	more := len(suites) - maxShown
	if more > 0 {
		lines = append(lines, fmt.Sprintf("There are %d more suites in other folders.", more))
	}
	return strings.Join(lines, "\n")
}

func fromRoot(steps []lang.Step) string {
	var lines []string
	for _, step := range steps {
		lines = append(lines, "`"+lang.FromRoot(step.Dir, step.Line)+"`")
	}
	return strings.Join(lines, ", then ")
}
