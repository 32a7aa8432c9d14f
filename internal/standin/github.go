// Package standin plays GitHub and a model on the loopback interface, for the tests and the demo.
//
// The GitHub was written from its documentation. It serves only what Huginn uses, over real git. Tests start it through
// githubtest, which checks it against GitHub's own descriptions.
package standin

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The App, and the people. Only the first two of these may write.
const (
	AppID      = 17
	Bot        = "huginn[bot]"
	Maintainer = "maintainer"
	Colleague  = "colleague"
	Stranger   = "stranger"
)

// GitHub is the stand-in. Its records are read and changed under its lock.
type GitHub struct {
	sync.Mutex
	URL, Secret string
	// App is what the App asks for, and Installed what its one installation has accepted. Both are empty until it is
	// registered.
	App, Installed Grant
	// Owner, if set, owns the App in place of the account that has the repositories.
	Owner string

	dir, webhook string
	// code is what a browser that has registered the App was given.
	code   string
	key    *rsa.PrivateKey
	server *httptest.Server
	// observe is outside intercept, so that it sees what the client sees.
	observe, intercept Middleware
	repos              map[string]*Repo
	// tokens maps each to the one repository that it reaches.
	tokens map[string]int64
	// writable lists the repositories for which one was made with all of the App's permissions.
	writable []int64
	// people maps the tokens that are not the App's to their owners.
	people     map[string]string
	issued     []string
	deliveries []delivery
	requests   []string
	lastID     int64
	// uploads maps an attachment's path to its content.
	uploads sync.Map
	echoes  sync.WaitGroup
	signIns
}

// NewGitHub starts one that keeps its repositories and the App's key in dir.
func NewGitHub(dir string) (*GitHub, error) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	g := &GitHub{
		Secret: "hook-" + rand.Text(),
		dir:    dir,
		key:    key,
		repos:  map[string]*Repo{},
		tokens: map[string]int64{},
		people: map[string]string{},
		lastID: 1 << 33,
	}
	err = os.WriteFile(
		g.keyFile(),
		pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
		0o600,
	)
	if err != nil {
		return nil, err
	}
	routes := g.routes()
	g.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.Lock()
		g.requests = append(g.requests, r.Method+" "+strings.TrimPrefix(r.URL.Path, "/api/v3"))
		handler := g.observe.around(g.intercept.around(routes))
		g.Unlock()
		handler.ServeHTTP(w, r)
	}))
	g.URL = g.server.URL
	return g, nil
}

func (g *GitHub) keyFile() string { return filepath.Join(g.dir, "app.pem") }

// Close stops it.
func (g *GitHub) Close() {
	g.server.CloseClientConnections()
	g.server.Close()
	g.echoes.Wait()
}

// Env points Huginn at it.
func (g *GitHub) Env() map[string]string {
	return map[string]string{
		"HUGINN_GITHUB_API_URL": g.URL + "/api/v3", "HUGINN_GITHUB_APP_ID": fmt.Sprint(AppID),
		"HUGINN_GITHUB_PRIVATE_KEY_FILE": g.keyFile(), "HUGINN_GITHUB_WEBHOOK_SECRET": g.Secret,
	}
}

// DeliverTo sets the webhook's address.
func (g *GitHub) DeliverTo(url string) { g.With(func() { g.webhook = url }) }

// Middleware stands in front of every request, and may pass it on to serve.
type Middleware func(w http.ResponseWriter, r *http.Request, serve http.Handler)

func (m Middleware) around(serve http.Handler) http.Handler {
	if m == nil {
		return serve
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { m(w, r, serve) })
}

// Intercept sets the function that fails or delays some requests.
func (g *GitHub) Intercept(intercept Middleware) { g.With(func() { g.intercept = intercept }) }

// Observe sets the function that watches all requests, also those that are intercepted.
func (g *GitHub) Observe(observe Middleware) { g.With(func() { g.observe = observe }) }

// With runs a function under the lock.
func (g *GitHub) With(do func()) {
	g.Lock()
	defer g.Unlock()
	do()
}

// Requests lists all so far, each as its method and path.
func (g *GitHub) Requests() (requests []string) {
	g.With(func() { requests = slices.Clone(g.requests) })
	return requests
}

// Secrets lists whatever must never be shown.
func (g *GitHub) Secrets() (secrets []string) {
	g.With(func() { secrets = append([]string{g.Secret}, g.issued...) })
	return secrets
}

