package prover

import (
	"context"
	"os"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

// Suite is how one suite does at a commit.
type Suite struct {
	// Source says where the command came from.
	Command, Source, Outcome string
	Passed                   int
	// Output is that of the first failures, and empty if nothing went wrong.
	Output string
}

// Survey runs every suite at one commit, afresh.
func (p Prover) Survey(ctx context.Context, commit string) (suites []Suite, err error) {
	lab, err := p.labAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	defer lab.close()
	fresh, err := os.MkdirTemp("", "huginn-survey-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(fresh)
	lab.Results = fresh
	ran, err := lab.baseline(ctx)
	for i := range ran {
		one := ran[i : i+1]
		output := text.Cut(one.trouble(), 1500)
		suites = append(
			suites,
			Suite{one.command(), lab.suites[i].Source, one.tally(), len(one.cases().with(lang.Passed)), output},
		)
	}
	return suites, err
}

// Trial is how some named tests fared. One that is neither green nor red did not get to run.
type Trial struct {
	Green, Red []string
	// Missing are names that the tests need and the code lacks.
	Missing []string
	Output  string
}

// Try puts the tests' files on their base, and runs the tests once. It judges nothing.
func (p Prover) Try(ctx context.Context, tests proof.Repro) (Trial, error) {
	lab, v, err := p.labFor(ctx, tests)
	if err != nil {
		return Trial{}, err
	}
	defer lab.close()
	ran, err := lab.run(ctx, "named tests", v, requestFor(tests))
	broken, ok := asEnvironment(err)
	if ok {
		return Trial{Output: broken.reason + "\n" + broken.output}, nil
	}
	trial := Trial{Output: text.Cut(ran.output(ran.cases().with(lang.Failed)), proof.MaxDetail)}
	for _, name := range tests.Tests {
		own := ran.cases().named(name)
		switch {
		case len(own.with(lang.Failed)) > 0:
			trial.Red, trial.Missing = append(
				trial.Red,
				name,
			), append(
				trial.Missing,
				own.with(lang.Failed)[0].Missing...)
		case len(own.with(lang.Passed)) > 0:
			trial.Green = append(trial.Green, name)
		}
	}
	return trial, err
}
