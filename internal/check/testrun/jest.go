package testrun

import (
	"context"
	"encoding/json"
	"path"
	"strings"
	"time"
)

const (
	jestCanary   = `;test("NAME", () => { expect(1).toBe(2); });`
	vitestCanary = `;import * as NAME from "vitest"; NAME.test("NAME", () => { NAME.expect(1).toBe(2); });`
)

// jestReport is the JSON that both jest and vitest write.
type jestReport struct {
	TestResults []struct {
		Name, Status, Message string
		AssertionResults      []struct {
			Title, Status                   string
			AncestorTitles, FailureMessages []string
		}
	}
}

func runJest(ctx context.Context, j *job) error {
	files := jsFiles(j)
	if !j.whole() && len(files) == 0 {
		return nil
	}
	name, inside := j.scratchFile(".json")
	// With CI set, neither writes a snapshot that is missing.
	args, canary := []string{"--ci", "--json", "--bail=0", "--no-cache", "--coverage=false", "--outputFile=" + inside}, jestCanary
	if j.suite.Runner == Vitest {
		args, canary = []string{"--reporter=json", "--bail=0", "--retry=0", "--no-cache", "--coverage.enabled=false", "--outputFile=" + inside}, vitestCanary
	} else if len(files) > 0 {
		args = append(args, "--runTestsByPath")
	}
	var targets []string
	var limit time.Duration
	for _, file := range files {
		if targets, limit = append(targets, j.local(file)), j.hangAfter(); j.Canary {
			if _, err := j.plant(file, canary); err != nil {
				return err
			}
		}
	}
	if j.whole() {
		for _, scope := range j.suite.Scope {
			targets = append(targets, j.local(path.Join(j.suite.Dir, scope)))
		}
	}
	j.show(targets...)
	r, err := j.start(ctx, call{args: append(args, targets...), limit: limit})
	if err != nil {
		return err
	}
	var report jestReport
	switch {
	case json.Unmarshal(read(j.scratch, name), &report) == nil:
		recordJest(j, report, r)
	case r.TimedOut:
		jsHang(j, r, files)
	default:
		j.broke(r, "")
	}
	return nil
}

func recordJest(j *job, report jestReport, r ran) {
	anyFailed := false
	for _, result := range report.TestResults {
		file, failed := strings.TrimPrefix(result.Name, j.box.Dir.Inside+"/"), false
		for _, test := range result.AssertionResults {
			titles := append(append([]string{file}, test.AncestorTitles...), test.Title)
			c := Case{Name: strings.Join(titles, nest), File: file, Status: Skipped, Output: strings.Join(test.FailureMessages, "\n")}
			switch test.Status {
			case "passed":
				c.Status = Passed
			case "failed":
				jsFailure(&c)
				failed = true
			}
			j.result.Cases = append(j.result.Cases, c)
		}
		if result.Status == "failed" && !failed {
			j.problem(jsProblem(file, result.Message))
		}
		anyFailed = anyFailed || result.Status == "failed"
	}
	if r.ExitCode != 0 && !anyFailed && len(report.TestResults) > 0 {
		j.problem(Problem{Kind: Incomplete, Output: r.output})
	}
}
