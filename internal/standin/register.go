package standin

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
)

// Grant is permissions and events.
type Grant struct {
	Permissions map[string]string `json:"permissions,omitempty"`
	Events      []string          `json:"events,omitempty"`
}

type app struct {
	ID      int64  `json:"id"`
	Slug    string `json:"slug,omitempty"`
	Page    string `json:"html_url"`
	Account User   `json:"account,omitzero"`
	Owner   User   `json:"owner,omitzero"`
	Key     string `json:"pem,omitempty"`
	Secret  string `json:"webhook_secret,omitempty"`
	Grant

	ClientID     string `json:"client_id,omitempty"`
	ClientSecret string `json:"client_secret,omitempty"`
}

type repoList struct {
	Total int     `json:"total_count"`
	Repos []*Repo `json:"repositories"`
}

// registrationRoutes are the manifest flow, and what the App can ask about itself.
func (g *GitHub) registrationRoutes(mux *http.ServeMux) {
	self := func() app {
		return app{
			ID:    AppID,
			Slug:  "huginn",
			Page:  g.URL + "/github-apps/huginn",
			Owner: user(cmp.Or(g.Owner, "example")),
			Grant: g.App,
		}
	}
	installation := func() app {
		return app{ID: 1, Page: g.URL + "/settings/installations/1", Account: user("example"), Grant: g.Installed}
	}
	mux.HandleFunc("POST /settings/apps/new", g.register)
	mux.HandleFunc("POST /organizations/example/settings/apps/new", g.register)
	mux.HandleFunc("GET /github-apps/huginn/installations/new", func(w http.ResponseWriter, _ *http.Request) {
		g.With(func() { g.Installed = g.App })
		fmt.Fprint(w, `<!doctype html><h1 id="installed">Installed</h1>`)
	})
	route(g, mux, "POST /v3/app-manifests/{code}/conversions", func(c call, _ none) (app, error) {
		if c.request.PathValue("code") != g.code {
			return app{}, errNotFound
		}
		key, err := os.ReadFile(g.keyFile())
		made := self()
		made.Key = string(key)
		made.Secret = g.Secret
		made.ClientID = ClientID
		made.ClientSecret = ClientSecret
		g.code = ""
		return made, err
	})
	route(g, mux, "GET /v3/app", func(call, none) (app, error) { return self(), nil })
	route(g, mux, "GET /v3/app/installations", func(call, none) ([]app, error) {
		if g.Installed.Permissions == nil {
			return []app{}, nil
		}
		return []app{installation()}, nil
	})
	route(g, mux, "GET ~/installation", func(c call, _ none) (app, error) {
		if g.repos[c.request.PathValue("repo")] == nil {
			return app{}, errNotFound
		}
		return installation(), nil
	})
	route(g, mux, "GET /v3/installation/repositories", func(c call, _ none) (repoList, error) {
		return repoList{1, []*Repo{c.Repo}}, nil
	})
	route(g, mux, "GET ~", func(c call, _ none) (*Repo, error) { return c.Repo, nil })
}

// register is the page on which a person confirms a manifest.
func (g *GitHub) register(w http.ResponseWriter, r *http.Request) {
	var manifest struct {
		Name, URL   string
		Redirect    string               `json:"redirect_url"`
		Callbacks   []string             `json:"callback_urls"`
		Hook        struct{ URL string } `json:"hook_attributes"`
		Permissions map[string]string    `json:"default_permissions"`
		Events      []string             `json:"default_events"`
	}
	if json.Unmarshal([]byte(r.PostFormValue("manifest")), &manifest) != nil || manifest.URL == "" ||
		manifest.Hook.URL == "" ||
		len(manifest.Name) > 34 {
		http.Error(w, "Invalid GitHub App configuration", http.StatusUnprocessableEntity)
		return
	}
	g.Lock()
	defer g.Unlock()
	g.code = rand.Text()
	g.App = Grant{manifest.Permissions, manifest.Events}
	g.callbacks = manifest.Callbacks
	g.webhook = ""
	hook, err := url.Parse(manifest.Hook.URL)
	if err == nil && hook.Hostname() == "127.0.0.1" { // it reaches nothing else
		g.webhook = manifest.Hook.URL
	}
	back := manifest.Redirect + "?" + url.Values{"code": {g.code}, "state": {r.URL.Query().Get("state")}}.Encode()
	fmt.Fprintf(
		w,
		`<!doctype html><a id="create" href="%s">Create %s</a>`,
		html.EscapeString(back),
		html.EscapeString(manifest.Name),
	)
}
