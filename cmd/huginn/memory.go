package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/learn/memory"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

func (a *app) addMemory(root *cobra.Command) {
	command := &cobra.Command{
		Use: "memory", Short: "Read and change what is known of repositories", GroupID: "Operate", Args: cobra.NoArgs,
		Example: "  huginn memory list --repo acme/shop\n  huginn memory add \"Money is in cents.\"",
	}
	name := command.PersistentFlags().
		String("repo", "", "a repository on GitHub, as owner/name; without it, add and forget mean this clone")

	list := &cobra.Command{
		Use:     "list",
		Short:   "List facts and skills",
		Args:    cobra.NoArgs,
		Example: "  huginn memory list --json",
	}
	asJSON := list.Flags().Bool("json", false, "print JSON")
	list.RunE = a.withStore(func(ctx context.Context, db *store.Store, _ []string) error {
		all, err := terminal.AllKnown(ctx, db, *name)
		if err != nil {
			return err
		}
		return answered(all, *asJSON, out.Known, true)
	})
	command.RunE = list.RunE
	command.Flags().AddFlagSet(list.Flags())

	export := &cobra.Command{
		Use:     "export [FOLDER]",
		Short:   "Print everything as JSON, or write the skills into a folder as SKILL.md files",
		Args:    cobra.MaximumNArgs(1),
		Example: "  huginn memory export > memory.json\n  huginn memory export --repo acme/shop .agents/skills",
		RunE: a.withStore(func(ctx context.Context, db *store.Store, args []string) error {
			all, err := terminal.AllKnown(ctx, db, *name)
			if err != nil {
				return err
			} else if len(args) == 0 {
				return terminal.JSON(out, all)
			}
			return out.ExportSkills(all, args[0])
		}),
	}

	add := &cobra.Command{
		Use:     `add "a fact"`,
		Short:   "Have later runs told something",
		Args:    cobra.MinimumNArgs(1),
		Example: `  huginn memory add --repo acme/shop "Money is in cents."`,
		RunE: a.withStore(func(ctx context.Context, db *store.Store, args []string) error {
			fact, err := memory.New(store.ToldFact, a.masker.Mask(strings.Join(args, " ")), "", "the terminal")
			if err != nil {
				return err
			}
			repo, err := terminal.WhoseMemory(ctx, db, *name)
			if err == nil {
				err = db.Knowledge.Remember(ctx, repo, fact)
			}
			if err == nil {
				out.Text(fmt.Sprintf("Remembered for %s, as %s.", repo.Name, fact.ID))
			}
			return err
		}),
	}

	forget := &cobra.Command{
		Use:     "forget ID|SKILL...",
		Short:   "Delete facts or skills",
		Args:    cobra.MinimumNArgs(1),
		Example: "  huginn memory forget --repo acme/shop k3xq7m2a4d",
		RunE: a.withStore(func(ctx context.Context, db *store.Store, args []string) error {
			repo, err := terminal.WhoseMemory(ctx, db, *name)
			for i := 0; err == nil && i < len(args); i++ {
				err = db.Knowledge.Forget(ctx, repo.Key, text.Clean(args[i]))
				if errors.Is(err, store.ErrNotFound) {
					err = fmt.Errorf(
						"%s has no fact or skill %q; `huginn memory list` shows whose it is, and --repo names that",
						repo.Name,
						args[i],
					)
				} else if err == nil {
					out.Text("Forgotten: " + args[i])
				}
			}
			return err
		}),
	}
	command.AddCommand(list, add, forget, export)
	root.AddCommand(command)
}
