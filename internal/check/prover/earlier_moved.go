package prover

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/internal/code/shape"
)

// withTodaysPaths gives a commit's tree with its tests in the files that hold them today. Git loses track of a file
// that was split, and a runner names a test after its file.
func (b *Backporter) withTodaysPaths(ctx context.Context, commit string) (string, error) {
	moved := map[string][]byte{}
	var origins []string
	for _, file := range b.repro.Files {
		if !isTestByName(file) || b.read(commit, file) != nil {
			continue
		}
		origin, err := b.originOf(ctx, commit, file)
		if err != nil {
			return "", err
		}
		if origin != "" {
			moved[file] = b.read(commit, origin)
			origins = append(origins, origin)
		}
	}
	if origins == nil {
		old, err := b.lab.Mirror.Tree(commit)
		if err != nil {
			return "", err
		}
		return old.ID(), nil
	}
	tree, err := b.lab.Mirror.Graft(ctx, commit, b.repro.Base, origins)
	if err != nil {
		return "", err
	}
	return b.lab.Mirror.Edit(ctx, tree, moved)
}

// originOf finds the file that held, at a commit, more than half of the tests that one of today's holds.
func (b *Backporter) originOf(ctx context.Context, commit, file string) (string, error) {
	const maxAsked = 20
	names := slices.Sorted(maps.Keys(shape.Bodies(file, b.read(b.repro.Base, file))))
	longest := slices.SortedStableFunc(slices.Values(names), func(a, b string) int { return len(b) - len(a) })
	mentioning, err := b.lab.Mirror.Grep(ctx, commit, longest[:min(len(longest), maxAsked)], true)
	if err != nil {
		return "", err
	}
	origin, most := "", len(names)/2
	for _, other := range mentioning {
		if !isTestByName(other) || path.Ext(other) != path.Ext(file) {
			continue
		}
		held := shape.Bodies(other, b.read(commit, other))
		shared := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return held[name] == "" })
		if len(shared) > most {
			origin, most = other, len(shared)
		}
	}
	return origin, nil
}
