package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/bench"
	"github.com/huginn-bot/huginn/internal/learn/refine"
	"github.com/huginn-bot/huginn/internal/store"
)

func (a *app) refine() *cobra.Command {
	command := &cobra.Command{
		Use:               "refine LOOP",
		Short:             "Propose edits to a loop, from the figures of its runs",
		GroupID:           "In a clone",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: loopNames,
		Long:              "Print a diff for a loop's file, and on standard error the figures behind it. It changes nothing, and exits with 1 if it has no edit.",
		Example: `  huginn refine fix
  huginn refine fix | git apply
  huginn refine fix --repo acme/shop --pull`,
	}
	named := command.Flags().
		String("repo", "", "go by the runs in this `OWNER/NAME` (default those in this clone and its origin)")
	pull := command.Flags().Bool("pull", false, "open a pull request, for the loop as the default branch has it")
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.MarkFlagsMutuallyExclusive("pull", "json")
	command.RunE = a.withStore(func(ctx context.Context, db *store.Store, args []string) error {
		name, repos := strings.ToLower(args[0]), []string{storedName(ctx, *named)}
		if *named == "" {
			clone, err := gitops.FindClone(ctx, ".")
			if err != nil {
				return errors.New("this is no clone; run this in one, or name a repository with --repo")
			}
			repos = []string{bench.NameOf(ctx, clone), clone.Dir}
		}
		if *pull {
			return a.refineOnGitHub(ctx, db, name, repos)
		}
		_, here := localCatalog(ctx)
		proposal, err := refine.Propose(ctx, here, name, learn.NewScores(db, a.log), repos...)
		if err != nil {
			return err
		}
		return answered(proposal, *asJSON, func(p refine.Proposal) {
			fmt.Fprintln(os.Stderr, p.Text())
			fmt.Print(p.Diff) // as it is, for git; the loop's parser has refused control characters
		}, proposal.Diff != "")
	})
	return command
}

// refineOnGitHub opens a pull request in the first of the repositories.
func (a *app) refineOnGitHub(ctx context.Context, db *store.Store, name string, repos []string) error {
	err := a.settings.CheckGitHub()
	if err != nil {
		return err
	}
	github, err := api.New(a.settings.GitHub, a.masker)
	if err != nil {
		return err
	}
	found, err := github.Find(ctx, repos[0])
	if err != nil {
		return err
	}
	repo, err := github.Repo(ctx, found)
	if err != nil {
		return err
	}
	told, err := repo.Propose(ctx, func() (_ api.Proposal, err error) {
		var p refine.Proposal
		unread := repo.Catalog(
			ctx,
			a.settings.Organisation,
			func(s catalog.Catalog) { p, err = refine.Propose(ctx, s, name, learn.NewScores(db, a.log), repos...) },
		)
		err = cmp.Or(unread, err)
		if err != nil {
			return api.Proposal{}, err
		}
		out.Text(p.Text())
		if p.Diff == "" {
			return api.Proposal{}, errNo
		}
		return api.Proposal{Name: p.Name(), Path: p.Path, Content: p.Content, Title: p.Title(), Body: p.Markdown()}, nil
	})
	if err == nil {
		out.Text("\n" + told)
	}
	return err
}
