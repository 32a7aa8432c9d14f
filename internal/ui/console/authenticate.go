package console

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/console/scoped"
	"github.com/huginn-bot/huginn/internal/ui/console/session"
)

// rightsAge is how long GitHub's word on a person's rights holds for reading.
const rightsAge = 30 * time.Second

// authenticator finds out who a request is from, and gives it what they may reach.
type authenticator struct {
	// token is the operator's.
	token string
	// sessions is nil if people cannot sign in with GitHub. Otherwise they do so at home.
	sessions  *session.Manager
	home      string
	rightsAge time.Duration

	service scoped.Service
	dataDir string
	stories storyCache
}

// caller is who a request is from, and all that a route has to work with. It reaches the database only through data.
type caller struct {
	data    scoped.Data
	dataDir string
	masker  *text.Masker
	stories *storyCache
	// renew gives the caller as their rights now stand, for an answer that goes on.
	renew func(context.Context) (caller, error)
}

func (c *Console) newAuthenticator(token string) (*authenticator, error) {
	a := &authenticator{
		token:     token,
		rightsAge: rightsAge,
		dataDir:   c.Settings.DataDir,
		service: scoped.Service{
			Store: c.Store, Intake: c.Intake, Caps: c.Settings.Caps, Masker: c.Masker, Log: c.Log,
		},
	}
	if c.Settings.CheckSignIn() == nil {
		a.home = c.Settings.ConsoleHome()
		github, err := api.NewSignIn(c.Settings.GitHub, a.home)
		if err != nil {
			return nil, err
		}
		a.sessions = session.NewManager(c.Store.Sessions, github, c.Log)
	}
	return a, nil
}

// admit wants the token in a header. A cookie would go to every other port of the host too.
func (a *authenticator) admit(ctx context.Context, r *http.Request, maxAge time.Duration) (caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	user, err := a.identify(ctx, token, maxAge)
	if err != nil {
		return caller{}, err
	}
	return caller{
		data:    a.service.For(user),
		dataDir: a.dataDir,
		masker:  a.service.Masker,
		stories: &a.stories,
		renew:   func(ctx context.Context) (caller, error) { return a.admit(ctx, r, maxAge) },
	}, nil
}

func (a *authenticator) identify(ctx context.Context, token string, maxAge time.Duration) (permit.User, error) {
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(a.token))
	switch {
	case token == "":
		return permit.User{}, problem(http.StatusUnauthorized,
			"Send the console's token as `Authorization: Bearer TOKEN`. `huginn console` prints it.")
	case subtle.ConstantTimeCompare(given[:], wanted[:]) == 1:
		return permit.Operator("The console"), nil
	case a.sessions != nil && strings.HasPrefix(token, session.Prefix):
		return a.sessions.User(ctx, token, maxAge)
	}
	return permit.User{}, problem(http.StatusUnauthorized, "That token is not the console's.")
}
