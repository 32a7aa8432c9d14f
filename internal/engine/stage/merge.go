package stage

import (
	"context"
	"os"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// merge brings the base branch in, unless that takes more than git.
func (w *Worker) merge(ctx context.Context) error {
	if w.Entry.Commits > 0 {
		return nil
	}
	if w.Merge == nil {
		tips, err := w.Site.Mirror.Fetch(ctx, w.Site.Remote, "refs/heads/"+w.Work.BaseBranch)
		if err != nil {
			return err
		}
		merged, err := w.Site.Mirror.IsAncestor(ctx, tips[0], w.Work.Head)
		if err != nil || merged {
			return err
		}
		_, conflicts, err := w.Site.Mirror.Merge(ctx, w.Work.Head, tips[0])
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(conflicts, peoplesOwn); i >= 0 {
			return run.Setback{Cause: run.Overtaken, Reason: conflicts[i] + " conflicts, and only people may change it."}
		}
		if err := w.Add(ctx, run.Merging{Base: tips[0], Conflicts: conflicts}); err != nil {
			return err
		}
	}
	if len(w.Merge.Conflicts) > 0 {
		return nil
	}
	tree, _, err := w.Site.Mirror.Merge(ctx, w.Work.Head, w.Merge.Base)
	if err != nil {
		return err
	}
	return w.land(ctx, tree, "chore", run.Commit{Subject: "Merge " + w.Work.BaseBranch})
}

func (w *Worker) conflicted() *run.Setback {
	if w.Merge == nil || len(w.Merge.Conflicts) == 0 {
		return nil
	}
	return &run.Setback{Cause: run.Overtaken, Reason: "The base branch conflicts in " + text.Plural(len(w.Merge.Conflicts), "file") + "."}
}

var conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}) `)

// unresolved lists the files of a merge that still hold conflict markers, or that cannot be read to see.
func (w *Worker) unresolved() []string {
	if w.Merge == nil {
		return nil
	}
	root, err := os.OpenRoot(w.desk.workspace.Dir())
	if err != nil {
		return w.Merge.Conflicts
	}
	defer root.Close()
	return slices.DeleteFunc(slices.Clone(w.Merge.Conflicts), func(path string) bool {
		if info, err := root.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return true
		}
		content, err := root.ReadFile(path)
		return err == nil && !conflictMarker.Match(content)
	})
}
