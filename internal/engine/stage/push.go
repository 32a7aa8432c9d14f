package stage

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// maxPatch is the largest diff that a comment can hold whole.
const maxPatch = 50_000

// land commits a tree and pushes it. It is recorded last: a second try makes the same commit, and finds it there.
func (w *Worker) land(ctx context.Context, tree, kind string, record run.Commit) error {
	mirror := w.Site.Mirror
	changes, err := mirror.Changes(ctx, w.Work.Head, tree)
	if err != nil || len(changes) == 0 && w.Merge == nil {
		return err
	}
	var author gitops.Author
	if w.Origin.Author != nil {
		if author, err = w.Origin.Author(ctx); err != nil {
			return err
		}
	}
	commit := gitops.Commit{Tree: tree, Parent: w.Work.Head, Message: w.message(kind, record, author), Author: author, Time: w.Entry.Began}
	if w.Merge != nil {
		commit.Merged = w.Merge.Base
	}
	if err := w.refuseSecrets(tree, changes); err != nil {
		return err
	}
	record.Stage = w.Entry.Stage
	event := run.Committed{Commit: record, Red: kind == testKind && w.Stage().Produces != loop.Regression}
	if err := w.deliver(ctx, commit, &event); err != nil {
		return err
	}
	return w.Add(ctx, event)
}

// deliver pushes a commit, or else keeps it in its event.
func (w *Worker) deliver(ctx context.Context, commit gitops.Commit, event *run.Committed) (err error) {
	if w.NeverPushes() {
		return w.keepLocal(ctx, commit, event)
	}
	event.Withheld, err = w.reasonsToWithhold(ctx, commit.Tree)
	if err != nil {
		return err
	} else if event.Withheld != nil {
		return w.keepLocal(ctx, commit, event)
	}
	event.Cleared, err = w.clear(ctx, commit.Tree)
	if err != nil {
		return err
	}
	return w.push(ctx, commit, event)
}

func (w *Worker) keepLocal(ctx context.Context, commit gitops.Commit, event *run.Committed) (err error) {
	if event.Commit.ID, err = w.Site.Mirror.Commit(ctx, commit); err != nil {
		return err
	}
	if event.Pack, err = w.Site.Mirror.Pack(ctx, commit.Parent, event.Commit.ID); err != nil || w.Name != "" {
		return err
	}
	patch, err := w.Site.Mirror.Diff(ctx, w.Work.Base, event.Commit.ID)
	if len(patch) <= maxPatch && patch == text.Terminal(patch) {
		event.Patch = patch
	}
	return err
}

// maxRaces is how often a push is tried again on top of what people have pushed meanwhile.
const maxRaces = 3

var errKeepsMoving = errors.New("the branch keeps moving")

// push never overwrites. If people have added commits, it puts its own on top of theirs.
func (w *Worker) push(ctx context.Context, commit gitops.Commit, event *run.Committed) error {
	mirror, old := w.Site.Mirror, w.Work.Head
	if len(w.Work.Commits) == 0 {
		old = ""
	}
	for range maxRaces {
		id, err := mirror.Commit(ctx, commit)
		if err != nil {
			return err
		}
		event.Commit.ID, err = w.insist(ctx, old, []string{id})
		if !errors.Is(err, gitops.ErrBranchMoved) {
			return err
		}
		old, err = w.tip(ctx, w.Work.Head)
		if err != nil {
			return err
		}
		tree, err := w.mergeWithTheirs(ctx, old, id)
		if err != nil {
			return err
		}
		arrived, err := w.hasArrived(ctx, old, tree, commit.Merged)
		if err != nil || arrived {
			event.Commit.ID = old
			return err
		}
		commit.Tree, commit.Parent = tree, old
		event.Cleared, event.Rebased = true, true
	}
	return errKeepsMoving
}

// mergeWithTheirs gives the tree that holds both what people have pushed and Huginn's own commit.
func (w *Worker) mergeWithTheirs(ctx context.Context, theirs, own string) (string, error) {
	tree, conflicts, err := w.Site.Mirror.Merge(ctx, theirs, own)
	if len(conflicts) > 0 {
		reason := "Someone has pushed to " + w.Work.Branch + ", and Huginn's next commit conflicts with theirs in " + strings.Join(conflicts, ", ") + "."
		return "", run.Setback{Cause: run.Overtaken, Reason: reason}
	}
	return tree, err
}

// hasArrived reports whether an earlier try got through: the tip has the tree, and any commit that was to be merged.
func (w *Worker) hasArrived(ctx context.Context, tip, tree, merged string) (bool, error) {
	theirs, err := w.Site.Mirror.Tree(tip)
	if err != nil || theirs.ID() != tree {
		return false, err
	} else if merged == "" {
		return true, nil
	}
	return w.Site.Mirror.IsAncestor(ctx, merged, tip)
}

// insist is send, but takes no single rejection for an answer. A remote also rejects a push that meets a lock or a
// fault of its own, or that a dead worker's push of the same commit has overtaken.
func (w *Worker) insist(ctx context.Context, old string, commits []string) (head string, err error) {
	for _, wait := range []time.Duration{0, time.Second, 3 * time.Second} {
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(wait):
		}
		head, err = w.send(ctx, old, commits)
		if !errors.Is(err, gitops.ErrRejected) {
			return head, err
		}
	}
	return "", run.Setback{Cause: run.Refused, Reason: "The push to " + w.Work.Branch + " was refused.", Output: err.Error()}
}

// send moves the branch from old to the last of a line of commits, and gives that one's id on the remote.
func (w *Worker) send(ctx context.Context, old string, commits []string) (string, error) {
	mirror := w.Site.Mirror
	if !w.Signed {
		head := commits[len(commits)-1]
		return head, mirror.Push(ctx, w.Site.Remote, w.Work.Branch, old, head)
	}
	if err := w.Origin.Sign(ctx, mirror, w.Work.Branch, old, commits); err != nil {
		return "", err
	}
	first, err := mirror.ReadCommit(commits[0])
	if err != nil {
		return "", err
	}
	return w.tip(ctx, first.Parent)
}

// tip fetches the branch, which must still hold a commit that the run has built on.
func (w *Worker) tip(ctx context.Context, builtOn string) (string, error) {
	tips, err := w.Site.Mirror.Fetch(ctx, w.Site.Remote, "refs/heads/"+w.Work.Branch)
	if errors.Is(err, gitops.ErrNoSuchRef) {
		return "", run.Setback{Cause: run.Overtaken, Reason: "Someone has deleted the branch " + w.Work.Branch + "."}
	} else if err != nil {
		return "", err
	}
	kept, err := w.Site.Mirror.IsAncestor(ctx, builtOn, tips[0])
	if err != nil {
		return "", err
	} else if !kept {
		return "", run.Setback{Cause: run.Overtaken, Reason: "Someone has rewritten the branch " + w.Work.Branch + ", and Huginn does not overwrite people's work."}
	}
	return tips[0], nil
}
