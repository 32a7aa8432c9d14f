package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

// outage is a failure that may pass.
type outage struct {
	reason     string
	retryAfter time.Duration
}

func (o *outage) Error() string { return o.reason }

var (
	overflow = regexp.MustCompile(
		`(?i)context_length_exceeded|exceed_context_size|exceeds? the (available )?context|maximum context length|` +
			`prompt is too long|input token count`,
	)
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
}

// refusal sorts a reply that is an error, whatever its status. It is nil for any other.
func refusal(status int, header http.Header, body []byte) error {
	var outer, inner wireError
	_ = json.Unmarshal(bytes.Trim(body, "[] \r\n"), &outer) // Gemini sends a list of one
	hasError := len(outer.Error) > 0 && string(outer.Error) != "null"
	if status == http.StatusOK && !hasError && outer.Object != "error" && outer.Type != "error" {
		return nil
	}
	_ = json.Unmarshal(outer.Error, &inner)
	code, err := strconv.Atoi(cmp.Or(string(inner.Code), string(outer.Code)))
	if status == http.StatusOK && err == nil {
		status = code
	}
	said := text.Line(
		cmp.Or(plain(inner.Message), plain(outer.Error), plain(outer.Message), plain(outer.Detail), string(body)),
		300,
	)
	reason := fmt.Sprintf("%d %s", status, said)
	switch {
	case overflow.Match(body):
		return fmt.Errorf("%w: %s", agent.ErrOverflow, said)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return &Failure{"The model's server refused the key (" + reason + "). Check HUGINN_MODEL_API_KEY."}
	case status == http.StatusPaymentRequired, bytes.Contains(body, []byte("insufficient_quota")):
		return &Failure{"The model's account is out of credit (" + reason + ")."}
	case status == http.StatusNotFound, status/100 == 3:
		return &Failure{
			"The model's server does not know that model or address (" + reason + "). Check HUGINN_MODEL and HUGINN_MODEL_URL.",
		}
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusConflict && status != http.StatusTooManyRequests:
		return &Failure{"The model's server refused the request (" + reason + ")."}
	}
	return &outage{reason, retryAfter(header, body)}
}

// plain is a JSON string's text, and empty for any other value.
func plain(value json.RawMessage) (s string) {
	_ = json.Unmarshal(value, &s)
	return s
}

func retryAfter(header http.Header, body []byte) time.Duration {
	for _, written := range []string{header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After") + "s"} {
		if wait, err := time.ParseDuration(written); err == nil {
			return wait
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(date)
	}
	match := retryDelay.FindSubmatch(body)
	if match != nil {
		wait, _ := time.ParseDuration(string(match[1]))
		return wait
	}
	return 0
}
