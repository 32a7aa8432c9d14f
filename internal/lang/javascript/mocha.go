package javascript

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed mocha_reporter.cjs
var mochaReporter []byte

// mochaEvent is what the reporter writes.
type mochaEvent struct {
	Event, File, Output string
	Titles              []string
}

func runMocha(ctx context.Context, j *lang.Job) error {
	selected, err := selectFiles(ctx, j)
	if err == nil {
		selected.files, err = withoutOtherRunners(ctx, j, selected.files)
	}
	if err != nil || selected.empty() {
		return err
	}
	reporter, reporterInside := j.ScratchFile(".cjs")
	report, reportInside := j.ScratchFile(".jsonl")
	j.LiveReport = report
	err = j.Scratch.WriteFile(reporter, mochaReporter, 0o600)
	if err != nil {
		return err
	}
	call := lang.Call{
		Args:  []string{"--reporter", reporterInside},
		Words: selected.words(j),
		Env:   []string{"HUGINN_REPORT=" + lang.Quote(reportInside)},
	}
	canary := lang.RandomName()
	if j.Canary {
		call.Env = append(call.Env, "HUGINN_CANARY="+canary)
	}
	if !j.Whole() {
		call.Limit = j.HangAfter()
	}
	j.Show(lang.Call{Words: call.Words})
	ran, err := j.Start(ctx, call)
	if err != nil {
		return err
	}
	planted := recordMocha(j, lang.Read(j.Scratch, report), ran)
	if planted {
		j.Canaries = append(j.Canaries, canary)
	}
	return nil
}

// withoutOtherRunners drops the files that the suite's arguments leave out and that import another test framework.
// Mocha would load them all the same, and then wait for their tests without reporting any.
func withoutOtherRunners(ctx context.Context, j *lang.Job, chosen []string) ([]string, error) {
	importsOther := func(file string) bool { return frameworkOf(lang.Read(j.Tree, file)) != "" }
	if len(j.Suite.Targets) == 0 || !slices.ContainsFunc(chosen, importsOther) {
		return chosen, nil
	}
	targets, err := targetFiles(ctx, j)
	isOthers := func(file string) bool { return importsOther(file) && !slices.Contains(targets, file) }
	return slices.DeleteFunc(chosen, isOthers), err
}

// recordMocha reports whether the reporter found a place for the canary. It has none when files run in parallel.
func recordMocha(j *lang.Job, report []byte, ran lang.Ran) (planted bool) {
	var running *lang.Case
	ended := false
	for line := range bytes.Lines(report) {
		var e mochaEvent
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		file := strings.TrimPrefix(e.File, j.Root+"/")
		if file == e.File && file != "" && !path.IsAbs(file) {
			file = path.Join(j.Suite.Dir, file)
		}
		c := lang.Case{Name: strings.Join(append([]string{file}, e.Titles...), nest), File: file, Output: e.Output}
		switch e.Event {
		case "planted":
			planted = true
		case "start":
			running = &c
		case "end":
			ended = true
		case "hook": // the tests after it never run
			j.Problem(lang.Problem{Kind: lang.Build, File: file, Output: c.Name + "\n" + e.Output})
		case "pass":
			c.Status = lang.Passed
		case "skip":
			c.Status = lang.Skipped
		case "fail":
			markFailed(&c)
		}
		if c.Status != "" {
			running = nil
			addMochaCase(j, c)
		}
	}
	recordMochaEnd(j, running, ended, ran)
	return planted
}

// addMochaCase takes back a pass if the same test goes on to fail, as one does that calls done twice.
func addMochaCase(j *lang.Job, c lang.Case) {
	last := len(j.Result.Cases) - 1
	if last >= 0 && c.Status == lang.Failed && j.Result.Cases[last].Name == c.Name &&
		strings.Contains(c.Output, "done() called multiple") {
		j.Result.Cases[last] = c
		return
	}
	j.Result.Add(c)
}

func recordMochaEnd(j *lang.Job, running *lang.Case, ended bool, ran lang.Ran) {
	switch {
	case ended:
	case running != nil:
		running.Status = lang.Failed
		running.Cause = lang.Exit
		running.Output = ran.Output
		if ran.TimedOut {
			running.Cause = lang.Hang
		}
		j.Result.Add(*running)
		j.Problem(lang.Problem{Kind: lang.Incomplete, Output: "The run ended in " + running.Name + "."})
	case ran.TimedOut, ran.ExitCode == lang.NotFound:
		j.Broke(ran, "")
	case len(j.Result.Cases) == 0:
		j.Problem(loadProblem("", ran.Output))
	default:
		j.Problem(lang.Problem{Kind: lang.Incomplete, Output: ran.Output})
	}
}
