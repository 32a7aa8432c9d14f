package branch

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// maxRaces is how often a push is tried again on top of what people have pushed meanwhile.
const maxRaces = 3

var errKeepsMoving = errors.New("the branch keeps moving")

// push never overwrites. If people have added commits, it puts its own on top of theirs.
func (b *Branch) push(ctx context.Context, commit gitops.Commit, event *run.Committed) error {
	mirror, old := b.repo.Mirror, b.run.Work.Head
	if len(b.run.Work.Commits) == 0 {
		old = ""
	}
	for range maxRaces {
		id, err := mirror.Commit(ctx, commit)
		if err != nil {
			return err
		}
		event.Commit.ID, err = b.sendWithRetries(ctx, old, []string{id})
		if !errors.Is(err, gitops.ErrBranchMoved) {
			return err
		}
		old, err = b.Tip(ctx, b.run.Work.Head)
		if err != nil {
			return err
		}
		tree, err := b.mergeWithTheirs(ctx, old, id)
		if err != nil {
			return err
		}
		arrived, err := b.hasArrived(ctx, old, tree, commit.Merged)
		if err != nil || arrived {
			event.Commit.ID = old
			return err
		}
		commit.Tree = tree
		commit.Parent = old
		event.Cleared = true
		event.Rebased = true
	}
	return errKeepsMoving
}

// mergeWithTheirs gives the tree that holds both what people have pushed and Huginn's own commit.
func (b *Branch) mergeWithTheirs(ctx context.Context, theirs, own string) (string, error) {
	tree, conflicts, err := b.repo.Mirror.Merge(ctx, theirs, own)
	if len(conflicts) > 0 {
		reason := "Someone has pushed to " + b.run.Work.Branch + ", and Huginn's next commit conflicts with theirs in " + strings.Join(
			conflicts,
			", ",
		) + "."
		return "", run.Setback{Cause: run.Overtaken, Reason: reason}
	}
	return tree, err
}

// hasArrived reports whether an earlier try got through: the tip has the tree, and any commit that was to be merged.
func (b *Branch) hasArrived(ctx context.Context, tip, tree, merged string) (bool, error) {
	theirs, err := b.repo.Mirror.Tree(tip)
	if err != nil || theirs.ID() != tree {
		return false, err
	} else if merged == "" {
		return true, nil
	}
	return b.repo.Mirror.IsAncestor(ctx, merged, tip)
}

// sendWithRetries is send, tried up to three times. A remote also rejects a push that meets a lock or a
// fault of its own, or that a dead worker's push of the same commit has overtaken.
func (b *Branch) sendWithRetries(ctx context.Context, old string, commits []string) (head string, err error) {
	for _, wait := range []time.Duration{0, time.Second, 3 * time.Second} {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(wait):
		}
		head, err = b.send(ctx, old, commits)
		if !errors.Is(err, gitops.ErrRejected) {
			return head, err
		}
	}
	return "", run.Setback{
		Cause:  run.Refused,
		Reason: "The push to " + b.run.Work.Branch + " was refused.",
		Output: err.Error(),
	}
}

// send moves the branch from old to the last of a line of commits, and gives that one's id on the remote.
func (b *Branch) send(ctx context.Context, old string, commits []string) (string, error) {
	mirror := b.repo.Mirror
	if !b.run.Signed {
		head := commits[len(commits)-1]
		return head, mirror.Push(ctx, b.repo.Remote, b.run.Work.Branch, old, head)
	}
	if err := b.sign(ctx, mirror, b.run.Work.Branch, old, commits); err != nil {
		return "", err
	}
	first, err := mirror.ReadCommit(commits[0])
	if err != nil {
		return "", err
	}
	return b.Tip(ctx, first.Parent)
}

// Tip fetches the branch, which must still hold a commit that the run has built on.
func (b *Branch) Tip(ctx context.Context, builtOn string) (string, error) {
	tips, err := b.repo.Mirror.Fetch(ctx, b.repo.Remote, "refs/heads/"+b.run.Work.Branch)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		return "", run.Setback{
			Cause:  run.Overtaken,
			Reason: "Someone has deleted the branch " + b.run.Work.Branch + ".",
		}
	} else if err != nil {
		return "", err
	}
	kept, err := b.repo.Mirror.IsAncestor(ctx, builtOn, tips[0])
	if err != nil {
		return "", err
	} else if !kept {
		return "", run.Setback{
			Cause:  run.Overtaken,
			Reason: "Someone has rewritten the branch " + b.run.Work.Branch + ", and Huginn does not overwrite people's work.",
		}
	}
	return tips[0], nil
}
