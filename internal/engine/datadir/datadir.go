// Package datadir manages the data folder: each repository's mirror and caches, and the folders in which runs work.
//
//	repositories/KEY/mirror.git, cache/, setup/, results/, map/   shared, and rebuilt when missing
//	repositories/KEY/versions/CHAT/, chat_history                 what a clone's chats need again
//	repositories/KEY+ACCESS/cache/, setup/, results/         in place of those, while it may fetch private code
//	libraries/                                               the toolchains' own, compiled once
//	runs/HOLD/                                               removed when a worker lets go of the run
package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox"
)

// Dir is a data folder, with the sandbox in which its repositories run.
type Dir struct {
	dir     string
	machine *setup.Machine
}

// New finds a sandbox that keeps the operator's files out of sight, or says how to get one.
func New(ctx context.Context, settings config.Operator, hidden ...string) (*Dir, error) {
	found, err := sandbox.New(
		ctx,
		settings.Sandbox,
		append([]string{settings.DataDir, settings.GitHub.PrivateKeyFile}, hidden...)...)
	if err != nil {
		return nil, err
	}
	return &Dir{
		settings.DataDir,
		&setup.Machine{
			Sandbox:   found,
			Settings:  settings.Sandbox,
			Libraries: filepath.Join(settings.DataDir, "libraries"),
		},
	}, nil
}

// Tier names the sandbox in use.
func (s *Dir) Tier() string { return s.machine.Sandbox.Tier }

// Repo is one repository's folders, opened for one run.
type Repo struct {
	Mirror    *gitops.Mirror
	Remote    gitops.Remote
	Installer *setup.Installer
	// TestsDone is as in a prover.Prover. The parts of a run that work apart tell it nothing.
	TestsDone func(done string)

	// locks keep the clean-up away.
	locks []*flock.Flock
}

// Open makes a repository's folders if need be. Close it when the run rests.
func (s *Dir) Open(ctx context.Context, repo run.Repo, remote gitops.Remote) (*Repo, error) {
	return s.OpenWithAccess(ctx, repo, remote, setup.Access{})
}

// OpenWithAccess is Open for a repository that may fetch private code. What it installs and builds has a folder of its
// own, so none of that is used once the access has changed.
func (s *Dir) OpenWithAccess(
	ctx context.Context,
	repo run.Repo,
	remote gitops.Remote,
	access setup.Access,
) (*Repo, error) {
	// Each hold has a folder of its own, so a worker that was taken for dead disturbs no other.
	shared, private := sharedFolder(s.dir, repo), filepath.Join(s.dir, "runs", run.NewID())
	installer := &setup.Installer{Machine: s.machine, Shared: shared, Private: private, Access: access}
	opened := &Repo{Remote: remote, Installer: installer}
	err := errors.Join(opened.hold(ctx, shared), opened.hold(ctx, private))
	if err == nil && access.Key() != "" {
		installer.Caches = shared + accessMark + access.Key()
		err = opened.hold(ctx, installer.Caches)
	}
	if err == nil {
		opened.Mirror, err = gitops.OpenMirror(ctx, filepath.Join(shared, "mirror.git"))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the repository's folder: %w", err), opened.Close())
	}
	extras := s.extras(remote)
	extras.Other = otherRemotes(access)
	opened.Mirror = opened.Mirror.WithExtras(extras)
	opened.Installer.Mirror = opened.Mirror
	return opened, nil
}

func (s *Repo) hold(ctx context.Context, dir string) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	err := os.MkdirAll(filepath.Dir(dir), 0o700)
	if err != nil {
		return err
	}
	lock := flock.New(dir + lockSuffix)
	_, err = lock.TryRLockContext(ctx, 100*time.Millisecond)
	if err != nil {
		return err
	}
	s.locks = append(s.locks, lock)
	return errors.Join(os.MkdirAll(dir, 0o700), os.Chtimes(dir, time.Now(), time.Now()))
}

const (
	lockSuffix = ".lock"
	accessMark = "+"
)

// Isolate has the run install and build for itself, so that it reads nothing that other runs have left.
func (s *Repo) Isolate() { s.Installer.Caches = filepath.Join(s.Installer.Private, "caches") }

// Close removes the run's folders.
func (s *Repo) Close() error {
	err := gitops.RemoveAll(s.Installer.Private)
	_ = os.Remove(s.Installer.Private + lockSuffix)
	for _, lock := range s.locks {
		err = errors.Join(err, lock.Close())
	}
	return err
}

// Apart gives a part of the run folders and set-ups of its own, so that it can work beside others.
func (s *Repo) Apart(name string) *Repo {
	own := s.Installer
	return &Repo{Mirror: s.Mirror, Remote: s.Remote, Installer: &setup.Installer{
		Machine:    own.Machine,
		Mirror:     own.Mirror,
		Repository: own.Repository,
		Trusted:    own.Trusted,
		Shared:     own.Shared,
		Caches:     own.Caches,
		Access:     own.Access,
		Private:    filepath.Join(own.Private, name),
		Progress:   own.Progress,
	}}
}

// Need fetches those of the commits that the mirror lacks.
func (s *Repo) Need(ctx context.Context, commits ...string) error {
	var lacking []string
	for _, commit := range commits {
		if commit != "" && !s.Mirror.Has(commit) {
			lacking = append(lacking, commit)
		}
	}
	if lacking == nil {
		return nil
	}
	_, err := s.Mirror.Fetch(ctx, s.Remote, lacking...)
	return err
}

// Trust names the default branch's commit, and the settings that came from it.
func (s *Repo) Trust(commit string, settings config.Repository) {
	s.Installer = s.Apart("").Installer // a new one remembers no set-up that went by other settings
	s.Installer.Trusted = commit
	s.Installer.Repository = settings
}

// Checkout makes a workspace of the run's, in place of any earlier one by that name.
func (s *Repo) Checkout(ctx context.Context, name, commit string) (*gitops.Workspace, error) {
	return s.Mirror.Checkout(ctx, filepath.Join(s.Installer.Private, name), commit)
}

// MapCache is the folder for what the repository map has parsed.
func (s *Repo) MapCache() string { return filepath.Join(s.Installer.Shared, "map") }

// Prover proves changes here.
func (s *Repo) Prover() prover.Prover { return s.proverWith(s.Installer) }

func (s *Repo) proverWith(installer *setup.Installer) prover.Prover {
	return prover.Prover{
		Mirror:    s.Mirror,
		Dir:       filepath.Join(installer.Private, "proof"),
		Results:   filepath.Join(installer.CacheDir(), "results"),
		Setup:     installer,
		Settings:  installer.Repository,
		Progress:  installer.Progress,
		TestsDone: s.TestsDone,
		Open:      installer.Open,
		Dated:     func(when time.Time) prover.Prover { return s.proverWith(installer.Dated(when)) },
	}
}
