package prover

import (
	"context"
	"fmt"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
)

// pinning measures how much of a change the tests notice.
type pinning struct{ *trial }

const maxMutants = 5

// mistake is one way of getting the change wrong.
type mistake struct {
	what    string
	path    string
	content []byte
	// undoesHunk is false for a small mistake within a line.
	undoesHunk bool
}

// pin finds the changed lines that can be undone or made wrong without a test noticing. It never changes the verdict.
func (p pinning) pin(ctx context.Context) error {
	if p.red == nil || !p.proof.Verdict.Holds() {
		return nil
	}
	mistakes, hunks := p.mistakes()
	p.proof.Pinned = &proof.Pinned{Hunks: hunks, Untried: hunks}
	if hunks <= 1 { // undoing it gives the base, which was seen to fail
		p.proof.Pinned = &proof.Pinned{Hunks: 1, Noticed: 1}
	}
	if len(mistakes) == 0 || p.Settings.Proof.MutationTimeout == 0 {
		return nil
	}
	if p.Early != nil {
		err := p.Early(ctx, p.record())
		if err != nil {
			return err
		}
	}
	return p.tryMistakes(ctx, mistakes, time.Now().Add(p.timeForMistakes()))
}

// timeForMistakes keeps a verdict that has to wait for them within twice the time of the project's own tests.
func (p pinning) timeForMistakes() time.Duration {
	suite := p.wholeTime
	if p.Early != nil || suite < quickSuite {
		return p.Settings.Proof.MutationTimeout
	}
	// The last mistake may overrun.
	return min(p.Settings.Proof.MutationTimeout, suite/2-time.Since(p.headEnded))
}

func (p pinning) tryMistakes(ctx context.Context, mistakes []mistake, deadline time.Time) error {
	var unpinned, untried []string
	rows := len(p.rows)
	for _, m := range mistakes {
		noticed, tried, err := p.tryMistake(ctx, m, deadline)
		if err != nil {
			return err
		}
		switch {
		case !tried:
			untried = append(untried, m.what)
		case !noticed:
			unpinned = append(unpinned, m.what)
		}
		if m.undoesHunk && tried {
			p.proof.Pinned.Untried--
		}
		if m.undoesHunk && noticed {
			p.proof.Pinned.Noticed++
		}
	}
	// Their failures are the good outcome, so they share one row that says so.
	tried := len(mistakes) - len(untried)
	row := proof.Run{
		What:    "changed tests",
		Commit:  "head + deliberate mistakes",
		Outcome: fmt.Sprintf("%d of %d noticed", tried-len(unpinned), tried),
		Times:   1,
	}
	for _, r := range p.rows[rows:] {
		row.Took += r.Took
	}
	p.rows = p.rows[:rows]
	if tried > 0 {
		p.rows = append(p.rows, row)
	}
	p.note(
		"unpinned",
		"To try the tests, Huginn put mistakes into the change. The test files that it touches did not notice these.",
		unpinned,
		"",
	)
	p.note("untried", "There was no time to try the tests with these deliberate mistakes.", untried, "")
	return nil
}

// tryMistake runs the red tests, and the rest of their files if those do not notice.
func (p pinning) tryMistake(ctx context.Context, m mistake, deadline time.Time) (noticed, tried bool, err error) {
	if time.Now().After(deadline) {
		return false, false, nil
	}
	tree, err := p.Mirror.Edit(ctx, p.head, map[string][]byte{m.path: m.content})
	if err != nil {
		return false, false, err
	}
	v, err := p.made(ctx, tree, "head + a mistake")
	if err != nil {
		return false, false, err
	}
	named := p.selection
	named.Hang = p.hang
	for _, request := range []lang.Request{named, {Tests: p.red.Tests, Files: p.red.Files, Hang: p.hangInWhole()}} {
		// Twice the time, since no test is given more than half of it.
		request.Timeout = 2 * max(time.Until(deadline), p.hang)
		ran, err := p.run(ctx, "changed tests", v, request)
		if err != nil {
			return false, false, err
		}
		if len(p.atHead.cases().with(lang.Passed).failingIn(ran)) > 0 {
			return true, true, nil
		}
		_, cutOff := ran.problem(lang.TimedOut)
		if cutOff || len(request.Files) == 0 && time.Now().After(deadline) {
			return false, false, nil
		}
	}
	return false, true, nil
}

// mistakes undoes each hunk of source that means something, and then puts small mistakes into the new lines.
func (p pinning) mistakes() (all []mistake, hunks int) {
	var mutants []mistake
	for _, f := range p.change.sources() {
		if f.after == nil {
			continue
		}
		before := f.oldSource()
		meaning := shape.Meaning(f.path, f.after)
		found := shape.Hunks(before, f.after)
		for _, hunk := range found {
			undone := hunk.Undo(f.after)
			if len(found) > proof.MaxItems || shape.Meaning(f.path, undone) != meaning {
				all = append(
					all,
					mistake{fmt.Sprintf("%s:%d: undoing the change", f.path, hunk.Line), f.path, undone, true},
				)
			}
		}
		for _, m := range shape.Mutants(f.path, before, f.after) {
			if len(mutants) < maxMutants {
				mutants = append(
					mutants,
					mistake{
						fmt.Sprintf("%s:%d: changing %s to %s", f.path, m.Line, m.From, m.To),
						f.path,
						m.Apply(f.after),
						false,
					},
				)
			}
		}
	}
	if len(all) == 1 {
		return mutants, 1
	}
	return append(all, mutants...), len(all)
}
