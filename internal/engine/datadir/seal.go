package datadir

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/huginn-bot/huginn/gitops"
)

// Sealed is a repository as it was at one commit, in a data folder of its own.
type Sealed struct {
	Data *Dir
	// Origin holds the commit and its ancestors. Remote is its address.
	Origin *gitops.Mirror
	Remote gitops.Remote
}

// Seal sets a commit apart until the repository is closed. A workspace can read all of its mirror's objects and of its
// build cache, so a run that must not learn what came later can share neither.
func (s *Repo) Seal(ctx context.Context, commit string) (sealed Sealed, err error) {
	dir := filepath.Join(s.Installer.Private, "sealed")
	sealed = Sealed{Data: &Dir{dir, s.Installer.Machine}, Remote: gitops.Remote{URL: filepath.Join(dir, "origin.git")}}
	sealed.Origin, err = gitops.OpenMirror(ctx, sealed.Remote.URL)
	if err == nil {
		_, err = sealed.Origin.Fetch(ctx, gitops.Remote{URL: filepath.Join(s.Installer.Shared, "mirror.git")}, commit)
	}
	if err != nil {
		return Sealed{}, fmt.Errorf("copy the history of %.12s: %w", commit, err)
	}
	return sealed, nil
}
