// Package stage does one entry into a stage: a role's conversation, the commit that comes of it, and its gate.
//
// Each step starts from the journal and adds to it, so an entry that was cut short goes on from its last event.
package stage

import (
	"cmp"
	"context"
	"errors"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/tool/mcp"
	"github.com/huginn-bot/huginn/review"
)

// Host is where a run's repository lives. Only Remote is required.
type Host struct {
	Remote gitops.Remote
	Author func(ctx context.Context) (gitops.Author, error)
	// Rules reports whether commits on their way from branch to base must be signed. If Huginn may not
	// push there at all, the error is a run.Setback.
	Rules func(ctx context.Context, branch, base string) (signed bool, err error)
	// Sign is Mirror.Push for a line of commits that the remote makes again, and signs. The branch moves once, to the last.
	Sign func(ctx context.Context, mirror *gitops.Mirror, branch, old string, commits []string) error
	// Allowance is a run.Setback once the day's share of the model is used up.
	Allowance func(ctx context.Context) error
	// Seat is only set for a chat.
	Seat *Seat
}

// Worker works on one run for as long as it holds it.
type Worker struct {
	*run.Journal
	Site   *datadir.Repo
	Origin Host
	// Models is nil where no loop with a role is run.
	Models *model.Client
	// Policy decides about commands.
	Policy  config.Sandbox
	Servers *mcp.Servers
	// Versions is only set for a chat.
	Versions datadir.Versions

	desk *desk
	// diffs keeps the last diff that was read, since a large one is read once for each of its parts.
	diffs map[[2]string][]review.File
}

// ErrPaused means that the journal has news: the run waits for a person, or has heard from one.
var ErrPaused = errors.New("the run has paused")

// Advance does the one thing that the journal calls for next. A run.Setback among its errors ends the run.
func (w *Worker) Advance(ctx context.Context) error {
	if w.Release != nil && w.Release.Approved {
		return w.release(ctx)
	}
	err := w.followLoop(ctx)
	ending, ends := errors.AsType[run.Setback](err)
	if ends && w.Withheld != nil && ending.Cause != run.Refused {
		return w.askToRelease(ctx, ending)
	}
	return err
}

func (w *Worker) followLoop(ctx context.Context) error {
	if w.Entry != nil {
		left, err := w.do(ctx)
		if err != nil {
			return err
		}
		return w.Add(ctx, left)
	}
	switch next, complete := w.Loop.Next(w.Progress()); {
	case w.Step != "":
		return w.Add(ctx, w.Entering(w.Step))
	case complete:
		if err := w.CheckComplete(); err != nil {
			return err
		}
		return run.Succeeded().Setback
	case next == "":
		return cmp.Or(w.Setback, run.Setback{Cause: run.StepLimit, Reason: "The loop came back to a stage that has used up its entries."})
	default:
		return w.Add(ctx, w.Entering(next))
	}
}

// Close ends what the worker has started, and removes its folders.
func (w *Worker) Close() {
	if w.leaveDesk(); w.Site != nil {
		_ = w.Site.Close() // the clean-up finds what is left
	}
}

// do takes the entry under way to its end.
func (w *Worker) do(ctx context.Context) (run.Left, error) {
	stage := w.Stage()
	if stage.Produces == loop.Reply {
		return w.chat(ctx)
	}
	if w.Entry.Result == nil && w.Retest != "" && w.canRetest() {
		if err := w.Add(ctx, run.Disputed{Reason: w.Retest}); err != nil {
			return run.Left{}, err
		}
	}
	if stage.Role != "" && w.Entry.Result == nil {
		if err := w.converse(ctx); err != nil {
			return run.Left{}, err
		}
	}
	if stage.Role != "" && w.Entry.Commits == 0 && !w.Entry.ApprovalAsked {
		if err := w.settle(ctx); err != nil {
			return run.Left{}, err
		}
	}
	switch result := w.Entry.Result.(type) {
	case run.Abandoned:
		return run.Left{Ending: loop.Halted, Setback: result.Setback}, nil
	case run.Disputed:
		return run.Left{Ending: loop.Retest, Setback: run.Setback{Cause: run.GaveUp, Reason: "The failing test was disputed too often.", Words: result.Reason}}, nil
	}
	return w.gate(ctx)
}

// canRetest reports whether the loop has been past its failing test, and can go back for another from here.
func (w *Worker) canRetest() bool {
	stage, tested := w.Stage(), len(w.Work.Commits) > 0 || w.Work.NoTest != "" || w.Work.Red != nil
	return tested && !w.Work.Harmless && stage.Produces != loop.Repro && w.Loop.Producer(loop.Repro) != "" && stage.Gate.Check.Name != loop.CheckCandidates
}

// pause records why the run has to wait.
func (w *Worker) pause(ctx context.Context, why run.Event) error {
	if err := w.Add(ctx, why); err != nil {
		return err
	}
	return ErrPaused
}

// since is the commit from which the change is shown.
func (w *Worker) since() string { return cmp.Or(w.Since, w.Work.Base) }

// change reads the diff up to the head.
func (w *Worker) change(ctx context.Context) ([]review.File, error) {
	key := [2]string{w.since(), w.Work.Head}
	if files, known := w.diffs[key]; known {
		return files, nil
	}
	files, err := scope.Diff(ctx, w.Site.Mirror, key[0], key[1])
	if err == nil {
		w.diffs = map[[2]string][]review.File{key: files}
	}
	return files, err
}
