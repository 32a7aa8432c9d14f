package prover

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/shape"
)

// form is an earlier commit's tree with today's test in it.
type form struct {
	tree string
	// whole is set if the test's files are as they are today.
	whole bool
}

// forms gives the ways to carry the test to a commit. The first has its files whole. The others add only what is new in
// them, since the rest may use names or expect behaviour that the commit lacks.
func (b *Backporter) forms(ctx context.Context, commit string) ([]form, error) {
	whole, err := b.lab.withTestsOf(ctx, commit, b.repro.Commit, b.repro.Files)
	forms := []form{{whole, true}}
	if err != nil || b.repro.Commit == b.repro.Base || commit == b.repro.Base {
		return forms, err
	}
	trees, err := b.picked(ctx, commit)
	for _, tree := range trees {
		if !slices.ContainsFunc(forms, func(f form) bool { return f.tree == tree }) {
			forms = append(forms, form{tree: tree})
		}
	}
	return forms, err
}

// picked gives a commit's tree with the test's change merged in, once for each way to settle a conflict.
func (b *Backporter) picked(ctx context.Context, commit string) ([]string, error) {
	mirror := b.lab.Mirror
	old, err := mirror.Tree(commit)
	if err != nil {
		return nil, err
	}
	// As a child of today's commit, the old tree makes that the base of the merge.
	undone, err := mirror.Commit(ctx, gitops.Commit{Tree: old.ID(), Parent: b.repro.Base, Message: "Under test"})
	if err != nil {
		return nil, err
	}
	merged, conflicts, err := mirror.Merge(ctx, undone, b.repro.Commit)
	if err != nil || len(conflicts) == 0 {
		return []string{merged}, err
	}
	onlyAdded, testsSide := map[string][]byte{}, map[string][]byte{}
	for _, name := range conflicts {
		content := b.read(merged, name)
		if content != nil {
			written := shape.Hunks(b.read(b.repro.Base, name), b.read(b.repro.Commit, name))
			onlyAdded[name] = settle(content, written)
			testsSide[name] = settle(content, nil)
		}
	}
	first, err := mirror.Edit(ctx, merged, onlyAdded)
	if err != nil {
		return nil, err
	}
	second, err := mirror.Edit(ctx, merged, testsSide)
	return []string{first, second}, err
}

// read gives nil for a file that is not there.
func (b *Backporter) read(revision, name string) []byte {
	tree, err := b.lab.Mirror.Tree(revision)
	if err != nil {
		return nil
	}
	content, _ := tree.ReadFile(name)
	return content
}

var conflict = regexp.MustCompile(`(?ms)^<{7} [^\n]*\n(.*?)^={7}\r?\n(.*?)^>{7} [^\n]*\n`)

// settle ends each conflict. Where the test's change only added lines, they follow the old ones, without the neighbours
// that they have gained since. Elsewhere the test's side wins.
func settle(content []byte, written []shape.Hunk) []byte {
	return conflict.ReplaceAllFunc(content, func(marked []byte) []byte {
		sides := conflict.FindSubmatch(marked)
		old, today := string(sides[1]), string(sides[2])
		added := ""
		for _, hunk := range written {
			if strings.TrimSpace(hunk.New) == "" || !strings.Contains(today, hunk.New) {
				continue
			}
			if hunk.Old != "" {
				return []byte(today)
			}
			added += hunk.New
		}
		if added == "" {
			return []byte(today)
		}
		return []byte(old + added)
	})
}
