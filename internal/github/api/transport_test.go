package api

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/google/go-github/v62/github"
)

func TestARateLimitStopsFurtherRequests(t *testing.T) {
	for name, test := range map[string]struct {
		status           int
		retryAfter, body string
		limited          bool
	}{
		"success":              {http.StatusOK, "", "{}", false},
		"a missing permission": {http.StatusForbidden, "", "Resource not accessible", false},
		"a secondary limit":    {http.StatusForbidden, "", "You have exceeded a secondary rate limit", true},
		"a time to wait":       {http.StatusForbidden, "600", "", true},
		"too many requests":    {http.StatusTooManyRequests, "", "", true},
	} {
		var served atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			served.Add(1)
			w.Header().Set("Retry-After", test.retryAfter)
			w.WriteHeader(test.status)
			_, _ = io.WriteString(w, test.body)
		}))
		client := &http.Client{Transport: new(rateLimiter)}
		for range 2 {
			response, err := client.Get(server.URL)
			if err == nil {
				response.Body.Close()
			}
			if errors.As(err, new(limited)) != test.limited {
				t.Errorf("%s: got %v", name, err)
			}
		}
		server.Close()
		if test.limited != (served.Load() == 1) {
			t.Errorf("%s: %d of 2 requests were sent", name, served.Load())
		}
	}
}

func TestWhichErrorsAreWorthAnotherTry(t *testing.T) {
	for status, lasts := range map[int]bool{401: false, 403: true, 404: true, 408: false, 422: true, 500: false, 502: false} {
		err := fmt.Errorf("post: %w", &github.ErrorResponse{Response: &http.Response{StatusCode: status}, Message: "No"})
		if (Refusal(err) != "") != lasts {
			t.Errorf("%d: the refusal is %q", status, Refusal(err))
		}
	}
}

func TestOnlyHuginnsOwnMarkersCount(t *testing.T) {
	repo := &Repo{Bot: "huginn[bot]"}
	marker := Marker("reply", "a-1")
	for name, test := range map[string]struct{ author, body, want string }{
		"its own":          {repo.Bot, marker + "\nHello", "a-1"},
		"someone else's":   {"stranger", marker, ""},
		"not at the start": {repo.Bot, "> " + marker, ""},
		"of another kind":  {repo.Bot, Marker("status", "a-1"), ""},
	} {
		key, found := repo.Marked(test.author, test.body, "reply")
		if key != test.want || found != (test.want != "") {
			t.Errorf("%s: got %q and %t", name, key, found)
		}
	}
}
