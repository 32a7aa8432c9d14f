package stage

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/text"
)

// copyWorkTree makes the desk a copy of the person's files. A private one is left out, or is as it was committed.
func (w *Worker) copyWorkTree(ctx context.Context, d *desk) error {
	seat, mirror := w.Origin.Seat, w.Site.Mirror
	head, err := seat.Clone.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if err := w.Site.Need(ctx, head); err != nil {
		return err
	}
	withheld, err := d.screen.Withheld(ctx, seat.Clone, mirror, head, seat.Hidden)
	if err != nil {
		return err
	}
	withheld = slices.DeleteFunc(withheld, func(file run.Omission) bool {
		return file.Private && (worktree.Names(w.Chat.Requests, file.Path) || w.isAsWritten(ctx, file.Path))
	})
	hidden := slices.Clone(seat.Hidden)
	var private []string
	for i, file := range withheld {
		hidden = append(hidden, filepath.Join(seat.Clone.Dir, file.Path))
		if file.Private {
			private = append(private, file.Path)
		}
		withheld[i].Path = text.Clean(file.Path)
	}
	commit, err := d.workspace.Follow(ctx, seat.Clone, hidden...)
	if err != nil {
		return err
	}
	commit, err = w.addCommitted(ctx, d, commit, head, private)
	if err != nil {
		return err
	}
	d.commit = commit
	d.tree, err = mirror.Tree(commit)
	if err != nil || slices.Equal(withheld, w.Chat.Omitted) {
		return err
	}
	return w.Add(ctx, run.Omitted{Files: withheld})
}

// addCommitted gives a copy those of the files that head has, since a build may need them.
func (w *Worker) addCommitted(ctx context.Context, d *desk, copied, head string, paths []string) (string, error) {
	mirror := w.Site.Mirror
	committed, err := mirror.Tree(head)
	if err != nil {
		return "", err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return committed.Mode(path) == "" })
	if len(paths) == 0 {
		return copied, nil
	}
	tree, err := mirror.Graft(ctx, copied, head, paths)
	if err != nil {
		return "", err
	}
	commit, err := mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: head, Message: "Uncommitted changes"})
	if err != nil {
		return "", err
	}
	return commit, d.workspace.Reset(ctx, commit)
}

// isAsWritten reports whether a file holds just what the model wrote, and so nothing that it has not seen.
func (w *Worker) isAsWritten(ctx context.Context, path string) bool {
	theirs, err := worktree.Open(w.Origin.Seat.Clone.Dir)
	if err != nil {
		return false
	}
	defer theirs.Close()
	for _, made := range slices.Backward(w.Chat.Made) {
		for _, step := range slices.Backward(made.Steps) {
			if !slices.ContainsFunc(step.Files, func(file run.Outcome) bool { return file.Path == path }) {
				continue
			}
			written, writtenErr := w.revisions(ctx, step)(path)
			now, err := theirs.Read(path)
			return err == nil && writtenErr == nil && now.Same(written.after)
		}
	}
	return false
}
