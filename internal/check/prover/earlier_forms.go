package prover

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/usage"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/project"
)

// form is an earlier commit's tree with today's test in it.
type form struct {
	tree string
	// whole is set if the test is as it is today.
	whole bool
}

// way is one way to carry the test to a commit.
type way struct {
	// forms makes its trees when they are first needed.
	forms func() ([]form, error)
	// onlyMendsLoading is set if it cannot help a test that runs already.
	onlyMendsLoading bool
	// editsTests is set if it cannot help a runner that does not start.
	editsTests bool
}

// waysTo starts with the test's files whole. The rest of those may use names or expect behaviour that the commit
// lacks, so next comes the test alone, then its failing rows alone, and then only what is new in its files. Last,
// today's script runs the tests.
func (b *Backporter) waysTo(ctx context.Context, commit string) []way {
	wholeTree := sync.OnceValues(func() (string, error) { return b.whole(ctx, commit) })
	proven := func() ([]form, error) { return b.provenForms[commit], nil }
	whole := func() ([]form, error) {
		tree, err := wholeTree()
		return []form{{tree: tree, whole: true}}, err
	}
	trimmed := func() ([]form, error) {
		tree, err := wholeTree()
		if err != nil {
			return nil, err
		}
		return b.trimmed(ctx, commit, tree)
	}
	rowsAlone := func() ([]form, error) { return b.rowsAlone(ctx, commit) }
	picked := func() ([]form, error) { return b.picked(ctx, commit) }
	driven := func() ([]form, error) {
		tree, err := wholeTree()
		if err != nil {
			return nil, err
		}
		drivers := b.drivers()
		if drivers == nil {
			return nil, nil
		}
		tree, err = b.lab.Mirror.Graft(ctx, tree, b.repro.Commit, drivers)
		return []form{{tree: tree, whole: true}}, err
	}
	return []way{
		{forms: proven},
		{forms: whole},
		{forms: sync.OnceValues(trimmed), onlyMendsLoading: true, editsTests: true},
		{forms: sync.OnceValues(rowsAlone), onlyMendsLoading: true, editsTests: true},
		{forms: sync.OnceValues(picked), editsTests: true},
		{forms: sync.OnceValues(driven), onlyMendsLoading: true},
	}
}

// drivers lists the project's scripts that start today's test runners.
func (b *Backporter) drivers() (files []string) {
	for _, suite := range b.today.plan.suites {
		for _, word := range strings.Fields(suite.Command) {
			file := path.Join(suite.Dir, word)
			isScript := project.IsCode(file) && !usage.IsProduct(file) && b.read(b.repro.Commit, file) != nil
			if isScript && suite.Runner != generic.Exit {
				files = append(files, file)
			}
		}
	}
	return files
}

func (b *Backporter) whole(ctx context.Context, commit string) (string, error) {
	tree, err := b.lab.withTestsOf(ctx, commit, b.repro.Commit, b.repro.Files)
	if err != nil {
		return "", err
	}
	return b.withIncludes(ctx, tree)
}

// withIncludes adds to a tree the lines by which today's files load those of the test. A file of tests that is younger
// than the commit would not run without its line in the index.
func (b *Backporter) withIncludes(ctx context.Context, tree string) (string, error) {
	edits := map[string][]byte{}
	for _, one := range b.includes {
		content, isEdited := edits[one.file]
		if !isEdited {
			content = b.read(tree, one.file)
		}
		if content != nil && !bytes.Contains(content, []byte(one.line)) {
			edits[one.file] = fmt.Appendf(content, "\n%s\n", one.line)
		}
	}
	if len(edits) == 0 {
		return tree, nil
	}
	return b.lab.Mirror.Edit(ctx, tree, edits)
}

// include is a line of a file that loads a file of tests.
type include struct{ file, line string }

// findIncludes looks in the folder of each file of tests, and in the one above.
func (p Prover) findIncludes(ctx context.Context, repro proof.Repro) (found []include, err error) {
	tree, err := p.Mirror.Tree(repro.Commit)
	if err != nil {
		return nil, err
	}
	tests := slices.DeleteFunc(slices.Clone(repro.Files), func(file string) bool { return !isTestCode(file) })
	for _, test := range tests {
		mentioning, err := p.Mirror.Grep(ctx, repro.Commit, []string{stem(test)}, true)
		if err != nil {
			return nil, err
		}
		near := []string{path.Dir(test), path.Dir(path.Dir(test))}
		for _, file := range mentioning {
			if !slices.Contains(near, path.Dir(file)) {
				continue
			}
			content, _ := tree.ReadFile(file)
			line := shape.Include(file, content, stem(test))
			if line != "" {
				found = append(found, include{file, line})
			}
		}
	}
	return found, nil
}

// picked gives a commit's tree with the test's change merged in, once for each way to settle a conflict.
func (b *Backporter) picked(ctx context.Context, commit string) ([]form, error) {
	if b.repro.Commit == b.repro.Base || commit == b.repro.Base {
		return nil, nil
	}
	mirror := b.lab.Mirror
	old, err := b.withTodaysPaths(ctx, commit)
	if err != nil {
		return nil, err
	}
	// As a child of today's commit, the old tree makes that the base of the merge.
	undone, err := mirror.Commit(ctx, gitops.Commit{Tree: old, Parent: b.repro.Base, Message: "Under test"})
	if err != nil {
		return nil, err
	}
	merged, conflicts, err := mirror.Merge(ctx, undone, b.repro.Commit)
	if err != nil || len(conflicts) == 0 {
		return []form{{tree: merged}}, err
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
	return []form{{tree: first}, {tree: second}}, err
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
