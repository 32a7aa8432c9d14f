package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

var out = terminal.Printer{Writer: os.Stdout}

func (a *app) terminal() terminal.Terminal {
	t := terminal.Terminal{Settings: a.settings, Masker: a.masker, Log: a.log}
	t.Progress = terminal.NewProgress(os.Stderr)
	info, err := os.Stdin.Stat()
	if err == nil && info.Mode()&os.ModeCharDevice != 0 {
		t.In = os.Stdin
	}
	return t
}

// answered prints a result, and fails unless it is a yes.
func answered[T any](result T, asJSON bool, print func(T), yes bool) error {
	if asJSON {
		err := terminal.JSON(os.Stdout, result)
		if err != nil {
			return err
		}
	} else {
		print(result)
	}
	if !yes {
		return errNo
	}
	return nil
}

const (
	noHarmHelp = "the change fixes no bug: only show that it harms no test"
	repeatHelp = "for an intermittent bug: one failure in so many runs is red, and green needs them all"
)

func (a *app) fix() *cobra.Command {
	command := &cobra.Command{
		Use:   `fix "the report"`,
		Short: "Fix a bug in this clone, on a new branch",
		Args:  cobra.MinimumNArgs(1),
		Long:  "Fix a bug in this clone, starting from HEAD, and leave the work on a new branch. With - the report is read from standard input.",
		Example: `  huginn fix "parse panics on an empty file"
  gh issue view 42 | huginn fix --json -`,
	}
	asJSON, apply := command.Flags().Bool("json", false, "print JSON"), workFlags(command)
	change := terminal.Change{Dir: "."}
	command.Flags().BoolVar(&change.Uncommitted, "uncommitted", false, uncommittedHelp)
	command.RunE = func(command *cobra.Command, args []string) error {
		task, _, err := a.terminal().NewWork(command.Context(), "fix", change)
		err = cmp.Or(request(&task, args), apply(&task), err)
		if err != nil {
			return err
		}
		return a.carryOut(command.Context(), task, *asJSON)
	}
	return command
}

// workFlags are those of a command that makes a change.
func workFlags(command *cobra.Command) (apply func(*run.Task) error) {
	harmless := command.Flags().Bool("no-harm", false, noHarmHelp)
	repeat := command.Flags().Uint8("repeat", 0, repeatHelp)
	candidates := command.Flags().Uint8("candidates", 0, "try so many independent candidates, and keep the best")
	return func(task *run.Task) error {
		task.Harmless = *harmless
		task.Repeat = int(*repeat)
		if *candidates > run.MaxCandidates {
			return fmt.Errorf("--candidates takes a number up to %d", run.MaxCandidates)
		}
		task.Candidates = int(*candidates)
		return nil
	}
}

// request makes a person's words the task's.
func request(task *run.Task, args []string) error {
	report, err := readReport(args)
	title, _, _ := strings.Cut(report, "\n")
	task.Title = text.Line(title, 100)
	task.Request = run.Post{Writer: true, Text: report}
	return err
}

func (a *app) carryOut(ctx context.Context, task run.Task, asJSON bool) error {
	drive := a.terminal().Run
	if task.Pinned != nil && !task.Pinned.Speaks() && !task.Pinned.Waits() {
		drive = a.terminal().Check
	}
	ended, err := drive(ctx, task)
	if err != nil {
		return err
	}
	return answered(
		terminal.OutcomeOf(ended),
		asJSON,
		out.Outcome,
		ended.Conclusion.State == run.Done && ended.Work.Review.Shortfall() == "",
	)
}

func readReport(args []string) (string, error) {
	const maxReport = 1 << 20
	report := strings.Join(args, " ")
	if report == "-" {
		piped, err := io.ReadAll(io.LimitReader(os.Stdin, maxReport+1))
		report = string(piped)
		if err != nil || len(piped) > maxReport {
			return "", cmp.Or(err, errors.New("the report is larger than 1 MB; keep what shows the bug"))
		}
	}
	report = strings.TrimSpace(text.Clean(text.Unmarked(report)))
	if report == "" {
		return "", errors.New("the report is empty; say what goes wrong and what you expected")
	}
	return report, nil
}

func (a *app) review() *cobra.Command {
	command := &cobra.Command{
		Use: "review [words]", Short: "Review a change in this clone",
		Example: `  huginn review --uncommitted
  huginn review --base origin/main --format sarif "mind the locking" > review.sarif`,
	}
	format := command.Flags().String("format", "text", "text, json or sarif")
	asJSON := command.Flags().Bool("json", false, "short for --format json")
	choices(command, "format", "text", "json", "sarif")
	var change terminal.Change
	changeFlags(command, &change)
	command.RunE = func(command *cobra.Command, words []string) error {
		if !slices.Contains([]string{"text", "json", "sarif"}, *format) {
			return fmt.Errorf("there is no format %q; use text, json or sarif", *format)
		}
		task, leftOut, err := a.terminal().About(command.Context(), "review", change)
		if err != nil {
			return err
		}
		task.Request = run.Post{Writer: true, Text: strings.Join(words, " ")}
		ended, err := a.terminal().Run(command.Context(), task)
		if err != nil {
			return err
		}
		end := ended.Conclusion
		if end.State != run.Done {
			return errors.New(
				strings.TrimSpace("the review did not run to its end. " + end.Reason + "\n" + end.Words + end.Output),
			)
		}
		result, print := terminal.ReviewOf(ended, leftOut), out.Review
		if *format == "sarif" {
			print = func(result run.Review) { err = terminal.SARIF(os.Stdout, result) }
		}
		verdict := answered(result, *asJSON || *format == "json", print, terminal.Passes(result))
		return cmp.Or(err, verdict)
	}
	return command
}
