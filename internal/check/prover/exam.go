package prover

import (
	"context"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/code/shape"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// Exam is a known fix, taken apart so that its tests can judge other answers.
type Exam struct {
	Base string
	// Fix is the base with the fix alone, and Tests the base with its tests alone. Both are trees.
	Fix, Tests string
}

// Divide makes an exam of a change.
func (p Prover) Divide(ctx context.Context, base, head string) (exam Exam, err error) {
	change, err := p.readChange(ctx, base, head)
	if err != nil {
		return exam, err
	}
	exam.Base = base
	exam.Fix, err = change.oldTestsOnNewSource(ctx, change.files)
	if err == nil {
		exam.Tests, err = change.newTestsOnOldSource(ctx)
	}
	return exam, err
}

// Impose returns an answer's tree with the exam's tests and test set-up in place of its own.
func (p Prover) Impose(ctx context.Context, exam Exam, answer string) (string, error) {
	var hidden, fixed, answered []string
	for list, tree := range map[*[]string]string{&hidden: exam.Tests, &fixed: exam.Fix, &answered: answer} {
		changes, err := p.Mirror.Changes(ctx, exam.Base, tree)
		if err != nil {
			return "", err
		}
		for _, changed := range changes {
			*list = append(*list, changed.Path)
		}
	}
	change, err := p.readChange(ctx, exam.Tests, answer)
	if err != nil {
		return "", err
	}
	// The exam knows better than a path does what is a test: a test framework's own source looks like one.
	imposed := change.where(func(f file) bool {
		return !f.class.OfTests() || !slices.Contains(fixed, f.path) || slices.Contains(hidden, f.path)
	})
	for i, f := range imposed {
		shared := slices.Contains(answered, f.path) &&
			(f.class == project.Manifest || len(shape.InlineTests(f.path, f.before)) > 0)
		if slices.Contains(hidden, f.path) && !shared {
			imposed[i] = newFile(f.path, project.TestData, f.before, f.after)
		}
	}
	return change.oldTestsOnNewSource(ctx, imposed)
}

// Cases runs some test files at a commit, or else the whole suite. The output is that of what went wrong first.
func (p Prover) Cases(
	ctx context.Context,
	commit string,
	files []string,
) (cases []lang.Case, output string, err error) {
	lab, err := p.labAt(ctx, commit)
	if err != nil {
		return nil, "", err
	}
	defer lab.close()
	ran, err := lab.run(
		ctx,
		"tests",
		lab.untouchedBase(),
		lang.Request{Files: files, Timeout: p.Settings.Proof.SuiteTimeout},
	)
	broken, ok := asEnvironment(err)
	if ok {
		return nil, text.Cut(broken.reason+"\n"+broken.output, proof.MaxDetail), nil
	}
	return ran.cases(), text.Cut(ran.output(ran.cases().with(lang.Failed)), proof.MaxDetail), err
}