// ExpireTokens ends every token that has been made.
func (g *GitHub) ExpireTokens() {
	g.With(func() { maps.DeleteFunc(g.tokens, func(string, int64) bool { return true }) })
}

func (g *GitHub) nextID() int64 {
	g.lastID++
	return g.lastID
}

type delivery struct {
	ID           int64     `json:"id"`
	GUID         string    `json:"guid"`
	Event        string    `json:"event"`
	Action       *string   `json:"action"`
	Installation int64     `json:"installation_id"`
	Repository   int64     `json:"repository_id"`
	Status       int       `json:"status_code"`
	At           time.Time `json:"delivered_at"`
	Request      struct {
		Payload json.RawMessage `json:"payload"`
	} `json:"request,omitzero"`
}

// Delivered is an event that was sent.
type Delivered struct {
	Event   string
	Payload []byte
}

// Deliveries lists all so far.
func (g *GitHub) Deliveries() (all []Delivered) {
	g.Lock()
	defer g.Unlock()
	for _, d := range g.deliveries {
		all = append(all, Delivered{d.Event, d.Request.Payload})
	}
	return all
}

// event is a payload. It is made under the lock, and sent without.
type event struct {
	Action       string   `json:"action,omitempty"`
	Ref          string   `json:"ref,omitempty"`
	Before       string   `json:"before,omitempty"`
	After        string   `json:"after,omitempty"`
	Sender       User     `json:"sender"`
	Repository   *Repo    `json:"repository"`
	Installation ref      `json:"installation"`
	Issue        *Issue   `json:"issue,omitempty"`
	Pull         *Issue   `json:"-"`
	Comment      *Comment `json:"comment,omitempty"`
	Review       *Comment `json:"review,omitempty"`
	Check        *Check   `json:"check_run,omitempty"`
	Label        *named   `json:"label,omitempty"`

	Commits []pushedCommit `json:"commits,omitempty"`
	rareParts

	// ShownPull is set from Pull.
	ShownPull pullView `json:"pull_request,omitzero"`
}

type (
	ref struct {
		ID int64 `json:"id"`
	}
	named struct {
		Name string `json:"name"`
	}
)

func (r *Repo) event(name, by string, e event) (d delivery) {
	e.Sender = user(by)
	e.Repository = r
	e.Installation = ref{1}
	if e.Pull != nil && name == "pull_request" {
		e.ShownPull = e.Pull.whole()
	} else if e.Pull != nil {
		e.ShownPull = e.Pull.listed()
	}
	if e.Review != nil { // only the API has its state in capitals
		e.Review = new(*e.Review)
		e.Review.State = strings.ToLower(e.Review.State)
	}
	if e.Action != "" {
		d.Action = &e.Action
	}
	d.GUID = rand.Text()
	d.Event = name
	d.Installation = e.Installation.ID
	d.Repository = r.ID
	d.Request.Payload, _ = json.Marshal(e) // records cannot fail
	return d
}

// echo tells the App of what it has done itself.
func (g *GitHub) echo(d delivery) { g.echoes.Go(func() { g.send(d) }) }

// Redeliver sends the last delivery of an event again.
func (g *GitHub) Redeliver(name string) {
	var last delivery
	g.With(func() {
		for _, d := range g.deliveries {
			if d.Event == name {
				last = d
			}
		}
	})
	g.send(last)
}

// send tries once, as GitHub does.
func (g *GitHub) send(d delivery) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var url string
	g.With(func() { url = g.webhook })
	d.Status = 0
	d.At = time.Now()
	request, err := Signed(ctx, url, g.Secret, d.Event, d.GUID, d.Request.Payload)
	if err == nil {
		response, err := http.DefaultClient.Do(request)
		if err == nil {
			d.Status = response.StatusCode
			_ = response.Body.Close()
		}
	}
	g.With(func() {
		d.ID = g.nextID()
		g.deliveries = append(g.deliveries, d)
	})
}

// Signed makes a delivery's request.
func Signed(ctx context.Context, url, secret, name, guid string, payload []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	signature := hmac.New(sha256.New, []byte(secret))
	signature.Write(payload)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "X-Github-Event": {name}, "X-Github-Delivery": {guid},
		"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", signature.Sum(nil))},
	}
	return request, nil
}
