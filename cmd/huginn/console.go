package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/serve"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/browser"
	"github.com/huginn-bot/huginn/internal/ui/console"
)

func (a *app) addConsole(root *cobra.Command) {
	root.AddCommand(&cobra.Command{
		Use:     "console",
		Aliases: []string{"tray"},
		GroupID: "Operate",
		Short:   "Open the web console",
		Args:    cobra.NoArgs,
		Example: `  huginn console
  HUGINN_CONSOLE_LISTEN=127.0.0.1:9000 huginn console`,
		RunE: a.withStore(func(ctx context.Context, db *store.Store, _ []string) error {
			return a.console(serve.Shared{Store: db}).Open(ctx, os.Stdout, browser.Open)
		}),
	})
}

func (a *app) console(shared serve.Shared) *console.Console {
	return &console.Console{
		Settings: a.settings,
		Store:    shared.Store,
		Intake:   shared.Intake,
		Log:      a.log,
		Masker:   a.masker,
	}
}

func (a *app) offerConsole(ctx context.Context, shared serve.Shared) error {
	a.console(shared).Offer(ctx)
	return nil
}
