package api

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Registration is the App as GitHub has it.
type Registration struct {
	Slug string `json:"slug"`
	Page string `json:"html_url"`
	Grant
}

// InstallPage is where an account installs the App whose own page is given.
func InstallPage(page string) string { return page + "/installations/new" }

// Installation is the App on one account.
type Installation struct {
	Account struct {
		Login string `json:"login"`
	} `json:"account"`
	Page      string     `json:"html_url"`
	Suspended *time.Time `json:"suspended_at"`
	Grant
}

// get reads an answer itself where go-github would drop the permissions that are newer than it.
func get[T any](ctx context.Context, a *App, path string) (answer T, err error) {
	request, err := a.client.NewRequest(http.MethodGet, path, nil)
	if err == nil {
		_, err = a.client.Do(ctx, request, &answer)
	}
	return answer, err
}

// getAll is get for every page of a list.
func getAll[T any](ctx context.Context, client *github.Client, path string) ([]T, error) {
	return All(func(page github.ListOptions) (listed []T, _ *github.Response, _ error) {
		request, err := client.NewRequest(
			http.MethodGet,
			fmt.Sprintf("%s?per_page=%d&page=%d", path, page.PerPage, max(page.Page, 1)),
			nil,
		)
		if err != nil {
			return nil, nil, err
		}
		response, err := client.Do(ctx, request, &listed)
		return listed, response, err
	})
}

// Registration asks GitHub about the App.
func (a *App) Registration(ctx context.Context) (Registration, error) {
	return get[Registration](ctx, a, "app")
}

// Installations lists them all.
func (a *App) Installations(ctx context.Context) ([]Installation, error) {
	return getAll[Installation](ctx, a.client, "app/installations")
}

// Attempt is one try at a delivery.
type Attempt struct {
	At     time.Time `json:"delivered_at"`
	Status int       `json:"status_code"`
	// Words are GitHub's for the status.
	Words string `json:"status"`
}

// Attempts lists the latest, newest first.
func (a *App) Attempts(ctx context.Context) ([]Attempt, error) {
	return get[[]Attempt](ctx, a, "app/hook/deliveries?per_page=30")
}

// Find looks up a repository on which the App is installed, by OWNER/NAME.
func (a *App) Find(ctx context.Context, fullName string) (run.Repo, error) {
	owner, name, _ := strings.Cut(fullName, "/")
	installation, _, err := a.client.Apps.FindRepositoryInstallation(ctx, owner, name)
	if err != nil {
		return run.Repo{}, fmt.Errorf("find the App's installation on %s: %w", fullName, err)
	}
	token, _, err := a.client.Apps.CreateInstallationToken(ctx, installation.GetID(), &github.InstallationTokenOptions{
		Repositories: []string{name}, Permissions: &github.InstallationPermissions{Metadata: new("read")},
	})
	if err != nil {
		return run.Repo{}, fmt.Errorf("get a token for %s: %w", fullName, err)
	}
	a.masker.Add(token.GetToken())
	repo, _, err := a.newClient(new(rateLimiter)).WithAuthToken(token.GetToken()).Repositories.Get(ctx, owner, name)
	if err != nil {
		return run.Repo{}, fmt.Errorf("read %s: %w", fullName, err)
	}
	return describeRepo(repo, installation.GetID()), nil
}
