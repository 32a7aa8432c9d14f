package testrun

import (
	"slices"
	"time"
)

// Result is what one Run saw. It is a stored format, and its text is valid UTF-8 without NUL or colour.
type Result struct {
	// Cases may hold more than was asked for, since some runners can only select whole files.
	Cases []Case `json:"cases,omitempty"`
	// Problems are whatever kept tests from giving a result. Without any, the run was complete.
	Problems []Problem `json:"problems,omitempty"`
	Canary   Canary    `json:"canary,omitempty"`
	// Command is a shell line that runs the same tests from the repository's root.
	Command string        `json:"command"`
	Took    time.Duration `json:"took_ns"`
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
	// File, where known, and Package are relative to the repository's root.
	// Package is a Go package's folder or a cargo target's main file, and otherwise empty.
	File    string `json:"file,omitempty"`
	Package string `json:"package,omitempty"`
	Status  Status `json:"status"`
	// Cause is set for a failure.
	Cause Cause `json:"cause,omitempty"`
	// Missing is set if the test failed by using names that the project does not have.
	Missing []string `json:"missing,omitempty"`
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
	// Incomplete means that the run ended early or failed outside any test, or that its report does not add up.
	Incomplete Kind = "incomplete"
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
