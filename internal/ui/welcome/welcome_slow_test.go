//go:build slow

package welcome

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/standin/githubtest"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

func TestEveryPageSurvivesAReloadAndAServerThatHangs(t *testing.T) {
	for _, variable := range []string{"HUGINN_MODEL_URL", "HUGINN_MODEL", "HUGINN_MODEL_API_KEY"} {
		t.Setenv(variable, "")
	}
	hub, b := githubtest.New(t, t.TempDir()), browsertest.New(t)
	var hangs atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if hangs.Load() {
			<-r.Context().Done()
		}
		http.Error(w, `{"error": {"message": "Wrong key."}}`, http.StatusUnauthorized)
	}))
	defer server.Close()
	settings, err := config.Load("", func(name string) string {
		return map[string]string{"HOME": os.TempDir(), "XDG_CONFIG_HOME": t.TempDir()}[name]
	})
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	home, ended := make(chan string, 1), make(chan error, 1)
	go func() {
		ended <- Run(ctx, settings, "127.0.0.1:0", io.Discard, func(address string) { home <- address })
	}()
	// survives waits for a page, and sees that it is the same after a reload.
	survives := func(picture string, selector chromedp.CSS, words string) {
		t.Helper()
		b.Sees(selector, words)
		browsertest.Do(b, chromedp.Reload())
		holds(t, b.Text(selector), words)
		b.Picture(picture)
	}

	b.Open(<-home)
	b.Is("the page has the console's styles", `getComputedStyle(document.querySelector(".card")).borderRadius === "10px"`)
	b.Fill("name", "ours", "console", "console.example.com")
	survives("app", "h1", "Register")
	b.Is("what was typed is kept", `document.querySelector("[name=console]").value === "console.example.com"`)
	b.Fill("organisation", "a b")
	b.Press("button")
	survives("app-wrong", ".field [role=alert]", "“Organisation”")
	b.Fill("organisation", "example", "host", strings.TrimPrefix(hub.URL, "http://"))
	b.Press("button")
	survives("confirm", "main", "People will sign in at https://console.example.com")
	b.Press("#back")
	b.Until(`document.querySelector("[name=name]")?.value === "ours" && document.readyState === "complete"`)
	b.Press("button")
	b.Press("[name=manifest] + button")

	t.Log("GitHub hangs, fails, and then answers")
	b.Sees("#create", "Create ours")
	hanging, release := context.WithCancel(t.Context())
	defer release()
	hub.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		<-hanging.Done()
		w.WriteHeader(http.StatusBadGateway)
	})
	b.Press("#create")
	survives("github-wait", "h1", "Fetching the App's key")
	release()
	survives("trouble", "[role=alert]", "502")
	hub.Intercept(nil)
	b.Press(".primary")

	t.Log("the model's server refuses the key, and then hangs")
	survives("model", "h1", "Choose a model")
	b.Fill("url", "ftp://a", "name", "small", "key", "Bearer sk-1")
	b.Press("button")
	survives("model-wrong", ".field [role=alert]", "“Server” is not an http or https URL")
	holds(t, b.Text("main"), "“API key” holds a space")
	b.Fill("url", strings.TrimPrefix(server.URL, "http://"), "key", "sk-wrong-key-123")
	b.Press("button")
	survives("model-refused", ".field [role=alert]", "Check “API key”")
	hangs.Store(true)
	b.Press("button")
	survives("model-wait", "h1", "Trying small")
	b.Until(`Number(document.getElementById("seconds").innerText) > 2`)
	b.Press("#cancel")
	b.Sees("[role=alert]", "stopped waiting")
	b.Press("[name=untried]")
	survives("done", "h1", "Install it")
	b.Press("#install")
	err = <-ended
	if err != nil {
		t.Fatal(err)
	}

	saved, err := config.Load(settings.File, os.Getenv)
	if err != nil || saved.CheckSignIn() != nil || saved.GitHub.ClientSecret != standin.ClientSecret || saved.Model.URL != server.URL+"/v1" {
		t.Errorf("the settings are %+v: %v", saved, err)
	}
	signIn, err := api.NewSignIn(saved.GitHub, saved.ConsoleHome())
	if err != nil {
		t.Fatal(err)
	}
	address, _ := signIn.Address("state")
	b.Open(address)
	holds(t, b.Text("body"), standin.Maintainer) // so GitHub knows the callback URL
}
