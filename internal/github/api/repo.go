package api

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/project"
	"github.com/huginn-bot/huginn/internal/text"
)

// Repo is a client whose token reaches one repository. It is for one piece of work.
type Repo struct {
	*github.Client
	Owner, Name string
	// Bot is the App's login.
	Bot string

	repo    run.Repo
	app     *App
	tokens  *tokens
	writers map[string]bool
}

// Repo gives the client for a repository.
func (a *App) Repo(ctx context.Context, repo run.Repo) (*Repo, error) {
	slug, err := a.Slug(ctx)
	if err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	key := [2]int64{repo.Installation, repo.ID}
	if a.tokens[key] == nil {
		a.tokens[key] = a.newTokens(repo, false)
	}
	owner, name, _ := strings.Cut(repo.Name, "/")
	return &Repo{
		a.newClient(a.tokens[key]),
		owner,
		name,
		slug + "[bot]",
		repo,
		a,
		a.tokens[key],
		map[string]bool{},
	}, nil
}

// Writer reports whether someone may push to the repository. How GitHub labels their comments says nothing of that.
func (r *Repo) Writer(ctx context.Context, login string) (bool, error) {
	writer, known := r.writers[login]
	if known || login == "" || strings.HasSuffix(login, "[bot]") {
		return writer, nil
	}
	level, _, err := r.Repositories.GetPermissionLevel(ctx, r.Owner, r.Name, url.PathEscape(login))
	if err != nil && Status(err) != http.StatusNotFound {
		return false, fmt.Errorf("ask for %s's permission: %w", login, err)
	}
	r.writers[login] = slices.Contains([]string{"admin", "write"}, level.GetPermission())
	return r.writers[login], nil
}

// All reads every page of a list. One that is too long for that is refused, since a part of it would pass for the
// whole.
func All[T any](list func(github.ListOptions) ([]T, *github.Response, error)) (all []T, err error) {
	const maxPages = 100
	options := github.ListOptions{PerPage: pageSize}
	for range maxPages {
		page, response, err := list(options)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		options.Page = response.NextPage
		if options.Page == 0 {
			return all, nil
		}
	}
	return nil, run.Setback{
		Cause: run.Refused,
		Reason: "A list on GitHub has more than " + text.Plural(
			len(all),
			"item",
		) + ", which is more than Huginn reads.",
	}
}

// Comments lists those of an issue or a pull request.
func (r *Repo) Comments(ctx context.Context, number int) ([]*github.IssueComment, error) {
	return All(func(page github.ListOptions) ([]*github.IssueComment, *github.Response, error) {
		return r.Issues.ListComments(ctx, r.Owner, r.Name, number, &github.IssueListCommentsOptions{ListOptions: page})
	})
}

// InlineComments lists those on a pull request's lines.
func (r *Repo) InlineComments(ctx context.Context, number int) ([]*github.PullRequestComment, error) {
	return All(func(page github.ListOptions) ([]*github.PullRequestComment, *github.Response, error) {
		return r.PullRequests.ListComments(
			ctx,
			r.Owner,
			r.Name,
			number,
			&github.PullRequestListCommentsOptions{ListOptions: page},
		)
	})
}

// Labeller is whoever last put a label on an issue, or empty if GitHub does not say.
func (r *Repo) Labeller(ctx context.Context, number int, label string) (login string, err error) {
	events, err := All(func(page github.ListOptions) ([]*github.IssueEvent, *github.Response, error) {
		return r.Issues.ListIssueEvents(ctx, r.Owner, r.Name, number, &page)
	})
	for _, event := range events { // the oldest come first
		if event.GetEvent() == "labeled" && strings.EqualFold(event.GetLabel().GetName(), label) {
			login = event.GetActor().GetLogin()
		}
	}
	return login, err
}

// CheckRuns lists a commit's check runs of one name, also those that a later one has replaced.
func (r *Repo) CheckRuns(ctx context.Context, commit, name string) ([]*github.CheckRun, error) {
	return All(func(page github.ListOptions) ([]*github.CheckRun, *github.Response, error) {
		found, response, err := r.Checks.ListCheckRunsForRef(
			ctx,
			r.Owner,
			r.Name,
			commit,
			&github.ListCheckRunsOptions{CheckName: &name, Filter: new("all"), ListOptions: page},
		)
		if err != nil {
			return nil, nil, err
		}
		return found.CheckRuns, response, nil
	})
}

// Settings reads the default branch's. Where they are wrong it gives the organisation's, or else Huginn's: the run that
// reads them next says why.
func (r *Repo) Settings(ctx context.Context, operator config.Operator) (config.Repository, error) {
	defaults, err := r.Defaults(ctx, operator.Organisation)
	if Refusal(err) != "" {
		return withoutDefaults(operator), nil
	} else if err != nil {
		return config.Repository{}, err
	}
	_, listed, _, err := r.Repositories.GetContents(ctx, r.Owner, r.Name, settingsDir, nil)
	if Status(err) == http.StatusNotFound {
		err = nil
	}
	settings, wrong := project.Layers(func(name string) ([]byte, error) {
		if err != nil ||
			!slices.ContainsFunc(
				listed,
				func(entry *github.RepositoryContent) bool { return entry.GetName() == path.Base(name) },
			) {
			return nil, fs.ErrNotExist
		}
		var file *github.RepositoryContent
		file, _, _, err = r.Repositories.GetContents(ctx, r.Owner, r.Name, name, nil)
		if err != nil || file == nil {
			return nil, fs.ErrNotExist
		}
		content, err := file.GetContent()
		return []byte(content), err
	}, operator.Run, defaults).Load()
	if wrong != nil {
		noFile := func(string) ([]byte, error) { return nil, fs.ErrNotExist }
		settings, wrong = project.Layers(noFile, operator.Run, defaults).Load()
	}
	if wrong != nil {
		settings = withoutDefaults(operator)
	}
	return settings, err
}

// withoutDefaults gives the settings for when the organisation's cannot be used. Memory is written without a run, which
// would fail, so it stays off if it may be locked so.
func withoutDefaults(operator config.Operator) config.Repository {
	settings := config.DefaultRepository(operator.Run)
	settings.Memory.Enabled = !config.Defaults{Locked: operator.Organisation.Locked}.Locks("memory.enabled")
	return settings
}

// Marker starts each of Huginn's posts, so that it can find them again. It is a stored format.
func Marker(kind, key string) string { return "<!-- huginn:" + kind + ":v1 " + key + " -->" }

// Marked gives the key of a post's marker of some kind, if the post is Huginn's own.
func (r *Repo) Marked(author, body, kind string) (key string, found bool) {
	start, _, _ := strings.Cut(Marker(kind, "\x00"), "\x00")
	rest, found := strings.CutPrefix(body, start)
	if !found || author != r.Bot {
		return "", false
	}
	key, _, found = strings.Cut(rest, " -->")
	return key, found
}
