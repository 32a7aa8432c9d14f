package jvm

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// gradleTestOptions make every project run its tests. The build cache spares compiling what a checkout has compiled
// before; support/tests.gradle keeps tests out of it.
var gradleTestOptions = []string{
	"--continue", "--console=plain", "--warning-mode=summary", "--build-cache", "--no-configuration-cache",
	"-Dorg.gradle.unsafe.isolated-projects=false",
}

// gradleRequest is read by support/tests.gradle. Its paths are whole ones.
type gradleRequest struct {
	Classes  []string `json:"classes"`
	Methods  []string `json:"methods"`
	Dirs     []string `json:"dirs"`
	Excluded []string `json:"excluded"`
	Results  string   `json:"results"`
}

// gradleResult is a line that it writes.
type gradleResult struct {
	Dir, Task, Class, Name, Result, Output string
}

// gradleRun runs tests with Gradle.
type gradleRun struct{ *run }

func runGradle(ctx context.Context, j *lang.Job) error {
	r := newRun(j, gradleBuildFiles...)
	if r == nil {
		return nil
	}
	g := gradleRun{r}
	j.Show(g.byHand())
	return r.execute(ctx, g.start)
}

func (g gradleRun) tasks() []string {
	if len(g.Suite.Targets) == 0 && g.Suite.Command == g.Runner.Program {
		return []string{"test"}
	}
	return g.Suite.Targets
}

var sourceSet = regexp.MustCompile(`(?:^|/)src/(test|\w+Test)/`)

// byHand is how a person selects the same classes: with the task of each one's project and source set.
func (g gradleRun) byHand() lang.Call {
	if g.Whole() {
		return lang.Call{Words: g.tasks()}
	}
	var call lang.Call
	lastTask := ""
	for _, class := range g.classes {
		file := g.sources.fileOf(class, "")
		task := "test"
		match := sourceSet.FindStringSubmatch(file)
		if match != nil {
			task = strings.Replace(match[1], "commonTest", "jvmTest", 1)
		}
		module := g.sources.moduleOf(file)
		if module != g.Suite.Dir {
			task = ":" + strings.ReplaceAll(lang.Relative(g.Suite.Dir, module), "/", ":") + ":" + task
		}
		if task != lastTask {
			call.Args = append(call.Args, task)
		}
		call.Args = append(call.Args, "--tests", class)
		lastTask = task
	}
	return call
}

func (g gradleRun) start(ctx context.Context, env []string) (outcome, error) {
	results, resultsInside := g.ScratchFile(".jsonl")
	request := gradleRequest{Classes: g.classes, Methods: g.methodPatterns("."), Results: resultsInside}
	// Without the list of members, a folder with a script need not be a project's.
	for _, dir := range g.modules {
		if len(g.Suite.Packages) > 0 || g.Whole() {
			request.Dirs = append(request.Dirs, path.Join(g.Root, dir))
		}
	}
	for _, c := range g.excluded {
		request.Excluded = append(request.Excluded, c.name())
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return outcome{}, fmt.Errorf("encode the request for Gradle: %w", err)
	}
	name, inside := g.ScratchFile(".json")
	err = g.Scratch.WriteFile(name, encoded, 0o644)
	if err != nil {
		return outcome{}, fmt.Errorf("write the request for Gradle: %w", err)
	}
	ran, err := g.Start(ctx, lang.Call{
		Args:  gradleTestOptions,
		Words: slices.Concat([]string{`--init-script "` + supportDir + `/tests.gradle"`}, g.tasks()),
		Env:   append(env, "HUGINN_REQUEST="+lang.Quote(inside)),
	})
	if err != nil {
		return outcome{}, err
	}
	got := outcome{Ran: ran, cases: g.cases(lang.Read(g.Scratch, results))}
	got.problems = g.problems(ran, len(got.cases) > 0)
	return got, nil
}

var gradleStatuses = map[string]lang.Status{"SUCCESS": lang.Passed, "FAILURE": lang.Failed, "SKIPPED": lang.Skipped}

// parseGradleResults leaves out a line that was cut off.
func parseGradleResults(report []byte) (results []gradleResult) {
	for line := range strings.Lines(string(report)) {
		var result gradleResult
		if json.Unmarshal([]byte(line), &result) == nil && gradleStatuses[result.Result] != "" {
			results = append(results, result)
		}
	}
	return results
}

func (g gradleRun) cases(report []byte) (cases []lang.Case) {
	results := parseGradleResults(report)
	// Tasks that run the same tests end in any order, and the numbers that tell their cases apart must not.
	slices.SortStableFunc(results, func(a, b gradleResult) int { return strings.Compare(a.Task, b.Task) })
	for _, result := range results {
		if result.Class == "" { // a process that failed, which the output tells of
			continue
		}
		c := lang.Case{Status: gradleStatuses[result.Result], Output: result.Output}
		if c.Status == lang.Failed {
			c.Cause = causeOf(result.Output)
		}
		cases = append(cases, g.place(c, result.Class, result.Name, lang.Relative(g.Root, result.Dir)))
	}
	return cases
}

var (
	gradleTaskHeading = regexp.MustCompile(`(?m)^> Task `)
	gradleFailure     = regexp.MustCompile(`(?s)\* What went wrong:\n(.*?)\n\* Try:`)
	gradleCrash       = regexp.MustCompile(`Gradle Test Executor \d+|Test process encountered`)
)

func (g gradleRun) problems(ran lang.Ran, anyRan bool) (problems []lang.Problem) {
	if ran.ExitCode == 0 {
		return nil
	}
	// A compiler's errors stand below its task. Newer versions repeat them in the summary.
	tasks, _, _ := strings.Cut(ran.Output, "\nFAILURE: ")
	for _, output := range gradleTaskHeading.Split(tasks, -1) {
		if compilerError.MatchString(output) {
			problem := g.explainBuild(output)
			// Gradle does not run the tests of the projects that need this one.
			if !lang.Match(testFiles, problem.File) {
				problem.File, problem.Package = "", ""
			}
			problems = append(problems, problem)
		}
	}
	uncompiled := len(problems) > 0
	for _, message := range lang.Captures(gradleFailure, ran.Output) {
		switch {
		case uncompiled && strings.Contains(message, "Compilation"):
		case !anyRan && !uncompiled:
			problems = append(problems, lang.Problem{Kind: lang.Environment, Output: message})
		case gradleCrash.MatchString(message):
			problems = append(problems, lang.Problem{Kind: lang.Incomplete, Output: message})
		default:
			problems = append(problems, lang.Problem{Kind: lang.Build, Output: message})
		}
	}
	if len(problems) == 0 && anyRan {
		return []lang.Problem{{Kind: lang.Incomplete, Output: ran.Output}}
	} else if len(problems) == 0 {
		return []lang.Problem{{Kind: lang.Environment, Output: ran.Output}}
	}
	return problems
}
