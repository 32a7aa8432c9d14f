package proof

import (
	"context"
	"fmt"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/code/shape"
)

const maxReverts, maxMutants = 10, 5

// mistake is one way of getting the change wrong.
type mistake struct {
	what    string
	rewrite func(file) []byte
}

// findUnpinned reports the changed lines that can be undone or made wrong without a test noticing.
func (t *trial) findUnpinned(ctx context.Context) error {
	if !t.standing() || t.Settings.Proof.MutationTimeout == 0 {
		return nil
	}
	passing := t.atHead.cases().with(testrun.Passed).statuses()
	deadline := time.Now().Add(t.Settings.Proof.MutationTimeout)
	var unpinned, untried []string
	for _, m := range t.mistakes() {
		if time.Until(deadline) <= 0 {
			untried = append(untried, m.what)
			continue
		}
		tree, err := t.change.rewritten(ctx, m.rewrite)
		if err != nil {
			return err
		} else if tree == "" {
			continue
		}
		v, err := t.made(ctx, tree, "head + a mistake")
		if err != nil {
			return err
		}
		ran, err := t.run(ctx, "their files", v, testrun.Request{Tests: t.red.Tests, Files: t.red.Files, Timeout: max(time.Until(deadline), time.Second)})
		if err != nil {
			return err
		}
		noticed := ran.cases().with(testrun.Failed).where(func(c testrun.Case) bool { return passing[c.ID] != "" })
		if len(ran.cases()) > 0 && len(noticed)+len(ran.problems()) == 0 {
			unpinned = append(unpinned, m.what)
		}
	}
	t.note("unpinned", "The tests in the new test's files still pass after these mistakes.", unpinned, "")
	t.note("untried", "There was no time to see whether a test notices these mistakes.", untried, "")
	return nil
}

func (t *trial) mistakes() []mistake {
	var reverts, mutants []mistake
	for _, f := range t.change.sources() {
		if f.after == nil || !shape.IsCode(f.path) {
			continue
		}
		before := withTests(f.path, f.before, f.after)
		for _, hunk := range shape.Hunks(before, f.after) {
			if undone := hunk.Undo(f.after); !shape.Same(f.path, f.after, undone) {
				reverts = append(reverts, mistake{fmt.Sprintf("%s:%d: undoing the change", f.path, hunk.Line), only(f, undone)})
			}
		}
		for _, m := range shape.Mutants(f.path, before, f.after) {
			mutants = append(mutants, mistake{fmt.Sprintf("%s:%d: %s for %s", f.path, m.Line, m.To, m.From), only(f, m.Apply(f.after))})
		}
	}
	if len(reverts) == 1 { // that is the base, which was seen to fail
		reverts = nil
	}
	return append(reverts[:min(len(reverts), maxReverts)], mutants[:min(len(mutants), maxMutants)]...)
}
