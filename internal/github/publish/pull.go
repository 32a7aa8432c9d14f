package publish

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
)

// unproven starts the title of what would be a draft, where there are none.
const unproven = "[unproven] "

func (s *showing) showPull(ctx context.Context) error {
	if s.Conclusion == nil || !s.hasBranch() || len(s.Loop.Stages) == 0 || s.pull == 0 && s.Conclusion.State == run.Cancelled {
		return nil
	}
	pull, err := s.findPull(ctx)
	if err != nil {
		return err
	}
	own := s.Pull()
	if pull == nil {
		if pull, err = s.openPull(ctx, describe("", s.ID, own)); err != nil {
			return err
		}
	}
	s.pull = pull.GetNumber()
	if old, err := s.superseded(ctx, s.pull, func(row store.Row) bool { return row.Branch != "" }); old || err != nil || pull.GetState() != "open" {
		return err
	}
	// Commits that people add are proven by a run of their own.
	draft, title := !s.Work.Ready(), strings.TrimPrefix(pull.GetTitle(), unproven)
	if draft != pull.GetDraft() {
		if err := s.repo.SetDraft(ctx, pull.GetNodeID(), draft); draft && api.Refusal(err) != "" {
			title = unproven + title
		} else if err != nil {
			return err
		}
	}
	// Only what differs is sent, so that a person's edit of the rest is not undone.
	var edit github.PullRequest
	if title != pull.GetTitle() {
		edit.Title = &title
	}
	body := describe(pull.GetBody(), s.ID, own)
	if body != pull.GetBody() {
		edit.Body = &body
	}
	if edit.Title != nil || edit.Body != nil {
		_, _, err = s.repo.PullRequests.Edit(ctx, s.repo.Owner, s.repo.Name, s.pull, &edit)
	}
	return err
}

// findPull gives nil if there is none. A closed one is another run's, unless it has this run's marker.
func (s *showing) findPull(ctx context.Context) (*github.PullRequest, error) {
	if s.pull != 0 {
		pull, _, err := s.repo.PullRequests.Get(ctx, s.repo.Owner, s.repo.Name, s.pull)
		return pull, err
	}
	pulls, _, err := s.repo.PullRequests.List(ctx, s.repo.Owner, s.repo.Name, &github.PullRequestListOptions{State: "all", Head: s.repo.Owner + ":" + s.Work.Branch})
	for _, pull := range pulls {
		isOwn := pull.GetUser().GetLogin() == s.repo.Bot && strings.Contains(pull.GetBody(), api.Marker("pull", s.ID))
		if isOwn || pull.GetState() == "open" {
			return pull, nil
		}
	}
	return nil, err
}

func (s *showing) openPull(ctx context.Context, body string) (*github.PullRequest, error) {
	wanted := &github.NewPullRequest{Title: new(s.Title()), Body: &body, Head: &s.Work.Branch, Base: &s.Work.BaseBranch, Draft: new(!s.Work.Ready())}
	pull, _, err := s.repo.PullRequests.Create(ctx, s.repo.Owner, s.repo.Name, wanted)
	switch refusal := strings.ToLower(api.Refusal(err)); {
	case strings.Contains(refusal, "draft"):
		wanted.Title, wanted.Draft = new(unproven+s.Title()), new(false)
		pull, _, err = s.repo.PullRequests.Create(ctx, s.repo.Owner, s.repo.Name, wanted)
	case strings.Contains(refusal, "already exists"): // GitHub's list lags behind its writes
		return nil, fmt.Errorf("the pull request for %s is not listed yet", s.Work.Branch)
	}
	return pull, err
}

// showReplies answers each thread of the review that the run was for.
func (s *showing) showReplies(ctx context.Context) error {
	if s.Conclusion == nil || len(s.Task.Threads) == 0 || s.Conclusion.State == run.Cancelled {
		return nil
	}
	comments, err := s.repo.InlineComments(ctx, s.Task.Number)
	if err != nil {
		return err
	}
	for i, thread := range s.Task.Threads {
		key := fmt.Sprintf("%s-%d-%d", s.ID, s.Granted.Visits, i)
		if slices.ContainsFunc(comments, func(c *github.PullRequestComment) bool {
			found, _ := s.repo.Marked(c.GetUser().GetLogin(), c.GetBody(), "reply")
			return found == key
		}) {
			continue
		}
		// A thread may have been deleted.
		_, _, err := s.repo.PullRequests.CreateCommentInReplyTo(ctx, s.repo.Owner, s.repo.Name, s.Task.Number, api.Marker("reply", key)+"\n"+s.Reply(i), thread.ID)
		if err != nil && api.Refusal(err) == "" {
			return err
		}
	}
	return nil
}
