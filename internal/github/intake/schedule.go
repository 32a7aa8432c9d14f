package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/webhook"
)

func (h *hearing) pushedToDefault(ctx context.Context) error {
	if h.Ref != "refs/heads/"+h.Repository.DefaultBranch {
		return nil
	}
	return cmp.Or(h.reschedule(ctx), h.noteReverts(ctx))
}

// reschedule reads the default branch's schedules. A loop that has become wrong keeps its own, so that its next run says why.
func (h *hearing) reschedule(ctx context.Context) error {
	schedules, wrong := map[string]loop.Schedule{}, []string(nil)
	err := h.repo.Shelf(ctx, func(s catalog.Catalog) {
		for _, name := range s.OwnLoops() {
			if found, err := s.Loop(name); err != nil {
				h.Log.Warn("a loop cannot be used", "repo", h.Repository.FullName(), "error", err)
				wrong = append(wrong, name)
			} else if found.Schedule != nil {
				schedules[name] = *found.Schedule
			}
		}
	})
	if err != nil {
		return err
	}
	return h.Store.Schedules.Set(ctx, h.repository(), schedules, wrong)
}

// Fire starts the runs of the schedules that are due. Any number of workers may do so at once.
func (in Intake) Fire(ctx context.Context) error {
	due, err := in.Store.Schedules.Due(ctx)
	errs := []error{err}
	for _, scheduled := range due {
		err := in.Store.Locked(ctx, fmt.Sprint("fire ", scheduled.Repo.ID, scheduled.Loop), func(ctx context.Context) error {
			switch err := in.fire(ctx, scheduled); {
			case api.Refusal(err) != "":
				in.Log.Warn("a scheduled loop did not run", "repo", scheduled.Repo.Name, "loop", scheduled.Loop, "reason", api.Refusal(err))
			case err != nil:
				return err
			}
			return in.Store.Schedules.Fired(ctx, scheduled)
		})
		if _, postponed := store.Postponed(err); !postponed {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (in Intake) fire(ctx context.Context, scheduled store.Scheduled) (err error) {
	repo := scheduled.Repo
	owner, name, _ := strings.Cut(repo.Name, "/")
	h := &hearing{Intake: in, origin: scheduled.RequestID(), Event: webhook.Event{
		InstallationID: repo.Installation,
		Repository:     webhook.Repository{ID: repo.ID, Owner: owner, Name: name, DefaultBranch: repo.DefaultBranch, CloneURL: repo.CloneURL, HTMLURL: repo.URL},
	}}
	served, err := in.App.Serves(ctx, owner)
	if err != nil || !served {
		return err
	}
	last, err := in.Store.Ledger.LastFiring(ctx, scheduled)
	routine := scheduled.Schedule.Label == ""
	// A second pull request for the same finding would be noise.
	if err != nil || len(last) > 0 && (live(last[0]) || routine && last[0].Pull != 0 && !last[0].Merged && !last[0].Closed) {
		return err
	}
	if h.repo, err = in.App.Repo(ctx, repo); err != nil {
		return err
	}
	// The schedule may have gone with its repository, or a push that was never heard of, or another worker may have fired it.
	if err := h.reschedule(ctx); err != nil {
		return err
	}
	if due, err := in.Store.Schedules.Due(ctx); err != nil || !slices.ContainsFunc(due, func(s store.Scheduled) bool { return s.RequestID() == scheduled.RequestID() }) {
		return err
	}
	issue, err := h.issueFor(ctx, scheduled)
	if issue == nil {
		return err
	}
	h.Thread = webhook.Thread{Number: issue.GetNumber(), Title: issue.GetTitle(), Body: issue.GetBody(), Author: webhook.User{Login: issue.GetUser().GetLogin()}}
	return in.Store.Locked(ctx, threadLock(repo.ID, h.Thread.Number), func(ctx context.Context) (err error) {
		if h.runs, err = in.Store.Ledger.Thread(ctx, repo.ID, h.Thread.Number); err != nil || slices.ContainsFunc(h.runs, live) {
			return err
		}
		h.Comment.CreatedAt = time.Now().Add(time.Second) // GitHub's times are in whole seconds
		return h.start(ctx, run.Task{Loop: scheduled.Loop, Scheduled: true, Routine: routine}, func(task *run.Task) (string, error) { return h.aboutIssue(ctx, task) })
	})
}

// issueFor finds the issue to work on, or nil if there is none. A loop without a label reports on one of its own.
func (h *hearing) issueFor(ctx context.Context, scheduled store.Scheduled) (*github.Issue, error) {
	if scheduled.Schedule.Label == "" {
		return h.ownIssue(ctx, scheduled)
	}
	return h.labelledIssue(ctx, scheduled.Schedule.Label)
}

// openIssues lists those that pass a filter, oldest first.
func (h *hearing) openIssues(ctx context.Context, filter github.IssueListByRepoOptions) ([]*github.Issue, error) {
	filter.State, filter.Sort, filter.Direction = "open", "created", "asc"
	return api.All(func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
		filter.ListOptions = page
		return h.repo.Issues.ListByRepo(ctx, h.repo.Owner, h.repo.Name, &filter)
	})
}

// labelledIssue is the oldest that has had no run, and on which a writer has put the label. Anyone can have a template apply one.
func (h *hearing) labelledIssue(ctx context.Context, label string) (*github.Issue, error) {
	issues, err := h.openIssues(ctx, github.IssueListByRepoOptions{Labels: []string{label}})
	if err != nil {
		return nil, err
	}
	for _, issue := range issues {
		had, err := h.Store.Ledger.HadRun(ctx, h.Repository.ID, issue.GetNumber())
		if err != nil {
			return nil, err
		} else if had || issue.IsPullRequest() || issue.GetLocked() {
			continue
		}
		labeller, err := h.repo.Labeller(ctx, issue.GetNumber(), label)
		if err != nil {
			return nil, err
		}
		writer, err := h.repo.Writer(ctx, labeller)
		if err != nil {
			return nil, err
		} else if writer {
			return issue, nil
		}
	}
	return nil, nil
}

// ownIssue finds or opens the one on which a loop reports.
func (h *hearing) ownIssue(ctx context.Context, scheduled store.Scheduled) (*github.Issue, error) {
	issues, err := h.openIssues(ctx, github.IssueListByRepoOptions{Creator: h.repo.Bot})
	if err != nil {
		return nil, err
	}
	for _, issue := range issues {
		name, _ := h.repo.Marked(issue.GetUser().GetLogin(), issue.GetBody(), "schedule")
		if name == scheduled.Loop {
			return issue, nil
		}
	}
	body := fmt.Sprintf("%s\nThe loop %s runs on a schedule, and the comment below shows its latest run. To end that, remove `schedule` from its file in `%s`.",
		api.Marker("schedule", scheduled.Loop), markdown.Code(scheduled.Loop), catalog.LoopsDir)
	issue, _, err := h.repo.Issues.Create(ctx, h.repo.Owner, h.repo.Name, &github.IssueRequest{Title: new("Scheduled: " + scheduled.Loop), Body: &body})
	return issue, err
}
