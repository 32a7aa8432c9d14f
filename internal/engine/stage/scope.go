package stage

import (
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/review"
)

// scope decides what the review reads, and carries the last review's findings over.
func (w *Worker) scope(ctx context.Context) error {
	files, err := w.change(ctx)
	if err != nil {
		return err
	}
	base, baseErr := w.Site.Mirror.Tree(w.since())
	head, headErr := w.Site.Mirror.Tree(w.Work.Head)
	if err := errors.Join(baseErr, headErr); err != nil {
		return err
	}
	change := scope.Change{Files: files, Base: base, Head: head, Skip: w.Settings.Review.Skip, Seen: w.seen()}
	whole := change.Plan(briefSize(w.model(ctx, "critic", w.Entry.Stage).Profile.Window) * role.DiffShare / 100)
	whole.Commit = w.Work.Head
	whole.Findings = w.carried(head)
	read := slices.Compact(slices.Concat(whole.Parts...))
	if len(read) > 0 {
		diagnostics, err := w.Site.Prover().Diagnostics(ctx, w.Work.Base, w.Work.Head, read)
		if err != nil {
			return err
		}
		for _, diagnostic := range diagnostics[:min(len(diagnostics), 200)] {
			whole.Diagnostics = append(whole.Diagnostics, diagnostic.String())
		}
	}
	return w.Add(ctx, run.Scoped{Review: whole})
}

// carried are the last review's findings that were posted and have not been dismissed, as they stand at head.
func (w *Worker) carried(head *gitops.Tree) (findings []review.Finding) {
	if w.Task.Earlier == nil {
		return nil
	}
	for _, finding := range w.Task.Earlier.Findings {
		dismissed := slices.ContainsFunc(w.Task.Dismissed, func(f review.Finding) bool { return f.ID == finding.ID })
		if finding.Status.Stands() && finding.Severity != review.P3 && !dismissed {
			findings = append(findings, scope.Follow(finding, head))
		}
	}
	return findings
}

// seen is the set of hunks that need no second reading. A review that someone asks for reads them all.
func (w *Worker) seen() map[string]bool {
	seen := map[string]bool{}
	if w.Task.Earlier != nil && w.Task.Automatic {
		for _, digest := range w.Task.Earlier.Seen {
			seen[digest] = true
		}
	}
	return seen
}
