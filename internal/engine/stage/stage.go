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
	"github.com/huginn-bot/huginn/internal/engine/branch"
	"github.com/huginn-bot/huginn/internal/engine/checkout"
	"github.com/huginn-bot/huginn/internal/engine/conversation"
	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/engine/gate"
	"github.com/huginn-bot/huginn/internal/engine/helper"
	"github.com/huginn-bot/huginn/internal/engine/history"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/probe"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/engine/scope"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/tool/mcp"
)

// Host is the service that holds a run's repository. Only Remote is required.
type Host struct {
	Remote gitops.Remote
	// Access gives the private code that set-ups may fetch, and Defaults what the organisation sets.
	Access   func(ctx context.Context) (setup.Access, error)
	Defaults func(ctx context.Context) (config.Defaults, error)
	Author   branch.Author
	// Rules reports whether commits on their way from branch to base must be signed. If Huginn may not
	// push there at all, the error is a run.Setback.
	Rules func(ctx context.Context, branch, base string) (signed bool, err error)
	Sign  branch.Signer
	// Tracker says what became of branches that are gone.
	Tracker branch.Tracker
	// PullOf gives the pull request that brought a commit.
	PullOf history.PullOf
	// Allowance is a run.Setback once the day's share of the model is used up.
	Allowance func(ctx context.Context) error
}

// Config is what a run's workers share, those of its children included.
type Config struct {
	Host Host
	// Models is nil where no loop with a role is run.
	Models *model.Client
	// Policy decides about commands.
	Policy  config.Sandbox
	Servers *mcp.Servers
	// OwnFiles is as in checkout.Toolbox.
	OwnFiles bool
}

// Worker takes one run through its loop. It only puts the steps in order: the parts that it holds do the work.
type Worker struct {
	run      *run.Journal
	repo     *datadir.Repo
	models   *conversation.Models
	branch   *branch.Branch
	children *helper.Supervisor
	diffs    *scope.Diffs
	code     *codeFinder
	probes   *probe.Runner
	history  *history.Tracer
	toolbox  checkout.Toolbox

	// checkout is the last that was opened, and checkoutOf the entry that it was opened for.
	checkout   *checkout.Checkout
	checkoutOf *run.Entry
}

// NewWorker makes the worker of a prepared run, whose commits the repository has.
func NewWorker(j *run.Journal, repo *datadir.Repo, config Config) *Worker {
	host := branch.Host{Author: config.Host.Author, Sign: config.Host.Sign, Tracker: config.Host.Tracker}
	w := &Worker{
		run:     j,
		repo:    repo,
		models:  conversation.NewModels(j, config.Models, config.Host.Allowance),
		branch:  branch.New(j, repo, host),
		diffs:   &scope.Diffs{Mirror: repo.Mirror},
		probes:  probe.New(j, repo),
		history: history.New(j, repo, config.Host.PullOf),
	}
	w.code = &codeFinder{run: j, repo: repo, diffs: w.diffs}
	w.children = helper.NewSupervisor(j, repo, w.branch, func(ctx context.Context, child *run.Journal) error {
		return driveChild(ctx, child, repo.Apart(child.Name), config)
	})
	permit := conversation.NewPolicy(j, w.models, config.Policy).Permit
	w.toolbox = checkout.Toolbox{
		Servers:  config.Servers,
		Permit:   permit,
		Compare:  w.probes.Tool(permit),
		Delegate: w.children.Delegate,
		OwnFiles: config.OwnFiles,
	}
	return w
}

// Toolbox gives the tools that a worker's roles have, for a run whose entries are done in another way.
func Toolbox(j *run.Journal, repo *datadir.Repo, config Config) checkout.Toolbox {
	return NewWorker(j, repo, config).toolbox
}

// Close ends what the worker's tools have started.
func (w *Worker) Close() {
	w.closeCheckout()
	w.probes.Close()
	w.history.Close()
}

// Advance does the one thing that the journal calls for next. A run.Setback among its errors ends the run.
func (w *Worker) Advance(ctx context.Context) error {
	if w.run.Release != nil && w.run.Release.Approved {
		return w.release(ctx)
	}
	succeeded, err := FollowLoop(ctx, w.run, w.doEntry)
	setback, failed := errors.AsType[run.Setback](err)
	if succeeded || failed { // the result does not wait for the search
		err := w.history.Finish(ctx)
		if err != nil {
			return err
		}
	}
	if succeeded {
		// A pull request needs both its branches. If one has changed, the loop may have more to do.
		before := w.run.Seq
		err := w.branch.Follow(ctx)
		if err != nil || w.run.Seq != before {
			return err
		}
	} else if failed {
		_ = w.branch.Follow(ctx) // the run ends for the reason that it has already
	}
	withheld := w.run.Withheld != nil
	switch {
	case succeeded && withheld:
		return w.branch.AskToRelease(ctx, run.Succeeded().Setback)
	case succeeded:
		return w.run.Add(ctx, run.Succeeded())
	case failed && withheld && setback.Cause != run.Refused:
		return w.branch.AskToRelease(ctx, setback)
	}
	return err
}

