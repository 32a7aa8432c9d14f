package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
)

func (a *app) runs() *cobra.Command {
	command := &cobra.Command{
		Use: "runs", Short: "List runs, newest first", Args: cobra.NoArgs,
		Example: `  huginn runs --limit 10
  huginn runs --json | jq '.[] | select(.merged)'`,
	}
	asJSON := command.PersistentFlags().Bool("json", false, "print JSON")
	limit := command.Flags().Uint16("limit", 1000, "the most runs to list")
	command.RunE = a.withStore(func(ctx context.Context, db *store.Store, _ []string) error {
		rows, err := db.Ledger.Runs(ctx, int(*limit))
		if err != nil {
			return err
		} else if *asJSON {
			return terminal.JSON(os.Stdout, rows)
		}
		out.Runs(rows)
		return nil
	})
	command.AddCommand(&cobra.Command{
		Use:     "show ID",
		Short:   "Print a run's journal",
		Args:    cobra.ExactArgs(1),
		Example: "  huginn runs show k3x   the start of an id is enough",
		RunE: a.withStore(func(ctx context.Context, db *store.Store, args []string) error {
			row, err := db.Ledger.Run(ctx, args[0])
			if err != nil {
				return err
			}
			records, err := db.Journals.Records(ctx, row.ID)
			if err != nil {
				return err
			} else if !*asJSON {
				return out.Journal(row, records)
			}
			return terminal.JSON(os.Stdout, struct {
				store.Row
				Events []run.Record `json:"events"`
			}{row, records})
		}),
	})
	return command
}

func (a *app) withStore(do func(context.Context, *store.Store, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		// A reader that stops early, such as head, would end the process and leave a private cluster running.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		db, err := store.Open(command.Context(), a.settings, a.log)
		if err != nil {
			return err
		}
		err = do(command.Context(), db, args)
		write, ok := errors.AsType[*os.PathError](err)
		if ok && errors.Is(write, syscall.EPIPE) {
			err = errNo
		}
		return errors.Join(err, db.Close())
	}
}
