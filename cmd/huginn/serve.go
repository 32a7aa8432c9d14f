package main

import (
	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/serve"
)

func (a *app) serve() *cobra.Command {
	command := &cobra.Command{Use: "serve", Short: "Run the GitHub App", Args: cobra.NoArgs}
	role := command.Flags().String("role", string(serve.All), "web only takes webhooks in, worker only does the work, all does both")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return serve.Service{Settings: a.settings, Role: serve.Role(*role), Log: a.log, Masker: a.masker}.Run(command.Context())
	}
	return command
}
