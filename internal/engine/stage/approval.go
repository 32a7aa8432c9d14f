package stage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// maxListed is how many of a held change's files are named.
const maxListed = 200

// refuseSecrets ends the run if a change holds one of Huginn's own secrets, which nobody can approve.
func (w *Worker) refuseSecrets(id string, changes []gitops.Change) error {
	tree, err := w.Site.Mirror.Tree(id)
	if err != nil {
		return err
	}
	for _, path := range pathsOf(changes) {
		content, err := contentOf(tree, path)
		if err != nil && !errors.Is(err, gitops.ErrTooLarge) { // addedCredential has a writer look at such a file
			return err
		}
		if w.Masker.Holds(path + "\n" + string(content)) {
			return run.Setback{Cause: run.Secret, Reason: "The change to " + path + " holds one of Huginn's own secrets, so it was not pushed. Replace that secret."}
		}
	}
	return nil
}

// contentOf is nil for a file that is not there.
func contentOf(tree *gitops.Tree, path string) ([]byte, error) {
	content, err := tree.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// clear holds a large or sensitive change back until writers have approved exactly that tree.
func (w *Worker) clear(ctx context.Context, tree string) (approved bool, err error) {
	if w.Task.Local() || w.Entry.Decided[run.ApprovalRequest{Tree: tree}.Subject()] {
		return true, nil
	}
	before, err := w.beforeCommit(ctx)
	if err != nil {
		return false, err
	}
	from := w.Cleared
	if w.Merge != nil {
		from = before
	}
	reason, err := w.addedCredential(ctx, before, tree)
	if err == nil && reason == "" {
		reason, err = w.pastLimits(ctx, from, tree)
	}
	if err != nil || reason == "" {
		return w.Merge != nil, err
	}
	held, err := w.hold(ctx, from, tree, reason, maxPatch/2)
	if err != nil {
		return false, err
	}
	return false, w.pause(ctx, held)
}

// beforeCommit is what the next commit is measured against. What a merge of the base brings along is not Huginn's change.
func (w *Worker) beforeCommit(ctx context.Context) (string, error) {
	if w.Merge == nil {
		return w.Work.Head, nil
	}
	tree, _, err := w.Site.Mirror.Merge(ctx, w.Work.Head, w.Merge.Base)
	return tree, err
}

// changedPaths leaves out the plan, which is Huginn's own.
func (w *Worker) changedPaths(ctx context.Context, from, tree string) ([]string, error) {
	changes, err := w.Site.Mirror.Changes(ctx, from, tree)
	return slices.DeleteFunc(pathsOf(changes), func(path string) bool { return path == planFile }), err
}

// pastLimits says why the repository's settings want a change approved, or is empty.
func (w *Worker) pastLimits(ctx context.Context, from, tree string) (string, error) {
	paths, err := w.changedPaths(ctx, from, tree)
	if err != nil {
		return "", err
	}
	lines, err := w.Site.Mirror.LinesChanged(ctx, from, tree)
	if err != nil {
		return "", err
	}
	limits := w.Settings.Run
	protected := slices.IndexFunc(paths, func(path string) bool { return config.Matches(w.Settings.Protected, path) })
	switch {
	case len(paths) > limits.MaxFiles:
		return fmt.Sprintf("The change touches %s, and the limit is %d.", text.Plural(len(paths), "file"), limits.MaxFiles), nil
	case lines > limits.MaxLines:
		return fmt.Sprintf("The change touches %s, and the limit is %s.", text.Plural(lines, "line"), text.Number(limits.MaxLines)), nil
	case protected >= 0:
		return "The change touches " + paths[protected] + ", which is protected.", nil
	case w.Settings.Push == "approved":
		return "Every push to this repository needs approval.", nil
	}
	return "", nil
}

// addedCredential names a file that has gained something shaped like a credential, or is empty.
func (w *Worker) addedCredential(ctx context.Context, from, to string) (string, error) {
	mirror := w.Site.Mirror
	changes, err := mirror.Changes(ctx, from, to)
	before, beforeErr := mirror.Tree(from)
	after, afterErr := mirror.Tree(to)
	if err := errors.Join(err, beforeErr, afterErr); err != nil {
		return "", err
	}
	for _, path := range pathsOf(changes) {
		content, err := contentOf(after, path)
		if errors.Is(err, gitops.ErrTooLarge) {
			return "The file " + path + " is too large to be searched for credentials.", nil
		} else if err != nil {
			return "", err
		}
		for _, found := range credential.FindInFile(path, string(content)) {
			old, _ := before.ReadFile(path) // unless it is seen there, the credential is new
			if !bytes.Contains(old, []byte(found.Value)) {
				return fmt.Sprintf("A commit adds what looks like a credential (%s) to %s.", found.Rule, path), nil
			}
		}
	}
	return "", nil
}

// hold describes a change for those who are to approve it, with at most so many bytes of its diff.
func (w *Worker) hold(ctx context.Context, from, tree, reason string, maxDiff int) (run.ApprovalRequest, error) {
	paths, err := w.changedPaths(ctx, from, tree)
	if err != nil {
		return run.ApprovalRequest{}, err
	}
	diff, err := w.Site.Mirror.Diff(ctx, from, tree)
	listed := paths[:min(len(paths), maxListed)]
	return run.ApprovalRequest{Before: from, Tree: tree, Reason: reason, Files: listed, Diff: text.Cut(diff, maxDiff), Approvals: w.approvals()}, err
}
