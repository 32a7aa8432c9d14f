package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/review"
)

const maxDiagnostics = 200

type rechecker interface {
	// Recheck runs the tests of findings on the head, and gives their statuses by the findings' IDs.
	Recheck(ctx context.Context, findings []review.Finding) (map[string]lang.Status, error)
}

// scopeCheck runs the project's own checks, decides what the review reads, and carries the last review's findings over.
// It never fails.
type scopeCheck struct {
	repo       *datadir.Repo
	diffs      *scope.Diffs
	tests      rechecker
	record     func(context.Context, run.Event) error
	reviewSize func(context.Context) int
}

func (c scopeCheck) Examine(ctx context.Context, r *run.Run) (run.Event, error) {
	err := c.inspect(ctx, r)
	if err != nil {
		return nil, err
	}
	files, err := c.diffs.Change(ctx, r)
	if err != nil {
		return nil, err
	}
	base, baseErr := c.repo.Mirror.Tree(r.ChangeBase())
	head, headErr := c.repo.Mirror.Tree(r.Work.Head)
	err = errors.Join(baseErr, headErr)
	if err != nil {
		return nil, err
	}
	change := scope.Change{Files: files, Base: base, Head: head, Skip: r.Settings.Review.Skip, Seen: scope.Seen(r.Task)}
	whole := change.Plan(c.reviewSize(ctx) * role.DiffShare / 100)
	whole.Commit = r.Work.Head
	whole.Findings, err = c.carried(ctx, r, change)
	if err != nil {
		return nil, err
	}
	whole.Findings = change.WithFailures(whole.Findings, r.CurrentInspection().Inspection, r.Task)
	whole.Diagnostics, err = c.diagnostics(ctx, r, slices.Compact(slices.Concat(whole.Parts...)))
	return run.Scoped{Review: whole}, err
}

func (scopeCheck) Objection(*run.Run) *run.Setback { return nil }

// inspect runs the project's build, checks and tests on the merge, unless the journal has their result.
func (c scopeCheck) inspect(ctx context.Context, r *run.Run) error {
	if r.CurrentInspection().Commit != "" {
		return nil
	}
	tip, err := baseTip(ctx, c.repo, r)
	if err != nil {
		return err
	}
	found, err := c.repo.Prover().Inspect(ctx, prover.Claim{Base: r.ChangeBase(), Head: r.Work.Head, Tip: tip})
	if err != nil {
		return err
	}
	return c.record(ctx, run.Inspected{Commit: r.Work.Head, Inspection: found})
}

func (c scopeCheck) diagnostics(ctx context.Context, r *run.Run, files []string) (lines []string, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	diagnostics, err := c.repo.Prover().Diagnostics(ctx, r.Work.Base, r.Work.Head, files)
	for _, diagnostic := range diagnostics[:min(len(diagnostics), maxDiagnostics)] {
		lines = append(lines, diagnostic.String())
	}
	return lines, err
}

// carried are the last review's findings that were posted and have not been dismissed, as they stand at the head.
// One that has a test is fixed when that passes, whatever has become of its lines. If that no longer runs, the critic
// has to say so, unless the finding's file has left the change.
func (c scopeCheck) carried(ctx context.Context, r *run.Run, change scope.Change) ([]review.Finding, error) {
	earlier := r.Task.Earlier
	if earlier == nil {
		return nil, nil
	}
	findings := slices.DeleteFunc(slices.Clone(earlier.Findings), func(f review.Finding) bool {
		return !f.Status.Stands() || f.Severity == review.P3 || r.Task.HasDismissed(f)
	})
	if len(findings) == 0 {
		return nil, nil
	}
	statuses, err := c.tests.Recheck(ctx, findings)
	if err != nil {
		return nil, err
	}
	// After a force-push the earlier commit may be gone. A file is then known by its content alone.
	_ = c.repo.Need(ctx, earlier.Commit)
	renamed, _ := scope.Renames(ctx, c.repo.Mirror, earlier.Commit, r.Work.Head)
	for i, finding := range findings {
		findings[i] = change.Follow(finding, renamed)
		status, hasTest := statuses[finding.ID]
		findings[i].StillFails = status == lang.Failed
		isChanged := slices.ContainsFunc(change.Files, func(file review.File) bool {
			return file.Path == findings[i].Path && !file.Deleted
		})
		switch {
		case status == lang.Passed:
			findings[i].Status = review.Fixed
		case status == lang.Failed, hasTest && isChanged:
			findings[i].Status = review.Open
		}
	}
	return findings, ctx.Err()
}
