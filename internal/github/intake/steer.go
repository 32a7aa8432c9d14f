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
	"github.com/huginn-bot/huginn/internal/github/page"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/review"
	"github.com/huginn-bot/huginn/webhook"
)

func anyRun(store.Row) bool { return true }

func (h *hearing) help(ctx context.Context, _ run.Post) error {
	return h.reply(ctx, page.Help(h.Settings.GitHub.Handle))
}

func (h *hearing) status(ctx context.Context, _ run.Post) error {
	return h.describe(ctx, anyRun, func(p page.Page) string { return p.Status(p.Run.Pull, "") })
}

func (h *hearing) plan(ctx context.Context, _ run.Post) error {
	return h.describe(ctx, func(row store.Row) bool { return row.Branch != "" || loop.KindOf(row.Loop) == loop.KindFix }, page.Page.Plan)
}

func (h *hearing) describe(ctx context.Context, keep func(store.Row) bool, write func(page.Page) string) error {
	r, err := h.newest(ctx, keep)
	if err != nil {
		return err
	} else if r == nil {
		return h.reply(ctx, "There has been no such run here. "+h.command("fix")+" starts one.")
	}
	return h.reply(ctx, write(page.Page{Run: r, Handle: h.Settings.GitHub.Handle}))
}

// predates reports whether the comment was written before something. GitHub's times are in whole seconds, by another clock.
func (h *hearing) predates(moment time.Time) bool {
	return h.Comment.CreatedAt.Add(2 * time.Second).Before(moment)
}

func (h *hearing) stop(ctx context.Context, by run.Post) error {
	if !slices.ContainsFunc(h.runs, live) {
		return h.unlessTold(ctx, "Nothing is running here.")
	}
	h.acknowledge(ctx)
	return h.halt(ctx, run.Setback{Cause: run.Stopped, Reason: by.Author + " ended the run."}, func(r *run.Run) bool { return !h.predates(r.Task.At) })
}

// unlessTold answers a command that finds nothing to do, unless that is because it has been carried out.
func (h *hearing) unlessTold(ctx context.Context, answer string) error {
	if done, err := h.carriedOut(ctx); done || err != nil {
		return err
	}
	return h.reply(ctx, answer)
}

func (h *hearing) retry(ctx context.Context, words run.Post) error {
	r, err := h.newest(ctx, anyRun)
	switch {
	case err != nil:
		return err
	case r != nil && r.Conclusion != nil && h.busy():
		return errBusy
	case r == nil:
		return h.unlessTold(ctx, "There is no run here that ended badly.")
	}
	refusal, err := permit.Retry(ctx, h.Store, h.runs[0], r)
	if err != nil {
		return err
	} else if refusal != "" {
		return h.unlessTold(ctx, refusal)
	}
	if allowed, err := h.withinCaps(ctx, false); !allowed {
		return err
	}
	return h.tell(ctx, r.ID, run.Input{Retry: &words})
}

func (h *hearing) approve(ctx context.Context, by run.Post) error { return h.decide(ctx, by, true) }
func (h *hearing) reject(ctx context.Context, by run.Post) error  { return h.decide(ctx, by, false) }

func (h *hearing) decide(ctx context.Context, by run.Post, approved bool) error {
	r, err := h.preferred(ctx, waiting, live)
	if err != nil {
		return err
	} else if r == nil || r.Wait == nil || r.Wait.Approval == nil {
		return h.unlessTold(ctx, "Nothing here is waiting for approval.")
	}
	if blind, err := h.unseen(ctx, r); err != nil {
		return err
	} else if blind {
		return h.unlessTold(ctx, "That was written before the run held this back. Please look at it, and decide again.")
	}
	decision := run.Decision{Wait: r.Wait.Seq, Author: by.Author, Approved: approved, Words: by.Text}
	if done, err := h.carriedOut(ctx); done || err != nil {
		return err
	}
	refusal, err := permit.Decide(ctx, h.Store, r.ID, h.origin, decision)
	if err != nil {
		return err
	} else if refusal != "" {
		return h.reply(ctx, refusal)
	}
	h.acknowledge(ctx)
	return nil
}

