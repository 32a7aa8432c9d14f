package console

import (
	"context"
	"net/http"
	"net/url"

	"github.com/huginn-bot/huginn/internal/ui/console/session"
)

// Ways says how one can sign in. The operator's token always works.
type Ways struct {
	// GitHubAt is the console's public address, if people can sign in there with GitHub.
	GitHubAt string `json:"github_at,omitempty"`
}

func (a *authenticator) ways(context.Context, struct{}) (Ways, error) {
	return Ways{GitHubAt: a.home}, nil
}

var errNoSignIn = problem(http.StatusServiceUnavailable,
	"Signing in with GitHub needs the settings console_url, github.client_id and github.client_secret.")

func (a *authenticator) beginSignIn(context.Context, struct{}) (session.Attempt, error) {
	if a.sessions == nil {
		return session.Attempt{}, errNoSignIn
	}
	return a.sessions.NewAttempt(), nil
}

// callback is where GitHub sends the browser. It hands GitHub's answer to the page, which knows the state to expect.
func callback(w http.ResponseWriter, r *http.Request) {
	answer := url.Values{}
	for _, name := range []string{"code", "state", "error"} {
		answer.Set(name, r.URL.Query().Get(name))
	}
	// It is relative, since a proxy may serve the console below a path.
	w.Header().Set("Location", "./#"+answer.Encode())
	w.WriteHeader(http.StatusSeeOther)
}

// Grant is GitHub's code, with the verifier of the Attempt that led to it.
type Grant struct {
	Code     string `json:"code"`
	Verifier string `json:"verifier"`
}

// Session is a person's.
type Session struct {
	// Token is sent like the operator's.
	Token string `json:"token"`
}

func (a *authenticator) finishSignIn(ctx context.Context, in struct{ Body Grant }) (Session, error) {
	const longest = 256
	code, verifier := in.Body.Code, in.Body.Verifier
	if a.sessions == nil {
		return Session{}, errNoSignIn
	}
	if code == "" || verifier == "" || len(code) > longest || len(verifier) > longest {
		return Session{}, problem(http.StatusBadRequest, "Give a code and a verifier of 1 to %d bytes.", longest)
	}
	token, err := a.sessions.Begin(ctx, code, verifier)
	return Session{token}, err
}

// signOut is public, so that it works while GitHub cannot vouch for the person.
func (a *authenticator) signOut(ctx context.Context, in struct{ Body Session }) (Done, error) {
	if a.sessions == nil {
		return Done{}, nil
	}
	return Done{}, a.sessions.End(ctx, in.Body.Token)
}

// Me is whose token it is.
type Me struct {
	// Login is a person's on GitHub. It is empty for the operator.
	Login string `json:"login,omitempty"`
}

func (c caller) me(context.Context, struct{}) (Me, error) { return Me{c.data.User().Login()}, nil }
