package intake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

func (h *hearing) labelled(ctx context.Context) error {
	if h.Sender.IsBot || h.Thread.State != "open" {
		return nil
	}
	settings, err := h.repo.Settings(ctx, h.Settings.Run)
	if err != nil || settings.Label == "" || !strings.EqualFold(h.Label, settings.Label) {
		return err
	}
	if writer, err := h.byWriter(ctx); !writer {
		return err
	}
	return h.fix(ctx, run.Post{Author: h.Sender.Login, Writer: true})
}

// withdrawn ends the runs on an issue that is closed, gone or locked, unless the event is out of date.
func (h *hearing) withdrawn(ctx context.Context) error {
	if !slices.ContainsFunc(h.runs, live) {
		return nil
	}
	setback := run.Setback{Cause: run.Refused, Reason: "The thread was " + h.Action + "."}
	if h.Action == "closed" || h.Action == "locked" {
		issue, _, err := h.repo.Issues.Get(ctx, h.repo.Owner, h.repo.Name, h.Thread.Number)
		if err != nil || issue.GetState() == "open" && !issue.GetLocked() {
			return err
		} else if h.Action == "closed" {
			setback.Cause = run.Stopped
		}
	}
	return h.halt(ctx, setback, nil)
}

// closed stops the pull request's runs first, since they must not wait for what only the scorecard needs.
func (h *hearing) closed(ctx context.Context) error {
	return cmp.Or(h.sealFate(ctx), h.noteReverts(ctx))
}

func (h *hearing) sealFate(ctx context.Context) error {
	if len(h.runs) == 0 && h.Thread.Author.Login != h.repo.Bot {
		return nil
	}
	pull, err := h.pull(ctx)
	if err != nil || pull.GetState() == "open" {
		return err
	}
	fate := store.Closed
	if pull.GetMerged() {
		fate = store.Merged
	}
	if err := h.Store.Pulls.SetFate(ctx, h.Repository.ID, h.Thread.Number, fate); err != nil {
		return err
	}
	return cmp.Or(h.halt(ctx, run.Setback{Cause: run.Stopped, Reason: fmt.Sprintf("The pull request was %s.", fate)}, nil), h.learnFrom(ctx, fate))
}

// settling lets a burst of pushes end before the last is looked at.
const settling = 3 * time.Second

func (h *hearing) pushed(ctx context.Context) error {
	if h.Action == "reopened" {
		if err := h.Store.Pulls.SetFate(ctx, h.Repository.ID, h.Thread.Number, store.Opened); err != nil {
			return err
		}
	}
	if h.Thread.Author.Login == h.repo.Bot {
		return h.pushedToOwn(ctx)
	} else if h.Thread.Author.IsBot {
		return nil
	}
	if h.Action == "synchronize" && h.age < settling {
		return store.Later(settling - h.age)
	}
	if writer, err := h.repo.Writer(ctx, h.Thread.Author.Login); !writer {
		return err
	}
	settings, err := h.repo.Settings(ctx, h.Settings.Run)
	if err != nil || settings.Verify != "auto" && !settings.Review.Auto {
		return err
	}
	pull, err := h.latest(ctx)
	if pull == nil {
		return err
	}
	if settings.Verify == "auto" {
		if err := h.startVerify(ctx, h.automatic("verify")); err != nil {
			return err
		}
	}
	if !settings.Review.Auto || pull.GetDraft() {
		return nil
	}
	return h.startReview(ctx, h.automatic("review"))
}

// automatic begins a task that is done once for a head, whichever events tell of it.
func (h *hearing) automatic(what string) run.Task {
	h.origin = fmt.Sprintf("%s %d#%d@%s", what, h.Repository.ID, h.Thread.Number, h.Pull.HeadSHA)
	return run.Task{Automatic: true}
}

