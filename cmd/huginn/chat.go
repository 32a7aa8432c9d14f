package main

import (
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/repl"
)

// addChat makes the bare command a chat. Outside a clone it still shows help, however wrong the settings are.
func (a *app) addChat(root *cobra.Command) {
	flags := root.Flags()
	words := flags.StringP(
		"prompt",
		"p",
		"",
		"take one turn of a chat, and print the reply; - reads the request from standard input",
	)
	resume := flags.String("resume", "", "go on with this clone's last chat, or with --resume ID another")
	flags.Lookup("resume").NoOptDefVal = repl.Latest
	root.SetArgs(joinResume(os.Args[1:]))
	permissions := flags.String(
		"permissions",
		"",
		"ask before each write to your work tree, or auto to write without asking",
	)
	choices(root, "permissions", "ask", "auto")
	root.Example += "\n  huginn           chat about the clone that you are in"

	var chat repl.Chat
	var outside error
	loadSettings := root.PersistentPreRunE
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		if command == root {
			chat.Clone, outside = gitops.FindClone(command.Context(), ".")
			if outside != nil && flags.NFlag() == 0 {
				return nil
			}
		}
		return loadSettings(command, args)
	}
	root.RunE = func(command *cobra.Command, args []string) error {
		mode, known := map[string]string{"": a.settings.DiffReviewMode, "ask": "always", "auto": "never"}[*permissions]
		switch {
		case outside != nil && (flags.Changed("prompt") || flags.Changed("resume") || flags.Changed("permissions")):
			return errors.New("a chat works in a git clone, and this folder is in none")
		case outside != nil:
			return command.Help()
		case !known:
			return errors.New(text.Unknown("--permissions", *permissions, []string{"ask", "auto"}))
		case len(args) > 0, flags.Changed("resume") && *resume == "":
			return errors.New(`write a request as -p "your request", and a chat's id as --resume ID`)
		}
		chat.Settings = a.settings
		chat.Masker = a.masker
		chat.Resume = *resume
		chat.Settings.DiffReviewMode, chat.Log = mode, func(out io.Writer) *slog.Logger { return newLog(a.settings.Log, out) }
		if !flags.Changed("prompt") {
			return chat.Converse(command.Context())
		}
		done, err := chat.Once(command.Context(), *words)
		if err == nil && !done {
			return errNo
		}
		return err
	}
}

// joinResume keeps the id in `huginn --resume ID` from being taken for a subcommand, as it is after a flag whose value
// is optional.
func joinResume(args []string) []string {
	i := slices.Index(args, "--resume")
	if i < 0 || i+1 == len(args) || !strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[i+1], "-") {
		return args
	}
	return slices.Concat(args[:i], []string{"--resume=" + args[i+1]}, args[i+2:])
}
