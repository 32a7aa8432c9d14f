package branch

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
func (b *Branch) reasonsToWithhold(ctx context.Context, tree string) (reasons []string, err error) {
	if b.run.Withheld != nil {
		reasons = slices.Clone(b.run.Withheld.Reasons)
	} else {
		exposure, err := b.exposure(tree)
		if err != nil || exposure == "" {
			return nil, err
		}
		reasons = []string{exposure}
	}
	// A credential that a later commit removes would still be pushed, in this one.
	before, err := b.beforeCommit(ctx)
	if err != nil {
		return nil, err
	}
	added, err := b.addedCredential(ctx, before, tree)
	if added != "" {
		reasons = append(reasons, added)
	}
	return reasons, err
}

// exposure says how a stranger's words could reach CI's secrets through a push of the tree, or is empty.
func (b *Branch) exposure(tree string) (string, error) {
	onlyMerges := b.run.Merge != nil && len(b.run.Merge.Conflicts) == 0 // no model has a hand in that
	if b.run.Task.Local() || b.run.Settings.Push != "auto" || onlyMerges || !b.run.HasOutsideText() {
		return "", nil
	}
	// Some events run the default branch's workflows, and others the pushed branch's own.
	for _, id := range []string{b.run.Trusted, tree} {
		files, err := b.repo.Mirror.Tree(id)
		if err != nil {
			return "", err
		}
		exposure, err := ci.Exposure(files, ci.Push{Branch: b.run.Work.Branch, Base: b.run.Work.BaseBranch})
		if err != nil {
			return "", err
		}
		if exposure != "" {
			return "The task holds the words of someone without write access, and CI would run the code that was " +
				"written from them: " + exposure + ".", nil
		}
	}
	return "", nil
}

// AskToRelease shows writers all that the run has withheld, in place of the ending that it has come to.
func (b *Branch) AskToRelease(ctx context.Context, ending run.Setback) error {
	mirror := b.repo.Mirror
	head, err := mirror.Tree(b.run.Work.Head)
	if err != nil {
		return err
	}
	from, _, err := mirror.Merge(ctx, b.run.Withheld.Parent, b.run.Work.Base) // the base may have been merged in since
	if err != nil {
		return err
	}
	past, err := b.pastLimits(ctx, from, head.ID())
	if err != nil {
		return err
	}
	reason := strings.TrimSpace(strings.Join(b.run.Withheld.Reasons, " ") + " " + past)
	request, err := b.approvalRequest(ctx, from, head.ID(), reason, maxWithheldDiff)
	if err != nil {
		return err
	}
	return b.run.Pause(ctx, run.ReleaseAsked{Approval: request, Ending: ending})
}

// Release pushes the withheld commits, which writers have approved, and records that.
func (b *Branch) Release(ctx context.Context) error {
	err := b.Follow(ctx)
	if err != nil || b.run.Release == nil { // with another base, the change is proven and approved again
		return err
	}
	released, err := b.pushWithheld(ctx)
	if len(b.run.Withheld.IDs) == len(b.run.Work.Commits) {
		err = b.renameIfTaken(ctx, err)
	}
	if errors.Is(err, errRenamed) {
		return b.Release(ctx)
	}
	if err == nil && released.Head != released.IDs[len(released.IDs)-1] {
		released.Base, err = b.laterBase(ctx, released.Head)
	}
	if err != nil {
		return err
	}
	return b.run.Add(ctx, released)
}

// pushWithheld pushes the commits as they are, and all at once, so that CI only runs the tree that was shown.
// What people have pushed meanwhile is joined to them by a merge.
func (b *Branch) pushWithheld(ctx context.Context) (run.Released, error) {
	commits, old := b.run.Withheld.IDs, b.run.Withheld.Parent
	if len(commits) == len(b.run.Work.Commits) { // there is no branch yet
		old = ""
	}
	for range maxRaces {
		tip, err := b.sendOnCurrentBase(ctx, old, commits)
		if errors.Is(err, gitops.ErrBranchMoved) {
			tip, err = b.tip(ctx, b.run.Withheld.Parent)
		}
		if err != nil {
			return run.Released{}, err
		}
		ids, err := b.findWithheld(ctx, tip)
		if err != nil || ids != nil {
			return run.Released{IDs: ids, Head: tip}, err
		}
		old = tip
		if tip == b.run.Withheld.Parent { // it was deleted or renamed, and nobody has added to it
			continue
		}
		merge, err := b.mergeCommit(ctx, tip)
		if err != nil {
			return run.Released{}, err
		}
		commits = append(slices.Clone(b.run.Withheld.IDs), merge)
	}
	return run.Released{}, errKeepsMoving
}

// findWithheld gives the ids that the withheld commits have on the branch, or nil if they are not there.
// Signed ones have new ids, so they are known by their trees and their messages.
func (b *Branch) findWithheld(ctx context.Context, tip string) ([]string, error) {
	mirror, own := b.repo.Mirror, b.run.Withheld.IDs
	if !b.run.Signed {
		pushed, err := mirror.IsAncestor(ctx, b.run.Work.Head, tip)
		if err != nil || !pushed {
			return nil, err
		}
		return own, nil
	}
	ids := make([]string, len(own))
	wanted := len(own) - 1
	for id := tip; id != b.run.Withheld.Parent && id != ""; {
		theirs, err := mirror.ReadCommit(id)
		ours, ownErr := mirror.ReadCommit(own[wanted])
		err = errors.Join(err, ownErr)
		if err != nil {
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
func (b *Branch) mergeCommit(ctx context.Context, theirs string) (string, error) {
	tree, err := b.mergeWithTheirs(ctx, theirs, b.run.Work.Head)
	if err != nil {
		return "", err
	}
	head, err := b.repo.Mirror.ReadCommit(b.run.Work.Head)
	if err != nil {
		return "", err
	}
	message := b.message(ChoreKind, run.Commit{Subject: "Merge " + b.run.Work.Branch}, head.Author)
	return b.repo.Mirror.Commit(
		ctx,
		gitops.Commit{
			Tree:    tree,
			Parent:  b.run.Work.Head,
			Merged:  theirs,
			Message: message,
			Author:  head.Author,
			Time:    head.Time,
		},
	)
}
