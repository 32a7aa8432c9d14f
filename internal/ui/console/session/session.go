// Package session signs people in with GitHub, and keeps what GitHub says of their rights up to date.
//
// A session is a random token in the browser, and a row in the database. The row holds the token's digest, and the
// person's GitHub token encrypted with a key that follows from the browser's. So neither half is of use by itself.
package session

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

const (
	// Prefix starts each session's token.
	Prefix = "huginn-session-"
	// lifetime is that of GitHub's tokens. It also holds where those do not expire.
	lifetime = 8 * time.Hour
	// checkLimit bounds one round of questions to GitHub.
	checkLimit = 45 * time.Second
	// maxSignIns is how many codes one process exchanges at once. Anyone may bring one.
	maxSignIns = 8
)

// Ended is the error of a token that opens no session. It is a sentence for the person.
type Ended string

func (e Ended) Error() string { return string(e) }

// The reasons.
const (
	ErrOver     Ended = "Your session has ended. Sign in again."
	ErrNoAccess Ended = "Your GitHub account has access to none of the repositories that Huginn is installed on."
)

// ErrBusy means that too many people are signing in at once.
var ErrBusy = errors.New("too many sign-ins at once")

// Unconfirmed is the error of a request that is refused because GitHub could not be asked about the person.
type Unconfirmed struct{ Cause error }

func (u Unconfirmed) Error() string { return u.Cause.Error() }

// Manager is safe for concurrent use. Any number of processes can share the sessions.
type Manager struct {
	store  *store.Sessions
	github *api.SignIn
	log    *slog.Logger

	checks  singleflight.Group
	signIns chan struct{}
}

// NewManager keeps sessions in a database.
func NewManager(sessions *store.Sessions, github *api.SignIn, log *slog.Logger) *Manager {
	return &Manager{store: sessions, github: github, log: log, signIns: make(chan struct{}, maxSignIns)}
}

// Attempt is a sign-in that has begun. The browser alone keeps it, so nothing is stored for someone who is not known.
type Attempt struct {
	// Address is GitHub's page.
	Address string `json:"address"`
	// State is what GitHub must send back, or else someone else began the sign-in.
	State string `json:"state"`
	// Verifier goes with the code that GitHub sends back.
	Verifier string `json:"verifier"`
}

// NewAttempt begins a sign-in.
func (m *Manager) NewAttempt() Attempt {
	state := rand.Text()
	address, verifier := m.github.Address(state)
	return Attempt{Address: address, State: state, Verifier: verifier}
}

// Begin completes a sign-in, and gives the new session's token.
func (m *Manager) Begin(ctx context.Context, code, verifier string) (token string, err error) {
	select {
	case m.signIns <- struct{}{}:
		defer func() { <-m.signIns }()
	default:
		return "", ErrBusy
	}
	granted, err := m.github.Exchange(ctx, code, verifier)
	refusal, refused := errors.AsType[api.SignInError](err)
	if refused {
		return "", Ended(refusal.Error())
	}
	if err != nil {
		return "", Unconfirmed{err}
	}
	token, err = m.add(ctx, granted)
	if err != nil {
		m.revoke(ctx, granted.Secret)
	}
	return token, err
}

func (m *Manager) add(ctx context.Context, granted api.UserToken) (token string, err error) {
	person, err := m.ask(ctx, granted.Secret)
	if err != nil {
		return "", err
	}
	token = Prefix + rand.Text() + rand.Text()
	sealed, err := seal(token, granted.Secret)
	if err != nil {
		return "", err
	}
	lasts := lifetime
	if !granted.Expires.IsZero() {
		lasts = min(lasts, time.Until(granted.Expires))
	}
	err = m.store.Add(ctx, digest(token), store.Session{Person: person, Sealed: sealed}, lasts)
	if err != nil {
		return "", err
	}
	m.log.Info("a person signed in to the console", "login", person.Login)
	return token, nil
}

// ask gives an Ended for someone who may not have a session.
func (m *Manager) ask(ctx context.Context, githubToken string) (store.Person, error) {
	told, err := m.github.Person(ctx, githubToken)
	switch {
	case errors.Is(err, api.ErrRevoked):
		return store.Person{}, ErrOver
	case err != nil:
		return store.Person{}, Unconfirmed{err}
	case len(told.Repos) == 0:
		return store.Person{}, ErrNoAccess
	}
	person := store.Person{ID: told.ID, Login: told.Login}
	for _, repo := range told.Repos {
		person.Rights = append(person.Rights, store.Right{Repo: repo.ID, Name: repo.Name, Write: repo.Write})
	}
	return person, nil
}

// User is whose session a token opens, with rights that GitHub gave less than maxAge ago.
func (m *Manager) User(ctx context.Context, token string, maxAge time.Duration) (permit.User, error) {
	session, err := m.store.Get(ctx, digest(token))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return permit.User{}, ErrOver
	case err != nil:
		return permit.User{}, err
	case maxAge == 0: // an answer that is already on its way would be too old
		return m.check(ctx, token, session)
	case session.Age < maxAge:
		return permit.SignedIn(session.Person), nil
	}
	// A page makes several requests at once. They share one check, which none of them may cancel.
	shared := m.checks.DoChan(token, func() (any, error) { return m.check(context.WithoutCancel(ctx), token, session) })
	select {
	case <-ctx.Done():
		return permit.User{}, ctx.Err()
	case result := <-shared:
		user, _ := result.Val.(permit.User)
		return user, result.Err
	}
}

// check asks GitHub anew, and ends the session of someone who may no longer have one.
func (m *Manager) check(ctx context.Context, token string, session store.Session) (permit.User, error) {
	ctx, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	githubToken, err := unseal(token, session.Sealed)
	if err != nil {
		return permit.User{}, err
	}
	asked := time.Now()
	person, err := m.ask(ctx, githubToken)
	if errors.As(err, new(Ended)) {
		return permit.User{}, errors.Join(err, m.End(ctx, token))
	}
	if err != nil {
		return permit.User{}, err
	}
	return permit.SignedIn(person), m.store.Update(ctx, digest(token), person, time.Since(asked))
}

// End signs out, also while GitHub cannot be reached. A token that opens no session is no error.
func (m *Manager) End(ctx context.Context, token string) error {
	if !strings.HasPrefix(token, Prefix) {
		return nil
	}
	session, err := m.store.Get(ctx, digest(token))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	err = m.store.Delete(ctx, digest(token))
	if err != nil {
		return err
	}
	githubToken, err := unseal(token, session.Sealed)
	if err == nil {
		m.revoke(ctx, githubToken)
	}
	return err
}

// revoke may fail, since nobody holds the token any more.
func (m *Manager) revoke(ctx context.Context, githubToken string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	err := m.github.Revoke(ctx, githubToken)
	if err != nil {
		m.log.Debug("a person's token was dropped, but not revoked", "error", err)
	}
}
