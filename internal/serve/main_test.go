package serve_test

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

type (
	files  = standin.Files
	script = standin.Script
)

const (
	maintainer = standin.Maintainer
	colleague  = standin.Colleague
	stranger   = standin.Stranger
)

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func settings(more string) files { return Sample(files{".huginn/config.yml": Quick + more}) }

func finding(severity, path string, line int, title, more string) string {
	return fmt.Sprintf(`{"severity": %q, "path": %q, "line": %d, "title": %q, "body": "Because."%s}`, severity, path, line, title, more)
}

// lastShown is all that the model was shown in its last request of a stage.
func lastShown(t *testing.T, w *World, stage string) string {
	t.Helper()
	turns := w.Model.Turns(stage)
	if len(turns) == 0 {
		t.Fatalf("the model was never asked in %s", stage)
	}
	return turns[len(turns)-1].Text()
}

// pauseAt holds the model's answer at one step of a stage. It gives a function that waits for that, and one that lets
// it go.
func pauseAt(t *testing.T, w *World, s script, stage string, step int) (reached, release func()) {
	t.Helper()
	var arrived atomic.Bool
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	w.Model.Answer(func(turn standin.Turn) standin.Reply {
		if turn.Stage == stage && len(turn.Said("assistant")) == step {
			arrived.Store(true)
			<-released
		}
		return s.Play(turn)
	})
	return func() { w.Wait("the model to be asked in "+stage, arrived.Load) }, release
}

// refuse answers the first so many matching requests to GitHub with an error.
func refuse(w *World, pattern string, times int32, status int, message string) {
	var count atomic.Int32
	matches := regexp.MustCompile(pattern)
	w.Hub.Intercept(func(rw http.ResponseWriter, r *http.Request, serve http.Handler) {
		if matches.MatchString(r.Method+" "+r.URL.Path) && count.Add(1) <= times {
			http.Error(rw, fmt.Sprintf(`{"message": %q}`, message), status)
			return
		}
		serve.ServeHTTP(rw, r)
	})
}

func writes(w *World) (written []string) {
	for _, request := range w.Hub.Requests() {
		if !strings.HasPrefix(request, "GET") && strings.Contains(request, "/repos/") {
			written = append(written, request)
		}
	}
	return written
}
