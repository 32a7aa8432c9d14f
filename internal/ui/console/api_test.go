package console

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/text"
)

func TestGuardsAndBadInput(t *testing.T) {
	r := newRig(t)
	one := apiRoot + "/runs/" + r.begin("held", heldWrites())
	const list = "GET " + apiRoot + "/runs"
	for _, c := range []struct {
		line, body string
		headers    []string
		status     int
	}{
		{"GET /", "", []string{"Authorization", ""}, 200},
		{list, "", []string{"Authorization", ""}, 401},
		{list, "", []string{"Authorization", "Bearer " + secret[1:]}, 401},
		{"GET " + apiRoot + "/events?token=" + secret, "", []string{"Authorization", ""}, 401},
		{list, "", []string{"Host", "rebound.example:8421"}, 403},
		{"GET /", "", []string{"Host", "localhost.example"}, 403},
		{list, "", []string{"Host", "console.example:8421"}, 200},
		{list, "", []string{"Host", "[::1]:8421"}, 200},
		{list, "", []string{"Origin", r.url}, 200},
		{list, "", []string{"Origin", "https://proxy.example", "Sec-Fetch-Site", "same-origin"}, 200},
		{"POST " + one + "/stop", "", []string{"Origin", "http://127.0.0.1:1", "Sec-Fetch-Site", "same-site"}, 403},
		{"POST " + one + "/stop", "", []string{"Origin", "null"}, 403},
		{"GET " + one + "/stop", "", nil, 404},
		{"GET " + one + "/search?q=+", "", nil, 400},
		{list + "?q=" + strings.Repeat("a+", maxSearch), "", nil, 400},
		{"POST " + apiRoot + "/sign-in/github", "", nil, 503},
		{"POST " + apiRoot + "/markdown", `{"texts": ["", "# a"]}`, nil, 200},
		{"POST /ticket", "", []string{"X-Ticket", "../token"}, 401},
		{list + "?state=asleep", "", nil, 400},
		{list + "?limit=-1", "", nil, 400},
		{list + "?q=%00", "", nil, 400},
		{list + "/nobody", "", nil, 404},
		{"POST " + apiRoot + "/runs/nobody/stop", "", nil, 404},
		{"GET " + one + "/changes?of=--output=x", "", nil, 404},
		{"GET " + one + "/file?of=held&path=../cart.py", "", nil, 404},
		{"GET " + one + "/file?of=held&path=old.txt", "", nil, 404},
		{"GET " + one + "/transcript?from=99", "", nil, 200},
		{"POST " + one + "/decision", `{"wait": 4}`, nil, 400},
		{"POST " + one + "/decision", `{"wait": 4, "approved": true, "file": "cart.py"}`, nil, 400},
		{"POST " + one + "/decision", `{"wait": 4, "approved": true} {}`, nil, 400},
		{"POST " + one + "/decision", "\uFEFF" + `{"wait": 3, "approved": true}` + "\r\n", nil, 409},
		{"POST " + one + "/words", `{"text": "` + strings.Repeat("x", maxBody) + `"}`, nil, 413},
		{"POST " + one + "/retry", "", nil, 409},
		{"POST " + apiRoot + "/runs", `{"repo": "a/b", "number": 1, "loop": "fix"}`, nil, 503},
		{"GET " + apiRoot + "/scorecard", "", nil, 200},
		{"GET " + apiRoot + "/scorecard?days=1e9", "", nil, 400},
		{"DELETE " + apiRoot + "/memory/5/nothing", "", nil, 404},
	} {
		status, answer := r.send(c.line, c.body, c.headers...)
		if status != c.status {
			t.Errorf("%s %q gave %d, want %d: %.200s", c.line, c.headers, status, c.status, answer)
		}
	}
	heard := r.play(strings.TrimPrefix(one, apiRoot+"/runs/")).Heard
	if heard != 0 {
		t.Errorf("%d refused requests reached the run", heard)
	}
}

