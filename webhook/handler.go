// Package webhook receives a GitHub App's webhook deliveries, turns them into typed events, and
// finds the commands in a comment.
//
// GitHub does not retry, so the handler acknowledges a delivery only once its Store has kept it.
// Parse it later, where the work is done.
package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// bodyLimit is GitHub's own cap on a payload.
	bodyLimit = 25 << 20
	// saveLimit is how long the most patient GitHub, Enterprise Server, waits for an answer.
	saveLimit = 30 * time.Second
)

var deliveryID = regexp.MustCompile(`^[!-~]{1,128}$`)

// Delivery is a verified message from GitHub.
type Delivery struct {
	// ID is the same for a redelivery.
	ID string
	// Event is the event's name, such as "issue_comment".
	Event string
	// Payload is the JSON as it was sent. It may hold NUL and invalid UTF-8, so store it as bytes.
	Payload []byte
}

// Store keeps deliveries.
type Store interface {
	// Save returns nil once the delivery is durable, and also if its ID was saved before.
	// The sender is not shown the error, so Save should log it.
	Save(ctx context.Context, delivery Delivery) error
}

// NewHandler returns a handler that saves deliveries signed with any of the secrets. Give two
// while changing the secret.
//
// It answers 202 for a saved delivery, 200 for a ping or an event that Parse does not know,
// 401 for a bad signature, 413 for a body over 25 MB, and 503 if the store fails.
func NewHandler(store Store, secrets ...string) (http.Handler, error) {
	if len(secrets) == 0 || slices.ContainsFunc(secrets, func(s string) bool { return strings.TrimSpace(s) == "" }) {
		return nil, errors.New(
			"the webhook secret is empty, so anyone could forge a delivery: use the one in the App's settings",
		)
	}
	return &handler{store, slices.Clone(secrets)}, nil
}

type handler struct {
	store   Store
	secrets []string
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, message := h.receive(w, r)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprintln(w, message)
}

func (h *handler) receive(w http.ResponseWriter, r *http.Request) (status int, message string) {
	const tooLarge = "the body is over 25 MB, which GitHub never sends"
	signature, signed := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed, "deliveries are sent with POST"
	case r.ContentLength > bodyLimit:
		return http.StatusRequestEntityTooLarge, tooLarge
	case !signed:
		return http.StatusUnauthorized, "X-Hub-Signature-256 is missing: set a webhook secret in the App's settings"
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, bodyLimit))
	_, over := errors.AsType[*http.MaxBytesError](err)
	if over {
		return http.StatusRequestEntityTooLarge, tooLarge
	}
	if err != nil {
		return http.StatusBadRequest, "the body did not arrive whole"
	}
	if !h.verify(body, signature) {
		return http.StatusUnauthorized, "the signature does not match: the App and this server must have the same webhook secret"
	}
	return h.accept(r, body)
}

func (h *handler) verify(body []byte, signature string) bool {
	given, err := hex.DecodeString(signature)
	return err == nil && slices.ContainsFunc(h.secrets, func(secret string) bool {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		return hmac.Equal(given, mac.Sum(nil))
	})
}

func (h *handler) accept(r *http.Request, body []byte) (status int, message string) {
	delivery := Delivery{
		ID:      r.Header.Get("X-GitHub-Delivery"),
		Event:   r.Header.Get("X-GitHub-Event"),
		Payload: payload(r, body),
	}
	switch {
	case delivery.Event == "":
		return http.StatusBadRequest, "X-GitHub-Event is missing"
	case delivery.Event == "ping":
		return http.StatusOK, "pong"
	case !Known(delivery.Event):
		return http.StatusOK, "ignored: this kind of event is not used"
	case !deliveryID.MatchString(delivery.ID):
		return http.StatusBadRequest, "X-GitHub-Delivery is missing or is not an id"
	case !isObject(delivery.Payload) || !json.Valid(withoutNUL(delivery.Payload)):
		return http.StatusBadRequest, "the payload is not a JSON object: send it as the body, or as the form field payload"
	}
	// A sender that hangs up will not try again, so its delivery is still worth keeping.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), saveLimit)
	defer cancel()
	err := h.store.Save(ctx, delivery)
	if err != nil {
		return http.StatusServiceUnavailable, "the delivery could not be stored: redeliver it later"
	}
	return http.StatusAccepted, "saved"
}

// payload takes the JSON out of a form. Tools such as curl label any body as a form.
func payload(r *http.Request, body []byte) []byte {
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind != "application/x-www-form-urlencoded" || isObject(body) {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // a broken field is left out, and then missed
	return []byte(form.Get("payload"))
}
