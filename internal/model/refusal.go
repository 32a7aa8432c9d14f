package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

// outage is a failure that may pass.
type outage struct {
	reason     string
	retryAfter time.Duration
	// unexplained is set for an error that the request itself may have caused.
	unexplained bool
}

func (o *outage) Error() string { return o.reason }

var (
	errBrokeOff = &outage{reason: "the reply was empty or broke off"}
	// errTooLong is an overflow that the server has named as such.
	errTooLong = fmt.Errorf("%w", agent.ErrOverflow)
)

// brokenCall is a server's complaint about a call that its own model has written.
type brokenCall struct{ words string }

func (b *brokenCall) Error() string { return b.words }

var (
	// overflow only saves time. Model.Reply recognises a full window in any other words too.
	overflow = regexp.MustCompile(
		`(?i)context_length_exceeded|exceed_context_size|exceeds? the (available )?context|maximum context length|` +
			`prompt is too long|input token count`,
	)
	unreadableCall = regexp.MustCompile(`(?i)tool_use_failed|(error parsing|failed to parse) tool call`)
	// neverFits is a rate limit that this request exceeds on its own, so that waiting cannot help.
	neverFits  = regexp.MustCompile(`(?i)request too large`)
	retryDelay = regexp.MustCompile(`"retryDelay":\s*"([\d.]+s)"`)
)

// wireError is an error in any of the places where servers put one.
type wireError struct {
	Error   json.RawMessage
	Object  string
	Type    string
	Message json.RawMessage
	Detail  json.RawMessage
	Code    json.RawMessage
	// Metadata is where OpenRouter puts the words of the provider behind it.
	Metadata struct {
		Raw      loose
		Provider string `json:"provider_name"`
	}
}

// parseError gives a body's outer object and the error within it. Either may be empty.
func parseError(body []byte) (outer, inner wireError) {
	_ = json.Unmarshal(bytes.Trim(body, "[] \r\n"), &outer) // Gemini sends a list of one
	_ = json.Unmarshal(outer.Error, &inner)
	return outer, inner
}

// errorWords finds the message in an error's body.
func errorWords(body []byte) string {
	outer, inner := parseError(body)
	words := cmp.Or(plain(inner.Message), plain(outer.Error), plain(outer.Message), plain(outer.Detail), string(body))
	if inner.Metadata.Raw == "" {
		return words
	}
	provider := cmp.Or(inner.Metadata.Provider, "the provider")
	return words + "; " + provider + " said: " + errorWords([]byte(inner.Metadata.Raw))
}

// refusal sorts a reply that is an error, whatever its status. It is nil for any other.
func refusal(status int, header http.Header, body []byte) error {
	outer, inner := parseError(body)
	if status == http.StatusOK && !holdsError(outer.Error) && outer.Object != "error" && outer.Type != "error" {
		return nil
	}
	if status == http.StatusOK {
		status = statusWithin(outer, inner)
	}
	said := text.Line(errorWords(body), 500)
	reason := fmt.Sprintf("%d %s", status, said)
	passing := []int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return &Failure{
			Reason:    "The model's server refused the key (" + reason + "). Check HUGINN_MODEL_API_KEY.",
			forbidden: status == http.StatusForbidden,
		}
	case unreadableCall.Match(body): // the body quotes the model, so it may hold any of the words below
		return &brokenCall{said}
	case plain(inner.Code) == "content_filter":
		return &Failure{Reason: "The model's server filtered the request out (" + reason + ")."}
	case status == http.StatusPaymentRequired, bytes.Contains(body, []byte("insufficient_quota")):
		return &Failure{Reason: "The model's account is out of credit (" + reason + ")."}
	case status != http.StatusTooManyRequests && overflow.Match(body):
		return fmt.Errorf("%w: %s", errTooLong, said)
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3:
		return &Failure{
			Reason: "The model's server does not know that model or address (" + reason + "). " +
				"Check HUGINN_MODEL and HUGINN_MODEL_URL.",
			notFound: true,
		}
	case status/100 == 4 && !slices.Contains(passing, status):
		return refused(reason)
	}
	return &outage{
		reason:      reason,
		retryAfter:  retryAfter(header, body),
		unexplained: status == http.StatusOK || status == http.StatusInternalServerError || neverFits.MatchString(said),
	}
}

func holdsError(field json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", "false", "{}", `""`}, string(field))
}

func refused(reason string) *Failure {
	return &Failure{Reason: "The model's server refused the request (" + reason + ").", unexplained: true}
}

// statusWithin is the status that an error inside a 200 stands for, or else 200.
func statusWithin(outer, inner wireError) int {
	code, err := strconv.Atoi(strings.Trim(cmp.Or(string(inner.Code), string(outer.Code)), `"`))
	switch {
	case err == nil && code >= 400 && code < 600:
		return code
	case inner.Type == "invalid_request_error":
		return http.StatusBadRequest
	case inner.Type == "overloaded_error", inner.Type == "rate_limit_error":
		return http.StatusTooManyRequests
	}
	return http.StatusOK
}

func retryAfter(header http.Header, body []byte) time.Duration {
	for _, written := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"} {
		wait, err := time.ParseDuration(written)
		if err == nil {
			return wait
		}
	}
	date, err := http.ParseTime(header.Get("Retry-After"))
	if err == nil {
		return time.Until(date)
	}
	match := retryDelay.FindSubmatch(body)
	if match != nil {
		wait, _ := time.ParseDuration(string(match[1]))
		return wait
	}
	return 0
}
