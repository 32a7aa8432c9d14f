package checkout

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/tool"
	"github.com/huginn-bot/huginn/internal/tool/mcp"
)

// Toolbox is what the working tools need beyond the checkout.
type Toolbox struct {
	Servers *mcp.Servers
	// Permit applies the operator's policy to a command.
	Permit func(ctx context.Context, command string) error
	// Delegate makes the tool that starts helpers from a checkout.
	Delegate func(*Checkout) agent.Tool
	// Compare runs the same thing without the change and with it.
	Compare agent.Tool
	// OwnFiles is set if the files are a copy of a person's work tree. They decide about each write, so none is
	// refused.
	OwnFiles bool
}

// Start opens the sandbox, puts the entry's recorded edits in place, and makes the tools.
func (c *Checkout) Start(ctx context.Context, toolbox Toolbox) error {
	box, err := c.openBox(ctx)
	if err != nil {
		return err
	}
	c.Box = box
	err = c.restore()
	if err != nil {
		return fmt.Errorf("restore the uncommitted edits: %w", err)
	}
	options := tool.Options{
		Box:            c.Box,
		Workspace:      c.Workspace,
		CommandTimeout: c.run.Settings.Run.CommandTimeout,
		More:           c.moreTools(ctx, toolbox),
		Uncommitted:    toolbox.OwnFiles,
		Permit: func(ctx context.Context, command string) error {
			err := toolbox.Permit(ctx, command)
			if err != nil {
				return err
			}
			return c.refreshSetup(ctx)
		},
	}
	if !toolbox.OwnFiles {
		options.Guard = c.guard
	}
	c.Kit = tool.NewKit(options, c.run.Entry.Messages)
	return nil
}

// moreTools makes those that need more than a folder, and notes which of them the role gets without listing them.
func (c *Checkout) moreTools(ctx context.Context, toolbox Toolbox) []agent.Tool {
	listed := []agent.Tool{c.dependencies.addTool(toolbox.Permit)}
	if c.run.Name == "" { // a child has no helpers
		listed = append(listed, toolbox.Delegate(c))
	}
	if c.run.CanCompare() {
		listed = append(listed, toolbox.Compare)
	}
	if c.run.Context.SourceFiles > 0 {
		listed = append(listed, tool.RepoMap(c.Workspace, c.repo.MapCache()))
	}
	granted := append(c.skillTools(), toolbox.Servers.Tools(ctx, c.run.Stage().Role)...)
	for _, one := range granted {
		c.granted = append(c.granted, one.Spec().Name)
	}
	return append(listed, granted...)
}

// WorkingTools are those that the role lists, and those that the operator grants it. There is no way to call any other.
func (c *Checkout) WorkingTools(profile model.Profile) ([]agent.Tool, error) {
	return c.Kit.Tools(slices.Concat(c.Role.ToolsFor(profile), c.granted)...)
}

// openBox falls back on the base's dependencies, and then on none, so that a broken manifest can be mended or reviewed.
func (c *Checkout) openBox(ctx context.Context) (*sandbox.Box, error) {
	for _, commit := range []string{c.Commit, c.run.Work.Base} {
		if !c.Role.Builds() {
			break
		}
		box, err := c.repo.Installer.OpenBuilt(ctx, c.Workspace, commit)
		_, failed := errors.AsType[*sandbox.SetupError](err)
		if !failed {
			return box, err
		}
	}
	return c.repo.Installer.Bare(c.Workspace)
}

// NoteChanged has the dependencies installed again before the next command, if one of the files is a manifest.
func (c *Checkout) NoteChanged(paths ...string) {
	for _, path := range paths {
		if project.Classify(path) == project.Manifest {
			c.staleSetup = true
		}
	}
}

// refreshSetup installs what a changed manifest asks for.
func (c *Checkout) refreshSetup(ctx context.Context) error {
	if !c.staleSetup {
		return nil
	}
	err := c.UpdateLockfiles(ctx)
	if agent.Refused(err) {
		return agent.Refuse("The command did not run. %v", err)
	} else if err != nil {
		return err
	}
	c.staleSetup = false
	commit, err := c.draft(ctx)
	if err != nil {
		return err
	}
	box, err := c.repo.Installer.OpenBuilt(ctx, c.Workspace, commit)
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if ok {
		return agent.Refuse(
			"The command did not run. A manifest changed, so the dependencies were installed again, and `%s` failed:\n%s\nUntil that is mended, commands use the earlier ones.",
			failed.Command,
			failed.Output,
		)
	} else if err != nil {
		return err
	}
	c.Box = box
	c.Kit.Use(box)
	return nil
}
