package prover

import (
	"context"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

// withPinsOf has a commit's tree ask for the versions that another's environment holds. It could not be built there
// otherwise, and the dependencies need not be compiled again.
func (b *Backporter) withPinsOf(ctx context.Context, e *environment, commit, tree string) (string, error) {
	if b.lab.Setup == nil || b.lab.Setup.Alike(commit, e.commit) {
		return tree, nil
	}
	own, err := b.lab.Mirror.Tree(tree)
	if err != nil {
		return "", err
	}
	all, err := own.Files()
	if err != nil {
		return "", err
	}
	patterns := known.Files().Pins
	pins := slices.DeleteFunc(slices.Clone(all), func(file string) bool {
		isData := lang.InTests(path.Dir(file)) || lang.Aside(path.Dir(file))
		return !lang.Match(patterns, file) || isData || b.read(e.commit, file) == nil
	})
	return b.lab.Mirror.Graft(ctx, tree, e.commit, pins)
}

// BrokenInstall describes an install that fails at one commit and not at another, or is empty.
func (b *Backporter) BrokenInstall(ctx context.Context, commit, other string) (string, error) {
	// In a dated environment, both were tested with one install.
	if b.lab.Setup == nil || b.lab.Setup.Alike(commit, other) || len(b.dated.useful) > 0 {
		return "", nil
	}
	now, err := b.failedInstalls(ctx, commit)
	if err != nil {
		return "", unlessEnvironment(err)
	}
	before, err := b.failedInstalls(ctx, other)
	if err != nil {
		return "", unlessEnvironment(err)
	}
	failed := newFailure(now, before)
	if failed == nil {
		return "", nil
	}
	return "`" + text.Line(failed.Command, 200) + "` failed." + because(failed.Output), nil
}

func (b *Backporter) failedInstalls(ctx context.Context, commit string) ([]sandbox.SetupError, error) {
	failures, err := b.lab.Setup.Failures(ctx, commit)
	if err != nil {
		return nil, err
	}
	replaced, err := b.lab.Setup.Replaced(ctx, commit)
	return slices.Concat(failures, replaced), err
}
