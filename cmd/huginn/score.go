package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/export"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/store"
)

func (a *app) addScore(root *cobra.Command) {
	runs, _, _ := root.Find([]string{"runs"}) // it has been added
	analyze := a.analyze()
	runs.AddCommand(analyze, a.export())
	root.AddCommand(a.refine())

	asked, otherwise := root.Flags().Bool("runs", false, "print the scorecard, as huginn runs analyze does"), root.RunE
	root.RunE = func(command *cobra.Command, args []string) error {
		if *asked {
			return analyze.RunE(command, args)
		}
		return otherwise(command, args)
	}
}

// filterFlags are those that choose runs.
func filterFlags(command *cobra.Command) (chosen func(context.Context) score.Filter) {
	var filter score.Filter
	command.Flags().
		StringArrayVar(&filter.Repos, "repo", nil, "only the runs in this `OWNER/NAME`, or in the clone at this path")
	command.Flags().StringVar(&filter.Model, "model", "", "only the runs of this model")
	command.Flags().StringVar(&filter.Loop, "loop", "", "only the runs of this loop")
	days := command.Flags().Uint16("days", 0, "only the runs that ended in the last so many days")
	return func(ctx context.Context) score.Filter {
		for i, repo := range filter.Repos {
			filter.Repos[i] = storedName(ctx, repo)
		}
		if *days > 0 {
			filter.Since = time.Now().AddDate(0, 0, -int(*days))
		}
		return filter
	}
}

// storedName gives a clone's path as its runs have it. A path starts with a dot or a slash, which no owner does.
func storedName(ctx context.Context, repo string) string {
	if strings.HasPrefix(repo, ".") || filepath.IsAbs(repo) {
		clone, err := gitops.FindClone(ctx, repo)
		if err == nil {
			return clone.Dir
		}
	}
	return repo
}

func (a *app) analyze() *cobra.Command {
	command := &cobra.Command{
		Use:     "analyze",
		Aliases: []string{"analyse"},
		Short:   "Print the scorecard: what was proven and merged, its cost, and what went wrong",
		Args:    cobra.NoArgs,
		Example: `  huginn runs analyze --repo acme/shop --days 30
  huginn runs analyze --json | jq .causes`,
	}
	filter := filterFlags(command)
	command.RunE = a.withStore(func(ctx context.Context, db *store.Store, _ []string) error {
		card, err := learn.NewScores(db, a.log).Scorecard(ctx, filter(ctx))
		if err != nil {
			return err
		}
		asJSON, _ := command.Flags().GetBool("json") // it is inherited, so `huginn --runs` has none
		return answered(card, asJSON, out.Scorecard, true)
	})
	return command
}

func (a *app) export() *cobra.Command {
	command := &cobra.Command{
		Use:   "export",
		Short: "Print runs' conversations as JSON Lines for fine-tuning, with secrets masked",
		Args:  cobra.NoArgs,
		Example: `  huginn runs export --outcome merged > train.jsonl
  huginn runs export --outcome any --labels --days 7 > last-week.jsonl`,
	}
	filter, labels := filterFlags(
		command,
	), command.Flags().
		Bool("labels", false, "add each conversation's run, stage and outcome as metadata")
	outcome := command.Flags().String("outcome", string(export.Done), "which work: done, merged or any")
	command.RunE = a.withStore(func(ctx context.Context, db *store.Store, _ []string) error {
		wanted, err := export.ParseOutcome(*outcome)
		if err != nil {
			return err
		}
		written, err := export.Export{
			Filter:  filter(ctx),
			Outcome: wanted,
			Labels:  *labels,
			Masker:  a.masker,
		}.Write(
			ctx,
			learn.NewScores(db, a.log),
			os.Stdout,
		)
		if err == nil {
			fmt.Fprintln(os.Stderr, written)
		}
		return err
	})
	return command
}
