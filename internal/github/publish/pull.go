package publish

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
)

// unproven starts the title of what would be a draft, where there are none.
const unproven = "[unproven] "

func (u *update) showPull(ctx context.Context) error {
	if u.Conclusion == nil || !u.hasBranch() || len(u.Loop.Stages) == 0 ||
		u.pull == 0 && u.Conclusion.State == run.Cancelled {
		return nil
	}
	pull, err := u.findPull(ctx)
	if err != nil {
		return err
	}
	if pull == nil {
		pull, err = u.openPull(ctx, firstDescription(u.Page))
		if err != nil {
			return err
		}
	}
	u.pull = pull.GetNumber()
	old, err := u.superseded(ctx, u.pull, func(row store.Row) bool { return row.Branch != "" })
	if old || err != nil ||
		pull.GetState() != "open" {
		return err
	}
	// Commits that people add are proven by a run of their own.
	draft, title := !u.Work.Ready(), strings.TrimPrefix(pull.GetTitle(), unproven)
	if draft != pull.GetDraft() {
		err := u.repo.SetDraft(ctx, pull.GetNodeID(), draft)
		if draft && api.Refusal(err) != "" {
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
	body := nextDescription(pull.GetBody(), u.Page)
	if body != pull.GetBody() {
		edit.Body = &body
	}
	if edit.Title != nil || edit.Body != nil {
		_, _, err = u.repo.PullRequests.Edit(ctx, u.repo.Owner, u.repo.Name, u.pull, &edit)
	}
	return err
}

// findPull gives nil if there is none. A closed one is another run's, unless it has this run's marker.
func (u *update) findPull(ctx context.Context) (*github.PullRequest, error) {
	if u.pull != 0 {
		pull, _, err := u.repo.PullRequests.Get(ctx, u.repo.Owner, u.repo.Name, u.pull)
		return pull, err
	}
	pulls, _, err := u.repo.PullRequests.List(
		ctx,
		u.repo.Owner,
		u.repo.Name,
		&github.PullRequestListOptions{State: "all", Head: u.repo.Owner + ":" + u.Work.Branch},
	)
	for _, pull := range pulls {
		isOwn := pull.GetUser().GetLogin() == u.repo.Bot && strings.Contains(pull.GetBody(), api.Marker("pull", u.ID))
		if isOwn || pull.GetState() == "open" {
			return pull, nil
		}
	}
	return nil, err
}

func (u *update) openPull(ctx context.Context, body string) (*github.PullRequest, error) {
	// A base that was renamed a moment ago is the same base. One that was deleted is left for GitHub to refuse.
	base, err := u.repo.Renamed(ctx, u.Work.BaseBranch)
	if err != nil {
		return nil, err
	}
	wanted := &github.NewPullRequest{
		Title: new(u.Title()),
		Body:  &body,
		Head:  &u.Work.Branch,
		Base:  new(cmp.Or(base, u.Work.BaseBranch)),
		Draft: new(!u.Work.Ready()),
	}
	pull, _, err := u.repo.PullRequests.Create(ctx, u.repo.Owner, u.repo.Name, wanted)
	refusal := strings.ToLower(api.Refusal(err))
	switch {
	case strings.Contains(refusal, "draft"):
		wanted.Title = new(unproven + u.Title())
		wanted.Draft = new(false)
		pull, _, err = u.repo.PullRequests.Create(ctx, u.repo.Owner, u.repo.Name, wanted)
	case strings.Contains(refusal, "already exists"): // GitHub's list lags behind its writes
		return nil, fmt.Errorf("the pull request for %s is not listed yet", u.Work.Branch)
	}
	return pull, err
}
