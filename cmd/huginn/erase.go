package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

func (a *app) addErase(root *cobra.Command) {
	command := &cobra.Command{
		Use:     "erase",
		Short:   "Delete a repository's memory, promotions, past runs and copies of its files",
		GroupID: "Operate",
		Args:    cobra.NoArgs,
		Example: "  huginn erase --repo acme/shop         count what would go\n  huginn erase --repo acme/shop --yes",
	}
	name := command.Flags().String("repo", "", "a repository on GitHub, as owner/name; without it, this clone")
	meant := command.Flags().Bool("yes", false, "delete, and do not only count")
	command.RunE = a.withStore(func(ctx context.Context, db *store.Store, _ []string) error {
		repo, err := terminal.WhoseMemory(ctx, db, *name)
		if err != nil {
			return err
		}
		e, err := db.Erase(ctx, repo, *meant)
		if err != nil {
			return fmt.Errorf("nothing was erased: %w", err)
		}
		gone := strings.Join([]string{
			text.Plural(
				e.Facts,
				"fact",
			),
			text.Plural(e.Skills, "skill"),
			text.Plural(e.Dismissals, "dismissal"),
			text.Plural(e.Promotions, "promotion"),
			text.Plural(e.Runs, "run"),
		}, ", ")
		if e.Threads > 0 {
			gone += ", " + text.Plural(e.Threads, "chat thread")
		}
		if *meant {
			out.Text(fmt.Sprintf("Erased from %s: %s.", repo.Name, gone))
		} else {
			out.Text(
				fmt.Sprintf(
					"With --yes, this erases from %s for good: %s, and the copies of its files in the data folder.",
					repo.Name,
					gone,
				),
			)
		}
		if e.Kept > 0 {
			out.Text(
				fmt.Sprintf(
					"Kept: %s, under way, ended within a day, or with an open pull request.",
					text.Plural(e.Kept, "run"),
				),
			)
		}
		if !*meant {
			return nil
		}
		err = datadir.Erase(a.settings.DataDir, repo.RunRepo())
		if err != nil {
			return fmt.Errorf("the copies of its files are still in the data folder, so erase again later: %w", err)
		}
		out.Text("The copies of its files are gone from the data folder.")
		return nil
	})
	root.AddCommand(command)
}
