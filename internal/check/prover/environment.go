package prover

import (
	"context"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// brokenEnvironment ends a proof: nothing can be said of the change.
type brokenEnvironment struct{ reason, output string }

func (e brokenEnvironment) Error() string { return e.reason }

func asEnvironment(err error) (brokenEnvironment, bool) {
	setup, ok := errors.AsType[*sandbox.SetupError](err)
	if ok {
		return brokenEnvironment{
			"The set-up command `" + setup.Command + "` failed." + because(setup.Output),
			setup.Output,
		}, true
	}
	return errors.AsType[brokenEnvironment](err)
}

// unlessEnvironment drops an error that is the environment's fault, for work that can be done without.
func unlessEnvironment(err error) error {
	_, broken := asEnvironment(err)
	if broken {
		return nil
	}
	return err
}

// compareInstalls ends the proof if the change breaks an install that the set-up can go on without. The tests may pass
// all the same, but nobody could install the project.
func (t *trial) compareInstalls(ctx context.Context) error {
	base, head := t.change.from, t.change.to
	if t.Setup == nil || t.Setup.Alike(base, head) {
		return nil
	}
	now, err := t.Setup.Failures(ctx, head)
	if err != nil || len(now) == 0 {
		return err
	}
	before, err := t.Setup.Failures(ctx, base)
	if err != nil {
		return unlessEnvironment(err)
	}
	failed := newFailure(now, before)
	if failed == nil {
		return nil
	}
	return failed
}

// newFailure gives the first of some failed installs that is not among the earlier ones, or nil.
func newFailure(now, before []sandbox.SetupError) *sandbox.SetupError {
	for _, failed := range now {
		// A command that lists packages differs as soon as the list does, but its error stays.
		isSame := func(old sandbox.SetupError) bool {
			return old.Command == failed.Command || lang.FirstError(old.Output) == lang.FirstError(failed.Output)
		}
		if !slices.ContainsFunc(before, isSame) {
			return &failed
		}
	}
	return nil
}

// because is a sentence with the first real error of an output, after a space.
func because(output string) string {
	if strings.TrimSpace(output) == "" {
		return ""
	}
	return " It said: " + lang.FirstError(output)
}

// nothingPasses explains suites of which no test passes at either end.
func (t *trial) nothingPasses(suites []int) brokenEnvironment {
	var ran results
	for _, i := range suites {
		ran = append(ran, t.atHead[i])
	}
	output := ran.trouble()
	reason := "No test passes with `" + ran.command() + "`, at the base or with the change." + because(output)
	if output == "" {
		reason = "`" + ran.command() + "` ran no test, at the base or with the change."
	}
	return brokenEnvironment{strings.Join(append(slices.Clone(t.unreadable), reason), " "), output}
}

// pastable is what a repository's settings can say about its commands.
type pastable struct {
	Setup []string        `yaml:"setup,omitempty"`
	Build []string        `yaml:"build,omitempty"`
	Tests []pastableSuite `yaml:"tests"`
}

type pastableSuite struct {
	Dir     string `yaml:"dir,omitempty"`
	Command string `yaml:"command"`
}

// SettingsFor writes the commands that were found at a commit as settings, for a person to paste and mend.
func (p Prover) SettingsFor(commit string) (string, error) {
	const maxLines = 10
	tree, err := p.Mirror.Tree(commit)
	if err != nil {
		return "", err
	}
	read, err := project.Read(tree, p.Settings)
	if err != nil {
		return "", err
	}
	var settings pastable
	for _, command := range read.Commands() {
		if command.Purpose == "install" && len(settings.Setup) < maxLines {
			settings.Setup = append(settings.Setup, command.Line)
		} else if command.Purpose == "build" && len(settings.Build) < maxLines {
			settings.Build = append(settings.Build, command.Line)
		}
	}
	active := read.Active()
	for _, suite := range active[:min(len(active), maxLines)] {
		settings.Tests = append(settings.Tests, pastableSuite{strings.TrimPrefix(suite.Dir, "."), suite.Line()})
	}
	if settings.Tests == nil {
		settings.Tests = []pastableSuite{{Command: "make test"}}
	}
	var written strings.Builder
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(2)
	err = encoder.Encode(settings)
	return "# .huginn/config.yml\n" + written.String(), err
}
