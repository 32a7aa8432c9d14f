// Huginn is a GitHub App that fixes bugs, and proves it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// errNo is the error of a command that worked, and has printed an answer other than yes.
var errNo = errors.New("no")

func main() {
	sandbox.Helper()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := new(app)
	switch err := a.root().ExecuteContext(ctx); {
	case errors.Is(err, errNo):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "huginn:", text.Terminal(a.masker.Mask(err.Error())))
		os.Exit(2)
	}
}

// app is what every subcommand is given.
type app struct {
	settings config.Operator
	masker   *text.Masker
	log      *slog.Logger
}

func (a *app) root() *cobra.Command {
	var file string
	root := &cobra.Command{
		Use: "huginn", Short: "Huginn fixes bugs, and proves it.", SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) (err error) {
			a.settings, err = config.Load(file, os.Getenv)
			a.masker = text.NewMasker(a.settings.Secrets()...)
			a.log = slog.New(slog.NewTextHandler(masked{os.Stderr, a.masker}, nil))
			return err
		},
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.PersistentFlags().StringVar(&file, "config", "", "the operator's huginn.yml (default $HUGINN_CONFIG, or ~/.config/huginn/huginn.yml)")
	root.AddCommand(a.serve(), a.fix(), a.verify(), a.review(), a.runs(), a.demo())
	return root
}

// masked keeps secrets out of the log, which is written a line at a time.
type masked struct {
	io.Writer
	masker *text.Masker
}

func (m masked) Write(line []byte) (int, error) {
	_, err := io.WriteString(m.Writer, m.masker.Mask(string(line)))
	return len(line), err
}
