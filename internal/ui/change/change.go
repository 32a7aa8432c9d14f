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

// Source says where a change can be read: between two trees of the mirror, among a chat's versions, or else as the
// journal recorded it. It shares nothing that a later event alters.
type Source struct {
	repo     run.Repo
	from, to string
	// chat is the id of the run whose versions hold the steps.
	chat  string
	steps []datadir.Step

	recorded string
	writes   []run.Write
	// held is set if a person decides about each of the writes, so that they are shown as the journal has them.
	held bool
}

// Whole is the run's branch against its base. For a chat, it is the sum of the writes that have not been undone.
func Whole(r *run.Run) Source {
	source := Source{repo: r.Task.Repo, from: r.Work.Base, to: r.Work.Head, recorded: r.Patch, chat: r.ID}
	for _, made := range r.Chat.Made {
		for _, step := range made.Steps {
			var writes []run.Write
			for _, file := range step.Files {
				writes = append(writes, file.Write)
			}
			source.addStep(step.From, step.To, writes)
		}
	}
	return source
}

func (s *Source) addStep(from, to string, writes []run.Write) {
	step := datadir.Step{From: from, To: to}
	for _, write := range writes {
		step.Paths = append(step.Paths, write.Path)
	}
	s.steps = append(s.steps, step)
	s.writes = append(s.writes, writes...)
}

// Commit is one of the run's commits.
func Commit(r *run.Run, id string) Source { return Source{repo: r.Task.Repo, from: id + "^", to: id} }

// ToApprove is the change for which the run wants approval, which may be nothing. Writes keep their order.
func ToApprove(r *run.Run) Source {
	if r.Wait == nil || r.Wait.Approval == nil {
		return Source{}
	}
	approval := r.Wait.Approval
	source := Source{repo: r.Task.Repo, recorded: approval.Diff, chat: r.ID}
	switch {
	case approval.Writes != nil:
		source.held = true
		source.addStep(approval.From, approval.To, approval.Writes)
	case approval.Before != "":
		source.from = approval.Before
		source.to = approval.Tree
	case approval.Stage != "" && approval.Diff != "":
		source.from = r.Work.Base
		source.to = r.Work.Head
	}
	return source
}

// Change is what a Source holds.
type Change struct {
	// Files has each path once.
	Files []File
	// Note says why files may be missing.
	Note string
	// Mirror is set if it holds From, where the change starts, and Tree, to which it leads.
	Mirror     *gitops.Mirror
	From, Tree string
}

// Read gives as much of the change as this machine has.
func (s Source) Read(ctx context.Context, dataDir string) Change {
	if s.from == s.to && s.steps == nil {
		return Change{Files: s.fromJournal()}
	}
	change, err := s.fromDisk(ctx, dataDir)
	switch {
	case s.held:
		change.Files = s.fromJournal()
	case err == nil:
	case s.recorded == "" && s.writes == nil:
		change.Note = "This machine's data folder does not hold these commits. They are on the run's branch."
	default:
		change.Files = s.fromJournal()
		change.Note = "This machine's data folder does not hold the change. " +
			"This is the journal's copy, in which a long diff is cut."
	}
	return change
}

func (s Source) fromDisk(ctx context.Context, dataDir string) (change Change, err error) {
	if s.steps != nil {
		versions := datadir.FindVersions(dataDir, s.repo, s.chat)
		change.Mirror, change.From, change.Tree, err = versions.Join(ctx, s.steps)
	} else {
		change.From = s.from
		change.Tree = s.to
		change.Mirror, err = datadir.FindMirror(ctx, dataDir, s.repo)
	}
	if err != nil {
		return Change{}, err
	}
	diff, err := change.Mirror.Diff(ctx, change.From, change.Tree)
	if err != nil {
		return Change{}, err
	}
	change.Files = byPath(parseDiff(diff))
	return change, nil
}

func (s Source) fromJournal() []File {
	var files []File
	for _, write := range s.writes {
		files = append(files, fileOf(write))
	}
	return byPath(append(files, parseDiff(s.recorded)...))
}
