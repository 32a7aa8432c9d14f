// Package testrun runs a repository's tests in the sandbox and reports on each of them. It believes
// neither an exit code nor a cache: a test has passed only if its runner said so during this run.
package testrun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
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

// runner is what differs from one test runner to the next.
type runner struct {
	// program is the shell command, unless the suite has its own.
	program string
	// naming shows how a test is named.
	naming string
	run    func(context.Context, *job) error
}

var javaScript = []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".snap"}

// extensions are those of the files that each runner tests. None stands for all.
var extensions = map[string][]string{
	Go: {".go"}, Pytest: {".py"}, Cargo: {".rs"}, Vitest: javaScript, Jest: javaScript, Node: javaScript, TAP: javaScript,
}

var runners = map[string]runner{
	Go:     {"go test", "TestName or TestName/sub_test", runGo},
	Pytest: {"python3 -m pytest", "tests/test_file.py::test_name or tests/test_file.py::TestClass::test_name", runPytest},
	Cargo:  {"cargo test", "module::tests::name", runCargo},
	Vitest: {"vitest run", "path/file.test.ts > group > title", runJest},
	Jest:   {"jest", "path/file.test.js > group > title", runJest},
	Node:   {"node --test-reporter=tap", "path/file.test.js > group > title", runTAP},
	TAP:    {"node", "path/file.js > title", runTAP},
	JUnit:  {"", "classname.name, as in its JUnit report", runJUnit},
}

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
	// Timeout is required, and bounds the whole run. A test that takes half of it has failed as a hang.
	Timeout time.Duration
}

func (r Request) whole() bool { return len(r.Tests)+len(r.Files) == 0 }

// Run runs tests of one suite. An error is Huginn's own trouble: whatever the repository does ends in a result.
func Run(ctx context.Context, box *sandbox.Box, suite config.Suite, request Request) (Result, error) {
	runner, known := runners[suite.Runner]
	if !known {
		return Result{}, fmt.Errorf("there is no test runner %q", suite.Runner)
	}
	suite.Dir, suite.Command = path.Clean(suite.Dir), cmp.Or(suite.Command, runner.program)
	tree, err := os.OpenRoot(box.Dir.Host)
	if err != nil {
		return Result{}, err
	}
	defer tree.Close()
	scratch, err := os.OpenRoot(box.Scratch.Host)
	if err != nil {
		return Result{}, err
	}
	defer scratch.Close()

	j := &job{Request: request, box: box, suite: suite, tree: tree, scratch: scratch, deadline: time.Now().Add(request.Timeout)}
	defer j.cleanUp()
	if err := runner.run(ctx, j); err != nil {
		return Result{}, fmt.Errorf("run %s tests: %w", suite.Runner, err)
	}
	j.judgeCanaries()
	return tidy(j.result, suite), nil
}

// maxOutput bounds what is kept of one test's or one problem's output.
const maxOutput = 4000

// tidy gives each case its id, and makes all text fit to store.
func tidy(result Result, suite config.Suite) Result {
	seen := map[string]int{}
	for i := range result.Cases {
		c := &result.Cases[i]
		c.Runner, c.Name, c.Output = suite.Runner, text.Terminal(c.Name), text.Cut(text.Terminal(c.Output), maxOutput)
		c.ID = c.Name
		if c.Package != "" && c.Package != "." {
			c.ID = c.Name + " in " + c.Package
		}
		if seen[c.ID]++; seen[c.ID] > 1 {
			c.ID += fmt.Sprintf(" (%d)", seen[c.ID])
		}
		c.Missing = distinct(c.Missing)
	}
	for i := range result.Problems {
		p := &result.Problems[i]
		p.Output, p.Missing = text.Cut(text.Terminal(p.Output), maxOutput), distinct(p.Missing)
	}
	return result
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
