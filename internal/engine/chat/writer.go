package chat

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/worktree"
	"github.com/huginn-bot/huginn/internal/text"
)

// writer records and writes the model's changes to the person's files.
// It needs no checkout, so it also works while the run rests.
type writer struct {
	run *run.Journal
	// dir is the person's work tree.
	dir      string
	versions datadir.Versions
}

var (
	errWithheld = errors.New("it was left out of the model's copy, and would be overwritten unread")
	errCutShort = errors.New("the chat was ended before it got to this file")
)

// writeAccepted writes the held files that have got a yes while others still wait, or before the run ends.
// First it finds out what became of any writes that a crash cut short. It needs no checkout.
func (w writer) writeAccepted(ctx context.Context) error {
	if w.run.Chat.Writing != nil {
		err := w.recoverWrites(ctx, *w.run.Chat.Writing)
		if err != nil {
			return err
		}
	}
	if w.run.Conclusion != nil || w.run.Entry == nil || w.run.Entry.Offer == nil ||
		w.run.Wait == nil && w.run.Halt == nil {
		return nil
	}
	offer, verdicts := w.run.Entry.Offer, w.run.Entry.Verdicts
	if w.run.Wait != nil {
		verdicts = w.run.Wait.Files
	}
	open := offer.Open(offer.Writes)
	accepted := slices.DeleteFunc(slices.Clone(open), func(write run.Write) bool {
		return !verdicts[write.Path] || w.run.Halt == nil && waitsForDeletion(write, open, verdicts)
	})
	if len(accepted) == 0 {
		return nil
	}
	step := run.Applied{From: offer.From, To: offer.To, Partial: true}
	_, err := w.apply(ctx, step, accepted, func(run.Write) bool { return true })
	return err
}

// waitsForDeletion reports whether a file takes the place of a folder, or the reverse, which has yet to be decided on.
func waitsForDeletion(write run.Write, open []run.Write, verdicts map[string]bool) bool {
	return slices.ContainsFunc(open, func(other run.Write) bool {
		_, decided := verdicts[other.Path]
		inTheWay := strings.HasPrefix(other.Path, write.Path+"/") || strings.HasPrefix(write.Path, other.Path+"/")
		return other.Kind == run.Deleted && !decided && inTheWay
	})
}

// apply records what it is about to write, writes it, and records what came of that.
func (w writer) apply(
	ctx context.Context,
	step run.Applied,
	writes []run.Write,
	approved func(run.Write) bool,
) ([]run.Outcome, error) {
	theirs, err := worktree.Open(w.dir)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	var touched, filled []string
	for _, write := range deletionsFirst(writes) {
		outcome := run.Outcome{Write: write, Refusal: "it was rejected"}
		outcome.Content = nil
		if approved(write) {
			was, _ := theirs.Read(write.Path) // the write says what is wrong with it
			outcome.Refusal = ""
			outcome.Permissions = was.Permissions
			outcome.Owner = was.Owner
			touched = append(touched, write.Path)
		}
		if write.Kind != run.Deleted && approved(write) {
			filled = append(filled, write.Path)
		}
		step.Files = append(step.Files, outcome)
	}
	step.Folders = theirs.Folders(touched)
	err = w.run.Add(ctx, run.Writing{Step: step})
	if err != nil {
		return nil, err
	}
	revisionOf, needed := w.revisions(ctx, step), theirs.Folders(filled)
	for i, file := range step.Files {
		if file.Refusal != "" {
			continue
		}
		r, err := revisionOf(file.Path)
		if err == nil {
			err = theirs.Replace(file.Path, r.before, r.after)
		}
		if err == nil || file.Kind != run.Deleted { // as in a checkout, a folder goes with its last file
			theirs.Prune(file.Path, needed)
		}
		step.Files[i].Refusal = refusal(w.explain(file.Path, err))
	}
	return step.Files, w.run.Add(ctx, step)
}

// deletionsFirst makes room for a folder that takes a file's place, or the reverse.
func deletionsFirst(writes []run.Write) []run.Write {
	var deletions, others []run.Write
	for _, write := range writes {
		if write.Kind == run.Deleted {
			deletions = append(deletions, write)
		} else {
			others = append(others, write)
		}
	}
	return append(deletions, others...)
}

// explain tells a file that the model never saw from one that has changed since.
func (w writer) explain(path string, err error) error {
	isWithheld := func(file run.Omission) bool { return file.Path == path }
	if errors.Is(err, worktree.ErrChanged) && slices.ContainsFunc(w.run.Chat.Omitted, isWithheld) {
		return errWithheld
	}
	return err
}

// recoverWrites records which files of a step were written before its process died. It writes no further one.
func (w writer) recoverWrites(ctx context.Context, step run.Applied) error {
	theirs, err := worktree.Open(w.dir)
	if err != nil {
		return err
	}
	defer theirs.Close()
	step.Files = slices.Clone(step.Files)
	revisionOf := w.revisions(ctx, step)
	for i, file := range step.Files {
		if file.Refusal != "" {
			continue
		}
		// In doubt it counts as written, so that an undo looks at it.
		r, err := revisionOf(file.Path)
		if err == nil && theirs.Recover(file.Path, r.before, r.after) {
			step.Files[i].Refusal = refusal(errCutShort)
			theirs.Prune(file.Path, step.Folders)
		}
	}
	return w.run.Add(ctx, step)
}

// revision is one write, by the file's versions before and after it.
type revision struct{ before, after worktree.File }

// revisions gives a function that reads the revision of each file in a step.
func (w writer) revisions(ctx context.Context, step run.Applied) func(path string) (revision, error) {
	from, to, missing := w.versions.Trees(
		context.WithoutCancel(ctx),
		step.From,
		step.To,
	) // writes that have begun are finished
	return func(path string) (r revision, err error) {
		if missing != nil {
			return r, missing
		}
		r.before, err = worktree.In(from, path)
		if err != nil {
			return r, err
		}
		r.after, err = worktree.In(to, path)
		return r, err
	}
}

func refusal(err error) string {
	if err == nil {
		return ""
	}
	return text.Line(err.Error(), 300)
}

// isAsWritten reports whether a file holds just what the model wrote, and so nothing that it has not seen.
func (w writer) isAsWritten(ctx context.Context, path string) bool {
	theirs, err := worktree.Open(w.dir)
	if err != nil {
		return false
	}
	defer theirs.Close()
	for _, made := range slices.Backward(w.run.Chat.Made) {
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