// unseen reports whether the comment was written before its author could see what a run holds back.
// A gate and a release have a comment of their own, and the order of two comments needs no clock.
func (h *hearing) unseen(ctx context.Context, r *run.Run) (bool, error) {
	if early := h.predates(r.Wait.Since); early || !r.AwaitsStageApproval() && !r.AwaitsRelease() {
		return early, nil
	}
	notices := page.Page{Run: r}.Notices()
	key := notices[len(notices)-1].Key
	comments, err := h.repo.Comments(ctx, r.Task.Number)
	for _, comment := range comments {
		if found, _ := h.repo.Marked(comment.GetUser().GetLogin(), comment.GetBody(), "notice"); found == key {
			return h.Name == webhook.IssueComment && h.Comment.ID < comment.GetID(), nil
		}
	}
	return r.Unshown(), err // someone may have deleted it
}

func (h *hearing) dismiss(ctx context.Context, words run.Post) error {
	id, _, _ := strings.Cut(strings.Trim(words.Text, "` "), " ")
	if h.Comment.InReplyTo != 0 {
		first, _, err := h.repo.PullRequests.GetComment(ctx, h.repo.Owner, h.repo.Name, h.Comment.InReplyTo)
		if err != nil {
			return err
		}
		marked, _ := h.repo.Marked(first.GetUser().GetLogin(), first.GetBody(), "finding")
		id = cmp.Or(marked, id)
	}
	if found, err := h.dismissFinding(ctx, strings.Trim(id, "`.,")); found || err != nil {
		return err
	}
	return h.reply(ctx, "I know no such finding here. Reply to one with "+h.command("dismiss")+", or give the id beside it.")
}

// dismissFinding tells the latest run that knows the finding, so that its check is written anew.
func (h *hearing) dismissFinding(ctx context.Context, id string) (found bool, err error) {
	for _, row := range h.runs {
		r, err := h.Store.Journals.Load(ctx, row.ID)
		if err != nil {
			return false, err
		} else if r.Work.Review == nil {
			continue
		}
		findings := r.Work.Review.Findings
		if i := slices.IndexFunc(findings, func(f review.Finding) bool { return f.ID == id }); i >= 0 && findings[i].Status == review.Fixed {
			return true, nil // it was right, so it is no reason to keep quiet about the same mistake
		} else if i >= 0 {
			return true, cmp.Or(h.Store.Dismissals.Add(ctx, h.Repository.ID, findings[i]), h.tell(ctx, r.ID, run.Input{Dismiss: id}))
		}
	}
	return false, nil
}

func (h *hearing) waive(ctx context.Context, reason run.Post) error {
	if !h.Thread.IsPull || reason.Text == "" {
		return h.reply(ctx, h.command("waive REASON")+" is for pull requests, and needs its reason.")
	}
	pull, err := h.pull(ctx)
	if err != nil {
		return err
	}
	head, key := pull.GetHead().GetSHA(), strings.ReplaceAll(h.origin, " ", "-")
	// A waiver is for the commit that its writer saw.
	if r, err := h.newest(ctx, func(row store.Row) bool { return loop.KindOf(row.Loop) == loop.KindVerify && row.Automatic }); err != nil {
		return err
	} else if r != nil && h.predates(r.Task.At) && h.Name == webhook.IssueComment {
		return h.reply(ctx, "The pull request has changed since that was written. Waive it again if the reason still holds.")
	}
	if h.acknowledge(ctx); h.busy() {
		return errBusy
	}
	checks, err := h.repo.CheckRuns(ctx, head, page.ProofName)
	if err != nil || slices.ContainsFunc(checks, func(c *github.CheckRun) bool { return c.GetExternalID() == key }) {
		return err
	}
	_, _, err = h.repo.Checks.CreateCheckRun(ctx, h.repo.Owner, h.repo.Name, github.CreateCheckRunOptions{
		Name: page.ProofName, HeadSHA: head, ExternalID: &key, Status: new("completed"), Conclusion: new("neutral"),
		Output: &github.CheckRunOutput{Title: new("Waived by " + reason.Author), Summary: new(markdown.Fit(markdown.Limit, fmt.Sprintf("Nothing is proven of %.7s.", head), markdown.Prose(reason.Text)))},
	})
	return err
}
