package gate

import (
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/review"
)

const maxDiagnostics = 200

// scopeCheck decides what the review reads, and carries the last review's findings over. It never fails.
type scopeCheck struct {
	repo       *datadir.Repo
	diffs      *scope.Diffs
	reviewSize func(context.Context) int
}

func (c scopeCheck) Examine(ctx context.Context, r *run.Run) (run.Event, error) {
	files, err := c.diffs.Change(ctx, r)
	if err != nil {
		return nil, err
	}
	base, baseErr := c.repo.Mirror.Tree(r.ChangeBase())
	head, headErr := c.repo.Mirror.Tree(r.Work.Head)
	if err := errors.Join(baseErr, headErr); err != nil {
		return nil, err
	}
	change := scope.Change{Files: files, Base: base, Head: head, Skip: r.Settings.Review.Skip, Seen: scope.Seen(r.Task)}
	whole := change.Plan(c.reviewSize(ctx) * role.DiffShare / 100)
	whole.Commit = r.Work.Head
	whole.Findings = carried(r.Task, head)
	read := slices.Compact(slices.Concat(whole.Parts...))
	if len(read) > 0 {
		diagnostics, err := c.repo.Prover().Diagnostics(ctx, r.Work.Base, r.Work.Head, read)
		if err != nil {
			return nil, err
		}
		for _, diagnostic := range diagnostics[:min(len(diagnostics), maxDiagnostics)] {
			whole.Diagnostics = append(whole.Diagnostics, diagnostic.String())
		}
	}
	return run.Scoped{Review: whole}, nil
}

func (scopeCheck) Objection(*run.Run) *run.Setback { return nil }

// carried are the last review's findings that were posted and have not been dismissed, as they stand at head.
func carried(task run.Task, head *gitops.Tree) (findings []review.Finding) {
	if task.Earlier == nil {
		return nil
	}
	for _, finding := range task.Earlier.Findings {
		dismissed := slices.ContainsFunc(task.Dismissed, func(f review.Finding) bool { return f.ID == finding.ID })
		if finding.Status.Stands() && finding.Severity != review.P3 && !dismissed {
			findings = append(findings, scope.Follow(finding, head))
		}
	}
	return findings
}
