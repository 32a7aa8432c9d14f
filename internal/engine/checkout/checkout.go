// Package checkout is the folder in which a role works: its sandbox, its working tools and its uncommitted edits.
// The journal can rebuild it on any machine.
package checkout

import (
	"context"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/code/format"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/tool"
)

// Checkout is the folder in which a role works, with its sandbox and its tools.
type Checkout struct {
	Role role.Role
	// Commit is what was checked out, and Tree its files.
	Commit    string
	Tree      *gitops.Tree
	Workspace *gitops.Workspace
	// Box and Kit are set by Start.
	Box *sandbox.Box
	Kit *tool.Kit

	run  *run.Journal
	repo *datadir.Repo
	// granted names the tools that the role gets without listing them.
	granted []string
	// saved says how each changed file looked when it was last recorded.
	saved map[string]stamp
	// staleSetup is set once a manifest has changed.
	staleSetup   bool
	dependencies dependencies
	// proposed are the refused writes to files that only people may change.
	proposed map[string][]byte
}

// folder is the checkout's name among the run's folders.
const folder = "checkout"

func newCheckout(j *run.Journal, repo *datadir.Repo) (*Checkout, error) {
	part, err := role.Load(j.Stage().Role, j.Loop.Roles)
	if err != nil {
		return nil, err
	}
	c := &Checkout{Role: part, run: j, repo: repo, saved: map[string]stamp{}, proposed: map[string][]byte{}}
	c.dependencies = dependencies{c, map[string]string{}}
	return c, nil
}

// ForEntry checks out the commit from which the entry under way starts.
// It may take over the folder of the previous checkout, which must have been closed, or be nil.
func ForEntry(ctx context.Context, j *run.Journal, repo *datadir.Repo, previous *Checkout) (*Checkout, error) {
	c, err := newCheckout(j, repo)
	if err != nil {
		return nil, err
	}
	c.Commit, err = c.startingPoint(ctx)
	if err != nil {
		return nil, err
	}
	c.Tree, err = repo.Mirror.Tree(c.Commit)
	if err != nil {
		return nil, err
	}
	// Builds and notes are kept from stage to stage, but never shown to a blind role, nor passed on from one.
	if previous != nil && !previous.Role.Blind && !c.Role.Blind {
		c.Workspace = previous.Workspace
		return c, c.Workspace.Reset(ctx, c.Commit)
	}
	c.Workspace, err = repo.Checkout(ctx, folder, c.Commit)
	return c, err
}

// Empty makes a checkout without files. The caller fills it, and calls MoveTo.
func Empty(ctx context.Context, j *run.Journal, repo *datadir.Repo) (*Checkout, error) {
	c, err := newCheckout(j, repo)
	if err != nil {
		return nil, err
	}
	nothing, err := repo.Mirror.Commit(ctx, gitops.Commit{Message: "Nothing"})
	if err != nil {
		return nil, err
	}
	c.Workspace, err = repo.Checkout(ctx, folder, nothing)
	return c, err
}

// MoveTo notes that the folder has been reset to a commit, with none of its own changes left.
func (c *Checkout) MoveTo(commit string) (err error) {
	clear(c.dependencies.locked)
	c.Commit = commit
	c.Tree, err = c.repo.Mirror.Tree(commit)
	return err
}

// Close ends what the tools have started. The folder stays.
func (c *Checkout) Close() { c.Kit.Close() }

func (c *Checkout) startingPoint(ctx context.Context) (string, error) {
	switch {
	case c.Role.Blind:
		return c.run.Work.Base, nil
	case c.run.Merge != nil:
		tree, _, err := c.repo.Mirror.Merge(ctx, c.run.Work.Head, c.run.Merge.Base)
		if err != nil {
			return "", err
		}
		return c.repo.Draft(ctx, tree, c.run.Work.Head)
	}
	return c.run.Work.Head, nil
}

// changes are those of the checkout that belong to the work, given the new files that the model has named.
func (c *Checkout) changes(ctx context.Context, named []string) ([]gitops.Change, error) {
	changes, err := c.Workspace.Changes(ctx)
	return slices.DeleteFunc(changes, func(change gitops.Change) bool { return !c.Belongs(change, named) }), err
}

