package thread

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// openIssues lists those that pass a filter, oldest first.
func openIssues(ctx context.Context, repo *api.Repo, filter github.IssueListByRepoOptions) ([]*github.Issue, error) {
	filter.State = "open"
	filter.Sort = "created"
	filter.Direction = "asc"
	return api.All(func(page github.ListOptions) ([]*github.Issue, *github.Response, error) {
		filter.ListOptions = page
		return repo.Issues.ListByRepo(ctx, repo.Owner, repo.Name, &filter)
	})
}

// Labelled lists the open issues and pull requests that have a label, oldest first.
func Labelled(ctx context.Context, repo *api.Repo, label string) ([]*Client, error) {
	issues, err := openIssues(ctx, repo, github.IssueListByRepoOptions{Labels: []string{label}})
	var threads []*Client
	for _, issue := range issues {
		threads = append(threads, ofIssue(repo, issue))
	}
	return threads, err
}

// ForSchedule finds or opens the issue on which a scheduled loop reports.
func ForSchedule(ctx context.Context, repo *api.Repo, loop string) (*Client, error) {
	body := fmt.Sprintf("The loop %s runs on a schedule, and the comment below shows its latest run. "+
		"To end that, remove `schedule` from its file in `%s`.", markdown.Code(loop), catalog.LoopsDir)
	return findOrOpen(ctx, repo, "schedule", loop, "Scheduled: "+loop, body)
}

// ForChat finds or opens the issue for the thread in a chat service that a key names.
func ForChat(ctx context.Context, repo *api.Repo, key, title, body string) (*Client, error) {
	return findOrOpen(ctx, repo, "chat", key, title, body)
}

// findOrOpen opens an issue with a marker, unless Huginn has an open one with that marker.
func findOrOpen(ctx context.Context, repo *api.Repo, kind, key, title, body string) (*Client, error) {
	issues, err := openIssues(ctx, repo, github.IssueListByRepoOptions{Creator: repo.Bot})
	if err != nil {
		return nil, err
	}
	for _, issue := range issues {
		found, _ := repo.Marked(issue.GetUser().GetLogin(), issue.GetBody(), kind)
		if found == key {
			return ofIssue(repo, issue), nil
		}
	}
	request := &github.IssueRequest{Title: &title, Body: new(api.Marker(kind, key) + "\n" + body)}
	issue, _, err := repo.Issues.Create(ctx, repo.Owner, repo.Name, request)
	if err != nil {
		return nil, err
	}
	return ofIssue(repo, issue), nil
}

// MergedPullsOf lists the merged pull requests that brought a commit, be it by merge, squash or rebase.
func MergedPullsOf(ctx context.Context, repo *api.Repo, commit string) ([]int, error) {
	pulls, _, err := repo.PullRequests.ListPullRequestsWithCommit(ctx, repo.Owner, repo.Name, commit, nil)
	if err != nil && api.Refusal(err) == "" { // a message may name a commit that is not there
		return nil, fmt.Errorf("find the pull request of %.12s: %w", commit, err)
	}
	var numbers []int
	for _, pull := range pulls {
		if pull.MergedAt != nil { // a list has no field "merged"
			numbers = append(numbers, pull.GetNumber())
		}
	}
	return numbers, nil
}

// FirstPullOf is the earliest of those. It is zero if there is none, or if GitHub does not say.
func FirstPullOf(ctx context.Context, repo *api.Repo, commit string) int {
	numbers, err := MergedPullsOf(ctx, repo, commit)
	if err != nil || len(numbers) == 0 {
		return 0
	}
	return slices.Min(numbers)
}
