package stage

import (
	"context"
	"maps"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// doubt runs the blind tests.
func (w *Worker) doubt(ctx context.Context) error {
	if w.Cases == nil || len(w.Cases.Tests) == 0 {
		return nil
	}
	tree, err := w.Site.Mirror.Edit(ctx, w.Work.Base, w.Cases.Files)
	if err != nil {
		return err
	}
	tests := proof.Repro{Base: w.Work.Base, Tests: w.Cases.Tests, Files: slices.Sorted(maps.Keys(w.Cases.Files))}
	tests.Commit, err = w.draft(ctx, tree)
	if err != nil {
		return err
	}
	doubts, err := w.Site.Prover().Doubts(ctx, tests, w.Work.Head)
	if err != nil {
		return err
	}
	return w.Add(ctx, run.Doubted{Doubts: doubts})
}

// blindFinding turns blind tests that fail with the change into a finding that blocks. It is nil if none fails.
func (w *Worker) blindFinding() *review.Finding {
	at := slices.IndexFunc(w.Work.Doubts, func(r proof.Remark) bool { return r.Kind == proof.DoubtKind })
	if at < 0 || w.Cases == nil || len(w.Cases.Files) == 0 {
		return nil
	}
	doubt := w.Work.Doubts[at]
	path := slices.Min(slices.Collect(maps.Keys(w.Cases.Files)))
	code := text.Cut(string(w.Cases.Files[path]), maxProse)
	finding := review.Finding{
		Severity: review.P1,
		Path:     path,
		Title:    "A test that was written without sight of the change fails with it",
		Body:     "The review gave no reason why this test is wrong. It is not part of the change.",
		Evidence: &review.Evidence{Path: path, Test: code, Failure: doubt.Detail},
	}
	return new(finding.Pin(nil))
}
