package lang

import "encoding/json"

// Debugger is what differs from one adapter of the Debug Adapter Protocol to the next.
type Debugger struct {
	Program      string
	Installation Installation
	Plan         func(DebugTarget) (DebugPlan, error)

	// TestKeywords is a regular expression for what stands before a test's name, at the start of a line.
	TestKeywords string
	// TestExample shows how a test is named.
	TestExample string
	// Greeting starts output that is the debugger's own.
	Greeting string
	// MadeUpPrefix starts the names of variables that a compiler or a runner has added.
	MadeUpPrefix string
	// Opaque is a regular expression for a value that shows no content. Its group is the name of the type.
	Opaque string
}

// DebugTarget is a test to run in a debugger.
type DebugTarget struct {
	// Root is the work tree and Scratch a folder for temporary files, both as the sandbox shows them.
	Root, Scratch string
	// Dir is the folder of the test's module or project, and File the test's file. Both are relative to Root.
	Dir, File string
	// Test is its name within that file.
	Test string
}

// DebugPlan is how a debugger is started for one test.
type DebugPlan struct {
	// Build, if set, runs first, in the target's Dir.
	Build   []string
	Adapter []string
	// Dials is set if the adapter connects to $HUGINN_PEER, and does not talk on its standard streams.
	Dials bool
	// Launch holds the arguments of the launch request, which the protocol leaves to each adapter.
	Launch any
	// Configuration holds the adapter's own requests, which are sent before the breakpoint is set.
	Configuration []DebugRequest
}

// DebugRequest is a request to a debug adapter.
type DebugRequest struct {
	Command   string
	Arguments json.RawMessage
}
