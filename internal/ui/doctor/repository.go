package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// repository does to the default branch what a run would do before it asks a model.
func (d *Doctor) repository(ctx context.Context) {
	if d.Repo == "" || d.data == nil {
		return
	}
	s, host, commit, err := d.fetch(ctx)
	if err != nil {
		d.found(
			"repository",
			Failed,
			err.Error(),
			"Give --repo the folder of a clone, or OWNER/NAME of a repository on which the App is installed.",
		)
		return
	}
	defer s.Close()
	tree, err := s.Mirror.Tree(commit)
	var defaults config.Defaults
	if err == nil && host.Defaults != nil {
		defaults, err = host.Defaults(ctx)
	}
	if err != nil {
		d.failed("repository", err)
		return
	}
	layers := project.Layers(tree.ReadFile, d.Settings.Run, defaults)
	settings, err := layers.Load()
	if err != nil {
		d.found("repository", Failed, err.Error(), "Mend the file, and commit it.")
		return
	}
	s.Trust(commit, settings)
	d.found("repository", OK, fmt.Sprintf("%s at %.7s", d.Repo, commit), "")

	d.origins(tree, layers)
	d.grant(s.Installer.Access)
	d.commands(tree, settings)
	notes, err := s.Installer.Notes(ctx, commit)
	failed, ok := errors.AsType[*sandbox.SetupError](err)
	if ok {
		d.found(
			"set-up",
			Failed,
			"`"+failed.Command+"` failed:\n"+text.Cut(failed.Output, 1500),
			"Install what it lacks on this machine, or give the right commands as `setup` in .huginn/config.yml.",
		)
		return
	} else if err != nil {
		d.failed("set-up", err)
		return
	} else if notes != nil {
		d.found("set-up", Warning, strings.Join(notes, "\n"), "Mend that if the tests depend on it.")
	} else {
		d.found("set-up", OK, "the dependencies are there", "")
	}
	d.tests(ctx, s, commit)
}

// commands shows each of the project's commands, and where it came from.
func (d *Doctor) commands(tree *gitops.Tree, settings config.Repository) {
	const maxShown = 60
	read, err := project.Read(tree, settings)
	if err != nil {
		d.failed("commands", err)
		return
	}
	var lines []string
	for _, command := range read.Commands() {
		lines = append(
			lines,
			fmt.Sprintf("%s: %s (from %s)", command.Purpose, text.Line(command.Line, 300), command.Source),
		)
	}
	if len(lines) > maxShown {
		lines = append(lines[:maxShown], fmt.Sprintf("and %d more", len(lines)-maxShown))
	}
	if lines != nil {
		d.found("commands", OK, strings.Join(lines, "\n"), "")
	}
	notes := slices.Concat(read.Unreadable, read.Notes)
	if len(notes) > 0 {
		d.found(
			"commands",
			Warning,
			strings.Join(notes, "\n"),
			"Mend that, or give the commands in .huginn/config.yml, if the tests depend on it.",
		)
	}
}

func (d *Doctor) tests(ctx context.Context, s *datadir.Repo, commit string) {
	const remedy = "Say how they run under `tests` in .huginn/config.yml. `huginn init` writes one."
	suites, err := s.Prover().Survey(ctx, commit)
	if err != nil {
		d.failed("tests", err)
	} else if suites == nil {
		d.found("tests", Failed, "none were found, so nothing could be proven", remedy)
	}
	for _, suite := range suites {
		said := suite.Command + ": " + suite.Outcome + "\n" + suite.Output
		switch {
		case suite.Passed == 0:
			d.found("tests", Failed, said, remedy)
		case suite.Output != "":
			d.found(
				"tests",
				Warning,
				said,
				"A proof lists these apart. If they pass outside the sandbox, they may need `env` or `services` in .huginn/config.yml.",
			)
		default:
			d.found("tests", OK, said, "")
		}
	}
}

var fullName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

func (d *Doctor) fetch(ctx context.Context) (s *datadir.Repo, host stage.Host, commit string, err error) {
	repo, host, ref, err := d.locate(ctx)
	if err != nil {
		return nil, host, "", err
	}
	s, err = engine.Open(ctx, d.data, repo, host)
	if err != nil {
		return nil, host, "", err
	}
	commits, err := s.Mirror.Fetch(ctx, host.Remote, ref)
	if err != nil {
		return nil, host, "", errors.Join(err, s.Close())
	}
	return s, host, commits[0], nil
}

func (d *Doctor) locate(ctx context.Context) (repo run.Repo, host stage.Host, ref string, err error) {
	_, absent := os.Stat(d.Repo)
	if absent == nil || !fullName.MatchString(d.Repo) {
		clone, err := gitops.FindClone(ctx, d.Repo)
		if err == nil {
			ref, err = clone.Resolve(ctx, "HEAD")
		}
		return run.Repo{Name: clone.Dir}, stage.Host{Remote: gitops.Remote{URL: clone.Dir}}, ref, err
	}
	if d.app == nil {
		return repo, host, "", errors.New("GitHub cannot be asked until the App works")
	}
	repo, err = d.app.Find(ctx, d.Repo)
	if err != nil {
		return repo, host, "", err
	}
	client, err := d.app.Repo(ctx, repo)
	if err != nil {
		return repo, host, "", err
	}
	return repo, client.Host(d.Settings), "refs/heads/" + repo.DefaultBranch, nil
}
