package branch

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// maxRaces is how often a push is tried again on top of what people have pushed meanwhile.
const maxRaces = 3

var errKeepsMoving = errors.New("the branch keeps moving")

// push puts a commit on the branch, and notes in its event where it has ended up.
func (b *Branch) push(ctx context.Context, commit gitops.Commit, event *run.Committed) error {
	made, err := b.repo.Mirror.Commit(ctx, commit)
	if err != nil {
		return err
	}
	head, onTheirs, err := b.pushOnTop(ctx, commit, made)
	if len(b.run.Work.Commits) == 0 {
		err = b.renameIfTaken(ctx, err)
	}
	if err != nil {
		return err
	}
	event.Commit.ID = head
	event.Rebased = onTheirs
	if head != made {
		event.Base, err = b.laterBase(ctx, head)
	}
	event.Cleared = event.Cleared || onTheirs || event.Base != ""
	return err
}

// pushOnTop never overwrites. If people have added commits, it puts its own, whose id is given, on top of theirs.
func (b *Branch) pushOnTop(ctx context.Context, commit gitops.Commit, id string) (head string, onTheirs bool, _ error) {
	name, old := b.run.Work.Branch, b.run.Work.Head
	if len(b.run.Work.Commits) == 0 {
		old = ""
	}
	for range maxRaces {
		head, err := b.sendOnCurrentBase(ctx, old, []string{id})
		if !errors.Is(err, gitops.ErrBranchMoved) {
			return head, onTheirs, err
		}
		tip, rewritten, err := b.tipToBuildOn(ctx)
		if err != nil {
			return "", false, err
		}
		old = tip
		if b.run.Work.Branch != name {
			return "", false, errRenamed
		}
		if old == commit.Parent { // it was deleted, and is back
			continue
		}
		if rewritten {
			commit.Tree, err = b.pickOnto(ctx, old, id)
		} else {
			commit.Tree, err = b.mergeWithTheirs(ctx, old, id)
		}
		if err != nil {
			return "", false, err
		}
		arrived, err := b.hasArrived(ctx, old, commit.Tree, commit.Merged)
		if err != nil || arrived {
			return old, onTheirs, err
		}
		commit.Parent = old
		onTheirs = true
		id, err = b.repo.Mirror.Commit(ctx, commit)
		if err != nil {
			return "", false, err
		}
	}
	return "", false, errKeepsMoving
}

// mergeWithTheirs gives the tree that holds both what people have pushed and Huginn's own commit.
func (b *Branch) mergeWithTheirs(ctx context.Context, theirs, own string) (string, error) {
	tree, conflicts, err := b.repo.Mirror.Merge(ctx, theirs, own)
	if len(conflicts) > 0 {
		reason := fmt.Sprintf("Someone has pushed to %s, and Huginn's next commit conflicts with theirs in %s.",
			b.run.Work.Branch, strings.Join(conflicts, ", "))
		return "", run.Setback{Cause: run.Overtaken, Reason: reason}
	}
	return tree, err
}

// pickOnto gives the tree of a rewritten branch with one commit's change added, as a cherry-pick would. A plain merge
// would bring back what people have dropped or amended.
func (b *Branch) pickOnto(ctx context.Context, theirs, own string) (string, error) {
	mirror := b.repo.Mirror
	tree, err := mirror.Tree(theirs)
	if err != nil {
		return "", err
	}
	commit, err := mirror.ReadCommit(own)
	if err != nil {
		return "", err
	}
	// With the same parent, the two merge from that parent.
	sibling, err := mirror.Commit(ctx, gitops.Commit{
		Tree:    tree.ID(),
		Parent:  commit.Parent,
		Message: "The rewritten branch",
		Author:  commit.Author,
		Time:    commit.Time,
	})
	if err != nil {
		return "", err
	}
	return b.mergeWithTheirs(ctx, sibling, own)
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

// send moves the branch from old to the last of a line of commits, and gives that one's id on the remote.
func (b *Branch) send(ctx context.Context, old string, commits []string) (string, error) {
	mirror := b.repo.Mirror
	if !b.run.Signed {
		head := commits[len(commits)-1]
		return head, mirror.Push(ctx, b.repo.Remote, b.run.Work.Branch, old, head)
	}
	err := b.host.Sign(ctx, mirror, b.run.Work.Branch, old, commits)
	if err != nil {
		return "", err
	}
	first, err := mirror.ReadCommit(commits[0])
	if err != nil {
		return "", err
	}
	return b.tip(ctx, first.Parent)
}
