// Package api is Huginn's access to GitHub: tokens, rate limits, and the calls that intake and publishing share.
package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	requestLimit = 30 * time.Second
	pageSize     = 100
)

// App is the GitHub App that Huginn acts as. It is safe for concurrent use.
type App struct {
	// ID is the App's own.
	ID int64

	base   *url.URL
	signer *ghinstallation.AppsTransport
	client *github.Client
	masker *text.Masker
	// accounts are those that the operator lists.
	accounts []string

	mu       sync.Mutex
	known    identity
	botID    int64
	limiters map[int64]*rateLimiter
	tokens   map[[2]int64]*tokens
	// readers and shared are by owner/name.
	readers map[string]reader
	shared  map[string]sharedFiles
}

// New makes the App. It sends nothing. The masker is told every token.
func New(settings config.GitHub, masker *text.Masker) (*App, error) {
	key, err := settings.PrivateKey()
	if err != nil {
		return nil, err
	}
	a := &App{
		ID:       settings.AppID,
		masker:   masker,
		accounts: settings.Accounts,
		limiters: map[int64]*rateLimiter{},
		tokens:   map[[2]int64]*tokens{},
		readers:  map[string]reader{},
		shared:   map[string]sharedFiles{},
	}
	a.base, err = url.Parse(strings.TrimRight(cmp.Or(settings.APIURL, "https://api.github.com"), "/") + "/")
	if err != nil {
		return nil, errors.New("HUGINN_GITHUB_API_URL is not a URL")
	}
	a.signer, err = ghinstallation.NewAppsTransport(new(rateLimiter), settings.AppID, key)
	if err != nil {
		return nil, fmt.Errorf("read the App's key: %w", err)
	}
	a.signer.BaseURL = a.base.String()
	a.client = a.newClient(a.signer)
	return a, nil
}

func (a *App) newClient(transport http.RoundTripper) *github.Client {
	client := github.NewClient(
		&http.Client{
			Transport: transport,
			Timeout:   requestLimit,
			CheckRedirect: func(next *http.Request, via []*http.Request) error {
				// The transport adds credentials to every hop, and a write must not become a read.
				if next.URL.Host != a.base.Host || next.Method != via[0].Method || len(via) > 3 {
					return http.ErrUseLastResponse
				}
				return nil
			},
		},
	)
	client.BaseURL = a.base
	client.UserAgent = "huginn"
	return client
}

// identity is the App's name and its owner's, as they were at some time.
type identity struct {
	slug, owner string
	asked       time.Time
}

// identityAge is how soon Huginn notices that the App or its owner has a new name.
const identityAge = 15 * time.Minute

func (a *App) identity(ctx context.Context) (identity, error) {
	a.mu.Lock()
	known := a.known
	a.mu.Unlock()
	if time.Since(known.asked) < identityAge {
		return known, nil
	}
	app, _, err := a.client.Apps.Get(ctx, "")
	if err != nil {
		return identity{}, fmt.Errorf("ask GitHub about the App: %w", err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known = identity{slug: app.GetSlug(), owner: app.GetOwner().GetLogin(), asked: time.Now()}
	return a.known, nil
}

// Slug is the App's name in addresses and mentions.
func (a *App) Slug(ctx context.Context) (string, error) {
	known, err := a.identity(ctx)
	return known.slug, err
}

// Serves reports whether an account's installations may use Huginn. Unless the operator lists accounts, only the App's
// owner's may.
func (a *App) Serves(ctx context.Context, account string) (bool, error) {
	if len(a.accounts) > 0 {
		return slices.ContainsFunc(
			a.accounts,
			func(listed string) bool { return listed == "*" || strings.EqualFold(listed, account) },
		), nil
	}
	known, err := a.identity(ctx)
	return known.owner != "" && strings.EqualFold(known.owner, account), err
}

// Allowances gives the requests that each installation had left at its last answer.
func (a *App) Allowances() map[int64]int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	left := map[int64]int64{}
	for installation, limiter := range a.limiters {
		remaining := limiter.remaining.Load()
		if remaining != nil {
			left[installation] = *remaining
		}
	}
	return left
}

// AppID is the id of the App that the client acts as.
func (r *Repo) AppID() int64 { return r.app.ID }
