package datadir

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Isolate gives repo a mirror of its own, which is removed when repo is closed.
// A chat needs one for its copies of a person's files, since every workspace can read all of its mirror.
func (s *Dir) Isolate(ctx context.Context, repo *Repo) error {
	fork, err := repo.Mirror.Fork(ctx, filepath.Join(repo.Installer.Private, "mirror.git"))
	if err != nil {
		return err
	}
	repo.Mirror = fork.WithExtras(s.extras(repo.Remote))
	repo.Installer.Mirror = repo.Mirror
	return nil
}

// HistoryFile holds the lines that were typed in a clone's chats.
func HistoryFile(dataDir string, repo run.Repo) string {
	return filepath.Join(sharedFolder(dataDir, repo), "chat_history")
}

// Versions keeps the files that one chat's model has changed, as they were before and after each step.
// It outlasts the chat's own folders, and no workspace can read it.
type Versions struct{ dir, sharedMirror string }

// Versions gives those of a chat.
func (s *Dir) Versions(repo run.Repo, chat string) Versions {
	return FindVersions(s.dir, repo, chat)
}

// Keep copies some files of two trees in a mirror, and gives the ids by which Trees finds them.
func (v Versions) Keep(
	ctx context.Context,
	source *gitops.Mirror,
	before, after string,
	paths []string,
) (from, to string, err error) {
	nothing, err := source.Commit(ctx, gitops.Commit{Message: "Nothing"})
	if err != nil {
		return "", "", err
	}
	commits := []string{nothing}
	for _, whole := range []string{before, after} {
		tree, err := source.Graft(ctx, nothing, whole, paths)
		if err != nil {
			return "", "", err
		}
		commit, err := source.Commit(
			ctx,
			gitops.Commit{Tree: tree, Parent: commits[len(commits)-1], Message: "Version"},
		)
		if err != nil {
			return "", "", err
		}
		commits = append(commits, commit)
	}
	from = commits[1]
	to = commits[2]
	pack, err := source.Pack(ctx, nothing, to)
	if err != nil {
		return "", "", err
	}
	store, err := gitops.OpenMirror(ctx, v.dir)
	if err != nil {
		return "", "", err
	}
	err = store.Unpack(ctx, pack)
	if err != nil {
		return "", "", fmt.Errorf("keep the files' versions: %w", err)
	}
	return from, to, os.Chtimes(v.dir, time.Now(), time.Now())
}

var errVersionsGone = errors.New("the data folder no longer holds its versions")

// Trees reads what Keep kept.
func (v Versions) Trees(ctx context.Context, from, to string) (before, after *gitops.Tree, err error) {
	for _, store := range v.stores(ctx) {
		before, beforeErr := store.Tree(from)
		after, afterErr := store.Tree(to)
		if beforeErr == nil && afterErr == nil {
			return before, after, nil
		}
	}
	return nil, nil, errVersionsGone
}

// stores opens those that may hold versions. Earlier releases kept them in the repository's mirror.
func (v Versions) stores(ctx context.Context) (stores []*gitops.Mirror) {
	for _, dir := range []string{v.dir, v.sharedMirror} {
		store, err := findMirror(ctx, dir)
		if err == nil {
			stores = append(stores, store)
		}
	}
	return stores
}
