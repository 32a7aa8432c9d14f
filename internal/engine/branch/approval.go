package branch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// maxListed is how many of a held change's files are named.
const maxListed = 200

// RefuseSecrets ends the run if a change holds one of Huginn's own secrets, which nobody can approve.
func (b *Branch) RefuseSecrets(id string, changes []gitops.Change) error {
	tree, err := b.repo.Mirror.Tree(id)
	if err != nil {
		return err
	}
	for _, path := range datadir.PathsOf(changes) {
		content, err := datadir.ContentOf(tree, path)
		if err != nil && !errors.Is(err, gitops.ErrTooLarge) { // addedCredential has a writer look at such a file
			return err
		}
		if b.run.Masker.Holds(path + "\n" + string(content) + "\n" + text.Unmarked(string(content))) {
			return run.Setback{
				Cause:  run.Secret,
				Reason: "The change to " + path + " holds one of Huginn's own secrets, so it was not pushed. Replace that secret.",
			}
		}
	}
	return nil
}

// requireApproval holds a large or sensitive change back until writers have approved exactly that tree.
func (b *Branch) requireApproval(ctx context.Context, tree string) (approved bool, err error) {
	if b.run.Task.Local() || b.run.Entry.Decided[run.ApprovalRequest{Tree: tree}.Subject()] {
		return true, nil
	}
	before, err := b.beforeCommit(ctx)
	if err != nil {
		return false, err
	}
	from := b.run.Cleared
	if b.run.Merge != nil {
		from = before
	}
	reason, err := b.addedCredential(ctx, before, tree)
	if err == nil && reason == "" {
		reason, err = b.pastLimits(ctx, from, tree)
	}
	if err != nil || reason == "" {
		return b.run.Merge != nil, err
	}
	request, err := b.approvalRequest(ctx, from, tree, reason, MaxPatch/2)
	if err != nil {
		return false, err
	}
	return false, b.run.Pause(ctx, request)
}

// beforeCommit is what the next commit is measured against. What a merge of the base brings along is not Huginn's
// change.
func (b *Branch) beforeCommit(ctx context.Context) (string, error) {
	if b.run.Merge == nil {
		return b.run.Work.Head, nil
	}
	tree, _, err := b.repo.Mirror.Merge(ctx, b.run.Work.Head, b.run.Merge.Base)
	return tree, err
}

// changedPaths leaves out the plan, which is Huginn's own.
func (b *Branch) changedPaths(ctx context.Context, from, tree string) ([]string, error) {
	changes, err := b.repo.Mirror.Changes(ctx, from, tree)
	return slices.DeleteFunc(datadir.PathsOf(changes), func(path string) bool { return path == run.PlanFile }), err
}

// pastLimits says why the repository's settings want a change approved, or is empty.
func (b *Branch) pastLimits(ctx context.Context, from, tree string) (string, error) {
	paths, err := b.changedPaths(ctx, from, tree)
	if err != nil {
		return "", err
	}
	lines, err := b.repo.Mirror.LinesChanged(ctx, from, tree)
	if err != nil {
		return "", err
	}
	limits := b.run.Settings.Run
	protected := slices.IndexFunc(
		paths,
		func(path string) bool { return config.Matches(b.run.Settings.Protected, path) },
	)
	switch {
	case len(paths) > limits.MaxFiles:
		return fmt.Sprintf(
			"The change touches %s, and the limit is %d.",
			text.Plural(len(paths), "file"),
			limits.MaxFiles,
		), nil
	case lines > limits.MaxLines:
		return fmt.Sprintf(
			"The change touches %s, and the limit is %s.",
			text.Plural(lines, "line"),
			text.Number(limits.MaxLines),
		), nil
	case protected >= 0:
		return "The change touches " + paths[protected] + ", which is protected.", nil
	case b.run.Settings.Push == "approved":
		return "Every push to this repository needs approval.", nil
	}
	return "", nil
}

// addedCredential names a file that has gained something shaped like a credential, or is empty.
func (b *Branch) addedCredential(ctx context.Context, from, to string) (string, error) {
	mirror := b.repo.Mirror
	changes, err := mirror.Changes(ctx, from, to)
	before, beforeErr := mirror.Tree(from)
	after, afterErr := mirror.Tree(to)
	err = errors.Join(err, beforeErr, afterErr)
	if err != nil {
		return "", err
	}
	for _, path := range datadir.PathsOf(changes) {
		content, err := datadir.ContentOf(after, path)
		if errors.Is(err, gitops.ErrTooLarge) {
			return "The file " + path + " is too large to be searched for credentials.", nil
		} else if err != nil {
			return "", err
		}
		for _, found := range credential.FindInFile(path, text.Unmarked(string(content))) {
			old, _ := before.ReadFile(path) // unless it is seen there, the credential is new
			if !strings.Contains(text.Unmarked(string(old)), found.Value) {
				return fmt.Sprintf("A commit adds what looks like a credential (%s) to %s.", found.Rule, path), nil
			}
		}
	}
	return "", nil
}

// approvalRequest describes a change for those who are to approve it, with at most so many bytes of its diff.
func (b *Branch) approvalRequest(
	ctx context.Context,
	from, tree, reason string,
	maxDiff int,
) (run.ApprovalRequest, error) {
	paths, err := b.changedPaths(ctx, from, tree)
	if err != nil {
		return run.ApprovalRequest{}, err
	}
	diff, err := scope.Readable(ctx, b.repo.Mirror, from, tree)
	listed := paths[:min(len(paths), maxListed)]
	return run.ApprovalRequest{
		Before:    from,
		Tree:      tree,
		Reason:    reason,
		Files:     listed,
		Diff:      text.Cut(diff, maxDiff),
		Approvals: b.run.ApprovalsNeeded(),
	}, err
}
