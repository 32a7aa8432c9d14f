package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/tool"
)

// desk is the checkout in which one entry works. The journal can rebuild it on any machine.
type desk struct {
	entry *run.Entry
	role  role.Role
	// commit is what was checked out, and tree its files.
	commit string
	tree   *gitops.Tree

	workspace *gitops.Workspace
	box       *sandbox.Box
	kit       *tool.Kit
	// granted names the tools that the role gets without listing them.
	granted []string

	// saved says how each changed file looked when it was last recorded.
	saved map[string]stamp
	// staleSetup is set once a manifest has changed.
	staleSetup bool
	// proposed are the refused writes to files that only people may change.
	proposed map[string][]byte
	// offered is the tree whose changes wait for a person's word, in a chat.
	offered string
	// dropped are that step's changes which could not be offered.
	dropped []run.Outcome
	// screen finds the person's files that are to be left out of a chat's copy.
	screen worktree.Screen
	// warned is set once the model has been asked to think again about finishing.
	warned bool
	// obstacle is what last kept the tests from running.
	obstacle *run.Setback
}

type stamp struct {
	size     int64
	modified time.Time
	mode     fs.FileMode
}

// sit gives the entry its desk, with its recorded edits in place.
func (w *Worker) sit(ctx context.Context) (*desk, error) {
	if w.desk != nil && w.desk.entry == w.Entry {
		return w.desk, nil
	}
	part, err := role.Load(w.Stage().Role, w.Loop.Roles)
	if err != nil {
		return nil, err
	}
	d := &desk{entry: w.Entry, role: part, saved: map[string]stamp{}, proposed: map[string][]byte{}}
	if d.commit, err = w.startingPoint(ctx, part); err != nil {
		return nil, err
	}
	if d.tree, err = w.Site.Mirror.Tree(d.commit); err != nil {
		return nil, err
	}
	// Builds and notes are kept from stage to stage, but never shown to a blind role, nor passed on from one.
	if last := w.leaveDesk(); last != nil && !last.role.Blind && !part.Blind {
		d.workspace, err = last.workspace, last.workspace.Reset(ctx, d.commit)
	} else {
		d.workspace, err = w.Site.Checkout(ctx, "desk", d.commit)
	}
	if err != nil {
		return nil, err
	}
	return d, w.furnish(ctx, d)
}

// furnish gives a checkout its sandbox and its tools, and makes it the worker's desk.
func (w *Worker) furnish(ctx context.Context, d *desk) (err error) {
	if d.box, err = w.openBox(ctx, d); err != nil {
		return err
	}
	if err := d.restore(); err != nil {
		return fmt.Errorf("restore the uncommitted edits: %w", err)
	}
	listed, granted := w.moreTools(ctx, d)
	for _, one := range granted {
		d.granted = append(d.granted, one.Spec().Name)
	}
	d.kit = tool.NewKit(tool.Options{
		Box: d.box, Workspace: d.workspace, CommandTimeout: w.Settings.Run.CommandTimeout, Guard: w.guard, Permit: w.permit, More: append(listed, granted...),
		Uncommitted: w.Origin.Seat != nil,
	}, w.Entry.Messages)
	w.desk = d
	return nil
}

// leaveDesk ends what the desk's tools have started, and gives the desk.
func (w *Worker) leaveDesk() (left *desk) {
	if left, w.desk = w.desk, nil; left != nil {
		left.kit.Close()
	}
	return left
}

func (w *Worker) startingPoint(ctx context.Context, part role.Role) (string, error) {
	switch {
	case part.Blind:
		return w.Work.Base, nil
	case w.Merge != nil:
		tree, _, err := w.Site.Mirror.Merge(ctx, w.Work.Head, w.Merge.Base)
		if err != nil {
			return "", err
		}
		return w.draft(ctx, tree)
	}
	return w.Work.Head, nil
}

