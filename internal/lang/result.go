package lang

import (
	"slices"
	"time"
)

// Result is what one run of a suite saw. Its text is valid UTF-8 without NUL or colour.
type Result struct {
	// Cases may hold more than was asked for, since some runners can only select whole files.
	Cases []Case `json:"cases,omitempty"`
	// Problems are whatever kept tests from giving a result. Without any, the run was complete.
	Problems []Problem `json:"problems,omitempty"`
	Canary   Canary    `json:"canary,omitempty"`
	// ExitCodeOnly is set if a whole command had to count as one test.
	ExitCodeOnly bool `json:"exit_code_only,omitempty"`
	// FailedBuilds are the steps that failed before the tests, which ran all the same.
	FailedBuilds []Failure `json:"failed_builds,omitempty"`
	// Command is a shell line that runs the same tests from the repository's root.
	Command string        `json:"command"`
	Took    time.Duration `json:"took_ns"`
}

// Failure is a step that failed, as a line for the repository's root, with what it printed.
type Failure struct {
	Line   string `json:"line"`
	Output string `json:"output"`
}

// Named returns the cases that a test's name selects.
func (r Result) Named(name string) []Case {
	return slices.DeleteFunc(slices.Clone(r.Cases), func(c Case) bool { return !c.Matches(name) })
}

// Case is one test, sub-test or parameter set.
type Case struct {
	// ID is unique in the repository and the same in every run. Tests that share a name are numbered.
	ID string `json:"id"`
	// Name is the runner's name for the test, without line numbers. It can be given in Request.Tests.
	Name   string `json:"name"`
	Runner string `json:"runner"`
	// Naming is the runner's.
	Naming *Naming `json:"-"`
	// File, where known, and Package are relative to the repository's root.
	// Package is set where a name is only unique within a package or a program.
	File    string `json:"file,omitempty"`
	Package string `json:"package,omitempty"`
	Status  Status `json:"status"`
	// WholeProgram is set for a test that is all of a program, so that no one function holds it.
	WholeProgram bool `json:"whole_program,omitempty"`
	// Cause is set for a failure.
	Cause Cause `json:"cause,omitempty"`
	// Missing is set if the test failed by using names or modules that are not there.
	Missing []string `json:"missing,omitempty"`
	// Faults names each part that failed, for a test that goes on after a failure.
	Faults []string `json:"faults,omitempty"`
	// Output is a failure's message and what the test printed, or the reason for a skip, in a few thousand bytes.
	Output string `json:"output,omitempty"`
}

// Status is how a test ended.
type Status string

// The statuses. A test that is marked as expected to fail is skipped, whatever it does.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Cause is why a test failed.
type Cause string

// The causes.
const (
	Assertion Cause = "assertion"
	// Panic is a panic or an uncaught exception.
	Panic Cause = "panic"
	Hang  Cause = "hang"
	// Exit means that the process ended, with whatever exit code, while the test ran.
	Exit Cause = "exit"
	// Fixture is an error before or after the test itself.
	Fixture Cause = "fixture"
	// Dependency means that the test needs a third-party module that is not installed.
	Dependency Cause = "dependency"
)

// Problem is a file, a package or a whole run that did not give all its results.
type Problem struct {
	Kind Kind `json:"kind"`
	// File and Package are as in Case. If both are empty, the problem is the whole run's.
	File    string `json:"file,omitempty"`
	Package string `json:"package,omitempty"`
	// Missing is set for MissingName. Names are bare ("weighted"), and modules are as they were imported.
	Missing []string `json:"missing,omitempty"`
	Output  string   `json:"output,omitempty"`
	// Tests names those that were kept from running, where the runner knows them without a build.
	Tests []string `json:"tests,omitempty"`
}

// Kind sorts problems by what should be done about them.
type Kind string

// The kinds of problem.
const (
	// MissingName means that code did not build or load because it uses names that the project does not have.
	MissingName Kind = "missing_name"
	Syntax      Kind = "syntax"
	// Build is any other error of the project's while building or loading: a type error, an exception on import.
	Build Kind = "build"
	// Environment is a missing program or dependency, or a runner that crashed or wrote no report.
	Environment Kind = "environment"
	// Incomplete means that the run ended early, or that its report is unreadable or does not add up.
	Incomplete Kind = "incomplete"
	// Outside means that every test was reported, and the run then failed outside any of them.
	Outside Kind = "outside"
	// TimedOut means that Request.Timeout was over before the tests were.
	TimedOut Kind = "timed_out"
)

// Canary is what became of the tests that were added in order to fail.
type Canary string

// What can become of a canary.
const (
	// NoCanary means that none was asked for, or that the runner or the file allows none.
	NoCanary Canary = ""
	// CanaryFailed is the good outcome.
	CanaryFailed Canary = "failed"
	// CanarySilent means that one passed, was skipped or was never reported: the run's passes prove nothing.
	CanarySilent Canary = "silent"
)

// Add records cases.
func (r *Result) Add(cases ...Case) { r.Cases = append(r.Cases, cases...) }

// MaxOutput bounds what is kept of one test's or one problem's output.
const MaxOutput = 4000
