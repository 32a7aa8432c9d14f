// Package testrun runs a repository's tests in the sandbox and reports on each of them. It believes
// neither an exit code nor a cache: a test has passed only if its runner said so during this run.
package testrun

import (
	"context"
	"errors"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// The runners, as config.Suite names them.
const (
	Go     = "go"
	Pytest = "pytest"
	Cargo  = "cargo"
	Vitest = "vitest"
	Jest   = "jest"
	Node   = "node"
	TAP    = "tap"
	JUnit  = "junit"
)

// Request says what to run. With neither Tests nor Files it is the whole suite, or its Scope.
// Paths are relative to the repository's root. Names and files that are not this suite's select nothing.
type Request struct {
	// Tests are named as their runner names them. A name also selects its sub-tests and parameters.
	Tests []string
	// Files are test files to run whole.
	Files []string
	// Hints are files in which Tests are looked for first.
	Hints []string
	// Canary adds randomly named tests that must fail beside the selected ones, for this run only.
	Canary bool
	// Timeout is required, and bounds the whole run.
	Timeout time.Duration
	// HangAfter is how long one test may run before it has failed as a hang. Zero is half of Timeout.
	HangAfter time.Duration
}

// Run runs tests of one suite. An error is Huginn's own trouble: whatever the repository does ends in a result.
func Run(ctx context.Context, box *sandbox.Box, suite config.Suite, request Request) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// Tree is a commit's files. *gitops.Tree is one.
type Tree interface {
	Files() ([]string, error)
	ReadFile(path string) ([]byte, error)
}

// Detect returns the configured suites if there are any, and otherwise those that it finds in the tree.
func Detect(tree Tree, configured []config.Suite) ([]config.Suite, error) {
	return nil, errors.ErrUnsupported
}

// SuiteOf returns the index of the suite that a file belongs to, or -1.
func SuiteOf(suites []config.Suite, file string) int { return -1 }

// Describe tells a model how tests run in these suites and how to name one.
func Describe(suites []config.Suite) string { return "" }

// Matches reports whether a name selects the case: as itself, or as a sub-test or parameter set of it.
func (c Case) Matches(name string) bool { return c.Name == name }

// Class is the part that a file plays in a repository.
type Class string

// The classes.
const (
	// Source is whatever is nothing else. A Rust source file may hold tests too.
	Source Class = "source"
	// TestCode is tests and their helpers.
	TestCode Class = "test"
	// TestData is fixtures, snapshots and golden files, even if they are written as code.
	TestData Class = "test_data"
	// TestSetup decides how tests are found, run or reported.
	TestSetup Class = "test_setup"
	// Manifest is a manifest or a lockfile. See SetupPart.
	Manifest Class = "manifest"
	Prose    Class = "prose"
)

// Classify tells a file's class from its path.
func Classify(file string) Class { return Source }

// SetupPart returns the test set-up within a manifest, in a form that is equal for equal settings whatever
// the layout. It is empty if there is none. A manifest that cannot be parsed is returned whole.
func SetupPart(file string, content []byte) string { return "" }

// WithSetup returns a manifest with its test set-up replaced by that of another version of it.
// Nil is an absent file. Comments and layout may be lost, so the result is for running, not for committing.
func WithSetup(file string, manifest, setupFrom []byte) []byte { return manifest }
