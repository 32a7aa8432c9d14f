package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Locate gives the client for a repository as it is now. Since a run began, its repository may have been renamed or
// transferred, or the App installed on it anew. If GitHub does not say, the client is for the repository as it was.
func (a *App) Locate(ctx context.Context, repo run.Repo) (*Repo, error) {
	client, err := a.Repo(ctx, repo)
	if err != nil {
		return nil, err
	}
	now, err := client.describe(ctx)
	if Refusal(err) != "" {
		now, err = a.findTransferred(ctx, repo)
	}
	if Refusal(err) != "" {
		return client, nil
	}
	if err != nil {
		return nil, err
	}
	return a.Repo(ctx, now)
}

// SameAs reports whether two clients reach a repository by the same name and installation.
func (r *Repo) SameAs(other *Repo) bool {
	return r.repo.Name == other.repo.Name && r.repo.Installation == other.repo.Installation
}

var errOutOfReach = run.Setback{Cause: run.Refused, Reason: "The App is no longer installed on the repository."}

// current goes by the repository's id, which is all that the token reaches. Its old name may be another's by now.
func (r *Repo) current(ctx context.Context) (*github.Repository, error) {
	listed, _, err := r.Apps.ListRepos(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("ask GitHub about %s: %w", r.repo.Name, err)
	}
	for _, found := range listed.Repositories {
		if found.GetID() == r.repo.ID {
			return found, nil
		}
	}
	return nil, errOutOfReach
}

func (r *Repo) describe(ctx context.Context) (run.Repo, error) {
	found, err := r.current(ctx)
	if err != nil {
		return run.Repo{}, err
	}
	return describeRepo(found, r.repo.Installation), nil
}

func describeRepo(found *github.Repository, installation int64) run.Repo {
	return run.Repo{
		ID:            found.GetID(),
		Installation:  installation,
		URL:           found.GetHTMLURL(),
		Name:          found.GetOwner().GetLogin() + "/" + found.GetName(),
		CloneURL:      found.GetCloneURL(),
		DefaultBranch: found.GetDefaultBranch(),
	}
}

// findTransferred follows a repository's old name to another installation, whose account has to be served too.
func (a *App) findTransferred(ctx context.Context, repo run.Repo) (run.Repo, error) {
	old, err := a.Repo(ctx, repo)
	if err != nil {
		return repo, err
	}
	installation, _, err := a.client.Apps.FindRepositoryInstallation(ctx, old.Owner, old.Name)
	if err != nil {
		return repo, fmt.Errorf("find the App's installation on %s: %w", repo.Name, err)
	}
	served, err := a.Serves(ctx, installation.GetAccount().GetLogin())
	if err != nil || !served || installation.GetID() == repo.Installation {
		return repo, cmp.Or[error](err, errOutOfReach)
	}
	repo.Installation = installation.GetID()
	client, err := a.Repo(ctx, repo)
	if err != nil {
		return repo, err
	}
	return client.describe(ctx)
}

// gitToken is the password for git. A refusal would end the run, so a repository that has only moved gives a plain
// error instead, and the next try locates it.
func (r *Repo) gitToken(ctx context.Context, renew bool) (string, error) {
	token, refusal := r.tokens.get(ctx, renew)
	if Refusal(refusal) == "" {
		return token, refusal
	}
	now, err := r.app.Locate(ctx, r.repo)
	if err != nil {
		return "", err
	}
	if now.SameAs(r) {
		return "", refusal
	}
	return "", errors.New("the repository has moved to " + now.repo.Name)
}

// Renamed gives the name that a branch has now, since GitHub answers to its old ones. It is empty for a deleted branch.
func (r *Repo) Renamed(ctx context.Context, branch string) (string, error) {
	// go-github's own call hides the status of its answer.
	request, err := r.NewRequest(http.MethodGet, fmt.Sprintf("repos/%s/branches/%s", r.repo.Name, url.PathEscape(branch)), nil)
	if err != nil {
		return "", err
	}
	var found struct{ Name string }
	_, err = r.Do(ctx, request, &found)
	if err != nil && Status(err) != http.StatusNotFound {
		return "", fmt.Errorf("look for the branch %s: %w", branch, err)
	}
	return found.Name, nil
}

// Successor gives the branch that work for this one should go into now: itself by any name, else the one that it was
// merged into, else the default branch.
func (r *Repo) Successor(ctx context.Context, branch string) (string, error) {
	name, err := r.Renamed(ctx, branch)
	if err != nil || name != "" {
		return name, err
	}
	options := &github.PullRequestListOptions{State: "closed", Head: r.Owner + ":" + branch}
	pulls, _, err := r.PullRequests.List(ctx, r.Owner, r.Name, options)
	if err != nil {
		return "", fmt.Errorf("look for a pull request from %s: %w", branch, err)
	}
	for _, pull := range pulls { // the newest come first
		if pull.MergedAt == nil {
			continue
		}
		name, err := r.Renamed(ctx, pull.GetBase().GetRef())
		if err != nil || name != "" {
			return name, err
		}
	}
	now, err := r.app.Locate(ctx, r.repo)
	if err != nil {
		return "", err
	}
	return now.repo.DefaultBranch, nil
}
