package tool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// commandTool runs a shell line in the sandbox.
type commandTool struct{ *Kit }

const (
	defaultCommandTimeout = 5 * time.Minute
	// maxCommandBytes is within what Linux allows one argument.
	maxCommandBytes = 100_000
	maxOutputBytes  = 10_000
)

func (t commandTool) runCommand() agent.Tool {
	type arguments struct {
		Command string `json:"command"`
	}
	timeout := t.commandTimeout()
	description := fmt.Sprintf("Run a shell command in the repository's root, and get its exit code and output. "+
		"Each call is a new shell: cd, variables and background processes do not last. There is no network and no input, git is read-only, "+
		"and only the repository and %s keep what is written. To get a dependency, edit its manifest. The limit is %g seconds.", t.scratch, timeout.Seconds())
	return agent.NewTool("run_command", description, func(ctx context.Context, a arguments) (agent.Result, error) {
		switch {
		case strings.TrimSpace(a.Command) == "" || strings.Contains(a.Command, "\x00"):
			return agent.Result{}, agent.Refuse("run_command refused: the command is empty or holds a NUL character.")
		case len(a.Command) > maxCommandBytes:
			return agent.Result{}, agent.Refuse(
				"run_command refused: the command is too long. Put it in a script under %s with write_file, and run that.",
				t.scratch,
			)
		}
		if err := t.permit(ctx, a.Command); err != nil {
			return agent.Result{}, err
		}
		said, err := t.run(ctx, a.Command, timeout)
		return agent.Result{Text: said}, err
	})
}

func (k *Kit) commandTimeout() time.Duration {
	return cmp.Or(k.options.CommandTimeout, defaultCommandTimeout)
}

// permit may put another box in place.
func (k *Kit) permit(ctx context.Context, command string) error {
	if k.options.Permit == nil {
		return nil
	}
	return k.options.Permit(ctx, command)
}

// run reports no duration, so that the same outcome always reads the same.
func (t commandTool) run(ctx context.Context, command string, timeout time.Duration) (string, error) {
	shell := "sh"
	if t.options.Box.Has("bash") {
		shell = "bash"
	}
	var output text.Ends
	t.touched = true
	result, err := t.options.Box.Run(
		ctx,
		sandbox.Command{
			Args:     []string{shell, "-c", "--", command},
			Stdout:   &output,
			Stderr:   &output,
			Timeout:  timeout,
			Services: true,
		},
	)
	if err != nil {
		return "", err
	}
	status := fmt.Sprintf("Exit code %d.", result.ExitCode)
	if result.TimedOut {
		status = fmt.Sprintf(
			"Killed after %g seconds, with all its processes. Run less at once, such as one test, or look for an endless loop.",
			timeout.Seconds(),
		)
	}
	return status + t.showOutput(&output) + t.pointOutNewFiles(ctx), nil
}

func (t commandTool) showOutput(output *text.Ends) string {
	whole := strings.TrimRight(text.Terminal(output.String()), "\n")
	switch {
	case whole == "":
		return " No output.\n"
	case len(whole) <= maxOutputBytes:
		return "\n" + whole + "\n"
	}
	sum := sha256.Sum256([]byte(whole))
	kept := place{t.options.Box.Scratch, true, fmt.Sprintf("output-%x.txt", sum[:4])}
	what := "All of it is"
	if output.Dropped() > 0 || len(whole) > maxFileBytes {
		what = "Its first and last megabyte are"
	}
	advice := fmt.Sprintf("%s in %s: use search or read_file on that path.", what, kept)
	if err := kept.write([]byte(text.Cut(whole, maxFileBytes))); err != nil {
		advice = fmt.Sprintf("It could not be kept (%v).", err)
	}
	return fmt.Sprintf("\n%s\nThe output was cut in the middle. %s\n", text.Cut(whole, maxOutputBytes), advice)
}

// pointOutNewFiles names, once each, the new files that no file tool made.
func (t commandTool) pointOutNewFiles(ctx context.Context) string {
	const maxNamed = 20
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	changes, err := t.options.Workspace.Changes(ctx)
	if err != nil {
		return "Warning: git can no longer list the repository's changes. If this command did that, undo it.\n"
	}
	t.listed = &changes
	var names []string
	for _, change := range changes {
		if change.Kind == gitops.Added && !t.written[change.Path] && !t.pointedOut[change.Path] {
			names = append(names, change.Path)
		}
	}
	if len(names) == 0 || t.options.Uncommitted {
		return ""
	}
	insert(t.pointedOut, names)
	t.pending.PointedOut = names
	return fmt.Sprintf(
		"New files in the repository: %s. They are committed only if you name them in the \"files\" of the call that ends this stage.\n",
		enumerate(names, maxNamed),
	)
}
