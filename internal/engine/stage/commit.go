package stage

import (
	"cmp"
	"context"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/branch"
	"github.com/huginn-bot/huginn/internal/engine/checkout"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// committer turns a role's result into a commit.
type committer struct {
	run    *run.Journal
	repo   *datadir.Repo
	branch *branch.Branch
	// openCheckout is only called if the files are needed, since a resumed run has to rebuild them.
	openCheckout func(context.Context) (*checkout.Checkout, error)
}

// commitResult puts what the role has made on the branch. Unfinished work is kept too.
func (c committer) commitResult(ctx context.Context) error {
	switch result := c.run.Entry.Result.(type) {
	case run.Reproduced:
		return c.commitTest(ctx, result.Red)
	case run.Finished:
		return c.commitChange(ctx, result, true)
	case run.Scaffolded:
		return c.commitProject(ctx, result)
	case run.Regressed:
		return c.commitRegression(ctx, result.Regression)
	}
	if c.run.Stage().Produces != loop.Change || len(c.run.Entry.Edits) == 0 || c.run.Merge != nil {
		return nil
	}
	return c.commitChange(ctx, run.Finished{Summary: "The run ended before this was finished."}, false)
}

func (c committer) commitTest(ctx context.Context, red proof.Red) error {
	if red.Commit == c.run.Work.Head {
		return nil
	}
	tree, err := c.onlyFiles(ctx, red.Commit, red.Files)
	if err != nil {
		return err
	}
	subject := text.Line("Add a failing test: "+credential.Mask(text.Visible(c.run.Work.Title)), branch.MaxSubject)
	if len(c.run.Work.Commits) > 0 {
		subject = "Correct the failing test"
	} else if c.run.Work.Criteria != nil { // the title is a vague request's
		subject = "Add a failing test for each acceptance criterion"
	}
	return c.branch.Land(
		ctx,
		tree,
		branch.TestKind,
		run.Commit{Subject: subject, Summary: "These fail without the fix:\n" + strings.Join(red.Tests, "\n")},
	)
}

func (c committer) commitRegression(ctx context.Context, regression run.Regression) error {
	tree, err := c.onlyFiles(ctx, "", regression.Files)
	if err != nil {
		return err
	}
	return c.branch.Land(
		ctx,
		tree,
		branch.TestKind,
		run.Commit{
			Subject: text.Line("Add a regression test: "+regression.Finding, branch.MaxSubject),
			Summary: "These fail until that is mended:\n" + strings.Join(regression.Tests, "\n"),
		},
	)
}

func (c committer) commitProject(ctx context.Context, project run.Scaffolded) error {
	tree, err := c.repo.Mirror.Edit(ctx, c.run.Work.Head, project.Files)
	if err != nil {
		return err
	}
	return c.branch.Land(
		ctx,
		tree,
		branch.ChoreKind,
		run.Commit{Subject: "Start the project", Summary: "It has one test, which passes."},
	)
}

// onlyFiles is the head with some files as they are in a draft. If that was made on another machine, they come from the
// checkout.
func (c committer) onlyFiles(ctx context.Context, draft string, files []string) (tree string, err error) {
	if draft == "" || !c.repo.Mirror.Has(draft) {
		work, err := c.openCheckout(ctx)
		if err != nil {
			return "", err
		}
		draft, err = work.Formatted(ctx, files)
		if err != nil {
			return "", err
		}
	}
	return c.repo.Mirror.Graft(ctx, c.run.Work.Head, draft, files)
}

func (c committer) commitChange(ctx context.Context, result run.Finished, complete bool) error {
	work, err := c.openCheckout(ctx)
	if err != nil {
		return err
	}
	whole, err := work.Formatted(ctx, result.Files)
	if err != nil {
		return err
	}
	commit := run.Commit{Subject: subjectOf(result.Summary), Summary: result.Summary}
	switch {
	case !complete:
		commit.Subject = "Keep unfinished work"
	case c.run.Merge != nil:
		commit.Subject = "Merge " + c.run.Work.BaseBranch
	case c.run.Phase() > 0:
		commit.Phase = c.run.Phase()
		commit.Subject = c.run.Work.Plan.Phases[c.run.Phase()-1].Title
	}
	tree, err := work.WithoutForbidden(ctx, whole, &commit)
	if err == nil {
		tree, err = c.withPlan(ctx, tree, commit)
	}
	if err != nil {
		return err
	}
	return c.branch.Land(ctx, tree, branch.ChangeKind(c.run.Run), commit)
}

// subjectOf is a summary's first sentence.
func subjectOf(summary string) string {
	sentence, _, _ := strings.Cut(text.Line(credential.Mask(summary), 4*branch.MaxSubject), ". ")
	return cmp.Or(text.Line(strings.TrimSuffix(sentence, "."), branch.MaxSubject), "Revise the change")
}

// withPlan has the plan in the tree for as long as phases are left.
func (c committer) withPlan(ctx context.Context, tree string, commit run.Commit) (string, error) {
	plan := c.run.Work.Plan
	if plan == nil || c.run.Merge != nil || c.run.Loop.Producer(loop.Plan) == "" && c.run.Name != "" {
		return tree, nil
	}
	if c.run.Phase() == 0 || commit.Phase == len(plan.Phases) {
		return c.repo.Mirror.Graft(ctx, tree, c.run.Work.Base, []string{run.PlanFile})
	}
	if commit.Phase > 0 {
		plan = plan.Ticked(commit.Phase, commit.Summary)
	}
	return c.repo.Mirror.Edit(
		ctx,
		tree,
		map[string][]byte{run.PlanFile: []byte("# Plan\n\n" + credential.Mask(role.Plan(*plan)))},
	)
}
