package dap

import (
	"context"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// DebuggerOf gives the debugger for a file's language, or nil.
func DebuggerOf(file string) *lang.Debugger {
	language := known.LanguageOf(file)
	if language != nil {
		return language.Debugger
	}
	return nil
}

// Debugs reports whether the box can debug a file.
func Debugs(box *sandbox.Box, file string) bool { return Unavailable(box, file) == nil }

// Unavailable says why the box cannot debug a file. It is nil if it can.
func Unavailable(box *sandbox.Box, file string) error {
	var reason string
	language := known.LanguageOf(file)
	switch {
	case language == nil:
		reason = "it is in no language that Huginn knows"
	case language.Debugger == nil:
		reason = "Huginn has none for " + language.Name
	case !box.HasSockets():
		reason = "this sandbox allows no sockets"
	case !box.Has(language.Debugger.Program):
		reason = language.Debugger.Program + " is not installed"
	default:
		return nil
	}
	return fmt.Errorf("there is no debugger for %s here: %s. Print what you need, and use run_command", file, reason)
}

// prepare plans a debugger's start, and builds the test if the plan asks for that.
func prepare(ctx context.Context, box *sandbox.Box, debugger *lang.Debugger, r Request) (lang.DebugPlan, error) {
	plan, err := debugger.Plan(lang.DebugTarget{
		Root: box.Dir.Inside, Scratch: box.Scratch.Inside, Dir: r.Dir, File: r.File, Test: r.Test,
	})
	if err != nil || plan.Build == nil {
		return plan, err
	}
	var said strings.Builder
	build := sandbox.Command{Args: plan.Build, Dir: r.Dir, Stdout: &said, Stderr: &said, Timeout: r.Timeout}
	switch result, err := box.Run(ctx, build); {
	case err != nil:
		return plan, err
	case result.TimedOut:
		<-ctx.Done() // whose time began earlier
		return plan, ctx.Err()
	case result.ExitCode != 0:
		return plan, fmt.Errorf("the test does not build:\n%s", text.Cut(said.String(), maxOutputBytes))
	}
	return plan, nil
}
