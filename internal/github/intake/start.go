package intake

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/webhook"
)

func (h *hearing) fix(ctx context.Context, words run.Post) error {
	return h.work(ctx, run.Task{Loop: "fix", Request: words})
}

func (h *hearing) change(ctx context.Context, words run.Post) error {
	return h.work(ctx, run.Task{Loop: "fix", Request: words, Harmless: true})
}

func (h *hearing) retest(ctx context.Context, words run.Post) error {
	if i := slices.IndexFunc(h.runs, changing); i >= 0 {
		return h.tell(ctx, h.runs[i].ID, run.Input{Retest: &words})
	}
	return h.work(ctx, run.Task{Loop: "fix", Request: words, Retest: true})
}

var option = regexp.MustCompile(`(?:^|\s)(base|repeat|candidates)=(\S+)`)

const maxRepeat = 200

// readOptions takes base=BRANCH, repeat=N and candidates=N out of the request's first line. It gives a complaint, or nothing.
func readOptions(task *run.Task) string {
	line, rest, _ := strings.Cut(task.Request.Text, "\n")
	for _, match := range option.FindAllStringSubmatch(line, -1) {
		if match[1] == "base" {
			task.Base = strings.Trim(match[2], "`")
			continue
		}
		number, most := &task.Repeat, maxRepeat
		if match[1] == "candidates" {
			number, most = &task.Candidates, run.MaxCandidates
		}
		if *number, _ = strconv.Atoi(match[2]); *number < 1 || *number > most {
			return fmt.Sprintf("`%s` takes a number from 1 to %d.", match[1], most)
		}
	}
	task.Request.Text = strings.TrimSpace(option.ReplaceAllString(line, "") + "\n" + rest)
	return ""
}

// work starts a run that writes code, unless one is there to be told.
func (h *hearing) work(ctx context.Context, task run.Task) error {
	// A review comes as an event for itself and one for each of its comments.
	reviewID := h.Comment.ReviewID
	if h.Name == webhook.PullRequestReview {
		reviewID = cmp.Or(reviewID, h.Comment.ID)
	}
	if reviewID != 0 {
		h.origin = fmt.Sprint("review ", reviewID)
	}
	if done, err := h.carriedOut(ctx); done || err != nil {
		return err
	}
	if complaint := readOptions(&task); complaint != "" {
		return h.reply(ctx, complaint)
	}
	// On Huginn's own pull request its own loops revise. A loop of the repository's is run as it is, and stands in for no other.
	revises := loop.KindOf(task.Loop).WritesCode()
	kindred := func(row store.Row) bool {
		return row.Loop == task.Loop || revises && loop.KindOf(row.Loop).WritesCode()
	}
	if i := slices.IndexFunc(h.runs, changing); i >= 0 && reviewID == 0 && !kindred(h.runs[i]) {
		return h.reply(ctx, "Another run is under way here. Ask again once it has ended, or end it with "+h.command("stop")+".")
	} else if i >= 0 && reviewID == 0 {
		task.Request.Text, task.Request.Aside = cmp.Or(task.Request.Text, "Go on."), task.Request.Text == ""
		return h.tell(ctx, h.runs[i].ID, run.Input{Words: &task.Request})
	} else if i >= 0 && h.runs[i].State == run.Waiting {
		return store.Later(time.Minute)
	}
	// On an issue that has an open pull request, the work goes on there.
	if i := slices.IndexFunc(h.runs, func(row store.Row) bool { return row.Branch != "" && row.Pull != 0 }); i >= 0 && h.runs[i].Pull != h.Thread.Number && task.Base == "" {
		if moved, err := h.moveTo(ctx, h.runs[i].Pull); err != nil {
			return err
		} else if moved {
			return h.work(ctx, task)
		}
	}
	return h.start(ctx, task, func(task *run.Task) (complaint string, err error) {
		if !h.Thread.IsPull {
			return h.aboutIssue(ctx, task)
		}
		if complaint, err = h.aboutPull(ctx, task); task.Continues != nil && revises {
			task.Loop = "revise"
		} else if task.Continues == nil && complaint == "" && err == nil {
			if task.Pull.Offer = true; !revises {
				task.Pull.Into = task.Base
			}
			if !task.Pull.Fork {
				task.Base = h.current.GetHead().GetRef()
			}
		}
		if task.Continues != nil && task.Candidates > 1 {
			complaint = "Candidates start from the base, so they are for a new fix. Close this pull request, and ask on its issue."
		}
		if complaint == "" && err == nil && reviewID != 0 {
			task.Threads, err = h.threads(ctx, reviewID)
		}
		return complaint, err
	})
}

// moveTo makes a pull request the event's thread, if it is open.
func (h *hearing) moveTo(ctx context.Context, number int) (moved bool, err error) {
	pull, _, err := h.repo.PullRequests.Get(ctx, h.repo.Owner, h.repo.Name, number)
	if err != nil || pull.GetState() != "open" {
		return false, err
	}
	h.Thread = threadOf(pull)
	h.runs, err = h.Store.Ledger.Thread(ctx, h.Repository.ID, number)
	return err == nil, err
}