// release pushes the approved commits. Once that is recorded, it ends the run as it would have ended before.
func (w *Worker) release(ctx context.Context) error {
	ending := w.run.Release.Ending
	switch {
	case w.run.Withheld != nil:
		return w.branch.Release(ctx)
	case ending.Cause == run.Completed:
		return w.run.Add(ctx, run.Succeeded())
	}
	return ending
}

// FollowLoop makes one move: it has doEntry finish the entry under way, or else enters the next stage.
// At the end of the loop it records nothing, and either reports success or returns a run.Setback.
func FollowLoop(
	ctx context.Context,
	j *run.Journal,
	doEntry func(context.Context) (run.Left, error),
) (succeeded bool, err error) {
	if j.Entry != nil {
		left, err := doEntry(ctx)
		if err != nil {
			return false, err
		}
		return false, j.Add(ctx, left)
	}
	next, complete := j.Loop.Next(j.Progress())
	switch {
	case j.Step != "":
		return false, j.Add(ctx, j.Entering(j.Step))
	case complete:
		err := j.CheckComplete()
		return err == nil, err
	case next == "":
		const reason = "The run has used up its attempts."
		return false, cmp.Or(j.Setback, run.Setback{Cause: run.StepLimit, Reason: reason})
	}
	return false, j.Add(ctx, j.Entering(next))
}

// doEntry takes the entry under way to its end.
func (w *Worker) doEntry(ctx context.Context) (run.Left, error) {
	stage := w.run.Stage()
	if w.run.Entry.Result == nil && w.run.Retest != "" && w.run.CanRetest() {
		err := w.run.Add(ctx, run.Disputed{Reason: w.run.Retest})
		if err != nil {
			return run.Left{}, err
		}
	}
	// Any of these may give the entry its result.
	for _, step := range []func(context.Context) error{w.awaitHistory, w.tryGivenTest, w.inspectOwnChange, w.converse} {
		if stage.Role != "" && w.run.Entry.Result == nil {
			err := step(ctx)
			if err != nil {
				return run.Left{}, err
			}
		}
	}
	commits := stage.Role != "" && w.run.Task.Kind() != loop.KindReproduce
	if commits && w.run.Entry.Commits == 0 && !w.run.Entry.ApprovalAsked {
		c := committer{run: w.run, repo: w.repo, branch: w.branch, openCheckout: w.openCheckout}
		err := c.commitResult(ctx)
		if err != nil {
			return run.Left{}, err
		}
	}
	switch result := w.run.Entry.Result.(type) {
	case run.Abandoned:
		return run.Left{Ending: loop.Halted, Setback: result.Setback}, nil
	case run.Disputed:
		return run.Left{
			Ending: loop.Retest,
			Setback: run.Setback{
				Cause:  run.GaveUp,
				Reason: "The failing test was disputed too often.",
				Words:  result.Reason,
			},
		}, nil
	}
	left, err := w.decide(ctx)
	if err == nil && stage.ID == w.run.Loop.Prover() {
		err = w.afterProof(ctx)
	}
	return left, err
}

// decide runs the gate of the stage under way.
func (w *Worker) decide(ctx context.Context) (run.Left, error) {
	stage := w.run.Stage()
	return gate.Decide(ctx, w.run, gate.Deps{
		Repo:      w.repo,
		Diffs:     w.diffs,
		Branch:    w.branch,
		Children:  w.children,
		Tests:     w.probes,
		History:   w.history,
		Record:    w.run.Add,
		CheckTime: w.run.CheckTime,
		ReviewSize: func(ctx context.Context) int {
			return conversation.BriefSize(w.models.For(ctx, "critic", stage.ID).Profile.Window)
		},
	})
}

// openCheckout gives the entry its checkout, with its recorded edits in place.
func (w *Worker) openCheckout(ctx context.Context) (*checkout.Checkout, error) {
	if w.checkout != nil && w.checkoutOf == w.run.Entry {
		return w.checkout, nil
	}
	previous := w.checkout
	w.closeCheckout()
	c, err := checkout.ForEntry(ctx, w.run, w.repo, previous)
	if err != nil {
		return nil, err
	}
	err = c.Start(ctx, w.toolbox)
	if err != nil {
		return nil, err
	}
	w.checkout = c
	w.checkoutOf = w.run.Entry
	return c, nil
}

func (w *Worker) closeCheckout() {
	if w.checkout != nil {
		w.checkout.Close()
		w.checkout = nil
	}
}

// driveChild works on a child until it rests, and then removes its folders.
func driveChild(ctx context.Context, j *run.Journal, repo *datadir.Repo, config Config) error {
	defer repo.Close() // the clean-up finds what is left
	w := NewWorker(j, repo, config)
	defer w.Close()
	for _, pack := range j.Packs { // one that has ended on another machine still has its commits read
		err := repo.Mirror.Unpack(ctx, pack)
		if err != nil {
			return err
		}
	}
	for !j.Resting() {
		err := w.Advance(ctx)
		setback, ends := errors.AsType[run.Setback](err)
		if ends {
			err = j.Add(ctx, j.Conclude(setback))
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil && !errors.Is(err, run.ErrPaused) {
			return err
		}
	}
	return nil
}
