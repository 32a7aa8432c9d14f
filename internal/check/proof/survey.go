package proof

import (
	"context"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/text"
)

// Suite is how one suite does at a commit.
type Suite struct {
	Command, Outcome string
	Passed           int
	// Output is that of the first failures, and empty if nothing went wrong.
	Output string
}

// Survey runs every suite at one commit, afresh.
func (p Prover) Survey(ctx context.Context, commit string) (suites []Suite, err error) {
	lab, err := p.newLab(commit, commit)
	if err != nil {
		return nil, err
	}
	defer lab.close()
	ran, err := lab.wholeSuite(ctx, lab.baseVersion())
	for i := range ran {
		one := ran[i : i+1]
		output := text.Cut(one.output(one.cases().with(testrun.Failed)), 1500)
		suites = append(suites, Suite{one.command(), one.tally(), len(one.cases().with(testrun.Passed)), output})
	}
	return suites, err
}
