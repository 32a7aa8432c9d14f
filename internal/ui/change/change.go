// Package change reads what a run has changed, or holds back, file by file.
//
// Its text is a repository's or a model's: it is not masked, and not yet safe for a terminal or a page.
package change

import (
	"context"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Source says where a change can be read: between two trees of the mirror, or else as the journal recorded it.
// It shares nothing that a later event alters.
type Source struct {
	repo     run.Repo
	from, to string
	recorded string
	writes   []run.Write
}

// Whole is the run's branch against its base. For a chat, it is each write that has been made and not undone.
func Whole(r *run.Run) Source {
	source := Source{repo: r.Task.Repo, from: r.Work.Base, to: r.Work.Head, recorded: r.Patch}
	for _, made := range r.Chat.Made {
		for _, step := range made.Steps {
			for _, file := range step.Files {
				source.writes = append(source.writes, file.Write)
			}
		}
	}
	return source
}

// Commit is one of the run's commits.
func Commit(r *run.Run, id string) Source { return Source{repo: r.Task.Repo, from: id + "^", to: id} }

// ToApprove is the change for which the run wants approval, which may be nothing. Writes keep their order.
func ToApprove(r *run.Run) Source {
	if r.Wait == nil || r.Wait.Approval == nil {
		return Source{}
	}
	approval := r.Wait.Approval
	source := Source{repo: r.Task.Repo, recorded: approval.Diff, writes: approval.Writes}
	if approval.Before != "" {
		source.from, source.to = approval.Before, approval.Tree
	} else if approval.Stage != "" && approval.Diff != "" {
		source.from, source.to = r.Work.Base, r.Work.Head
	}
	return source
}

// Change is what a Source holds.
type Change struct {
	Files []File
	// Note says why files may be missing.
	Note string
	// Mirror is set if it holds From, where the change starts, and Tree, to which it leads.
	Mirror     *gitops.Mirror
	From, Tree string
}

// Read gives as much of the change as this machine has.
func (s Source) Read(ctx context.Context, dataDir string) Change {
	change, diff := Change{From: s.from, Tree: s.to}, s.recorded
	if s.from != s.to {
		mirror, err := datadir.FindMirror(ctx, dataDir, s.repo)
		var read string
		if err == nil {
			read, err = mirror.Diff(ctx, s.from, s.to)
		}
		if err == nil {
			change.Mirror, diff = mirror, read
		} else if diff == "" {
			change.Note = "This machine's data folder does not hold these commits. They are on the run's branch."
		} else {
			change.Note = "This machine's data folder does not hold the change. This is the journal's copy, in which a long diff is cut."
		}
	}
	for _, write := range s.writes {
		change.Files = append(change.Files, fileOf(write))
	}
	for _, patch := range splitDiff(diff) {
		change.Files = append(change.Files, parseFile(patch))
	}
	return change
}
