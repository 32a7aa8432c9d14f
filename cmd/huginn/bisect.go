package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

func (a *app) bisect() *cobra.Command {
	command := &cobra.Command{
		Use:   "bisect [TEST...]",
		Short: "Find the commit that broke a test, with no model or database",
		Long: "Run a failing test at earlier commits, and name the one since which it fails. The test need not be " +
			"committed. Without a name, it is the changed test that fails. Nothing in the clone is changed.",
		Example: `  huginn bisect
  huginn bisect tests/test_price.py::test_total
  huginn bisect TestTotal --fails-at v1.2.0
  huginn bisect --command 'python repro.py'`,
	}
	request := terminal.BisectRequest{Dir: "."}
	flags := command.Flags()
	asJSON := flags.Bool("json", false, "print JSON")
	repeat := flags.Uint8("repeat", 0, "for an intermittent bug: one failure in so many runs counts")
	flags.StringVar(&request.Head, "head", "HEAD", "the commit from which to search back")
	flags.StringVar(&request.TestsFrom, "tests-from", "", "take the test from this revision, not the work tree")
	flags.StringVar(&request.FailsAt, "fails-at", "", "for a test that passes: find what mended it since this revision")
	flags.StringVar(&request.Command, "command", "", "a shell command that fails, in place of a test")
	flags.DurationVar(&request.Timeout, "timeout", terminal.DefaultBisectTimeout, "how long to search")
	command.RunE = func(command *cobra.Command, tests []string) error {
		if request.Timeout <= 0 {
			return errors.New("--timeout takes a time such as 10m")
		}
		if request.Command != "" && len(tests) > 0 {
			return errors.New("give either a test's name or --command")
		}
		request.Tests = tests
		request.Repeat = int(*repeat)
		found, err := a.terminal().Bisect(command.Context(), request)
		if err != nil {
			return err
		}
		return answered(found, *asJSON, out.Bisection, found.Commit != nil)
	}
	return command
}
