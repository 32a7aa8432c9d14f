package console

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/console/session"
)

// Problem is the answer to a request that was not carried out.
type Problem struct {
	Message string `json:"error"`
	status  int
}

func (p Problem) Error() string { return p.Message }

func problem(status int, format string, args ...any) Problem {
	return Problem{fmt.Sprintf(format, args...), status}
}

func (c *Console) explain(r *http.Request, err error) Problem {
	var (
		known       Problem
		ended       session.Ended
		unconfirmed session.Unconfirmed
		forbidden   permit.Forbidden
		refusal     permit.Refusal
	)
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &ended):
		return problem(http.StatusUnauthorized, "%s", ended)
	case errors.As(err, &forbidden):
		return problem(http.StatusForbidden, "%s", forbidden)
	case errors.As(err, &refusal):
		return problem(http.StatusConflict, "%s", refusal)
	case errors.Is(err, store.ErrNotFound):
		return problem(http.StatusNotFound, "There is no such thing, or you have no access to it.")
	case errors.Is(err, session.ErrBusy):
		return problem(http.StatusTooManyRequests, "Too many people are signing in. Try again in a moment.")
	case r.Context().Err() == nil:
		c.Log.Warn("the console could not answer", "route", r.Pattern, "error", err)
	}
	if errors.As(err, &unconfirmed) {
		return problem(http.StatusServiceUnavailable, "GitHub could not be asked about your access. Try again shortly.")
	}
	return problem(http.StatusInternalServerError,
		"Huginn could not answer: %s", text.Line(c.Masker.Mask(err.Error()), 300))
}

func refuse(w http.ResponseWriter, p Problem) {
	if p.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, p.status, p)
}
