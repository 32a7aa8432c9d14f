package datadir

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// FindVersions gives those of a chat, for a process that only reads the data folder.
func FindVersions(dataDir string, repo run.Repo, chat string) Versions {
	shared := sharedFolder(dataDir, repo)
	return Versions{filepath.Join(shared, "versions", chat), filepath.Join(shared, "mirror.git")}
}

// Step is some of the files that Keep has kept, with the ids that it gave.
type Step struct {
	From, To string
	Paths    []string
}

// Join makes one change of one or more steps. The tree from has each file as it was before its first step, and to as it
// was after its last.
func (v Versions) Join(ctx context.Context, steps []Step) (store *gitops.Mirror, from, to string, err error) {
	stores := v.stores(ctx)
	holder := slices.IndexFunc(stores, func(store *gitops.Mirror) bool { return store.Has(steps[0].To) })
	if holder < 0 {
		return nil, "", "", errVersionsGone
	}
	store = stores[holder]
	from, err = firstVersions(ctx, store, steps, func(step Step) string { return step.From })
	if err != nil {
		return nil, "", "", err
	}
	newestFirst := slices.Clone(steps)
	slices.Reverse(newestFirst)
	to, err = firstVersions(ctx, store, newestFirst, func(step Step) string { return step.To })
	return store, from, to, err
}

// firstVersions makes a tree that has each file as one side of the first step with that file has it.
func firstVersions(ctx context.Context, store *gitops.Mirror, steps []Step, side func(Step) string) (string, error) {
	tree, err := store.Commit(ctx, gitops.Commit{Message: "Nothing"})
	if err != nil {
		return "", err
	}
	seen := map[string]bool{}
	for _, step := range steps {
		unseen := slices.DeleteFunc(slices.Clone(step.Paths), func(path string) bool { return seen[path] })
		if len(unseen) == 0 {
			continue
		}
		for _, path := range unseen {
			seen[path] = true
		}
		tree, err = store.Graft(ctx, tree, side(step), unseen)
		if err != nil {
			return "", err
		}
	}
	return tree, nil
}
