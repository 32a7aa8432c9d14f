package prover

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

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
