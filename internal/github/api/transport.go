package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
	minting "github.com/google/go-github/v88/github" // the version that ghinstallation speaks

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// limited is the error of a request that a rate limit holds back.
type limited struct{ until time.Time }

func (l limited) Error() string {
	return "GitHub's rate limit lasts until " + l.until.Format(time.TimeOnly)
}

func (l limited) RetryAfter() time.Duration { return max(time.Until(l.until), 0) }

// rateLimiter fails each request at once while a rate limit lasts, so that no worker waits for its end.
type rateLimiter struct {
	until     atomic.Int64
	remaining atomic.Pointer[int64]
}

func (l *rateLimiter) RoundTrip(request *http.Request) (*http.Response, error) {
	until := time.UnixMilli(l.until.Load())
	if time.Now().Before(until) {
		return nil, limited{until}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	// go-github would otherwise refuse the next request itself, with an error that looks like a refusal.
	remaining := response.Header.Get("X-RateLimit-Remaining")
	response.Header.Del("X-RateLimit-Remaining")
	left, err := strconv.ParseInt(remaining, 10, 64)
	if err == nil &&
		response.Header.Get("X-RateLimit-Resource") != "graphql" {
		l.remaining.Store(&left)
	}
	reset, _ := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
	response.Header.Del("X-RateLimit-Reset")
	if response.StatusCode != http.StatusForbidden && response.StatusCode != http.StatusTooManyRequests {
		return response, nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))

	wait := time.Minute
	switch seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); {
	case err == nil:
		wait = time.Duration(seconds) * time.Second
	case remaining == "0" && reset > 0:
		wait = time.Until(time.Unix(reset, 0))
	case response.StatusCode == http.StatusForbidden && !bytes.Contains(bytes.ToLower(body), []byte("rate limit")):
		return response, nil
	}
	until = time.Now().Add(min(max(wait, time.Second), time.Hour))
	l.until.Store(until.UnixMilli() + 1)
	return nil, limited{until.Add(time.Millisecond)}
}

// tokens makes those of one installation that reach one repository.
type tokens struct {
	app                *App
	installation, repo int64
	limiter            *rateLimiter
	// permissions are nil for all of the App's.
	permissions *minting.InstallationPermissions

	mu     sync.Mutex
	source *ghinstallation.Transport
	last   string
}

// newTokens needs the App's lock.
func (a *App) newTokens(repo run.Repo, readOnly bool) *tokens {
	if a.limiters[repo.Installation] == nil {
		a.limiters[repo.Installation] = new(rateLimiter)
	}
	made := &tokens{app: a, installation: repo.Installation, repo: repo.ID, limiter: a.limiters[repo.Installation]}
	if readOnly {
		made.permissions = &minting.InstallationPermissions{Contents: new("read")}
	}
	return made
}

// get gives a token that has time left. With renew, it is a new one.
func (t *tokens) get(ctx context.Context, renew bool) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.source == nil || renew {
		t.source = ghinstallation.NewFromAppsTransport(
			new(*t.app.signer),
			t.installation,
		) // it writes to what it is given
		t.source.InstallationTokenOptions = &minting.InstallationTokenOptions{
			RepositoryIDs: []int64{t.repo},
			Permissions:   t.permissions,
		}
	}
	token, err := t.source.Token(ctx)
	failed, ok := errors.AsType[*ghinstallation.HTTPError](err)
	if ok && failed.Response != nil {
		_ = failed.Response.Body.Close()
		if lasting(failed.Response.StatusCode) {
			return "", run.Setback{
				Cause:  run.Refused,
				Reason: "The App is no longer installed on the repository, or has been suspended.",
			}
		}
	} else if ok && failed.RootCause != nil {
		err = failed.RootCause
	}
	if err != nil {
		return "", fmt.Errorf("get a token from GitHub: %w", err)
	}
	if token != t.last {
		t.app.masker.Add(token)
		t.last = token
	}
	return token, nil
}

// RoundTrip signs a request, keeps secrets out of it, and tries again if the token is refused.
func (t *tokens) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		plain, err := io.ReadAll(request.Body)
		err = errors.Join(err, request.Body.Close())
		if err != nil {
			return nil, err
		}
		body = t.app.masker.MaskJSON(plain)
	}
	for renew := false; ; renew = true {
		token, err := t.get(request.Context(), renew)
		if err != nil {
			return nil, err
		}
		signed := request.Clone(request.Context())
		signed.Header.Set("Authorization", "Bearer "+token)
		if body != nil {
			signed.Body = io.NopCloser(bytes.NewReader(body))
			signed.ContentLength = int64(len(body))
			signed.GetBody = nil
		}
		response, err := t.limiter.RoundTrip(signed)
		if err != nil || renew || response.StatusCode != http.StatusUnauthorized {
			return response, err
		}
		_ = response.Body.Close()
	}
}

func lasting(status int) bool {
	return status >= 300 && status < 500 && status != http.StatusUnauthorized && status != http.StatusRequestTimeout
}

// Status is that of GitHub's answer in an error, or zero.
func Status(err error) int {
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	if ok {
		return answer.Response.StatusCode
	}
	return 0
}

// Refusal gives GitHub's words for an error that another try would meet again. Otherwise it is empty.
func Refusal(err error) string {
	setback, ok := errors.AsType[run.Setback](err)
	if ok {
		return setback.Reason
	}
	if !lasting(Status(err)) {
		return ""
	}
	return Words(err)
}

// Words are those of GitHub's answer in an error, or else the error's own.
func Words(err error) string {
	answer, ok := errors.AsType[*github.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	words := []string{answer.Message}
	for _, detail := range answer.Errors {
		words = append(words, detail.Message)
	}
	return text.Line(
		fmt.Sprintf(
			"GitHub answered %d: %s",
			answer.Response.StatusCode,
			strings.Trim(strings.Join(words, ": "), ": "),
		),
		400,
	)
}
