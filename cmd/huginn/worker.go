package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/serve"
	"github.com/huginn-bot/huginn/internal/serve/nats"
	"github.com/huginn-bot/huginn/internal/text"
)

func (a *app) addWorker(root *cobra.Command) {
	command := &cobra.Command{
		Use: "worker", Short: "Take jobs from NATS, and publish their results", GroupID: "Operate",
		Example: `  huginn worker --nats nats://127.0.0.1:4222
  NATS_URL=tls://user:password@nats.example.com huginn worker   keeps the password out of ps`,
		// Cobra's own complaints would repeat a misplaced URL, with its password.
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("worker takes no arguments; give the server with --nats URL")
			}
			return nil
		},
	}
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		complaint, _, _ := strings.Cut(err.Error(), "://")
		complaint, _, _ = strings.Cut(complaint, "=")
		return errors.New(complaint)
	})
	servers := command.Flags().
		String("nats", "", "the server's `URL`, or several with commas between them (default $NATS_URL)")
	credsFile := command.Flags().String("nats-creds", "", "a .creds `file` (default $NATS_CREDS)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.work(
			command.Context(),
			cmp.Or(*servers, os.Getenv("NATS_URL")),
			cmp.Or(*credsFile, os.Getenv("NATS_CREDS")),
		)
	}
	root.AddCommand(command)
}

func (a *app) work(ctx context.Context, servers, credsFile string) error {
	if servers == "" {
		return errors.New(
			"give the server with --nats URL or NATS_URL; for a worker without NATS, run `huginn serve --role worker`",
		)
	}
	access, err := nats.ReadAccess(servers, credsFile)
	if err != nil {
		return err
	}
	a.masker = text.NewMasker(append(a.settings.Secrets(), access.Secrets()...)...)
	a.log = newLog(a.settings.Log, masked{os.Stderr, a.masker})
	worker, err := nats.Connect(ctx, access, a.log, a.masker)
	if err != nil {
		return err
	}
	defer worker.Close()
	service := serve.Service{
		Settings: a.settings,
		Role:     serve.Worker,
		Log:      a.log,
		Masker:   a.masker,
		Hidden:   []string{credsFile},
		Watch:    worker.Watch,
	}
	service.Beside = append(service.Beside, worker.Run)
	return service.Run(ctx)
}
