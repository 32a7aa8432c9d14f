package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

func (a *app) backup() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Save the database to a file, while Huginn runs", Args: cobra.ExactArgs(1),
		Example: `  huginn backup huginn-$(date +%F).gz
  huginn backup - | ssh vault 'cat > huginn.gz'`,
		RunE: func(command *cobra.Command, args []string) error {
			var rows int64
			err := create(args[0], func(out *os.File) (err error) {
				rows, err = store.Backup(command.Context(), a.settings, out)
				return err
			})
			if err == nil {
				fmt.Fprintf(
					os.Stderr,
					"Saved %s. The settings and the App's key are not in it.\n",
					text.Plural(int(rows), "row"),
				)
			}
			return err
		},
	}
}

// create has a file written for its owner alone. An older one by that name stays until the new one is whole.
func create(path string, write func(*os.File) error) error {
	if path == "-" {
		return write(os.Stdout)
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a file; give a file's name, or - for standard output", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	err = errors.Join(write(draft), draft.Sync(), draft.Close())
	if err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func (a *app) restore() *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Read a backup into an empty database", Args: cobra.ExactArgs(1),
		Example: `  huginn restore huginn.gz
  huginn backup - | HUGINN_DATABASE_URL=postgres://huginn@db/huginn huginn restore -`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			in := os.Stdin
			if args[0] != "-" {
				in, err = os.Open(args[0])
				if err != nil {
					return err
				}
				defer in.Close()
			}
			rows, err := store.Restore(command.Context(), a.settings, in)
			if err == nil {
				fmt.Fprintf(os.Stderr, "Restored %s.\n", text.Plural(int(rows), "row"))
			}
			return err
		},
	}
}
