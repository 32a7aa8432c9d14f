package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/steer"
	"github.com/huginn-bot/huginn/internal/ui/tui"
)

func (a *app) addTUI(root *cobra.Command) {
	root.AddCommand(&cobra.Command{
		Use: "tui [ID]", Short: "Watch and steer runs in the terminal", GroupID: "Operate", Args: cobra.MaximumNArgs(1),
		Example: `  huginn tui       all runs, live; ? lists the keys
  huginn tui k3x   one run; the start of its id is enough`,
		PreRunE: func(*cobra.Command, []string) error { return tui.CheckTerminal() },
		RunE: a.withStore(func(ctx context.Context, db *store.Store, args []string) error {
			cockpit := steer.Frontend{
				User: permit.Operator("The cockpit"), Store: db, Caps: a.settings.Caps, Masker: a.masker,
			}
			return tui.Cockpit{Frontend: cockpit, DataDir: a.settings.DataDir}.Show(ctx, strings.Join(args, ""))
		}),
	})
}
