package javascript

import (
	"context"
	_ "embed"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

const (
	jestCanary   = `;test("NAME", () => { expect(1).toBe(2); });`
	vitestCanary = `;import * as NAME from "vitest"; NAME.test("NAME", () => { NAME.expect(1).toBe(2); });`
	// typeCanary is for a file that Vitest only has the compiler check.
	typeCanary = `;import * as NAME from "vitest"; NAME.test("NAME", () => { NAME.expectTypeOf(1).toBeString(); });`
)

//go:embed jest_preload.cjs
var jestPreload []byte

// jestReport is the JSON that both Jest and Vitest write.
type jestReport struct {
	TestResults []struct {
		Name, Status, Message string
		AssertionResults      []struct {
			Status                          string
			Title                           title
			AncestorTitles, FailureMessages []title
		}
	}
}

// title is text, or whatever else a test gave as one: old versions of Jest write that as it is.
type title string

func (t *title) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(t)) != nil {
		*t = title(data)
	}
	return nil
}

func joined(titles []title, separator string) string {
	parts := make([]string, len(titles))
	for i, part := range titles {
		parts[i] = string(part)
	}
	return strings.Join(parts, separator)
}

func runJest(ctx context.Context, j *lang.Job) error {
	selected, err := selectFiles(ctx, j)
	if err != nil || selected.empty() {
		return err
	}
	name, inside := j.ScratchFile(".json")
	// With CI set, neither writes a snapshot that is missing.
	call := lang.Call{Args: []string{"--ci", "--json", "--bail=0", "--no-cache"}, Words: selected.words(j)}
	canary, coverage := jestCanary, []string{"--coverage=false"}
	if j.Runner.Name == "vitest" {
		// The report leaves out errors that no test has caught.
		call.Args = []string{"--reporter=json", "--reporter=dot", "--bail=0", "--retry=0", "--no-cache"}
		canary, coverage = vitestCanary, []string{"--coverage.enabled=false"}
	} else if !selected.whole {
		call.Args = append(call.Args, "--runTestsByPath")
	}
	if j.Whole() && j.Suite.Coverage != nil && len(j.Suite.Only)+len(j.Suite.Scope) == 0 {
		coverage = j.Suite.Coverage
	}
	call.Args = append(slices.Concat(call.Args, coverage), "--outputFile="+inside)
	if j.Runner.Name == "jest" {
		call.Env, err = hideArguments(j, "--outputFile="+inside)
		if err != nil {
			return err
		}
	}
	if !j.Whole() {
		call.Limit = j.HangAfter()
	}
	for _, file := range selected.files {
		if !j.Canary {
			break
		}
		planted := canary
		if j.Runner.Name == "vitest" && strings.Contains(path.Base(file), "-d.") {
			planted = typeCanary
		}
		_, err := j.Plant(file, planted)
		if err != nil {
			return err
		}
	}
	j.Show(lang.Call{Words: call.Words})
	pattern := titlePattern(j)
	if pattern != "" {
		call.Args = append(call.Args, "--testNamePattern="+pattern)
		defer dropUnselected(j)
	}
	ran, err := j.Start(ctx, call)
	if err != nil {
		return err
	}
	var report jestReport
	switch {
	case json.Unmarshal(lang.Read(j.Scratch, name), &report) == nil:
		recordJest(j, report, ran)
		dropTypeCheckedCanaries(j)
	case ran.TimedOut:
		blameHang(j, ran, selected.files)
	default:
		j.Broke(ran, "")
	}
	return nil
}

// dropTypeCheckedCanaries takes out the second result that Vitest gives a planted test where it also checks types.
func dropTypeCheckedCanaries(j *lang.Job) {
	for _, word := range j.Canaries {
		planted := func(status lang.Status) func(lang.Case) bool {
			return func(c lang.Case) bool { return c.Status == status && strings.Contains(c.Name, word) }
		}
		if slices.ContainsFunc(j.Result.Cases, planted(lang.Failed)) {
			j.Result.Cases = slices.DeleteFunc(j.Result.Cases, planted(lang.Passed))
		}
	}
}

// hideArguments gives the variables with which the process that has the marker among its arguments hides them from
// tests.
func hideArguments(j *lang.Job, marker string) ([]string, error) {
	name, inside := j.ScratchFile(".cjs")
	preload := `NODE_OPTIONS="$NODE_OPTIONS "` + lang.Quote("--require "+strconv.Quote(inside))
	return []string{preload, "HUGINN_MARKER=" + lang.Quote(marker)}, j.Scratch.WriteFile(name, jestPreload, 0o600)
}

func recordJest(j *lang.Job, report jestReport, ran lang.Ran) {
	anyFailed := false
	for _, result := range report.TestResults {
		file, failed := strings.TrimPrefix(result.Name, j.Root+"/"), false
		for _, test := range result.AssertionResults {
			c := lang.Case{File: file, Status: lang.Skipped, Output: joined(test.FailureMessages, "\n")}
			c.Name = file + nest + joined(append(test.AncestorTitles, test.Title), nest)
			switch test.Status {
			case "passed":
				c.Status = lang.Passed
			case "failed":
				markFailed(&c)
				failed = true
			}
			j.Result.Add(c)
		}
		if result.Status == "failed" && !failed {
			j.Problem(loadProblem(file, result.Message))
		}
		anyFailed = anyFailed || result.Status == "failed"
	}
	if ran.ExitCode == 0 || anyFailed || len(report.TestResults) == 0 {
		return
	}
	uncaught := uncaughtError.FindString(ran.Output)
	if uncaught != "" && len(j.Tests) > 0 {
		j.BlameChosen("", uncaught)
		return
	}
	j.Problem(lang.Problem{Kind: lang.Outside, Output: ran.Output})
}

// uncaughtError matches Vitest's account of one, up to the end of its message.
var uncaughtError = regexp.MustCompile(`(Unhandled Rejection|Uncaught Exception).*\n.*`)
