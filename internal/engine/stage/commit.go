package stage

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/check/prover"
	"github.com/huginn-bot/huginn/internal/code/format"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

const (
	planFile   = run.PlanFile
	maxSubject = 72
	testKind   = "test"
)

// settle puts what the role has made on the branch. Unfinished work is kept too.
func (w *Worker) settle(ctx context.Context) error {
	switch result := w.Entry.Result.(type) {
	case run.Reproduced:
		return w.commitTest(ctx, result.Red)
	case run.Finished:
		return w.commitChange(ctx, result, true)
	case run.Scaffolded:
		return w.commitProject(ctx, result)
	case run.Regressed:
		return w.commitRegression(ctx, result.Regression)
	}
	if w.Stage().Produces != loop.Change || len(w.Entry.Edits) == 0 || w.Merge != nil {
		return nil
	}
	return w.commitChange(ctx, run.Finished{Summary: "The stage " + w.Entry.Stage + " ended before this was finished."}, false)
}

func (w *Worker) commitTest(ctx context.Context, red proof.Red) error {
	if red.Commit == w.Work.Head {
		return nil
	}
	tree, err := w.onlyFiles(ctx, red.Commit, red.Files)
	if err != nil {
		return err
	}
	subject := text.Line("Add a failing test: "+credential.Mask(text.Visible(w.Work.Title)), maxSubject)
	if len(w.Work.Commits) > 0 {
		subject = "Correct the failing test"
	} else if w.Work.Criteria != nil { // the title is a vague request's
		subject = "Add a failing test for each acceptance criterion"
	}
	return w.land(ctx, tree, testKind, run.Commit{Subject: subject, Summary: "These fail without the fix:\n" + strings.Join(red.Tests, "\n")})
}

// onlyFiles is the head with some files as they are in a draft. If that was made on another machine, they come from the desk.
func (w *Worker) onlyFiles(ctx context.Context, draft string, files []string) (tree string, err error) {
	if draft == "" || !w.Site.Mirror.Has(draft) {
		if _, err = w.sit(ctx); err == nil {
			draft, err = w.formatted(ctx, files)
		}
		if err != nil {
			return "", err
		}
	}
	return w.Site.Mirror.Graft(ctx, w.Work.Head, draft, files)
}

// changeKind is what a subject's {type} stands for.
func (w *Worker) changeKind() string {
	switch {
	case w.Work.Harmless || w.Merge != nil:
		return "chore"
	case w.Work.Criteria != nil || w.Work.Scaffold != "":
		return "feat"
	}
	return "fix"
}

func (w *Worker) commitChange(ctx context.Context, result run.Finished, complete bool) error {
	d, err := w.sit(ctx)
	if err != nil {
		return err
	}
	whole, err := w.formatted(ctx, result.Files)
	if err != nil {
		return err
	}
	commit := run.Commit{Subject: subjectOf(result.Summary), Summary: result.Summary}
	switch {
	case !complete:
		commit.Subject = "Keep unfinished work"
	case w.Merge != nil:
		commit.Subject = "Merge " + w.Work.BaseBranch
	case w.Phase() > 0:
		commit.Phase, commit.Subject = w.Phase(), w.Work.Plan.Phases[w.Phase()-1].Title
	}
	tree, err := w.withoutForbidden(ctx, d, whole, &commit)
	if err == nil {
		tree, err = w.withPlan(ctx, tree, commit)
	}
	if err != nil {
		return err
	}
	return w.land(ctx, tree, w.changeKind(), commit)
}

// subjectOf is a summary's first sentence.
func subjectOf(summary string) string {
	sentence, _, _ := strings.Cut(text.Line(credential.Mask(summary), 4*maxSubject), ". ")
	return cmp.Or(text.Line(strings.TrimSuffix(sentence, "."), maxSubject), "Revise the change")
}

// changes are those of the desk that belong to the work, given the new files that the model has named.
func (w *Worker) changes(ctx context.Context, named []string) ([]gitops.Change, error) {
	changes, err := w.desk.workspace.Changes(ctx)
	return slices.DeleteFunc(changes, func(change gitops.Change) bool { return !w.desk.belongs(change, named) }), err
}

// snapshot stores the desk as a tree.
func (w *Worker) snapshot(ctx context.Context, named []string) (string, error) {
	changes, err := w.changes(ctx, named)
	if err != nil {
		return "", err
	}
	return w.desk.workspace.Snapshot(ctx, changes)
}

