package stage

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/check/ci"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// maxWithheldDiff is how much of a withheld change is recorded, and shown in as many comments as that takes.
const maxWithheldDiff = 400_000

// reasonsToWithhold is nil if the next commit can go to the branch at once. Once one is withheld, so are all after it.
func (w *Worker) reasonsToWithhold(ctx context.Context, tree string) (reasons []string, err error) {
	if w.Withheld != nil {
		reasons = slices.Clone(w.Withheld.Reasons)
	} else {
		exposure, err := w.exposure(tree)
		if err != nil || exposure == "" {
			return nil, err
		}
		reasons = []string{"The task holds the words of someone without write access, and CI would run the code that was written from them: " + exposure + "."}
	}
	// A credential that a later commit removes would still be pushed, in this one.
	before, err := w.beforeCommit(ctx)
	if err != nil {
		return nil, err
	}
	added, err := w.addedCredential(ctx, before, tree)
	if added != "" {
		reasons = append(reasons, added)
	}
	return reasons, err
}

// exposure says how a stranger's words could reach CI's secrets through a push of the tree, or is empty.
func (w *Worker) exposure(tree string) (string, error) {
	onlyMerges := w.Merge != nil && len(w.Merge.Conflicts) == 0 // no model has a hand in that
	if w.Task.Local() || w.Settings.Push != "auto" || onlyMerges || !w.HasOutsideText() {
		return "", nil
	}
	// Some events run the default branch's workflows, and others the pushed branch's own.
	for _, id := range []string{w.Trusted, tree} {
		files, err := w.Site.Mirror.Tree(id)
		if err != nil {
			return "", err
		}
		exposure, err := ci.Exposure(files, ci.Push{Branch: w.Work.Branch, Base: w.Work.BaseBranch})
		if err != nil || exposure != "" {
			return exposure, err
		}
	}
	return "", nil
}

// askToRelease shows writers all that the run has withheld, in place of the ending that it has come to.
func (w *Worker) askToRelease(ctx context.Context, ending run.Setback) error {
	mirror := w.Site.Mirror
	head, err := mirror.Tree(w.Work.Head)
	if err != nil {
		return err
	}
	from, _, err := mirror.Merge(ctx, w.Withheld.Parent, w.Work.Base) // the base may have been merged in since
	if err != nil {
		return err
	}
	past, err := w.pastLimits(ctx, from, head.ID())
	if err != nil {
		return err
	}
	reason := strings.TrimSpace(strings.Join(w.Withheld.Reasons, " ") + " " + past)
	held, err := w.hold(ctx, from, head.ID(), reason, maxWithheldDiff)
	if err != nil {
		return err
	}
	return w.pause(ctx, run.ReleaseAsked{Approval: held, Ending: ending})
}

// release pushes the approved commits, and once that is recorded, ends the run.
func (w *Worker) release(ctx context.Context) error {
	if w.Withheld == nil {
		return w.Release.Ending
	}
	released, err := w.pushWithheld(ctx)
	if err != nil {
		return err
	}
	return w.Add(ctx, released)
}

// pushWithheld pushes the commits as they are, and all at once, so that CI only runs the tree that was shown.
// What people have pushed meanwhile is joined to them by a merge.
func (w *Worker) pushWithheld(ctx context.Context) (run.Released, error) {
	commits, old := w.Withheld.IDs, w.Withheld.Parent
	if len(commits) == len(w.Work.Commits) { // there is no branch yet
		old = ""
	}
	for range maxRaces {
		tip, err := w.insist(ctx, old, commits)
		if errors.Is(err, gitops.ErrBranchMoved) {
			tip, err = w.tip(ctx, w.Withheld.Parent)
		}
		if err != nil {
			return run.Released{}, err
		}
		ids, err := w.findWithheld(ctx, tip)
		if err != nil || ids != nil {
			return run.Released{IDs: ids, Head: tip}, err
		}
		merge, err := w.mergeCommit(ctx, tip)
		if err != nil {
			return run.Released{}, err
		}
		commits = append(slices.Clone(w.Withheld.IDs), merge)
		old = tip
	}
	return run.Released{}, errKeepsMoving
}

// findWithheld gives the ids that the withheld commits have on the branch, or nil if they are not there.
// Signed ones have new ids, so they are known by their trees and their messages.
func (w *Worker) findWithheld(ctx context.Context, tip string) ([]string, error) {
	mirror, own := w.Site.Mirror, w.Withheld.IDs
	if !w.Signed {
		pushed, err := mirror.IsAncestor(ctx, w.Work.Head, tip)
		if err != nil || !pushed {
			return nil, err
		}
		return own, nil
	}
	ids := make([]string, len(own))
	wanted := len(own) - 1
	for id := tip; id != w.Withheld.Parent && id != ""; {
		theirs, err := mirror.ReadCommit(id)
		ours, ownErr := mirror.ReadCommit(own[wanted])
		if err := errors.Join(err, ownErr); err != nil {
			return nil, err
		}
		if theirs.Tree == ours.Tree && strings.TrimSpace(theirs.Message) == strings.TrimSpace(ours.Message) {
			ids[wanted] = id
			wanted--
		}
		if wanted < 0 {
			return ids, nil
		}
		id = theirs.Parent
	}
	return nil, nil
}

// mergeCommit joins what people have pushed to the run's head.
func (w *Worker) mergeCommit(ctx context.Context, theirs string) (string, error) {
	tree, err := w.mergeWithTheirs(ctx, theirs, w.Work.Head)
	if err != nil {
		return "", err
	}
	head, err := w.Site.Mirror.ReadCommit(w.Work.Head)
	if err != nil {
		return "", err
	}
	message := w.message("chore", run.Commit{Subject: "Merge " + w.Work.Branch}, head.Author)
	return w.Site.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: w.Work.Head, Merged: theirs, Message: message, Author: head.Author, Time: head.Time})
}
