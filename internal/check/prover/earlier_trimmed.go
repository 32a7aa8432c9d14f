package prover

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
)

// trimmed gives the test without its neighbours, and with the helpers that are younger than the commit. It gives
// nothing if the test cannot be found in its files.
func (b *Backporter) trimmed(ctx context.Context, commit, whole string) ([]form, error) {
	tests := map[string][]byte{}
	var others []string
	for _, file := range b.repro.Files {
		if !isTestCode(file) {
			continue
		}
		content := shape.Trim(file, b.read(whole, file), b.read(commit, file), b.bug.tests)
		if content != nil {
			tests[file] = content
		} else if isTestByName(file) {
			others = append(others, file)
		}
	}
	if len(tests) == 0 {
		return nil, nil
	}
	withoutOthers, err := b.lab.Mirror.Graft(ctx, whole, commit, others)
	if err != nil {
		return nil, err
	}
	edits := map[string][]byte{}
	for file, content := range tests {
		helpers, err := b.youngerHelpers(ctx, commit, file, content)
		if err != nil {
			return nil, err
		}
		maps.Copy(edits, helpers)
	}
	maps.Copy(edits, tests)
	tree, err := b.lab.Mirror.Edit(ctx, withoutOthers, edits)
	return []form{{tree: tree, whole: true}}, err
}

// rowsAlone gives the trimmed test without its other rows. They may prepare the failing ones, or only look like rows,
// so it gives nothing unless the test fails just the same without them today.
func (b *Backporter) rowsAlone(ctx context.Context, commit string) ([]form, error) {
	if b.bug.kind == "" {
		return nil, nil
	}
	if b.rowsStandAlone == nil {
		today, err := b.withoutOtherRows(ctx, b.repro.Base)
		var seen answer
		if len(today) > 0 {
			seen, err = b.tryForm(ctx, b.repro.Base, today[0], b.today)
		}
		if err != nil {
			return nil, err
		}
		b.rowsStandAlone = new(seen.worth == certain && !seen.Passed)
	}
	if !*b.rowsStandAlone {
		return nil, nil
	}
	return b.withoutOtherRows(ctx, commit)
}

func (b *Backporter) withoutOtherRows(ctx context.Context, commit string) ([]form, error) {
	edits := map[string][]byte{}
	for _, file := range b.repro.Files {
		content := shape.WithoutOtherRows(file, b.read(b.repro.Commit, file), b.bug.tests)
		if content != nil && isTestCode(file) {
			edits[file] = content
		}
	}
	if len(edits) == 0 {
		return nil, nil
	}
	tree, err := b.whole(ctx, commit)
	if err != nil {
		return nil, err
	}
	tree, err = b.lab.Mirror.Edit(ctx, tree, edits)
	if err != nil {
		return nil, err
	}
	return b.trimmed(ctx, commit, tree)
}

// youngerHelpers gives today's files of tests that define something which a test uses and a commit lacks.
func (b *Backporter) youngerHelpers(ctx context.Context, commit, test string, code []byte) (map[string][]byte, error) {
	used := shape.Words(test, code)
	for name := range shape.Defined(test, code) {
		delete(used, name)
	}
	candidates, err := b.helperFiles(test, string(code))
	if err != nil {
		return nil, err
	}
	helpers := map[string][]byte{}
	for _, file := range candidates {
		today, older := b.read(b.repro.Commit, file), b.read(commit, file)
		if slices.Equal(today, older) {
			continue
		}
		had, has := shape.Defined(file, older), shape.Defined(file, today)
		// The members of a class are out of reach without its name, though the test may use the same words.
		if has[stem(file)] && mentions(string(code), stem(file)) == 0 {
			continue
		}
		lacked := slices.DeleteFunc(slices.Sorted(maps.Keys(has)), func(name string) bool {
			return !used[name] || had[name]
		})
		if len(lacked) == 0 {
			continue
		}
		helpers[file] = today
		if !shape.ChecksImports(file) { // a compiler would also check its own tests
			helpers[file], err = b.withoutTests(ctx, commit, file, lacked)
		}
		if err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(helpers, func(_ string, content []byte) bool { return content == nil })
	return helpers, nil
}

// withoutTests gives today's file with only some helpers. It is nil if they have merely moved there within their folder.
func (b *Backporter) withoutTests(ctx context.Context, commit, file string, helpers []string) ([]byte, error) {
	holders, err := b.lab.Mirror.Grep(ctx, commit, helpers, true)
	hasMoved := slices.ContainsFunc(holders, func(other string) bool {
		if path.Dir(other) != path.Dir(file) || !isTestCode(other) {
			return false
		}
		defined := shape.Defined(other, b.read(commit, other))
		return slices.ContainsFunc(helpers, func(name string) bool { return defined[name] })
	})
	if err != nil || hasMoved {
		return nil, err
	}
	today := b.read(b.repro.Commit, file)
	trimmed := shape.Trim(file, today, b.read(commit, file), helpers)
	if trimmed == nil {
		return today, nil
	}
	return trimmed, nil
}

// helperFiles lists those of today that a test may use: the ones that it names, the set-up above it, and in a compiled
// language the ones beside it.
func (b *Backporter) helperFiles(test, code string) ([]string, error) {
	const maxFiles = 100
	tree, err := b.lab.Mirror.Tree(b.repro.Commit)
	if err != nil {
		return nil, err
	}
	all, err := tree.Files()
	all = slices.DeleteFunc(slices.Clone(all), func(file string) bool {
		class := project.Classify(file)
		switch {
		case file == test, !project.IsCode(file), !class.OfTests():
			return true
		case class == project.TestSetup:
			return !lang.Within(path.Dir(file), test)
		}
		isBeside := path.Dir(file) == path.Dir(test) && !shape.ChecksImports(test)
		return !isBeside && mentions(code, stem(file)) == 0
	})
	return all[:min(len(all), maxFiles)], err
}