// draft makes a commit that is only for the harness's own use.
func (w *Worker) draft(ctx context.Context, tree string) (string, error) {
	return w.Site.Mirror.Commit(ctx, gitops.Commit{Tree: tree, Parent: w.Work.Head, Message: "Draft"})
}

// openBox falls back on the base's dependencies, and then on none, so that a broken manifest can be mended or reviewed.
func (w *Worker) openBox(ctx context.Context, d *desk) (*sandbox.Box, error) {
	for _, commit := range []string{d.commit, w.Work.Base} {
		if !d.role.Builds() {
			break
		}
		box, err := w.Site.Installer.OpenBuilt(ctx, d.workspace, commit)
		if _, failed := errors.AsType[*sandbox.SetupError](err); !failed {
			return box, err
		}
	}
	return w.Site.Installer.Bare(d.workspace)
}

func (d *desk) restore() error {
	root, err := os.OpenRoot(d.workspace.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	// All go first, since a file may have become a folder.
	for name := range d.entry.Edits {
		_ = root.RemoveAll(name)
		d.staleSetup = d.staleSetup || project.Classify(name) == project.Manifest
	}
	for name, edit := range d.entry.Edits {
		switch edit.Kind {
		case run.Link:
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
	maxSavedFile = 4 << 20
	maxSavedStep = 32 << 20
)

// edits finds what has become of the work tree since it was last recorded.
func (w *Worker) edits(ctx context.Context, d *desk) (edits []run.Edit) {
	changes, err := d.kit.Changes(ctx)
	root, openErr := os.OpenRoot(d.workspace.Dir())
	if err != nil || openErr != nil { // the model is told by the tool, and the step is worth recording without them
		return nil
	}
	defer root.Close()
	// The model's own files go before what a build left behind.
	slices.SortStableFunc(changes, func(a, b gitops.Change) int { return d.rank(a) - d.rank(b) })
	changed, room := map[string]bool{}, maxSavedStep
	for _, change := range changes {
		changed[change.Path] = true
		edit, now := look(root, change)
		if last, known := d.saved[change.Path]; known && last == now || now.size > int64(min(maxSavedFile, room)) {
			continue
		}
		if edit.Kind == run.File || edit.Kind == run.Program {
			edit.Content, _ = root.ReadFile(change.Path)
		}
		d.saved[change.Path] = now
		if last := d.entry.Edits[edit.Path]; (last.Kind != edit.Kind || !slices.Equal(last.Content, edit.Content)) && !w.Masker.Holds(string(edit.Content)) {
			edits, room = append(edits, edit), room-len(edit.Content)
		}
	}
	for name := range d.entry.Edits {
		if !changed[name] {
			edits = append(edits, run.Edit{Path: name, Kind: run.Restored})
			delete(d.saved, name)
		}
	}
	d.staleSetup = d.staleSetup || slices.ContainsFunc(edits, func(e run.Edit) bool { return project.Classify(e.Path) == project.Manifest })
	return edits
}

func (d *desk) rank(change gitops.Change) int {
	if d.leftBehind(change) {
		return 1
	}
	return 0
}

// leftBehind reports whether a change is a new file that no file tool made.
func (d *desk) leftBehind(change gitops.Change) bool {
	return change.Kind == gitops.Added && !d.kit.Wrote(change.Path)
}

func look(root *os.Root, change gitops.Change) (run.Edit, stamp) {
	edit := run.Edit{Path: change.Path, Kind: run.File}
	info, err := root.Lstat(change.Path)
	switch {
	case err == nil && info.Mode()&fs.ModeSymlink != 0:
		target, _ := root.Readlink(change.Path)
		edit.Kind, edit.Content = run.Link, []byte(target)
	case err != nil || change.Kind == gitops.Deleted || !info.Mode().IsRegular():
		return run.Edit{Path: change.Path, Kind: run.Deleted}, stamp{}
	case info.Mode()&0o100 != 0:
		edit.Kind = run.Program
	}
	return edit, stamp{info.Size(), info.ModTime(), info.Mode()}
}
