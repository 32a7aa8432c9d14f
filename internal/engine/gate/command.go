package gate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// commandCheck runs a shell command in a clean checkout of the head, with the run's documents in $HUGINN_DOCUMENTS.
type commandCheck struct {
	line      string
	repo      *datadir.Repo
	checkTime func() error
}

func (c commandCheck) Examine(ctx context.Context, r *run.Run) (run.Event, error) {
	err := c.checkTime()
	if err != nil {
		return nil, err
	}
	workspace, err := c.repo.Checkout(ctx, "gate", r.Work.Head)
	if err != nil {
		return nil, err
	}
	box, err := c.repo.Installer.OpenBuilt(ctx, workspace, r.Work.Head)
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if ok {
		return run.Judged{Reason: "The set-up command `" + failed.Command + "` failed.", Output: failed.Output}, nil
	}
	if err != nil {
		return nil, err
	}
	for name, content := range r.Work.Documents {
		err := os.WriteFile(path.Join(box.Scratch.Host, string(name)), []byte(content+"\n"), 0o600)
		if err != nil {
			return nil, err
		}
	}
	var output text.Ends
	ran, err := box.Run(ctx, sandbox.Command{
		Args:     sandbox.Shell(c.line),
		Env:      []string{"HUGINN_DOCUMENTS=" + box.Scratch.Inside, "HUGINN_BASE=" + r.ChangeBase()},
		Stdout:   &output,
		Stderr:   &output,
		Timeout:  r.Settings.Run.CommandTimeout,
		Services: true,
	})
	if err != nil {
		return nil, err
	}
	outcome := fmt.Sprint("ended with exit code ", ran.ExitCode)
	if ran.TimedOut {
		outcome = "ran out of time"
	}
	return run.Judged{
		Holds:  ran.ExitCode == 0,
		Reason: fmt.Sprintf("The check `%s` %s.", text.Line(c.line, 200), outcome),
		Output: role.Prose(output.String()),
	}, nil
}

func (commandCheck) Objection(r *run.Run) *run.Setback { return judgedWrong(r) }
