package datadir

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Writable reports whether the data folder takes a file.
func (s *Dir) Writable() bool {
	_ = os.MkdirAll(s.dir, 0o700) // if it fails, so does the next line
	probe, err := os.CreateTemp(s.dir, "probe-")
	if err != nil {
		return false
	}
	_, err = probe.WriteString("probe")
	return errors.Join(err, probe.Close(), os.Remove(probe.Name())) == nil
}

// Try runs a shell line in the sandbox, in an empty repository.
func (s *Dir) Try(ctx context.Context, line string) (said string, worked bool, err error) {
	opened, err := s.Open(ctx, run.Repo{}, gitops.Remote{})
	if err != nil {
		return "", false, err
	}
	defer func() { err = errors.Join(err, opened.Close()) }()
	commit, err := opened.Mirror.Commit(ctx, gitops.Commit{Message: "Nothing"})
	if err != nil {
		return "", false, err
	}
	workspace, err := opened.Checkout(ctx, "probe", commit)
	if err != nil {
		return "", false, err
	}
	box, err := opened.Installer.Bare(workspace)
	if err != nil {
		return "", false, err
	}
	var out strings.Builder
	result, err := box.Run(
		ctx,
		sandbox.Command{Args: []string{"/bin/sh", "-c", line}, Stdout: &out, Stderr: &out, Timeout: time.Minute},
	)
	return out.String(), result.ExitCode == 0, err
}
