// Package lint runs linters in the sandbox and tells which of their diagnostics a change introduced.
package lint

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// Request says what to lint.
type Request struct {
	// Files are the touched files, relative to the repository's root. Absent ones are passed over.
	Files []string
	// Own are the repository's linters, which run beside the built-in ones.
	Own []config.Linter
	// Timeout is required, and bounds each linter.
	Timeout time.Duration
}

// Report is what the linters said about the requested files.
type Report struct {
	Diagnostics []Diagnostic
	Passes      []Pass
}

// Pass is one start of one linter.
type Pass struct {
	Linter, Command string
	Took            time.Duration
	// Trouble is set if the linter is missing, crashed or ran out of time. Its silence then means nothing.
	Trouble string
}

// Diagnostic is one complaint.
type Diagnostic struct {
	Linter, Rule, Path string
	Line               int
	Message            string
	// Bug is set for a likely bug, as opposed to a matter of style.
	Bug bool
	// code is the text of the line, by which the diagnostic is known when lines move.
	code string
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s:%d: %s (%s)", d.Path, d.Line, d.Message, strings.TrimSpace(d.Linter+" "+d.Rule))
}

// Run lints files. An error is Huginn's own trouble; a linter's is in its Pass.
func Run(ctx context.Context, box *sandbox.Box, request Request) (Report, error) {
	root, err := os.OpenRoot(box.Dir.Host)
	if err != nil {
		return Report{}, err
	}
	defer root.Close()
	files := slices.DeleteFunc(slices.Clone(request.Files), func(file string) bool {
		info, err := root.Lstat(file)
		return err != nil || !info.Mode().IsRegular()
	})
	var report Report
	for _, call := range calls(root.FS(), files, request.Own) {
		pass, found, err := call.run(ctx, box, request.Timeout)
		if err != nil {
			return Report{}, err
		}
		report.Passes = append(report.Passes, pass)
		call.excuse(root.FS(), found)
		for _, complaint := range found {
			d := call.diagnostic(complaint, box.Dir.Inside)
			if !slices.Contains(files, d.Path) {
				continue
			}
			d.code = line(root, d.Path, d.Line)
			if !slices.Contains(report.Diagnostics, d) {
				report.Diagnostics = append(report.Diagnostics, d)
			}
		}
	}
	return report, nil
}

func line(root *os.Root, file string, number int) string {
	info, err := root.Lstat(file)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := fs.ReadFile(root.FS(), file)
	lines := bytes.Split(content, []byte("\n"))
	if number >= 1 && number <= len(lines) {
		return string(bytes.TrimSpace(lines[number-1]))
	}
	return ""
}

// call is one start of a linter.
type call struct {
	linter, dir, command string
	parse                func(stdout, stderr []byte) ([]lang.Complaint, error)
	excused              func(tree fs.FS) []string
}

// excuse takes the complaints that are no bug in this project for matters of style.
func (c call) excuse(tree fs.FS, found []lang.Complaint) {
	hasBug := slices.ContainsFunc(found, func(said lang.Complaint) bool { return said.Bug })
	if c.excused == nil || !hasBug {
		return
	}
	excused := c.excused(tree)
	for i, said := range found {
		found[i].Bug = said.Bug && !slices.Contains(excused, said.Message)
	}
}

// diagnostic makes a complaint safe to show, and its path relative to the work tree.
func (c call) diagnostic(said lang.Complaint, workTree string) Diagnostic {
	file := strings.TrimPrefix(said.Path, "file://")
	if path.IsAbs(file) {
		file = strings.TrimPrefix(file, workTree+"/")
	} else {
		file = path.Join(c.dir, file)
	}
	return Diagnostic{
		Linter: c.linter, Rule: text.Line(said.Rule, 80), Path: file, Line: said.Line,
		Message: text.Line(said.Message, 300), Bug: said.Bug,
	}
}

func (c call) run(ctx context.Context, box *sandbox.Box, timeout time.Duration) (Pass, []lang.Complaint, error) {
	var stdout, stderr bytes.Buffer
	result, err := box.Run(
		ctx,
		sandbox.Command{Args: sandbox.Shell(c.command), Dir: c.dir, Stdout: &stdout, Stderr: &stderr, Timeout: timeout},
	)
	if err != nil {
		return Pass{}, nil, err
	}
	pass := Pass{Linter: c.linter, Command: c.command, Took: result.Took}
	found, err := c.parse(stdout.Bytes(), stderr.Bytes())
	switch {
	case result.TimedOut:
		pass.Trouble = "it ran out of time"
	case result.ExitCode == sandbox.NotFound || bytes.Contains(stderr.Bytes(), []byte("no such command")):
		pass.Trouble = "it is not installed"
	case err != nil || result.ExitCode != 0 && len(found) == 0:
		pass.Trouble = "it failed: " + text.Line(stderr.String(), 200)
	}
	return pass, found, nil
}

// Introduced returns the diagnostics of head that the base did not have, wherever their lines or files have moved.
func Introduced(base, head []Diagnostic) []Diagnostic {
	base, head = slices.Clone(base), slices.Clone(head)
	for _, same := range []func(a, b Diagnostic) bool{
		func(a, b Diagnostic) bool { return a.code == b.code },
		func(a, b Diagnostic) bool { return a.Path == b.Path && a.Message == b.Message },
	} {
		head = slices.DeleteFunc(head, func(d Diagnostic) bool {
			i := slices.IndexFunc(
				base,
				func(old Diagnostic) bool { return old.Linter == d.Linter && old.Rule == d.Rule && same(old, d) },
			)
			if i >= 0 {
				base = slices.Delete(base, i, i+1)
			}
			return i >= 0
		})
	}
	return head
}
