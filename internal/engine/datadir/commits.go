package datadir

import (
	"context"
	"errors"
	"io/fs"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Draft makes a commit that is only for the harness's own use.
func (s *Repo) Draft(ctx context.Context, tree, parent string) (string, error) {
	return s.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: parent, Message: "Draft"})
}

// ProofBase is the commit against which the head is proven: the base, with a new project's first files if there are
// any. Without what the base has gained since those, the proof would take the credit for other people's fixes.
func (s *Repo) ProofBase(ctx context.Context, work run.Work) (string, error) {
	mirror, base, scaffold := s.Mirror, work.Base, work.Scaffold
	if scaffold == "" {
		return base, nil
	}
	kept, err := mirror.IsAncestor(ctx, scaffold, work.Head)
	if err != nil || !kept {
		return base, err
	}
	onBase, err := mirror.IsAncestor(ctx, base, scaffold)
	if err != nil || onBase {
		return scaffold, err
	}
	tree, conflicts, err := mirror.Merge(ctx, base, scaffold)
	if err != nil || len(conflicts) > 0 {
		return base, err
	}
	return mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: base, Merged: scaffold, Message: "Start the project"})
}

// ContentOf reads a file. It gives nil for one that is not there.
func ContentOf(tree *gitops.Tree, path string) ([]byte, error) {
	content, err := tree.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// PathsOf lists the changed files.
func PathsOf(changes []gitops.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}
