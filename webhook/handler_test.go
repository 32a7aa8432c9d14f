package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	secret   = "made-up secret"
	formType = "application/x-www-form-urlencoded"
)

type saveFunc func(context.Context, Delivery) error

func (f saveFunc) Save(ctx context.Context, d Delivery) error { return f(ctx, d) }

func sign(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

// request is a signed delivery. Headers are pairs that replace the usual ones.
func request(body string, headers ...string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(body))
	headers = append([]string{"Content-Type", "application/json", "X-GitHub-Event", Issues, "X-GitHub-Delivery", "d-1", "X-Hub-Signature-256", sign(secret, body)}, headers...)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	return r
}

func deliver(t *testing.T, r *http.Request, save saveFunc) *httptest.ResponseRecorder {
	t.Helper()
	h, err := NewHandler(save, secret, "It's a Secret to Everybody")
	if err != nil {
		t.Fatal(err)
	}
	answer := httptest.NewRecorder()
	h.ServeHTTP(answer, r)
	return answer
}

func TestHandler(t *testing.T) {
	const body, awkward = `{"title":"a+b & 100%"}`, "{\"title\":\"a\x00b\xff\\u0000\"}"
	changed := func(r *http.Request, change func(*http.Request)) *http.Request { change(r); return r }
	for name, test := range map[string]struct {
		request     *http.Request
		status      int
		says, saved string
	}{
		"JSON":                    {request(body), 202, "saved", body},
		"a form":                  {request("payload="+url.QueryEscape(body), "Content-Type", formType+"; charset=utf-8"), 202, "saved", body},
		"JSON labelled as a form": {request(body, "Content-Type", formType), 202, "saved", body},
		"NUL and invalid UTF-8":   {request(awkward), 202, "saved", awkward},
		"the second secret":       {request(body, "X-Hub-Signature-256", sign("It's a Secret to Everybody", body)), 202, "saved", body},
		"GitHub's own example": {request("Hello, World!", "X-GitHub-Event", "ping",
			"X-Hub-Signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"), 200, "pong", ""},
		"an unknown event":          {request(body, "X-GitHub-Event", "star"), 200, "ignored", ""},
		"no signature":              {request(body, "X-Hub-Signature-256", ""), 401, "missing", ""},
		"an empty signature":        {request(body, "X-Hub-Signature-256", "sha256="), 401, "does not match", ""},
		"half a signature":          {request(body, "X-Hub-Signature-256", sign(secret, body)[:39]), 401, "does not match", ""},
		"a signature with a tail":   {request(body, "X-Hub-Signature-256", sign(secret, body)+"z"), 401, "does not match", ""},
		"another body's signature":  {request(body, "X-Hub-Signature-256", sign(secret, "{}")), 401, "does not match", ""},
		"a ping under a wrong key":  {request(body, "X-GitHub-Event", "ping", "X-Hub-Signature-256", sign("other", body)), 401, "does not match", ""},
		"no event":                  {request(body, "X-GitHub-Event", ""), 400, "X-GitHub-Event", ""},
		"no id":                     {request(body, "X-GitHub-Delivery", ""), 400, "X-GitHub-Delivery", ""},
		"an id that is not text":    {request(body, "X-GitHub-Delivery", "a\xff"), 400, "X-GitHub-Delivery", ""},
		"broken JSON":               {request(`{"a":`), 400, "JSON object", ""},
		"an array":                  {request(`[]`), 400, "JSON object", ""},
		"a form without a payload":  {request("a=%zz", "Content-Type", formType), 400, "JSON object", ""},
		"GET":                       {changed(request(body), func(r *http.Request) { r.Method = http.MethodGet }), 405, "POST", ""},
		"a body that says it's big": {changed(request(body), func(r *http.Request) { r.ContentLength = bodyLimit + 1 }), 413, "25 MB", ""},
		"a body that is big":        {changed(request(body), func(r *http.Request) { r.ContentLength, r.Body = -1, io.NopCloser(endless{}) }), 413, "25 MB", ""},
		"a body that breaks off":    {changed(request(body), func(r *http.Request) { r.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF)) }), 400, "whole", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var saved, want []Delivery
			answer := deliver(t, test.request, func(_ context.Context, d Delivery) error { saved = append(saved, d); return nil })
			if answer.Code != test.status || !strings.Contains(answer.Body.String(), test.says) {
				t.Errorf("got %d %q, want %d %q", answer.Code, answer.Body, test.status, test.says)
			}
			if test.saved != "" {
				want = []Delivery{{"d-1", Issues, []byte(test.saved)}}
			}
			if !reflect.DeepEqual(saved, want) {
				t.Errorf("saved %q, want %q", saved, want)
			}
		})
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestABodyAtTheLimitIsTaken(t *testing.T) {
	answer := deliver(t, request(strings.Repeat(" ", 25<<20), "X-GitHub-Event", "ping"), nil)
	if answer.Code != 200 {
		t.Errorf("got %d %s", answer.Code, answer.Body)
	}
}

func TestAFailedSaveIsNeitherAcknowledgedNorShown(t *testing.T) {
	answer := deliver(t, request("{}"), func(context.Context, Delivery) error { return errors.New("password=canary") })
	if answer.Code != 503 || strings.Contains(answer.Body.String(), "canary") {
		t.Errorf("got %d %s", answer.Code, answer.Body)
	}
}

func TestADeliveryIsSavedThoughTheSenderHangsUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	answer := deliver(t, request("{}").WithContext(ctx), func(ctx context.Context, _ Delivery) error { return ctx.Err() })
	if answer.Code != 202 {
		t.Errorf("got %d %s", answer.Code, answer.Body)
	}
}

func TestAnEmptySecretIsRefused(t *testing.T) {
	for _, secrets := range [][]string{nil, {""}, {" \n"}, {secret, ""}} {
		_, err := NewHandler(nil, secrets...)
		if err == nil {
			t.Errorf("%q were taken", secrets)
		}
	}
}
