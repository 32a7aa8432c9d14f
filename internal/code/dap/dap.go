// Package dap runs one test under a debugger in the sandbox, and tells how things stand when it reaches a line.
//
// It speaks the Debug Adapter Protocol to each language's lang.Debugger. Errors are written for the model.
package dap

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Request says what to run and where to stop. Paths are relative to the work tree.
type Request struct {
	// Dir is the folder of the test's module or project, and File the test's file.
	Dir, File string
	// Test is its name within that file, such as TestTotal/empty or TestOrder::test_total[empty].
	Test string
	// The test stops the first time that it reaches the Line of Path, and When, if set, is true there.
	Path string
	Line int
	When string
	// Expressions are evaluated there.
	Expressions []string
	// Timeout is required, and bounds all of it.
	Timeout time.Duration
}

// Report is what was seen.
type Report struct {
	// Stack is empty if the test ended without stopping. The innermost frame comes first.
	Stack []Frame
	// Reason is set if the test stopped for another than the line, such as a panic.
	Reason string
	// Locals and Values, those of the expressions, belong to the innermost frame that is in the work tree.
	Locals, Values []Value
	// Output is what the test printed until then.
	Output string
}

// Frame is a call in progress. Its path is relative if it is in the work tree.
type Frame struct {
	Function, Path string
	Line           int
}

// Value is a variable or an expression, and what it holds or why that is not known.
type Value struct{ Name, Text string }

var errTimeout = errors.New("time-out")

// Run runs a test up to a line, and ends it there.
func Run(ctx context.Context, box *sandbox.Box, r Request) (Report, error) {
	limited, cancel := context.WithTimeoutCause(ctx, r.Timeout, errTimeout)
	defer cancel()
	report, err := run(limited, box, r)
	if err != nil && limited.Err() != nil {
		err = context.Cause(limited)
		if errors.Is(err, errTimeout) {
			err = fmt.Errorf(
				"the test was killed after %g seconds, before the debugger had an answer. Look for an endless loop, or stop at an earlier line",
				r.Timeout.Seconds(),
			)
		}
	}
	return report, err
}

func run(ctx context.Context, box *sandbox.Box, r Request) (Report, error) {
	err := Unavailable(box, r.File)
	if err != nil {
		return Report{}, err
	}
	debugger := DebuggerOf(r.File)
	plan, err := prepare(ctx, box, debugger, r)
	if err != nil {
		return Report{}, err
	}
	process, err := box.Start(sandbox.Command{
		Args: plan.Adapter, Dials: plan.Dials, Services: true,
		Timeout: r.Timeout + time.Minute, // ctx ends it first
	})
	if err != nil {
		return Report{}, err
	}
	defer process.Close()
	defer context.AfterFunc(ctx, func() { process.Close() })()
	s := newSession(debugger, process, box.Dir.Inside)
	report, err := s.debug(r, plan)
	if errors.Is(err, errStopped) {
		return report, fmt.Errorf("%s stopped: %s\n%s", debugger.Program, process.Ending(), s.printed())
	}
	s.disconnect()
	return report, err
}
