// Package proof decides whether a change is proven, from test runs that it made itself.
package proof

import "time"

// Verdict is what the runs showed. The values are a stored format.
type Verdict string

// The verdicts.
const (
	Proven        Verdict = "proven"
	NoHarm        Verdict = "no_harm"
	NoTestApplies Verdict = "no_test_applies"
	NotReproduced Verdict = "not_reproduced"
	Unproven      Verdict = "unproven"
	Environment   Verdict = "environment"
)

// Proof is the record of what ran and what it showed. All its text is plain, and may hold the repository's words.
type Proof struct {
	Verdict Verdict `json:"verdict"`
	// Reason says why in a sentence, and Next what to do about it.
	Reason string `json:"reason"`
	Next   string `json:"next,omitempty"`

	Base string `json:"base"`
	Head string `json:"head"`
	// The proof holds for any two commits with these trees.
	BaseTree string `json:"base_tree"`
	HeadTree string `json:"head_tree"`

	// Tests went from red to green, or were meant to.
	Tests []string `json:"tests,omitempty"`
	// Failure is the failing assertion at the base, in a few lines.
	Failure string   `json:"failure,omitempty"`
	Runs    []Run    `json:"runs,omitempty"`
	Remarks []Remark `json:"remarks,omitempty"`
}

// Run is one row of the table of what ran. Repeats share a row.
type Run struct {
	// What is a few words, such as "named tests" or "whole suite".
	What    string `json:"what"`
	Commit  string `json:"commit"`
	Command string `json:"command"`
	// Outcome is a few words, such as "failed 3 of 3 times" or "41 passed, 1 skipped".
	Outcome string        `json:"outcome"`
	Took    time.Duration `json:"took_ns"`
}

// Remark is one thing that a reader should know.
type Remark struct {
	// Kind is a stable name for programs, such as "newly_failing".
	Kind string `json:"kind"`
	// Blocks is set if the remark alone keeps the change from being proven.
	Blocks  bool   `json:"blocks"`
	Summary string `json:"summary"`
	// Items are the names of tests, files or lines.
	Items []string `json:"items,omitempty"`
	// Detail is output or a diff, already cut to a few thousand bytes.
	Detail string `json:"detail,omitempty"`
}
