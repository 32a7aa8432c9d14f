package api

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox/proxy"
)

// reader is a client that can only read one repository's files, for the sake of another.
type reader struct {
	repo   run.Repo
	tokens *tokens
	found  time.Time
}

// reader finds a repository by owner/name. Its account has to be served.
func (a *App) reader(ctx context.Context, name string) (reader, error) {
	key := strings.ToLower(name)
	a.mu.Lock()
	known := a.readers[key]
	a.mu.Unlock()
	if time.Since(known.found) < identityAge {
		return known, nil
	}
	repo, err := a.Find(ctx, name)
	if Refusal(err) != "" {
		return reader{}, run.Setback{Cause: run.Refused, Reason: "The App is not installed on " + name + "."}
	} else if err != nil {
		return reader{}, err
	}
	// GitHub answers to a repository's old names too, and the operator has only allowed this one.
	owner, _, _ := strings.Cut(repo.Name, "/")
	served, err := a.Serves(ctx, owner)
	if err != nil {
		return reader{}, err
	}
	if !served || !strings.EqualFold(repo.Name, name) {
		const reason = "%s has been renamed, or is in an account that Huginn does not serve."
		return reader{}, run.Setback{Cause: run.Refused, Reason: fmt.Sprintf(reason, name)}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.readers[key] = reader{repo: repo, tokens: a.newTokens(repo, true), found: time.Now()}
	return a.readers[key], nil
}

// access gives the private code that the operator lets the repository's set-ups fetch. A public repository gets none,
// since anyone can read what its runs print.
func (r *Repo) access(ctx context.Context, settings config.Operator) (setup.Access, error) {
	grant := settings.GrantFor(r.repo.Name)
	if len(grant.Reads)+len(grant.Registries) == 0 {
		return setup.Access{}, nil
	}
	now, err := r.current(ctx)
	if err != nil {
		return setup.Access{}, err
	}
	if !now.GetPrivate() {
		return setup.Access{Withheld: true}, nil
	}
	page, err := url.Parse(now.GetHTMLURL())
	if err != nil {
		return setup.Access{}, fmt.Errorf("read the address of %s: %w", r.repo.Name, err)
	}
	find := func(ctx context.Context, name string) (gitops.Remote, error) {
		other, err := r.app.reader(ctx, name)
		if Refusal(err) != "" { // it may be public, and need no token
			return gitops.Remote{}, proxy.ErrNotAllowed
		}
		return gitops.Remote{URL: other.repo.CloneURL, Token: other.tokens.get}, err
	}
	return setup.Access{
		Site:       &url.URL{Scheme: page.Scheme, Host: page.Host},
		Reads:      grant.Reads,
		Account:    now.GetOwner().GetLogin(),
		Find:       find,
		Registries: grant.Registries,
	}, nil
}
