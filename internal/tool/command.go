package tool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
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
		"and only the repository and %s keep what is written. The limit is %g seconds.", t.scratch, timeout.Seconds())
	return agent.NewTool("run_command", description, func(ctx context.Context, a arguments) (agent.Result, error) {
		err := t.admit(ctx, "run_command", a.Command)
		if err != nil {
			return agent.Result{}, err
		}
		said, err := t.run(ctx, a.Command, timeout)
		return agent.Result{Text: said}, err
	})
}

// admit refuses a tool's shell line if it cannot run, or may not.
func (k *Kit) admit(ctx context.Context, tool, command string) error {
	switch {
	case strings.TrimSpace(command) == "" || strings.Contains(command, "\x00"):
		return agent.Refuse("%s refused: the command is empty or holds a NUL character.", tool)
	case len(command) > maxCommandBytes:
		const advice = "Put it in a script under %s with write_file, and run that."
		return agent.Refuse("%s refused: the command is too long. "+advice, tool, k.scratch)
	}
	return k.permit(ctx, command)
}

// shell gives the arguments that run a line.
func (k *Kit) shell(command string) []string {
	if k.options.Box.Has("bash") {
		return []string{"bash", "-c", "--", command}
	}
	return []string{"sh", "-c", "--", command}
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
	var output text.Ends
	t.touched = true
	result, err := t.options.Box.Run(
		ctx,
		sandbox.Command{
			Args:     t.shell(command),
			Stdout:   &output,
			Stderr:   &output,
			Timeout:  timeout,
			Services: true,
			Servers:  t.running,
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
	said := status + t.showOutput(&output)
	if result.ExitCode != 0 {
		said += offlineAdvice(said)
	}
	return said + backgroundTools(t).news() + t.pointOutNewFiles(ctx), nil
}

// offlineAdvice is for a package manager that could not download anything.
func offlineAdvice(output string) string {
	complaints := known.Gather(func(t *lang.Toolchain) []string { return t.Machine.Offline })
	if !slices.ContainsFunc(complaints, func(complaint string) bool { return strings.Contains(output, complaint) }) {
		return ""
	}
	return "Commands have no network. To get a package, call add_dependency if you have it, or edit the manifest.\n"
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
	err := kept.write([]byte(text.Cut(whole, maxFileBytes)))
	if err != nil {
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
