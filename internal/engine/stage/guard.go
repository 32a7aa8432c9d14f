package stage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/tool/policy"
)

// peoplesOwn reports whether a path decides what CI or Huginn may do, or is a folder above one that does.
func peoplesOwn(path string) bool {
	path = strings.ToLower(path) + "/"
	return path == ".github/" || strings.HasPrefix(path, ".github/workflows/") || strings.HasPrefix(path, ".huginn/")
}

// frozen reports whether a file holds the failing test, and may not be changed in this stage.
func (w *Worker) frozen(path string) bool {
	red, made := w.Work.Red, w.Stage().Produces
	if w.Merge != nil && slices.Contains(w.Merge.Conflicts, path) {
		return false
	}
	forFinding := slices.ContainsFunc(w.Work.Regressions, func(r run.Regression) bool { return slices.Contains(r.Files, path) })
	return made == loop.Change && forFinding || red != nil && slices.Contains(red.Files, path) && (made == loop.Change || made == loop.Stub || made == loop.Regression)
}

func (w *Worker) guard(path string, before, after []byte) error {
	switch {
	case w.Origin.Seat != nil: // the person decides about their own files
	case peoplesOwn(path):
		if after != nil {
			w.desk.proposed[path] = after
		}
		return errors.New("only people change workflows and Huginn's settings. Go on without it: your proposal is shown to the maintainers")
	case w.frozen(path) && !bytes.Equal(prover.Refreeze(path, before, after), after):
		redo := ""
		if w.canRedoTest() {
			redo = "; if the test itself is wrong, call redo_test"
		}
		return fmt.Errorf("the tests in %s were seen to fail and are frozen. Put further tests in another file%s", path, redo)
	}
	return nil
}

// permit applies the operator's policy to a command, and readies the dependencies for it.
func (w *Worker) permit(ctx context.Context, command string) error {
	if err := w.applyPolicy(ctx, command); err != nil {
		return err
	}
	return w.refreshSetup(ctx)
}

// applyPolicy refuses a command, or holds it for a writer, if the operator's policy says so.
func (w *Worker) applyPolicy(ctx context.Context, command string) error {
	class, why := policy.Classify(command, w.Policy.Allow)
	approved, decided := w.Entry.Decided[run.ApprovalRequest{Command: command}.Subject()]
	switch mode := w.Policy.Policy; {
	case class == policy.Dangerous:
		return agent.Refuse("Refused: %s.", why)
	case class == policy.Safe, mode == "sandbox", approved:
	case decided:
		return agent.Refuse("Refused: a maintainer rejected this command. Find another way.")
	case mode == "allowlist":
		return agent.Refuse("Refused: %s, and only listed commands run here. Use the file tools, or the project's usual build and test commands.", why)
	case mode == "ask":
		return w.pause(ctx, run.ApprovalRequest{Command: command, Reason: "The model wants to run a command that is not on the list: " + why + ".", Approvals: 1})
	default:
		return w.judge(ctx, command)
	}
	return nil
}

// judge asks a model about a command. Anything but a plain yes is a no.
func (w *Worker) judge(ctx context.Context, command string) error {
	guess := (len(role.Judge) + len(command)) / 4
	if err := w.allow(ctx, guess); err != nil {
		return err
	}
	reply, err := w.model(ctx, "summary", "judge").Reply(ctx, agent.Request{
		Messages: []agent.Message{{Role: agent.RoleSystem, Text: role.Judge}, {Role: agent.RoleUser, Text: w.Masker.Mask(command)}},
		OnUsage:  w.afford,
		OnLoss:   func(lost agent.Usage) error { return w.charge(ctx, lost) },
	})
	if err != nil {
		return err
	}
	if reply.Usage.Total() == 0 {
		reply.Usage.Prompt = guess
	}
	if err := w.charge(ctx, reply.Usage); err != nil {
		return err
	}
	if !strings.EqualFold(strings.Trim(reply.Text, " \n\"*."), "allow") {
		return agent.Refuse("Refused by the operator's judge: %s", text.Line(reply.Text, 300))
	}
	return nil
}

// refreshSetup installs what a changed manifest asks for.
func (w *Worker) refreshSetup(ctx context.Context) error {
	d := w.desk
	if !d.staleSetup {
		return nil
	}
	d.staleSetup = false
	tree, err := w.snapshot(ctx, nil)
	if err != nil {
		return err
	}
	commit, err := w.draft(ctx, tree)
	if err != nil {
		return err
	}
	box, err := w.Site.Installer.OpenBuilt(ctx, d.workspace, commit)
	if failed, ok := errors.AsType[*sandbox.SetupError](err); ok {
		return agent.Refuse("The command did not run. A manifest changed, so the dependencies were installed again, and `%s` failed:\n%s\nUntil that is mended, commands use the earlier ones.", failed.Command, failed.Output)
	} else if err != nil {
		return err
	}
	d.box = box
	d.kit.Use(box)
	return nil
}
