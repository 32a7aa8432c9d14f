package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/serve"
	"github.com/huginn-bot/huginn/internal/ui/demo"
)

func (a *app) serve() *cobra.Command {
	command := &cobra.Command{
		Use: "serve", Short: "Run the GitHub App", Args: cobra.NoArgs,
		Example: `  huginn serve
  HUGINN_GITHUB_POLL=10s huginn serve   with no public address
  huginn serve --role worker            one of many, on a shared database`,
	}
	role := command.Flags().
		String("role", string(serve.All), "web only takes webhooks in, worker only does the work, all does both")
	choices(command, "role", "all", "web", "worker")
	command.RunE = func(command *cobra.Command, _ []string) error {
		service := serve.Service{Settings: a.settings, Role: serve.Role(*role), Log: a.log, Masker: a.masker}
		service.Beside = append(service.Beside, a.offerConsole)
		return service.Run(command.Context())
	}
	return command
}

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a fix, from comment to pull request, behind a stand-in for GitHub",
		Args:  cobra.NoArgs,
		Example: `  huginn demo
  HUGINN_MODEL_URL=http://127.0.0.1:11434/v1 HUGINN_MODEL=qwen3-coder huginn demo`,
		RunE: func(command *cobra.Command, _ []string) error {
			return demo.Run(command.Context(), a.settings, os.Stdout, a.log, a.masker)
		},
	}
}
