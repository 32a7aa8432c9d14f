package console

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
	"github.com/huginn-bot/huginn/internal/text"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const (
	secret = "tökén-0f-the-test"
	markup = `<img src=x onerror="document.title='ran'"><b>bold</b>`
)

// rig is a console on a database of its own, in which the test plays the engine.
type rig struct {
	*Console
	t      *testing.T
	url    string
	router routers.Router
}

func newRig(t *testing.T) *rig {
	settings := config.Operator{DatabaseURL: pgtest.URL(t), DataDir: t.TempDir(), ConsoleListen: "console.example:8421"}
	log := slog.New(slog.DiscardHandler)
	db, err := store.Open(t.Context(), settings, log)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	r := &rig{Console: &Console{Settings: settings, Store: db, Log: log, Masker: text.NewMasker(secret)}, t: t}
	r.serve(rightsAge)
	return r
}

// quiet is for servers that a browser drops connections to.
var quiet = slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)

// serve starts the console as a new process would, and sends the rig's requests there from now on.
func (r *rig) serve(rightsAge time.Duration) {
	auth, err := r.newAuthenticator(secret)
	must(r.t, err)
	auth.rightsAge = rightsAge
	server := httptest.NewServer(r.handler(r.t.Context(), auth))
	r.t.Cleanup(server.Close)
	document, err := openapi3.NewLoader().LoadFromFile("web/openapi.json")
	must(r.t, err)
	document.Servers = openapi3.Servers{{URL: server.URL + apiRoot}}
	r.url = server.URL
	r.router, err = legacy.NewRouter(document)
	must(r.t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// begin starts a terminal's run, and takes it into a stage and through the events.
func (r *rig) begin(title string, events ...run.Event) string {
	r.t.Helper()
	task := run.Task{Loop: "fix", Title: title, Repo: run.Repo{Name: "/home/ann/shop"}, Posts: []run.Post{{Author: "ann", Text: markup}}}
	id, err := r.Store.Journals.Start(r.t.Context(), run.NewID(), task, nil)
	must(r.t, err)
	stages := loop.Loop{Stages: []loop.Stage{{ID: "work", Title: "Working"}}}
	r.play(id, append([]run.Event{run.Prepared{Loop: stages}, run.Entered{Stage: "work", Count: 1}}, events...)...)
	return id
}

// play has a run hear its inbox, and then go through the events.
func (r *rig) play(id string, events ...run.Event) *run.Run {
	r.t.Helper()
	must(r.t, r.Store.Leases.Drive(r.t.Context(), id, config.Caps{}, func(ctx context.Context, lease store.Lease) error {
		err := lease.Hear(ctx)
		for _, event := range events {
			err = errors.Join(err, lease.Add(ctx, event))
		}
		return err
	}))
	state, err := r.Store.Journals.Load(r.t.Context(), id)
	must(r.t, err)
	return state
}

// send makes a request with the token and further headers, given as names and values. An answer of the API must be as
// its document says.
func (r *rig) send(line, body string, headers ...string) (status int, answer string) {
	r.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	must(r.t, err)
	request.Header.Set("Authorization", "Bearer "+secret)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(r.t, err)
	got := response.Header.Get("Content-Security-Policy")
	if !strings.HasPrefix(got, "default-src 'none'") {
		r.t.Errorf("%s has the policy %q", line, got)
	}
	route, values, err := r.router.FindRoute(request)
	if err == nil {
		asked := &openapi3filter.RequestValidationInput{Request: request, PathParams: values, Route: route}
		answered := &openapi3filter.ResponseValidationInput{RequestValidationInput: asked, Status: response.StatusCode, Header: response.Header}
		must(r.t, openapi3filter.ValidateResponse(r.t.Context(), answered.SetBodyBytes(data)))
	} else if strings.HasPrefix(path, apiRoot) && response.StatusCode == http.StatusOK {
		r.t.Errorf("the document does not know %s: %v", line, err)
	}
	return response.StatusCode, string(data)
}

func get[T any](r *rig, path string) (answer T) {
	r.t.Helper()
	status, body := r.send("GET "+apiRoot+path, "")
	if status != http.StatusOK {
		r.t.Fatalf("%s gave %d: %s", path, status, body)
	}
	must(r.t, json.Unmarshal([]byte(body), &answer))
	return answer
}

// heldWrites holds an edit, a new file and a deletion.
func heldWrites() run.ApprovalRequest {
	return run.ApprovalRequest{Approvals: 1, Writes: []run.Write{
		{Path: "cart.py", Kind: run.File, Content: []byte("def total():\r\n    return 2\r\n"), Diff: "diff --git a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n" +
			"@@ -1,2 +1,2 @@\n def total():\n-    return 1\n+    return 2 # \u202e" + markup + "\n"},
		{Path: "run.sh", Kind: run.Program, Content: []byte("true\n"), Diff: "diff --git a/run.sh b/run.sh\nnew file mode 100755\n--- /dev/null\n+++ b/run.sh\n@@ -0,0 +1 @@\n+true\n"},
		{Path: "old.txt", Kind: run.Deleted, Diff: "diff --git a/old.txt b/old.txt\ndeleted file mode 100644\n--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"},
	}}
}
