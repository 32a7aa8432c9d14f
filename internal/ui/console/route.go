package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// route is a function from one struct to another. The input's fields are tagged path or query, and one named Body is
// the request's JSON.
type route struct {
	pattern, summary string
	in, out          reflect.Type
	do               func(context.Context, *http.Request) (any, error)
}

func call[In, Out any](pattern, summary string, do func(context.Context, In) (Out, error)) route {
	return route{
		pattern,
		summary,
		reflect.TypeFor[In](),
		reflect.TypeFor[Out](),
		func(ctx context.Context, r *http.Request) (any, error) {
			var in In
			if err := bind(r, reflect.ValueOf(&in).Elem()); err != nil {
				return nil, err
			}
			return do(ctx, in)
		},
	}
}

// Problem is the answer to a request that was not carried out.
type Problem struct {
	Message string `json:"error"`
	status  int
}

func (p Problem) Error() string { return p.Message }

func problem(status int, format string, args ...any) Problem {
	return Problem{fmt.Sprintf(format, args...), status}
}

// Done is the answer that has nothing to add.
type Done struct{}

// download is an answer that a browser saves, and never shows.
type download struct {
	name    string
	content string
}

// stream is an answer that goes on until its context ends.
type stream func(context.Context, http.ResponseWriter)

const (
	maxBody     = 256 << 10
	answerLimit = time.Minute
)

func (c *Console) answer(serving context.Context, w http.ResponseWriter, r *http.Request, route route) {
	ctx, cancel := context.WithTimeout(r.Context(), answerLimit)
	defer cancel()
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	out, err := route.do(ctx, r)
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(answerLimit))
	if err != nil {
		refuse(w, c.explain(r, err))
		return
	}
	switch out := out.(type) {
	case stream:
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		out(ctx, w)
	case download:
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().
			Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": out.name}))
		_, _ = io.WriteString(w, out.content) // nobody is left to tell
	default:
		writeJSON(w, http.StatusOK, out)
	}
}

func (c *Console) explain(r *http.Request, err error) Problem {
	known, ok := errors.AsType[Problem](err)
	if ok {
		return known
	}
	if refusal, ok := errors.AsType[permit.Refusal](err); ok {
		return problem(http.StatusConflict, "%s", refusal)
	} else if errors.Is(err, store.ErrNotFound) {
		return problem(http.StatusNotFound, "There is no such thing, or no longer.")
	} else if r.Context().Err() == nil {
		c.Log.Warn("the console could not answer", "route", r.Pattern, "error", err)
	}
	return problem(
		http.StatusInternalServerError,
		"Huginn could not answer: %s",
		text.Line(c.Masker.Mask(err.Error()), 300),
	)
}

func refuse(w http.ResponseWriter, p Problem) { writeJSON(w, p.status, p) }

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // nobody is left to tell
}

func bind(r *http.Request, in reflect.Value) error {
	for field, value := range in.Fields() {
		var err error
		name := field.Tag.Get("path")
		if name != "" {
			err = bindText(name, r.PathValue(name), field.Tag, value)
		} else if name := field.Tag.Get("query"); name != "" {
			err = bindText(name, r.URL.Query().Get(name), field.Tag, value)
		} else {
			err = bindJSON(r.Body, value.Addr().Interface())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bindText reads a string or a count, within what the tags oneof and max allow.
func bindText(name, given string, tag reflect.StructTag, value reflect.Value) error {
	if given == "" {
		given = tag.Get("default")
	}
	choices := strings.Fields(tag.Get("oneof"))
	switch {
	case given == "":
	case given != text.Clean(given):
		return problem(http.StatusBadRequest, "%s is not text.", name)
	case value.CanInt():
		most, _ := strconv.Atoi(tag.Get("max"))
		number, err := strconv.Atoi(given)
		if err != nil || number < 0 || number > most {
			return problem(http.StatusBadRequest, "%s takes a number from 0 to %d.", name, most)
		}
		value.SetInt(int64(number))
	case len(choices) > 0 && !slices.Contains(choices, given):
		return problem(http.StatusBadRequest, "%s is one of %s.", name, strings.Join(choices, ", "))
	default:
		value.SetString(given)
	}
	return nil
}

func bindJSON(body io.Reader, into any) error {
	data, err := io.ReadAll(body)
	_, large := errors.AsType[*http.MaxBytesError](err)
	if large {
		return problem(http.StatusRequestEntityTooLarge, "The body is over the limit of %d bytes.", maxBody)
	}
	content := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if err == nil && content != "" {
		decoder := json.NewDecoder(strings.NewReader(content))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(into)
		if err == nil && decoder.InputOffset() < int64(len(content)) {
			err = errors.New("more follows the object")
		}
	}
	if err != nil {
		return problem(
			http.StatusBadRequest,
			"The body cannot be read: %s.",
			text.Line(strings.TrimPrefix(err.Error(), "json: "), 200),
		)
	}
	return nil
}