func threadOf(pull *github.PullRequest) webhook.Thread {
	author := webhook.User{Login: pull.GetUser().GetLogin(), IsBot: pull.GetUser().GetType() == "Bot"}
	return webhook.Thread{Number: pull.GetNumber(), Title: pull.GetTitle(), Body: pull.GetBody(), Author: author, State: pull.GetState(), IsPull: true}
}

func (h *hearing) review(ctx context.Context, words run.Post) error {
	return h.startReview(ctx, run.Task{Request: words})
}

func (h *hearing) startReview(ctx context.Context, task run.Task) error {
	task.Loop = "review"
	return h.start(ctx, task, func(task *run.Task) (string, error) {
		complaint, err := h.aboutPull(ctx, task)
		if complaint != "" || err != nil {
			return complaint, err
		}
		earlier, err := h.newest(ctx, func(row store.Row) bool { return loop.KindOf(row.Loop) == loop.KindReview && row.State == run.Done })
		if task.Continues = nil; earlier != nil {
			task.Earlier = &run.Review{Commit: earlier.Work.Review.Commit, Findings: earlier.Work.Review.Findings, Seen: earlier.Work.Review.Seen}
		}
		return "", err
	})
}

func (h *hearing) verify(ctx context.Context, words run.Post) error {
	return h.startVerify(ctx, run.Task{Request: words})
}

func (h *hearing) startVerify(ctx context.Context, task run.Task) error {
	task.Loop = "verify"
	return h.start(ctx, task, func(task *run.Task) (string, error) {
		if complaint := readOptions(task); complaint != "" {
			return complaint, nil
		}
		return h.aboutPull(ctx, task)
	})
}

func (h *hearing) ask(ctx context.Context, words run.Post) error {
	return h.start(ctx, run.Task{Loop: "ask", Request: words}, func(task *run.Task) (complaint string, err error) {
		if h.Comment.Path != "" {
			task.Request.Text += fmt.Sprintf("\n(Asked at %s:%d.)", h.Comment.Path, h.Comment.Line)
		}
		switch {
		case words.Text == "":
			return "Put the question after " + h.command("ask") + ".", nil
		case !h.Thread.IsPull:
			return h.aboutIssue(ctx, task)
		}
		complaint, err = h.aboutPull(ctx, task)
		task.Continues = nil
		return complaint, err
	})
}

func (h *hearing) update(ctx context.Context, words run.Post) error {
	return h.start(ctx, run.Task{Loop: "update", Request: words}, func(task *run.Task) (string, error) {
		complaint, err := h.aboutPull(ctx, task)
		if task.Continues == nil {
			complaint = cmp.Or(complaint, "I only update my own pull requests.")
		}
		return complaint, err
	})
}

// start makes a run once its thread is free. Complete fills the task in, or gives a reason for making none.
func (h *hearing) start(ctx context.Context, task run.Task, complete func(*run.Task) (complaint string, err error)) error {
	if done, err := h.carriedOut(ctx); done || err != nil {
		return err
	}
	if allowed, err := h.withinCaps(ctx, true); !allowed {
		return err
	}
	if !task.Automatic {
		h.acknowledge(ctx)
	}
	if h.busy() {
		return errBusy
	}
	task.Repo, task.Number, task.Title = h.repository(), h.Thread.Number, h.Thread.Title
	if task.At = h.Comment.CreatedAt; task.At.IsZero() {
		task.At = time.Now().Add(-h.age)
	}
	complaint, err := complete(&task)
	if err == nil && complaint != "" && !task.Automatic {
		return h.reply(ctx, complaint)
	} else if err != nil || complaint != "" {
		return err
	}
	if task.Dismissed, err = h.Store.Dismissals.List(ctx, h.Repository.ID); err != nil {
		return err
	}
	id, err := h.Store.Journals.Start(ctx, h.origin, task, h.Masker)
	if err == nil {
		h.Log.Info("started a run", "run", id, "loop", task.Loop, "repo", task.Repo.Name, "number", task.Number)
		h.runs, err = h.Store.Ledger.Thread(ctx, h.Repository.ID, h.Thread.Number)
	}
	return err
}

// carriedOut reports whether the event has made a run, or been told to one.
func (h *hearing) carriedOut(ctx context.Context) (bool, error) {
	var ids []string
	for _, row := range h.runs {
		ids = append(ids, row.ID)
	}
	return h.Store.Journals.Caused(ctx, h.origin, ids)
}

// withinCaps says once a day that a cap is reached.
func (h *hearing) withinCaps(ctx context.Context, newRun bool) (bool, error) {
	reached, err := h.Store.Ledger.Exhausted(ctx, h.Settings.Caps, h.Repository.ID, h.Thread.Number, newRun)
	if reached == "" || err != nil {
		return err == nil, err
	}
	notice := "I have reached my operator's limit of " + reached + ". I start nothing here until that has passed, and will not say so again today."
	return false, h.say(ctx, "cap-"+time.Now().UTC().Format(time.DateOnly), notice)
}
