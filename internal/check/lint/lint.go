// Package lint runs linters in the sandbox and tells which of their diagnostics a change introduced.
//
// Lint the head first. Only if it has diagnostics, lint the base with Request.ForBase and pass both to Introduced.
package lint

import (
	"context"
	"errors"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Request says what to lint.
type Request struct {
	// Files are the touched files, relative to the repository's root. Absent ones are passed over.
	Files []string
	// Own are the repository's linters, which run beside the built-in ones.
	Own []config.Linter
	// Only, if set, names the linters to run.
	Only []string
	// Timeout is required, and bounds each linter.
	Timeout time.Duration
}

// ForBase narrows the request to the linters that found something at head.
// Renamed maps a file's path at head to its path at the base.
func (r Request) ForBase(head Report, renamed map[string]string) Request { return r }

// Report is what the linters said about the requested files.
type Report struct {
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	Passes      []Pass       `json:"passes,omitempty"`
}

// Pass is one start of one linter.
type Pass struct {
	Linter  string        `json:"linter"`
	Command string        `json:"command"`
	Took    time.Duration `json:"took_ns"`
	// Trouble is set if the linter is missing, crashed or ran out of time. Its silence then means nothing.
	Trouble string `json:"trouble,omitempty"`
}

// Diagnostic is one complaint.
type Diagnostic struct {
	Linter  string `json:"linter"`
	Rule    string `json:"rule"`
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Bug is set for a likely bug, as opposed to a matter of style.
	Bug bool `json:"bug"`
	// Code is the text of the line, by which the diagnostic is known when lines move.
	Code string `json:"code,omitempty"`
}

// Run lints files. An error is Huginn's own trouble; a linter's is in its Pass.
func Run(ctx context.Context, box *sandbox.Box, request Request) (Report, error) {
	return Report{}, errors.ErrUnsupported
}

// Introduced returns the diagnostics of head that the base did not have, wherever their lines have moved.
// Renamed maps a file's path at head to its path at the base.
func Introduced(base, head []Diagnostic, renamed map[string]string) []Diagnostic { return head }
