//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// puppet is a model that a test moves one turn at a time. It parses no request, so a long one costs it next to nothing.
type puppet struct {
	t        *testing.T
	url      string
	requests chan request
	replies  chan standin.Reply
	// last is the request that was taken last, and steps counts the commands so far.
	last  request
	steps int
}

type request struct {
	arrived time.Time
	body    []byte
}

func newPuppet(t *testing.T) *puppet {
	p := &puppet{t: t, requests: make(chan request, 1), replies: make(chan standin.Reply, 1)}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", p.complete)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	p.url = server.URL + "/v1"
	return p
}

func (p *puppet) complete(w http.ResponseWriter, r *http.Request) {
	arrived := time.Now()
	body, _ := io.ReadAll(r.Body) // step misses what is lost
	select {
	case p.requests <- request{arrived, body}:
	case <-p.t.Context().Done():
		return
	}
	select {
	case reply := <-p.replies:
		standin.WriteReply(w, reply, fmt.Sprint("call_", len(body)), len(body)/4)
	case <-p.t.Context().Done():
	}
}

// env points Huginn at it, with a window and budgets that never cut in.
func (p *puppet) env() servetest.Env {
	return servetest.Env{"HUGINN_MODEL_URL": p.url, "HUGINN_MODEL_CONTEXT": "1000000", "HUGINN_RUN_MAX_STEPS": "10000", "HUGINN_RUN_MAX_TOKENS": "1000000000"}
}

// next waits for a request, and says when it began to arrive.
func (p *puppet) next() time.Time {
	p.t.Helper()
	select {
	case p.last = <-p.requests:
	case <-time.After(patience):
		p.t.Fatal("the model was not asked")
	}
	return p.last.arrived
}

// step has a shell command run, and gives the time until the next request, which must hold its output.
func (p *puppet) step(tool string) time.Duration {
	p.t.Helper()
	p.steps++
	began := time.Now()
	p.replies <- servetest.With(tool, "command", fmt.Sprintf("echo step $((%d))", p.steps))
	took := p.next().Sub(began)
	if !bytes.Contains(p.last.body, fmt.Appendf(nil, "step %d", p.steps)) {
		p.t.Fatalf("step %d did not run: %s", p.steps, p.last.body[max(len(p.last.body)-3000, 0):])
	}
	return took
}
