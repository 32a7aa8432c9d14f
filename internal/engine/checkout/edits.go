package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

type stamp struct {
	size     int64
	modified time.Time
	mode     fs.FileMode
}

func (c *Checkout) restore() error {
	root, err := os.OpenRoot(c.Workspace.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	// All go first, since a file may have become a folder.
	for name := range c.run.Entry.Edits {
		_ = root.RemoveAll(name)
		c.NoteChanged(name)
	}
	for name, edit := range c.run.Entry.Edits {
		switch edit.Kind {
		case run.Symlink:
			err = errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.Symlink(string(edit.Content), name))
		case run.File, run.Program:
			mode := map[run.EditKind]fs.FileMode{run.File: 0o644, run.Program: 0o755}[edit.Kind]
			err = errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.WriteFile(name, edit.Content, mode))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// What one step may add to the journal. A larger file is committed, but would not survive a crash before that.
const (
	MaxSavedFile = 4 << 20
	MaxSavedStep = 32 << 20
)

// Edits finds what has become of the work tree since it was last recorded.
func (c *Checkout) Edits(ctx context.Context) (edits []run.Edit) {
	if !c.Kit.Touched() {
		return nil
	}
	changes, err := c.Kit.Changes(ctx)
	root, openErr := os.OpenRoot(c.Workspace.Dir())
	if err != nil || openErr != nil { // the model is told by the tool, and the step is worth recording without them
		return nil
	}
	defer root.Close()
	// The model's own files go before what a build left behind.
	slices.SortStableFunc(changes, func(a, b gitops.Change) int { return c.rank(a) - c.rank(b) })
	changed, room := map[string]bool{}, MaxSavedStep
	for _, change := range changes {
		changed[change.Path] = true
		edit, now := look(root, change)
		last, known := c.saved[change.Path]
		if known && last == now || now.size > int64(min(MaxSavedFile, room)) {
			continue
		}
		if edit.Kind == run.File || edit.Kind == run.Program {
			edit.Content, _ = root.ReadFile(change.Path)
		}
		c.saved[change.Path] = now
		recorded := c.run.Entry.Edits[edit.Path]
		differs := recorded.Kind != edit.Kind || !slices.Equal(recorded.Content, edit.Content)
		if differs && !c.run.Masker.Holds(string(edit.Content)) {
			edits = append(edits, edit)
			room -= len(edit.Content)
		}
	}
	for name := range c.run.Entry.Edits {
		if !changed[name] {
			edits = append(edits, run.Edit{Path: name, Kind: run.Restored})
			delete(c.saved, name)
		}
	}
	for _, edit := range edits {
		c.NoteChanged(edit.Path)
	}
	return edits
}

func (c *Checkout) rank(change gitops.Change) int {
	if c.LeftBehind(change) {
		return 1
	}
	return 0
}

func look(root *os.Root, change gitops.Change) (run.Edit, stamp) {
	edit := run.Edit{Path: change.Path, Kind: run.File}
	info, err := root.Lstat(change.Path)
	switch {
	case err == nil && info.Mode()&fs.ModeSymlink != 0:
		target, _ := root.Readlink(change.Path)
		edit.Kind = run.Symlink
		edit.Content = []byte(target)
	case err != nil || change.Kind == gitops.Deleted || !info.Mode().IsRegular():
		return run.Edit{Path: change.Path, Kind: run.Deleted}, stamp{}
	case info.Mode()&0o100 != 0:
		edit.Kind = run.Program
	}
	return edit, stamp{info.Size(), info.ModTime(), info.Mode()}
}
