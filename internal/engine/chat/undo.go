package chat

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
)

var errEditedSince = errors.New("you have changed it since, and that would be lost")

// undo takes back what the last turn that wrote has written. A file goes back all the way, or not at all.
func (c *Chat) undo(ctx context.Context) error {
	if len(c.run.Chat.Made) == 0 {
		return run.Setback{Cause: run.GaveUp, Reason: "There is nothing to undo."}
	}
	ctx = context.WithoutCancel(ctx) // half an undo could not be finished later
	theirs, err := worktree.Open(c.user.Clone.Dir)
	if err != nil {
		return err
	}
	defer theirs.Close()
	steps := c.run.Chat.Made[len(c.run.Chat.Made)-1].Steps
	var paths []string
	revisions, lost := map[string][]revision{}, map[string]error{}
	for _, step := range steps {
		revisionOf := c.writer.revisions(ctx, step)
		for _, file := range step.Files {
			if revisions[file.Path] == nil {
				paths = append(paths, file.Path)
			}
			one, err := revisionOf(file.Path)
			one.before.Permissions = file.Permissions
			one.before.Owner = file.Owner
			revisions[file.Path] = append(revisions[file.Path], one)
			lost[file.Path] = cmp.Or(lost[file.Path], err)
		}
	}
	folders := foldersBefore(steps)
	var undone run.Undone
	for _, path := range slices.Backward(paths) { // a file may have become a folder
		err := lost[path]
		if err == nil {
			err = c.takeBack(ctx, theirs, path, revisions[path], folders)
		}
		undone.Files = append(
			undone.Files,
			run.Outcome{Write: run.Write{Path: path, Kind: run.Restored}, Refusal: refusal(err)},
		)
	}
	return c.run.Add(ctx, undone)
}

// foldersBefore gives the folders that were there before any of the steps wrote in them.
func foldersBefore(steps []run.Applied) map[string]run.Folder {
	folders, seen := map[string]run.Folder{}, map[string]bool{}
	for _, step := range steps {
		for _, file := range step.Files {
			for _, name := range worktree.Parents(file.Path) {
				folder, wasThere := step.Folders[name]
				if wasThere && !seen[name] {
					folders[name] = folder
				}
				seen[name] = true
			}
		}
	}
	return folders
}

// takeBack undoes the writes to one file from the last, around whatever the person has done to it since each.
func (c *Chat) takeBack(
	ctx context.Context,
	theirs worktree.Tree,
	path string,
	revisions []revision,
	folders map[string]run.Folder,
) error {
	now, err := theirs.Read(path)
	if err != nil {
		return err
	}
	file := now
	for _, r := range slices.Backward(revisions) {
		switch {
		case file.Same(r.before), file.Same(r.after):
		case !file.Plain() || !r.before.Plain() || !r.after.Plain():
			return errEditedSince
		default:
			if file.Kind != r.after.Kind {
				r.before.Kind = file.Kind
			}
			r.before.Content, err = c.mergeFile(ctx, r.after.Content, file.Content, r.before.Content)
			if err != nil {
				return err
			}
		}
		file = r.before
	}
	if file.Same(now) {
		return nil
	}
	err = theirs.MakeFolders(path, folders)
	if err != nil {
		return err
	}
	defer theirs.Prune(path, folders)
	return theirs.Replace(path, now, file)
}

// mergeFile joins two changes to one file, if they do not meet.
func (c *Chat) mergeFile(ctx context.Context, base, ours, theirs []byte) ([]byte, error) {
	const name = "file"
	mirror := c.repo.Mirror
	nothing, err := mirror.Commit(ctx, gitops.Commit{Message: "Nothing"})
	store := func(parent string, content []byte) (id string) {
		if err == nil {
			id, err = mirror.Edit(ctx, nothing, map[string][]byte{name: content})
		}
		if err == nil {
			id, err = mirror.Commit(ctx, gitops.Commit{Tree: id, Parent: parent, Message: "Draft"})
		}
		return id
	}
	start := store(nothing, base)
	left, right := store(start, ours), store(start, theirs)
	if err != nil {
		return nil, err
	}
	id, conflicts, err := mirror.Merge(ctx, left, right)
	if err != nil {
		return nil, err
	} else if len(conflicts) > 0 {
		return nil, errEditedSince
	}
	merged, err := mirror.Tree(id)
	if err != nil {
		return nil, err
	}
	return merged.ReadFile(name)
}
