package console

import (
	"context"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"reflect"
	"time"
)

// route is a function from one struct to another. The input's fields are tagged path or query, and one named Body is
// the request's JSON.
type route struct {
	pattern, summary string
	in, out          reflect.Type
	access           access
	do               func(context.Context, caller, *http.Request) (any, error)
}

// access says who a route is answered for.
type access int

const (
	// reading takes a token.
	reading access = iota
	// writing takes a token too. GitHub is asked about a person's rights anew.
	writing
	// anyone takes none, and the route is given no data.
	anyone
)

func newRoute[In, Out any](a access, pattern, summary string, do func(caller, context.Context, In) (Out, error)) route {
	return route{
		pattern: pattern,
		summary: summary,
		in:      reflect.TypeFor[In](),
		out:     reflect.TypeFor[Out](),
		access:  a,
		do: func(ctx context.Context, c caller, r *http.Request) (any, error) {
			var in In
			err := bind(r, reflect.ValueOf(&in).Elem())
			if err != nil {
				return nil, err
			}
			return do(c, ctx, in)
		},
	}
}

func reads[In, Out any](pattern, summary string, do func(caller, context.Context, In) (Out, error)) route {
	return newRoute(reading, pattern, summary, do)
}

func writes[In, Out any](pattern, summary string, do func(caller, context.Context, In) (Out, error)) route {
	return newRoute(writing, pattern, summary, do)
}

func public[In, Out any](pattern, summary string, do func(context.Context, In) (Out, error)) route {
	withoutData := func(_ caller, ctx context.Context, in In) (Out, error) { return do(ctx, in) }
	return newRoute(anyone, pattern, summary, withoutData)
}

// call has the authenticator admit a request, and then carries it out.
func (rt route) call(ctx context.Context, r *http.Request, auth *authenticator) (any, error) {
	var c caller
	var err error
	switch rt.access {
	case reading:
		c, err = auth.admit(ctx, r, auth.rightsAge)
	case writing:
		c, err = auth.admit(ctx, r, 0)
	}
	if err != nil {
		return nil, err
	}
	return rt.do(ctx, c, r)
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

func (c *Console) answer(
	serving context.Context,
	w http.ResponseWriter,
	r *http.Request,
	auth *authenticator,
	route route,
) {
	ctx, cancel := context.WithTimeout(r.Context(), answerLimit)
	defer cancel()
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	out, err := route.call(ctx, r, auth)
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

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // nobody is left to tell
}