// formatted is snapshot after the project's formatters have run.
func (w *Worker) formatted(ctx context.Context, named []string) (string, error) {
	changes, err := w.changes(ctx, named)
	if err != nil {
		return "", err
	}
	if _, err := format.Touched(ctx, w.desk.box, pathsOf(changes), w.desk.tree.ReadFile); err != nil {
		return "", err
	}
	return w.desk.workspace.Snapshot(ctx, changes)
}

func (w *Worker) uncommitted(ctx context.Context) (string, error) {
	tree, err := w.snapshot(ctx, nil)
	if err != nil {
		return "", err
	}
	return w.Site.Mirror.Diff(ctx, w.desk.commit, tree)
}

func pathsOf(changes []gitops.Change) []string {
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths
}

// withoutForbidden undoes what commands did to the frozen tests and to people's own files, and says so in commit.
func (w *Worker) withoutForbidden(ctx context.Context, d *desk, whole string, commit *run.Commit) (string, error) {
	mirror := w.Site.Mirror
	changes, err := mirror.Changes(ctx, d.commit, whole)
	if err != nil {
		return "", err
	}
	now, err := mirror.Tree(whole)
	if err != nil {
		return "", err
	}
	var undone []string
	proposed, refrozen := maps.Clone(d.proposed), map[string][]byte{}
	for _, path := range pathsOf(changes) {
		if !peoplesOwn(path) && !w.frozen(path) {
			continue
		}
		before, beforeErr := contentOf(d.tree, path)
		after, afterErr := contentOf(now, path)
		switch allowed := prover.Refreeze(path, before, after); {
		case peoplesOwn(path):
			if undone = append(undone, path); after != nil {
				proposed[path] = after
			}
		case beforeErr != nil, afterErr != nil, bytes.Equal(allowed, before):
			undone = append(undone, path)
		case !bytes.Equal(allowed, after):
			refrozen[path] = allowed
		}
	}
	delete(proposed, planFile)
	commit.LeftOut = slices.Compact(slices.Sorted(slices.Values(slices.Concat(undone, slices.Collect(maps.Keys(refrozen)), slices.Collect(maps.Keys(proposed))))))
	if len(commit.LeftOut) == 0 {
		return whole, nil
	}
	// A proposal that git cannot store, such as a file in place of a folder, is only named.
	if wanted, err := mirror.Edit(ctx, d.commit, proposed); err == nil {
		diff, _ := mirror.Diff(ctx, d.commit, wanted)
		commit.Proposal = text.Cut(credential.Mask(diff), maxProse)
	}
	tree, err := mirror.Graft(ctx, whole, d.commit, undone)
	if err != nil {
		return "", err
	}
	return mirror.Edit(ctx, tree, refrozen)
}

// withPlan has the plan in the tree for as long as phases are left.
func (w *Worker) withPlan(ctx context.Context, tree string, commit run.Commit) (string, error) {
	plan := w.Work.Plan
	if plan == nil || w.Merge != nil || w.Loop.Producer(loop.Plan) == "" && w.Name != "" {
		return tree, nil
	}
	if w.Phase() == 0 || commit.Phase == len(plan.Phases) {
		return w.Site.Mirror.Graft(ctx, tree, w.Work.Base, []string{planFile})
	}
	if commit.Phase > 0 {
		plan = plan.Ticked(commit.Phase, commit.Summary)
	}
	return w.Site.Mirror.Edit(ctx, tree, map[string][]byte{planFile: []byte("# Plan\n\n" + credential.Mask(role.Plan(*plan)))})
}

// message writes a commit's message in the repository's form.
func (w *Worker) message(kind string, commit run.Commit, author gitops.Author) string {
	subject := strings.NewReplacer("{subject}", markdown.Plain(commit.Subject), "{type}", kind, "{issue}", fmt.Sprint(w.Work.Issue)).Replace(w.Settings.Commit.Subject)
	trailers := "Huginn-Run: " + w.ID
	if commit.Phase > 0 {
		trailers += fmt.Sprintf("\nHuginn-Phase: %d/%d", commit.Phase, len(w.Work.Plan.Phases))
	}
	if w.Settings.Commit.SignOff {
		trailers += "\nSigned-off-by: " + author.String()
	}
	if strings.TrimSuffix(commit.Summary, ".") == commit.Subject || commit.Summary == "" {
		return subject + "\n\n" + trailers
	}
	return subject + "\n\n" + markdown.Plain(commit.Summary) + "\n\n" + trailers
}
