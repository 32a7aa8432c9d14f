package prover

import (
	"context"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

// Doubts runs further tests, written without sight of the change, at the base and at head, and says how they fared.
func (p Prover) Doubts(ctx context.Context, tests proof.Repro, head string) ([]proof.Remark, error) {
	var ran [2]results
	for i, commit := range []string{tests.Base, head} {
		tests.Base = commit
		lab, v, err := p.labFor(ctx, tests)
		if err != nil {
			return nil, err
		}
		ran[i], err = lab.run(ctx, "second test", v, requestFor(tests))
		lab.close()
		_, broken := asEnvironment(err)
		if err != nil && !broken {
			return nil, err
		}
	}
	before, after := ran[0].cases().named(tests.Tests...), ran[1].cases().named(tests.Tests...)
	failed, passed := after.with(lang.Failed), after.with(lang.Passed)
	var remarks []proof.Remark
	add := func(kind, summary string, which cases, detail string) {
		if len(which) > 0 {
			remarks = append(
				remarks,
				proof.Remark{
					Kind:    kind,
					Warns:   kind == proof.DoubtKind,
					Summary: summary,
					Items:   which.ids(),
					Detail:  detail,
				}.Fitted(),
			)
		}
	}
	const blind = "Tests that were written without sight of the change "
	unmended, broken := failed.without(
		before.with(lang.Passed),
	), failed.without(before.with(lang.Failed)).
		without(failed.without(before))
	add(
		proof.DoubtKind,
		blind+"fail both before and after it. Either they are wrong, or the fix is too narrow.",
		unmended,
		ran[1].output(unmended),
	)
	add(
		proof.DoubtKind,
		blind+"pass before it and fail after it. Either they ask for the bug, or the fix breaks something.",
		broken,
		ran[1].output(broken),
	)
	add(
		"second_test",
		blind+"pass with it. "+text.Number(len(passed.without(before.with(lang.Passed))))+" of them did not before.",
		passed,
		"",
	)
	if len(after) == 0 {
		remarks = append(remarks, proof.Remark{Kind: "second_test", Summary: blind + "could not be run."})
	}
	return remarks, nil
}