// Snapshot stores the checkout as a tree.
func (c *Checkout) Snapshot(ctx context.Context, named []string) (string, error) {
	changes, err := c.changes(ctx, named)
	if err != nil {
		return "", err
	}
	return c.Workspace.Snapshot(ctx, changes)
}

// draft stores the checkout as a commit that is on no branch.
func (c *Checkout) draft(ctx context.Context) (string, error) {
	tree, err := c.Snapshot(ctx, nil)
	if err != nil {
		return "", err
	}
	return c.repo.Draft(ctx, tree, c.run.Work.Head)
}

// Formatted is Snapshot after the lockfiles have followed their manifests, and the project's formatters have run.
func (c *Checkout) Formatted(ctx context.Context, named []string) (string, error) {
	err := c.UpdateLockfiles(ctx)
	if err != nil && !agent.Refused(err) { // finish tells the model, and the proof what cannot be installed
		return "", err
	}
	changes, err := c.changes(ctx, named)
	if err != nil {
		return "", err
	}
	_, err = format.Touched(ctx, c.Box, datadir.PathsOf(changes), c.Tree.ReadFile)
	if err != nil {
		return "", err
	}
	return c.Workspace.Snapshot(ctx, changes)
}

// Uncommitted is the diff of the work so far.
func (c *Checkout) Uncommitted(ctx context.Context) (string, error) {
	tree, err := c.Snapshot(ctx, nil)
	if err != nil {
		return "", err
	}
	return c.repo.Mirror.Diff(ctx, c.Commit, tree)
}

// Belongs reports whether a change is to be committed, given the files and folders that the model has named.
func (c *Checkout) Belongs(change gitops.Change, named []string) bool {
	return !c.LeftBehind(change) ||
		slices.ContainsFunc(named, func(name string) bool { return strings.HasPrefix(change.Path+"/", name+"/") })
}

// LeftBehind reports whether a change is a new file that no file tool made.
func (c *Checkout) LeftBehind(change gitops.Change) bool {
	return change.Kind == gitops.Added && !c.Kit.Wrote(change.Path)
}

// TidyPaths writes paths as git does.
func (c *Checkout) TidyPaths(paths []string) (tidy []string) {
	for _, name := range paths {
		tidy = append(tidy, path.Clean(strings.TrimPrefix(strings.TrimSpace(name), c.Box.Dir.Inside+"/")))
	}
	return tidy
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)

// Unresolved lists the files of a merge that still hold conflict markers, or that cannot be read to see.
func (c *Checkout) Unresolved() []string {
	if c.run.Merge == nil {
		return nil
	}
	root, err := os.OpenRoot(c.Workspace.Dir())
	if err != nil {
		return c.run.Merge.Conflicts
	}
	defer root.Close()
	return slices.DeleteFunc(slices.Clone(c.run.Merge.Conflicts), func(path string) bool {
		info, err := root.Lstat(path)
		if err != nil || !info.Mode().IsRegular() {
			return true
		}
		content, err := root.ReadFile(path)
		return err == nil && !conflictMarker.Match(content)
	})
}

// CopyIn writes a tree's files to the checkout, under the guards of any edit.
func (c *Checkout) CopyIn(ctx context.Context, id string, paths []string) error {
	tree, err := c.repo.Mirror.Tree(id)
	if err != nil {
		return err
	}
	files, modes := map[string][]byte{}, map[string]os.FileMode{}
	for _, path := range paths {
		switch mode := tree.Mode(path); mode {
		case "":
			files[path] = nil
		case "100644", "100755":
			content, err := tree.ReadFile(path)
			if err != nil {
				return err
			}
			files[path] = append([]byte{}, content...) // not nil, which would delete it
			modes[path] = 0o644
			if mode == "100755" {
				modes[path] = 0o755
			}
		default:
			return agent.Refuse("%s is not a plain file.", path)
		}
	}
	err = c.Kit.Write(ctx, files)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Workspace.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	for path, mode := range modes {
		err := root.Chmod(path, mode)
		if err != nil {
			return err
		}
	}
	return nil
}
