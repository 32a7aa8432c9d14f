package main

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/ui/browser"
	"github.com/huginn-bot/huginn/internal/ui/doctor"
	"github.com/huginn-bot/huginn/internal/ui/terminal"
	"github.com/huginn-bot/huginn/internal/ui/welcome"
)

func (a *app) setup(file *string) *cobra.Command {
	command := &cobra.Command{
		Use: "setup", Short: "Register the GitHub App and choose a model, in your browser", Args: cobra.NoArgs,
		Example: `  huginn setup
  huginn setup --config ./huginn.yml --listen 127.0.0.1:9000`,
	}
	listen := command.Flags().String("listen", "127.0.0.1:0", "where to serve its pages")
	command.RunE = func(command *cobra.Command, _ []string) error {
		// Only here may the file that is named not exist yet.
		named := cmp.Or(*file, os.Getenv("HUGINN_CONFIG"))
		if named != "" {
			_, err := os.Stat(named)
			if os.IsNotExist(err) {
				err := config.Amend(named)
				if err != nil {
					return err
				}
			}
		}
		settings, err := config.Load(*file, os.Getenv)
		if err != nil {
			return err
		}
		return welcome.Run(command.Context(), settings, *listen, os.Stdout, browser.Open)
	}
	return command
}

func (a *app) doctor() *cobra.Command {
	command := &cobra.Command{
		Use: "doctor", Short: "Check whatever Huginn depends on, and say how to mend it", Args: cobra.NoArgs,
		Example: `  huginn doctor
  huginn doctor --repo .              also try this clone's set-up and tests
  huginn doctor --repo acme/widgets   or those of a repository on GitHub`,
	}
	repo, asJSON := command.Flags().
		String("repo", "", "a clone's folder, or OWNER/NAME"),
		command.Flags().
			Bool("json", false, "print JSON")
	command.RunE = func(command *cobra.Command, _ []string) error {
		var findings []doctor.Finding
		healthy := true
		err := doctor.Doctor{Settings: a.settings, Masker: a.masker, Repo: *repo, Report: func(f doctor.Finding) {
			findings = append(findings, f)
			healthy = healthy && f.Status != doctor.Failed
			if !*asJSON {
				f.Print(os.Stdout)
			}
		}}.Examine(command.Context())
		return cmp.Or(err, answered(findings, *asJSON, func([]doctor.Finding) {}, healthy))
	}
	return command
}

func initialise() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Write a commented .huginn/config.yml from what this clone holds", Args: cobra.NoArgs,
		Example: "  huginn init && git add .huginn && git commit -m 'Set Huginn up'",
		RunE: func(command *cobra.Command, _ []string) error {
			path, err := terminal.Init(command.Context(), ".")
			if err == nil {
				fmt.Printf("Wrote %q. It counts once it is on the default branch.\n", path)
			}
			return err
		},
	}
}

func schema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema operator|repository|loop",
		Short: "Print the JSON Schema of a settings file or a loop",
		Args:  cobra.ExactArgs(1),
		ValidArgs: []string{
			"operator",
			"repository",
			"loop",
		},
		Example: "  huginn schema repository > .huginn/config.schema.json",
		RunE: func(_ *cobra.Command, args []string) error {
			schema, err := config.Schema(args[0])
			if args[0] == "loop" {
				schema = loop.Schema
				err = nil
			}
			if err == nil {
				_, err = os.Stdout.Write(schema)
			}
			return err
		},
	}
}

// version is the module's, which Go takes from git: a tag, or else the commit and its time.
func version() string {
	build, _ := debug.ReadBuildInfo()
	return strings.Trim(build.Main.Version, "()")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs, Example: "  huginn version",
		Run: func(*cobra.Command, []string) {
			fmt.Printf("huginn %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

// choices tells shells what a flag takes.
func choices(command *cobra.Command, flag string, values ...string) {
	_ = command.RegisterFlagCompletionFunc(
		flag,
		cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp),
	) // the flag is there
}
