package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/ui/author"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

// localCatalog is that of the work tree that the command runs in, so that a loop can be tried before it is committed.
func localCatalog(ctx context.Context) (dir string, here catalog.Catalog) {
	dir = "."
	clone, err := gitops.FindClone(ctx, dir)
	if err == nil {
		dir = clone.Dir
	}
	return dir, catalog.In(os.DirFS(dir))
}

func (a *app) run() *cobra.Command {
	command := &cobra.Command{
		Use:   "run NAME [words]",
		Short: "Run a loop in this clone",
		Args:  cobra.MinimumNArgs(1),
		Long:  "Run a loop as the work tree has it, on the code at HEAD. Its commits go to a new branch. With - the words are read from standard input.",
		Example: `  huginn run spec "let the parser take ranges"
  huginn run build "a word counter in Go, in tools/wc"
  huginn run audit --base origin/main`,
		ValidArgsFunction: loopNames,
	}
	base := command.Flags().String("base", "", "give the loop the change from this revision to HEAD")
	uncommitted := command.Flags().Bool("uncommitted", false, uncommittedHelp)
	asJSON, apply := command.Flags().Bool("json", false, "print JSON"), workFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		_, here := localCatalog(command.Context())
		found, err := here.Loop(strings.ToLower(args[0]))
		switch {
		case err != nil:
			return err
		case found.Kind() == loop.KindChat:
			return errors.New(`open a chat with "huginn", or take one turn with "huginn -p"`)
		case found.Commits() && slices.Contains(found.Given, loop.Repro):
			return fmt.Errorf(
				"the loop %s goes on with one of Huginn's own pull requests; ask for it there",
				found.Name,
			)
		case len(found.Given) > 0 && *base == "" && found.Kind() != loop.KindAsk:
			return fmt.Errorf("the loop %s is about a change; name what that starts from with --base", found.Name)
		case found.Commits() && len(found.Given) == 0 && *base != "":
			return fmt.Errorf("the loop %s makes commits on top of HEAD; leave out --base", found.Name)
		}
		makeTask := a.terminal().NewWork
		if *base != "" {
			makeTask = a.terminal().About
		}
		change := terminal.Change{Dir: ".", Base: *base, Uncommitted: *uncommitted}
		task, _, err := makeTask(command.Context(), found.Name, change)
		if task.Pull != nil && found.Commits() {
			task.Pull.Offer = true
			task.Pull.Into = task.Base
		}
		task.Pinned = &found
		if err == nil && len(args) > 1 {
			err = request(&task, args[1:])
		} else if task.Title == "" {
			task.Title = "The loop " + found.Name
		}
		err = errors.Join(err, apply(&task))
		if err != nil {
			return err
		}
		return a.carryOut(command.Context(), task, *asJSON)
	}
	return command
}

func loopNames(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	_, here := localCatalog(command.Context())
	if len(args) == 0 {
		names = here.Loops()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) loops() *cobra.Command {
	command := &cobra.Command{
		Use:     "loops",
		Short:   "List, check and write this clone's loops",
		Args:    cobra.NoArgs,
		Example: "  huginn loops new\n  huginn loops check",
	}
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the loops that can be run here",
		Args:    cobra.NoArgs,
		Example: "  huginn loops list --json",
	}
	asJSON := list.Flags().Bool("json", false, "print JSON")
	list.RunE = func(command *cobra.Command, _ []string) error {
		_, here := localCatalog(command.Context())
		return answered(terminal.ListLoops(here), *asJSON, out.Loops, true)
	}
	command.RunE = list.RunE
	command.AddCommand(list, &cobra.Command{
		Use: "show NAME", Short: "Print a loop's file", Args: cobra.ExactArgs(1), ValidArgsFunction: loopNames,
		Example: "  huginn loops show fix > fix.yml && mv fix.yml .huginn/loops/   to start from Huginn's own",
		RunE: func(command *cobra.Command, args []string) error {
			_, here := localCatalog(command.Context())
			_, data, err := here.Source(strings.ToLower(args[0]))
			if err == nil {
				out.Text(string(data))
			}
			return err
		},
	}, &cobra.Command{
		Use:     "check [FILE...]",
		Short:   "Check this clone's loops and roles, or the given files",
		Example: "  huginn loops check",
		RunE: func(command *cobra.Command, files []string) error {
			_, here := localCatalog(command.Context())
			if !out.CheckLoops(here, files) {
				return errNo
			}
			return nil
		},
	}, &cobra.Command{
		Use:     "new [NAME]",
		Short:   "Write a loop by answering questions",
		Args:    cobra.MaximumNArgs(1),
		Example: "  huginn loops new triage",
		RunE: func(command *cobra.Command, args []string) error {
			dir, here := localCatalog(command.Context())
			return author.Interview(command.Context(), dir, here, strings.Join(args, ""), os.Stdin, os.Stdout)
		},
	})
	return command
}
