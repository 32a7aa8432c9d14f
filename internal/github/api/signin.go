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
	"time"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"

	"github.com/huginn-bot/huginn/internal/config"
)

// CallbackPath is where GitHub sends a browser back to, below the console's home.
const CallbackPath = "callback"

// SignIn is GitHub's web flow, by which a person tells the App who they are. It does not need the App's private key.
type SignIn struct {
	flow oauth2.Config
	base *url.URL
}

// NewSignIn sends nothing. Home is the console's public address, with a slash at its end.
func NewSignIn(settings config.GitHub, home string) (*SignIn, error) {
	base, err := url.Parse(strings.TrimRight(cmp.Or(settings.APIURL, "https://api.github.com"), "/") + "/")
	if err != nil {
		return nil, errors.New("HUGINN_GITHUB_API_URL is not a URL")
	}
	host := string(hostOf(base))
	flow := oauth2.Config{
		ClientID:     settings.ClientID,
		ClientSecret: settings.ClientSecret,
		RedirectURL:  home + CallbackPath,
		Endpoint: oauth2.Endpoint{
			AuthURL:   host + "/login/oauth/authorize",
			TokenURL:  host + "/login/oauth/access_token",
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}
	return &SignIn{flow: flow, base: base}, nil
}

// hostOf is the inverse of Host.APIURL.
func hostOf(api *url.URL) Host {
	if api.Path == "/" {
		return Host(api.Scheme + "://" + strings.TrimPrefix(api.Host, "api."))
	}
	return Host(api.Scheme + "://" + api.Host)
}

// Address is the page on which a person authorises the App. The code that it gives only works with the verifier.
func (s *SignIn) Address(state string) (address, verifier string) {
	verifier = oauth2.GenerateVerifier()
	return s.flow.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier)), verifier
}

// UserToken acts as a person, as far as the App's permissions go.
type UserToken struct {
	Secret string
	// Expires is zero if the App's owner has turned the expiry of tokens off.
	Expires time.Time
}

// SignInError is GitHub's refusal to exchange a code.
type SignInError struct {
	// Code is GitHub's name for the reason, such as bad_verification_code.
	Code string
}

func (e SignInError) Error() string {
	switch e.Code {
	case "bad_verification_code":
		return "GitHub's code has been used, or is too old. Sign in again."
	case "incorrect_client_credentials":
		return "GitHub refuses the App's client ID or secret. " +
			"The operator has to check github.client_id and github.client_secret."
	case "redirect_uri_mismatch":
		return "The App does not list this console's callback URL. The operator has to add it on GitHub."
	case "unverified_user_email":
		return "Verify your email address on GitHub, and sign in again."
	}
	return fmt.Sprintf("GitHub refused the sign-in (%.60s).", e.Code)
}

// Exchange trades the code with which GitHub has sent a browser back. It drops the refresh token.
func (s *SignIn) Exchange(ctx context.Context, code, verifier string) (UserToken, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: requestLimit, CheckRedirect: stay})
	token, err := s.flow.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	answer, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case answered && answer.ErrorCode != "":
		return UserToken{}, SignInError{answer.ErrorCode}
	case answered: // its own text holds the whole page
		return UserToken{}, fmt.Errorf("exchange the code: GitHub answered %s", answer.Response.Status)
	case err != nil:
		return UserToken{}, fmt.Errorf("exchange the code: %w", err)
	}
	return UserToken{Secret: token.AccessToken, Expires: token.Expiry}, nil
}

// stay follows no redirect, which would take a credential along.
func stay(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func (s *SignIn) newClient(transport http.RoundTripper) *github.Client {
	client := github.NewClient(&http.Client{Transport: transport, Timeout: requestLimit, CheckRedirect: stay})
	client.BaseURL = s.base
	client.UserAgent = "huginn"
	return client
}

// Person is a token's owner.
type Person struct {
	ID    int64
	Login string
	// Repos are those of the App's repositories to which the person has been given access, by id. That a repository is
	// public is not enough.
	Repos []Access
}

// Access is a person's to one repository.
type Access struct {
	ID int64
	// Name is owner/name.
	Name  string
	Write bool
}

// ErrRevoked means that a person's token has expired, or that they have revoked it.
var ErrRevoked = errors.New("GitHub no longer accepts the sign-in")

// Person asks who a token's owner is, and what they can reach. That counts towards their rate limit, not the App's.
func (s *SignIn) Person(ctx context.Context, token string) (Person, error) {
	person, err := readPerson(ctx, s.newClient(new(rateLimiter)).WithAuthToken(token))
	if Status(err) == http.StatusUnauthorized {
		return Person{}, ErrRevoked
	}
	return person, err
}

func readPerson(ctx context.Context, client *github.Client) (Person, error) {
	user, _, err := client.Users.Get(ctx, "")
	if err != nil {
		return Person{}, fmt.Errorf("ask who has signed in: %w", err)
	}
	installations, err := All(func(page github.ListOptions) ([]*github.Installation, *github.Response, error) {
		return client.Apps.ListUserInstallations(ctx, &page)
	})
	if err != nil {
		return Person{}, fmt.Errorf("list %s's installations: %w", user.GetLogin(), err)
	}
	person := Person{ID: user.GetID(), Login: user.GetLogin()}
	for _, installation := range installations {
		repos, err := reachable(ctx, client, installation.GetID())
		if err != nil {
			return Person{}, fmt.Errorf("list %s's repositories: %w", person.Login, err)
		}
		for _, repo := range repos {
			name := repo.GetOwner().GetLogin() + "/" + repo.GetName()
			person.Repos = append(person.Repos, Access{ID: repo.GetID(), Name: name, Write: repo.Permissions["push"]})
		}
	}
	slices.SortFunc(person.Repos, func(a, b Access) int { return cmp.Compare(a.ID, b.ID) })
	return person, nil
}

// reachable lists a person's repositories in an installation. It gives none for one that is closed to them, as when it
// is suspended. A rate limit has no Status, so it stays an error.
func reachable(ctx context.Context, client *github.Client, installation int64) ([]*github.Repository, error) {
	repos, err := All(func(page github.ListOptions) ([]*github.Repository, *github.Response, error) {
		listed, response, err := client.Apps.ListUserRepos(ctx, installation, &page)
		if err != nil {
			return nil, nil, err
		}
		return listed.Repositories, response, nil
	})
	if Status(err) == http.StatusForbidden || Status(err) == http.StatusNotFound {
		return nil, nil
	}
	return repos, err
}

// Revoke ends one token. The person's other browsers stay signed in.
func (s *SignIn) Revoke(ctx context.Context, token string) error {
	client := s.newClient(&github.BasicAuthTransport{Username: s.flow.ClientID, Password: s.flow.ClientSecret})
	_, err := client.Authorizations.Revoke(ctx, s.flow.ClientID, token)
	if err != nil {
		return fmt.Errorf("revoke a person's token: %w", err)
	}
	return nil
}
