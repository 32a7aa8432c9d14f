package chat

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/checkout"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/stage"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/text"
)

// refreshCopy makes the checkout a copy of the person's work tree, and lists what has changed there since the last
// turn. The checkout is kept from turn to turn, with its builds and its servers.
func (c *Chat) refreshCopy(ctx context.Context) (changed []string, err error) {
	if c.checkout != nil {
		c.offered = ""
		return c.follow(ctx, c.checkout.Commit)
	}
	copied, err := checkout.Empty(ctx, c.run, c.repo)
	if err != nil {
		return nil, err
	}
	err = c.copyWorkTree(ctx, copied)
	if err != nil {
		return nil, err
	}
	err = copied.Start(ctx, stage.Toolbox(c.run, c.repo, c.config))
	if err != nil {
		return nil, err
	}
	c.checkout = copied
	return nil, nil
}

// follow brings the checkout up to the work tree, which also takes back whatever was not written there.
// It lists the files that are then not as in the given tree.
func (c *Chat) follow(ctx context.Context, expected string) ([]string, error) {
	copied, before := c.checkout, c.checkout.Commit
	err := c.copyWorkTree(ctx, copied)
	if err != nil {
		return nil, err
	}
	all, err := c.repo.Mirror.Changes(ctx, before, copied.Commit)
	if err != nil {
		return nil, err
	}
	copied.NoteChanged(datadir.PathsOf(all)...)
	unexpected, err := c.repo.Mirror.Changes(ctx, expected, copied.Commit)
	return datadir.PathsOf(unexpected), err
}

// copyWorkTree makes the checkout a copy of the person's files. A private one is left out, or is as it was committed.
func (c *Chat) copyWorkTree(ctx context.Context, copied *checkout.Checkout) error {
	user, mirror := c.user, c.repo.Mirror
	head, err := user.Clone.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	err = c.repo.Need(ctx, head)
	if err != nil {
		return err
	}
	withheld, err := c.screen.Withheld(ctx, user.Clone, mirror, head, user.Hidden)
	if err != nil {
		return err
	}
	withheld = slices.DeleteFunc(withheld, func(file run.Omission) bool {
		return file.Private && (worktree.Names(c.run.Chat.Requests, file.Path) || c.writer.isAsWritten(ctx, file.Path))
	})
	hidden := slices.Clone(user.Hidden)
	var private []string
	for i, file := range withheld {
		hidden = append(hidden, filepath.Join(user.Clone.Dir, file.Path))
		if file.Private {
			private = append(private, file.Path)
		}
		withheld[i].Path = text.Clean(file.Path)
	}
	commit, err := copied.Workspace.Follow(ctx, user.Clone, hidden...)
	if err != nil {
		return err
	}
	commit, err = c.addCommitted(ctx, copied, commit, head, private)
	if err != nil {
		return err
	}
	err = copied.MoveTo(commit)
	if err != nil || slices.Equal(withheld, c.run.Chat.Omitted) {
		return err
	}
	return c.run.Add(ctx, run.Omitted{Files: withheld})
}

// addCommitted gives a copy those of the files that head has, since a build may need them.
func (c *Chat) addCommitted(
	ctx context.Context,
	copied *checkout.Checkout,
	whole, head string,
	paths []string,
) (string, error) {
	mirror := c.repo.Mirror
	committed, err := mirror.Tree(head)
	if err != nil {
		return "", err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return committed.Mode(path) == "" })
	if len(paths) == 0 {
		return whole, nil
	}
	tree, err := mirror.Graft(ctx, whole, head, paths)
	if err != nil {
		return "", err
	}
	commit, err := mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: head, Message: "Uncommitted changes"})
	if err != nil {
		return "", err
	}
	return commit, copied.Workspace.Reset(ctx, commit)
}
