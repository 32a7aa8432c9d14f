package setup_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/standin"
)

// withLogin serves a registry over TLS, to those who have the token.
func withLogin(t *testing.T, content map[string]string) (address string) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		found, ok := content[r.URL.Path]
		switch {
		case r.Header.Get("Authorization") != "Bearer "+password:
			w.WriteHeader(http.StatusUnauthorized)
		case !ok:
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write([]byte(found))
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{localhost}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
}

func TestAProjectsOwnRegistryGetsItsCredentialsFromTheProxy(t *testing.T) {
	t.Parallel()
	content := map[string]string{
		"/own/inner.tgz": tarred(files{"package/package.json": `{"name": "@acme/inner", "version": "1.0.0"}`, "package/index.js": "module.exports = 'private'"}),
	}
	registry := withLogin(t, content)
	content["/own/@acme/inner"] = fmt.Sprintf(`{"name": "@acme/inner", "dist-tags": {"latest": "1.0.0"},
		"versions": {"1.0.0": {"name": "@acme/inner", "version": "1.0.0", "dist": {"tarball": "%s/own/inner.tgz"}}}}`, registry)
	const ask = `import sys, urllib.request as u
for method, path in ("GET", "/own/inner.tgz"), ("PUT", "/own/inner.tgz"), ("GET", "/own/../other"):
    try: print(u.urlopen(u.Request(sys.argv[1] + path, method=method)).status)
    except u.HTTPError as refusal: print(refusal.code)
`
	p := newProject(t, files{
		"package.json": `{"dependencies": {"@acme/inner": "1.0.0"}}`, "ask.py": ask,
		".npmrc": "@acme:registry=" + registry + "/own/\n" + strings.TrimPrefix(registry, "https:") + "/own/:_authToken=${NPM_TOKEN}\n",
	})
	run := p.run()
	run.Repository.Setup = []string{"npm install --no-audit --fetch-retries=0", "python3 ask.py " + registry + ` >"$HUGINN_DEPS/answers"; env >"$HUGINN_DEPS/env"`}
	run.Access.Registries = []config.Registry{{URL: registry + "/own/", Token: password}}
	got := p.shell(run, p.main, `echo $(node -p 'require("@acme/inner")') $(cat "$HUGINN_DEPS/answers"); grep -rl `+password+` . "$HUGINN_DEPS"`)
	same(t, "what was installed, the answers, and the files with the token", got, "private 200 401 401")
}

func TestASetUpFetchesOnlyTheRepositoriesThatItMayRead(t *testing.T) {
	t.Parallel()
	hub, err := standin.NewGitHub(t.TempDir())
	must(t, err)
	defer hub.Close()
	inner := hub.NewRepo("inner", "main", standin.Files{"package.json": `{"name": "inner", "version": "1.0.0"}`, "index.js": "module.exports = 'private'"})
	hub.NewRepo("payroll", "main", standin.Files{"pay.txt": ""})
	site, err := url.Parse(hub.URL)
	must(t, err)
	access := setup.Access{Site: site, Reads: []string{"ACME/inner"}, Account: "Acme", Find: func(context.Context, string) (gitops.Remote, error) {
		return gitops.Remote{URL: inner.CloneURL, Token: func(context.Context, bool) (string, error) { return inner.Token(), nil }}, nil
	}}
	p := newProject(t, files{"package.json": `{"dependencies": {"inner": "git+ssh://git@127.0.0.1/acme/inner.git"}}`})
	run := p.run()
	run.Access = access
	same(t, "the dependency", p.shell(run, p.main, `node -p 'require("inner")'`), "private")

	for line, want := range map[string]string{
		"git clone https://127.0.0.1/Acme/inner x && git -C x push origin HEAD:new": "A set-up may only fetch.",
		"git clone git@127.0.0.1:acme/payroll.git":                                  "no credentials for acme/payroll",
	} {
		run := p.run()
		run.Access, run.Repository.Setup = access, []string{line}
		said := p.failure(run, p.main).Output
		if !strings.Contains(said, want) || inner.Tip("new") != "" {
			t.Errorf("%s said: %s", line, said)
		}
	}
}
