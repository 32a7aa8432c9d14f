package console

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/standin/githubtest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/console/session"
)

// team is a rig that people sign in to. Two consoles, which share only the database, take turns behind a TLS proxy.
//
// The maintainer writes to shop and the stranger reads it. The colleague writes to vault. The clone is the operator's.
type team struct {
	*rig
	hub                *standin.GitHub
	home               string
	shop, vault, clone place
}

// place is a repository with a run that waits, one that has ended, a fact and a skill. All of them hold its word.
type place struct {
	*standin.Repo
	repo                 run.Repo
	word, waiting, ended string
}

func (p place) key() string { return store.RepoOf(p.repo).Key }

func newTeam(t *testing.T, rightsAge time.Duration) *team {
	tm := &team{rig: newRig(t), hub: githubtest.New(t, t.TempDir())}
	var consoles []*url.URL
	var turn atomic.Int64
	proxy := httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(consoles[turn.Add(1)%2])
			r.Out.Host = r.In.Host
		},
		ErrorLog: quiet,
	})
	proxy.Config.ErrorLog = quiet
	tm.home = "https://" + strings.Replace(proxy.Listener.Addr().String(), "127.0.0.1", "huginn.test", 1) + "/"
	tm.hub.AllowCallback(tm.home + "callback")
	env := tm.hub.Env()
	tm.Settings.ConsoleURL = tm.home
	tm.Settings.GitHub = config.GitHub{
		AppID: standin.AppID, APIURL: env["HUGINN_GITHUB_API_URL"], PrivateKeyFile: env["HUGINN_GITHUB_PRIVATE_KEY_FILE"],
		ClientID: standin.ClientID, ClientSecret: standin.ClientSecret,
	}
	app, err := api.New(tm.Settings.GitHub, tm.Masker)
	must(t, err)
	tm.Intake = &intake.Intake{Store: tm.Store, App: app, Settings: tm.Settings, Masker: tm.Masker, Log: tm.Log}
	for range 2 {
		tm.serve(rightsAge)
		address, _ := url.Parse(tm.url)
		consoles = append(consoles, address)
	}
	proxy.StartTLS()
	t.Cleanup(proxy.Close)

	tm.shop, tm.vault = tm.newRepo("shop"), tm.newRepo("vault")
	tm.clone = tm.fill(place{repo: run.Repo{Name: "/home/ann/clone"}, word: "clone"})
	tm.shop.SetAccess(standin.Colleague, "none")
	tm.vault.SetAccess(standin.Maintainer, "none")
	tm.vault.SetAccess(standin.Stranger, "none")
	return tm
}

func (tm *team) newRepo(name string) place {
	repo := tm.hub.NewRepo(name, "main", standin.Files{"README.md": name})
	repo.OpenIssue(standin.Stranger, "A bug", "It is wrong.")
	return tm.fill(place{Repo: repo, repo: run.Repo{ID: repo.ID, Installation: 1, Name: "example/" + name}, word: name})
}

func (tm *team) fill(p place) place {
	t := tm.t
	said := run.Said{Message: agent.Message{Role: agent.RoleAssistant, Text: "words about " + p.word}}
	held := heldWrites()
	held.Writes[0].Content = []byte(p.word)
	held.Writes[0].Diff += "+" + p.word + "\n"
	p.ended = tm.start(p, 11, "ended in "+p.word, slices.Concat(scoretest.Prove("broken"), scoretest.End(run.Unproven))...)
	p.waiting = tm.start(p, 12, "waiting in "+p.word, run.Entered{Stage: "plan", Count: 1}, said, held)
	must(t, tm.Store.Knowledge.Remember(t.Context(), store.RepoOf(p.repo), store.Fact{ID: "fact", Kind: store.ToldFact, Text: "words about " + p.word}))
	return p
}

// start makes a run with its place's word for a loop and a model, and has GitHub show where the events leave it.
func (tm *team) start(p place, number int, title string, events ...run.Event) string {
	if p.Repo == nil {
		number = 0
	}
	task := run.Task{Loop: "loop-" + p.word, Title: title, Repo: p.repo, Number: number}
	id, err := tm.Store.Journals.Start(tm.t.Context(), run.NewID(), task, nil)
	must(tm.t, err)
	state := tm.play(id, slices.Concat(scoretest.Prepared(tm.t, "model-"+p.word), events)...)
	if state.Unshown() {
		must(tm.t, tm.Store.Inbox.Tell(tm.t.Context(), id, run.NewID(), run.Input{Shown: &run.Shown{Seq: state.Seq}}))
		tm.play(id)
	}
	return id
}

// as is send with another token.
func (tm *team) as(token, line, body string) (status int, answer string) {
	tm.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	return tm.send(method+" "+apiRoot+path, body, "Authorization", "Bearer "+token)
}

// authorise does what a browser would, as far as GitHub's code.
func (tm *team) authorise(login string) Grant {
	t := tm.t
	t.Helper()
	var attempt session.Attempt
	_, answer := tm.as("", "POST /sign-in/github", "")
	must(t, json.Unmarshal([]byte(answer), &attempt))
	response, err := http.Get(attempt.Address)
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	code := regexp.MustCompile(`id="` + login + `" href="[^"]*code=(\w+)`).FindSubmatch(page)
	if code == nil {
		t.Fatalf("GitHub says: %s", page)
	}
	return Grant{Code: string(code[1]), Verifier: attempt.Verifier}
}

func (tm *team) finishSignIn(grant Grant) (status int, answer string) {
	return tm.as("", "POST /sign-in/github/code", fmt.Sprintf(`{"code": %q, "verifier": %q}`, grant.Code, grant.Verifier))
}

func (tm *team) signIn(login string) string {
	tm.t.Helper()
	var given Session
	status, answer := tm.finishSignIn(tm.authorise(login))
	if status != http.StatusOK || json.Unmarshal([]byte(answer), &given) != nil {
		tm.t.Fatalf("%s could not sign in: %d %s", login, status, answer)
	}
	return given.Token
}

// gives checks the status of a request, and some words of its answer.
func (tm *team) gives(token, line, body string, want int, words string) {
	tm.t.Helper()
	status, answer := tm.as(token, line, body)
	if status != want || !strings.Contains(answer, words) {
		tm.t.Errorf("%s gave %d, want %d with %q: %.300s", line, status, want, words, answer)
	}
}