// latest gives the pull request if the event is about its present head, and ends the automatic runs on older ones.
func (h *hearing) latest(ctx context.Context) (*github.PullRequest, error) {
	pull, err := h.pull(ctx)
	if err != nil || pull.GetState() != "open" || pull.GetHead().GetSHA() != h.Pull.HeadSHA {
		return nil, err
	}
	err = h.halt(ctx, run.Setback{Cause: run.Stopped, Reason: "A later push took its place."}, func(r *run.Run) bool {
		return r.Task.Automatic && r.Task.Kind() != loop.KindRevise && r.Task.Pull.Head != h.Pull.HeadSHA
	})
	if err != nil {
		return nil, err
	}
	return pull, nil
}

// pushedToOwn proves Huginn's pull request again if its head is not the one that was last worked on.
func (h *hearing) pushedToOwn(ctx context.Context) error {
	if h.Sender.Login == h.repo.Bot && h.Action != "opened" || strings.HasPrefix(h.Pull.HeadRef, api.ProposalBranches) {
		return nil
	}
	earlier, err := h.ownWork(ctx)
	switch {
	case err != nil:
		return err
	case earlier == nil && h.age < time.Minute: // its run has yet to hear its number
		return store.Later(time.Second)
	case earlier == nil || earlier.PushedWork().Head == h.Pull.HeadSHA:
		return nil
	case earlier.Withheld != nil && earlier.Conclusion == nil: // if it gets to push, it proves the branch itself
		return store.Later(time.Minute)
	}
	if pull, err := h.latest(ctx); pull == nil {
		return err
	}
	return h.startVerify(ctx, h.automatic("verify"))
}

// maxRepairs bounds the runs that CI starts on one pull request.
const maxRepairs = 2

// checked repairs what fails on Huginn's pull request and not on its base.
func (h *hearing) checked(ctx context.Context) error {
	if h.Check.AppID == h.App.ID || h.Check.Conclusion != "failure" {
		return nil
	}
	earlier, err := h.ownWork(ctx)
	if err != nil || earlier == nil || !earlier.Settings.RepairCI {
		return err
	} else if h.busy() {
		return errBusy
	}
	repairs := slices.DeleteFunc(slices.Clone(h.runs), func(row store.Row) bool { return !row.Automatic || loop.KindOf(row.Loop) != loop.KindRevise })
	work := earlier.PushedWork()
	ownHead := slices.ContainsFunc(work.Commits, func(c run.Commit) bool { return c.ID == h.Check.HeadSHA })
	if len(repairs) >= maxRepairs || !ownHead || !work.Ready() || slices.ContainsFunc(h.runs, live) {
		return nil
	}
	h.Pull.HeadSHA = h.Check.HeadSHA
	pull, err := h.latest(ctx)
	if pull == nil {
		return err
	}
	atBase, err := h.repo.CheckRuns(ctx, work.Base, h.Check.Name)
	if err != nil || slices.ContainsFunc(atBase, func(c *github.CheckRun) bool { return c.GetConclusion() == "failure" }) {
		return err
	}
	h.Thread = threadOf(pull)
	task := h.automatic("repair")
	task.Loop = "revise"
	return h.start(ctx, task, func(task *run.Task) (string, error) {
		log, err := h.log(ctx)
		if task.FailedCheck = &(run.FailedCheck{Name: h.Check.Name, Log: log}); err != nil {
			return "", err
		}
		return h.aboutPull(ctx, task)
	})
}

// log is the job's if the check is one of GitHub Actions, and otherwise what the check itself says.
func (h *hearing) log(ctx context.Context) (string, error) {
	log, err := h.repo.JobLog(ctx, h.Check.ID)
	if _, postponed := store.Postponed(err); err == nil || postponed {
		return log, err
	}
	check, _, err := h.repo.Checks.GetCheckRun(ctx, h.repo.Owner, h.repo.Name, h.Check.ID)
	if api.Refusal(err) != "" {
		err = nil
	}
	output := check.GetOutput()
	return cmp.Or(strings.TrimSpace(text.Cut(output.GetTitle()+"\n"+output.GetSummary()+"\n"+output.GetText(), 40_000)), "Its log cannot be read."), err
}