func TestPagingAndFiltering(t *testing.T) {
	r := newRig(t)
	first := r.begin("100% Wrong", run.Concluded{State: run.Failed})
	r.begin("second", run.Asked{Questions: []string{"Which?"}})
	r.begin("third")
	titles := func(query string) (titles []string, list RunList) {
		list = get[RunList](r, "/runs?"+query)
		for _, row := range list.Runs {
			titles = append(titles, row.Title)
		}
		return titles, list
	}
	_, page := titles("limit=2")
	for query, want := range map[string][]string{
		"limit=2": {"third", "second"}, "before=" + page.Next: {"100% Wrong"}, "state=waiting": {"second"}, "q=%25+wrong": {"100% Wrong"}, "q=_": nil, "q=" + first: {"100% Wrong"},
	} {
		got, list := titles(query)
		if !slices.Equal(got, want) || list.Waiting != 1 || (list.Next != "") != (query == "limit=2") {
			t.Errorf("%s gave %q, want %q: %+v", query, got, want, list)
		}
	}

	must(t, learn.NewScores(r.Store, r.Log).CountAll(t.Context()))
	must(t, r.Store.Prune(t.Context(), config.Keep{}))
	detail := get[Detail](r, "/runs/"+first)
	if !detail.Run.Pruned || detail.CanRetry || len(get[Changes](r, "/runs/"+first+"/changes").Files) != 0 {
		t.Errorf("a run without its journal is %+v", detail)
	}
}

func TestChangesAreWholeButForSecrets(t *testing.T) {
	r, held := newRig(t), heldWrites()
	held.Writes[1].Content = []byte("echo " + secret)
	held.Writes[2].Diff += strings.Repeat("-old\n", maxFileDiff)
	held.Writes = append(held.Writes, run.Write{Path: "large.txt", Kind: run.File, Risk: "large", Diff: "diff --git a/large.txt b/large.txt\n--- a/large.txt\n+++ b/large.txt\n@@ -1,2 +1 @@\n-a\n b\n"})
	id := r.begin("held", held)
	var got []string
	for _, f := range get[Changes](r, "/runs/"+id+"/changes?of=held").Files {
		got = append(got, fmt.Sprintf("%s %s %s +%d whole=%t cut=%t %s", f.Path, f.Kind, f.Becomes, f.Added, f.Whole, f.Cut, f.Risk))
	}
	want := []string{
		"cart.py modified  +1 whole=true cut=false ", "run.sh added program +1 whole=true cut=false ", "old.txt deleted  +0 whole=false cut=true ",
		"large.txt modified  +0 whole=false cut=false large",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	for path, want := range map[string]string{"/file?of=held&path=run.sh": "echo [secret]", "/patch?of=held&path=old.txt": held.Writes[2].Diff} {
		_, got := r.send("GET "+apiRoot+"/runs/"+id+path, "")
		if got != want {
			t.Errorf("%s gave %.200q", path, got)
		}
	}
}

func TestAChatShowsWhatItWrote(t *testing.T) {
	r, write := newRig(t), heldWrites().Writes[1]
	id := r.begin("chat")
	must(t, r.Store.Inbox.Tell(t.Context(), id, "test", run.Input{Turn: &run.Turn{Words: "Add a script."}}))
	r.play(id, run.Applied{Files: []run.Outcome{{Write: write}}})
	files := get[Changes](r, "/runs/"+id+"/changes").Files
	if len(files) != 1 || files[0].Path != write.Path {
		t.Errorf("the changes are %+v", files)
	}
}

func TestTheTokenIsKeptAndATicketOpensOnce(t *testing.T) {
	r := newRig(t)
	token, err := r.token()
	must(t, err)
	must(t, os.WriteFile(r.path("token"), []byte("\uFEFF"+token+"\r\n"), 0o600))
	again, err := (&Console{Settings: r.Settings, Masker: text.NewMasker()}).token()
	info, _ := os.Stat(r.path("token"))
	if err != nil || again != token || len(token) < 26 || info.Mode().Perm() != 0o600 || !r.Masker.Holds(token) {
		t.Errorf("the token %q came back as %q, from a file with the mode %v: %v", token, again, info.Mode(), err)
	}

	ticket, err := r.ticket()
	must(t, err)
	late, err := r.ticket()
	must(t, err)
	must(t, os.Chtimes(r.ticketFile(late), time.Time{}, time.Now().Add(-ticketTime)))
	for i, given := range []string{ticket, ticket, late} {
		status, answer := r.send("POST /ticket", "", "X-Ticket", given)
		if (status == http.StatusOK) != (i == 0) || strings.Contains(answer, secret) != (i == 0) {
			t.Errorf("try %d gave %d: %s", i+1, status, answer)
		}
	}
}
