// Package testrun runs a repository's tests in the sandbox and reports on each of them. It believes no cache, and
// an exit code only where there is nothing else: a test has passed if its runner said so during this run.
package testrun

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// Run runs tests of one suite, whose Build has run. An error is Huginn's own trouble: whatever the repository
// does ends in a result.
func Run(ctx context.Context, box *sandbox.Box, suite lang.Suite, request lang.Request) (lang.Result, error) {
	runner := known.Runner(suite.Runner)
	if runner == nil {
		return lang.Result{}, fmt.Errorf("there is no test runner %q", suite.Runner)
	}
	tree, err := os.OpenRoot(box.Dir.Host)
	if err != nil {
		return lang.Result{}, err
	}
	defer tree.Close()
	scratch, err := os.OpenRoot(box.Scratch.Host)
	if err != nil {
		return lang.Result{}, err
	}
	defer scratch.Close()

	j := &lang.Job{
		Request: request, Suite: suite, Runner: runner, Explain: known.Explain, WithCanary: known.WithCanary,
		Tree: tree, Scratch: scratch, Root: box.Dir.Inside, ScratchDir: box.Scratch.Inside,
	}
	j.Shell = shell(box, j, time.Now().Add(request.Timeout))
	defer j.CleanUp()
	err = runner.Run(ctx, j)
	if err != nil {
		return lang.Result{}, fmt.Errorf("run %s tests: %w", suite.Runner, err)
	}
	addOutsideFailure(j)
	judgeCanaries(j)
	return tidy(j.Result, suite, box), nil
}

func shell(
	box *sandbox.Box,
	j *lang.Job,
	deadline time.Time,
) func(context.Context, string, time.Duration) (lang.Ran, error) {
	tests := &counter{job: j}
	return func(ctx context.Context, line string, limit time.Duration) (lang.Ran, error) {
		timeout := max(time.Until(deadline), time.Millisecond)
		if limit > 0 {
			timeout = min(timeout, limit)
		}
		printed := &output{results: j.Runner.ResultLines, see: tests.see}
		stopCounting := tests.report()
		defer stopCounting()
		result, err := box.Run(ctx, sandbox.Command{
			Args:     sandbox.Shell(line),
			Dir:      j.Suite.Dir,
			Stdout:   printed,
			Stderr:   printed,
			Timeout:  timeout,
			Services: true,
		})
		j.Result.Took += result.Took
		return lang.Ran{ExitCode: result.ExitCode, TimedOut: result.TimedOut, Output: printed.end()}, err
	}
}

// addOutsideFailure records that the whole suite's command failed, if nothing in its report says why.
func addOutsideFailure(j *lang.Job) {
	anyFailed := slices.ContainsFunc(j.Result.Cases, func(c lang.Case) bool { return c.Status == lang.Failed })
	if j.Whole() && j.Failed != nil && len(j.Result.Cases) > 0 && !anyFailed && len(j.Result.Problems) == 0 {
		j.Problem(lang.Problem{Kind: lang.Outside, Output: j.Failed.Output})
	}
}

// judgeCanaries takes the planted tests out of the result, and records whether each was reported as failing.
func judgeCanaries(j *lang.Job) {
	for _, word := range j.Canaries {
		planted := func(c lang.Case) bool { return strings.Contains(c.Name, word) }
		reported := slices.ContainsFunc(j.Result.Cases, planted)
		spared := slices.ContainsFunc(
			j.Result.Cases,
			func(c lang.Case) bool { return planted(c) && c.Status != lang.Failed },
		)
		switch {
		case !reported && (j.CanaryMayBeAbsent || len(j.Result.Cases) == 0): // without a pass, there is none to doubt
		case !reported && j.LostCanary(word):
		case !reported || spared:
			j.Result.Canary = lang.CanarySilent
		case j.Result.Canary == lang.NoCanary:
			j.Result.Canary = lang.CanaryFailed
		}
		j.Result.Cases = slices.DeleteFunc(j.Result.Cases, planted)
	}
}

// tidy gives each case its id, and makes all text fit to store.
func tidy(result lang.Result, suite lang.Suite, box *sandbox.Box) lang.Result {
	seen := map[string]int{}
	for i := range result.Cases {
		c := &result.Cases[i]
		c.Runner = suite.Runner
		c.Name = lang.Steady(text.Terminal(c.Name))
		c.Output = Fitted(c.Output, box)
		c.ID = c.Name
		if c.Package != "" && c.Package != "." {
			c.ID += " in " + c.Package
		}
		if suite.Label != "" {
			c.ID += " (" + suite.Label + ")"
		}
		seen[c.ID]++
		if seen[c.ID] > 1 {
			c.ID += fmt.Sprintf(" (%d)", seen[c.ID])
		}
		c.Missing = lang.Distinct(c.Missing)
	}
	for i := range result.Problems {
		p := &result.Problems[i]
		p.Output, p.Missing = Fitted(p.Output, box), lang.Distinct(p.Missing)
	}
	Bind(&result)
	return result
}

// Bind gives each case its runner's way of naming tests, which is not stored with it.
func Bind(result *lang.Result) {
	for i := range result.Cases {
		result.Cases[i].Naming = &known.Runner(result.Cases[i].Runner).Naming
	}
}

// Fitted makes output fit to store. It gives paths from the repository's root, since those of the sandbox mean
// nothing to a reader.
func Fitted(output string, box *sandbox.Box) string {
	if output == "" {
		return ""
	}
	root := box.Dir.Inside + "/"
	output = strings.ReplaceAll(strings.ReplaceAll(output, "file://"+root, ""), root, "")
	return text.Cut(text.Terminal(output), lang.MaxOutput)
}

// Step runs a build or a check, and returns nil if it succeeds.
func Step(ctx context.Context, box *sandbox.Box, step lang.Step, timeout time.Duration) (*lang.Failure, error) {
	var output text.Ends
	var input io.Reader // some tools act differently on a pipe, even an empty one
	if step.Input != "" {
		input = strings.NewReader(step.Input)
	}
	line := lang.FromRoot(step.Dir, step.Line)
	result, err := box.Run(ctx, sandbox.Command{
		Args:     sandbox.Shell(step.Line),
		Dir:      step.Dir,
		Stdin:    input,
		Stdout:   &output,
		Stderr:   &output,
		Timeout:  timeout,
		Services: true,
	})
	if err != nil || result.ExitCode == 0 {
		return nil, err
	}
	if result.TimedOut {
		fmt.Fprintf(&output, "\nIt was killed after %v.", timeout)
	}
	return &lang.Failure{Line: line, Output: Fitted(output.String(), box)}, nil
}
