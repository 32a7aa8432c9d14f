package proof

import (
	"context"
	"fmt"
	"time"

	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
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
	passing := t.atHead.cases().with(lang.Passed).statuses()
	deadline := time.Now().Add(t.Settings.Proof.MutationTimeout)
	var unpinned, untried []string
	before := len(t.rows)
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
		ran, err := t.run(
			ctx,
			"changed tests",
			v,
			lang.Request{Tests: t.red.Tests, Files: t.red.Files, Timeout: max(time.Until(deadline), time.Second)},
		)
		if err != nil {
			return err
		}
		noticed := ran.cases().with(lang.Failed).where(func(c lang.Case) bool { return passing[c.ID] != "" })
		if len(ran.cases()) > 0 && len(noticed)+len(ran.problems()) == 0 {
			unpinned = append(unpinned, m.what)
		}
	}
	// Their failures are the good outcome, so they share one row that says so.
	tried := t.rows[before:]
	if len(tried) > 0 {
		row := Run{What: "changed tests", Commit: "head + deliberate mistakes", Times: 1}
		count := 0
		for _, r := range tried {
			count, row.Took = count+r.Times, row.Took+r.Took
		}
		row.Outcome = fmt.Sprintf("%d of %d noticed", count-len(unpinned), count)
		t.rows = append(t.rows[:before], row)
	}
	t.note("unpinned", "To try the tests, Huginn put mistakes into the change. The test files that it touches did not notice these.", unpinned, "")
	t.note("untried", "There was no time to try the tests with these deliberate mistakes.", untried, "")
	return nil
}

func (t *trial) mistakes() []mistake {
	var reverts, mutants []mistake
	for _, f := range t.change.sources() {
		if f.after == nil || !shape.IsCode(f.path) {
			continue
		}
		before := f.withTests(f.before, f.after)
		for _, hunk := range shape.Hunks(before, f.after) {
			undone := hunk.Undo(f.after)
			if !shape.Same(f.path, f.after, undone) {
				reverts = append(reverts, mistake{fmt.Sprintf("%s:%d: undoing the change", f.path, hunk.Line), only(f, undone)})
			}
		}
		for _, m := range shape.Mutants(f.path, before, f.after) {
			mutants = append(mutants, mistake{fmt.Sprintf("%s:%d: changing %s to %s", f.path, m.Line, m.From, m.To), only(f, m.Apply(f.after))})
		}
	}
	if len(reverts) == 1 { // that is the base, which was seen to fail
		reverts = nil
	}
	return append(reverts[:min(len(reverts), maxReverts)], mutants[:min(len(mutants), maxMutants)]...)
}
