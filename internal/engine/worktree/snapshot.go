package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Snapshot is a clone's uncommitted work, as a commit that only a mirror holds.
type Snapshot struct {
	// Head is the clone's HEAD. Commit is its child, or Head itself if nothing has changed.
	Head, Commit string
	// LeftOut are the changed files that are not in it.
	LeftOut []run.Omission
}

// TakeSnapshot stores what `git add --all` would, without files that seem private and those below a hidden path.
func TakeSnapshot(ctx context.Context, clone gitops.Clone, mirror *gitops.Mirror, hidden []string) (Snapshot, error) {
	head, err := clone.Resolve(ctx, "HEAD")
	if err != nil {
		return Snapshot{}, err
	}
	merging, _ := clone.Resolve(ctx, "MERGE_HEAD") // it only exists during a merge
	for _, parent := range []string{head, merging} {
		if parent == "" || mirror.Has(parent) {
			continue
		}
		_, err := mirror.Fetch(ctx, gitops.Remote{URL: clone.Dir}, parent)
		if err != nil {
			return Snapshot{}, err
		}
	}
	withheld, err := new(Screen).Withheld(ctx, clone, mirror, head, hidden)
	if err != nil {
		return Snapshot{}, err
	}
	changed, untracked, err := clone.Uncommitted(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Head: head, Commit: head}
	var paths []string
	for _, name := range slices.Concat(changed, untracked) {
		at := slices.IndexFunc(withheld, func(file run.Omission) bool { return file.Path == name })
		switch {
		case isHidden(filepath.Join(clone.Dir, name), hidden):
		case at >= 0:
			snapshot.LeftOut = append(snapshot.LeftOut, withheld[at])
		case strings.HasSuffix(name, "/"):
			nested := run.Omission{Path: name, Reason: "it is a repository of its own"}
			snapshot.LeftOut = append(snapshot.LeftOut, nested)
		default:
			paths = append(paths, name)
		}
	}
	tree, err := mirror.Capture(ctx, clone, head, paths)
	if err != nil {
		return Snapshot{}, err
	}
	committed, err := mirror.Tree(head)
	if err != nil || committed.ID() == tree && merging == "" {
		return snapshot, err
	}
	parent, err := mirror.ReadCommit(head)
	if err != nil {
		return Snapshot{}, err
	}
	// With its parent's time, the same files always give the same commit.
	made := gitops.Commit{Tree: tree, Parent: head, Merged: merging, Message: "Uncommitted changes", Time: parent.Time}
	snapshot.Commit, err = mirror.Commit(ctx, made)
	return snapshot, err
}

func isHidden(file string, hidden []string) bool {
	return slices.ContainsFunc(hidden, func(top string) bool { return strings.HasPrefix(file+"/", top+"/") })
}
