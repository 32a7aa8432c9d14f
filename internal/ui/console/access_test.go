package console

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/console/session"
)

// requestsOn gives, for each route that takes a token, a request that is about a place. The routes that name no run are
// also asked with no filter.
func requestsOn(p place) map[string][]string {
	one, name, key := "/runs/"+p.waiting, url.QueryEscape(p.repo.Name), url.QueryEscape(p.key())
	return map[string][]string{
		"GET /runs":                    {"/runs", "/runs?repo=" + name, "/runs?loop=loop-" + p.word, "/runs?q=" + p.word, "/runs?q=" + p.ended, "/runs?state=waiting"},
		"GET /filters":                 {"/filters"},
		"GET /runs/{id}":               {one, "/runs/" + p.ended},
		"GET /runs/{id}/transcript":    {one + "/transcript"},
		"GET /runs/{id}/search":        {one + "/search?q=words"},
		"GET /runs/{id}/changes":       {one + "/changes?of=held"},
		"GET /runs/{id}/patch":         {one + "/patch?of=held"},
		"GET /runs/{id}/file":          {one + "/file?of=held&path=cart.py"},
		"GET /memory":                  {"/memory", "/memory?q=words", "/memory?q=" + p.word, "/memory?repo=" + key},
		"GET /scorecard":               {"/scorecard", "/scorecard?repo=" + name, "/scorecard?model=model-" + p.word},
		"POST /runs":                   {`/runs {"repo": "` + p.repo.Name + `", "number": 1, "loop": "fix", "key": "same"}`},
		"POST /runs/{id}/decision":     {one + `/decision {"wait": 5, "approved": true, "path": "cart.py"}`},
		"POST /runs/{id}/words":        {one + `/words {"text": "Hello."}`},
		"POST /runs/{id}/stop":         {one + "/stop"},
		"POST /runs/{id}/retry":        {"/runs/" + p.ended + "/retry"},
		"DELETE /memory/{repo}/{name}": {"/memory/" + key + "/fact"},
	}
}

// The first two read nothing that is stored. TestTheEventStreamFollowsAPersonsRights has the third.
var aboutNoPlace = []string{"GET /me", "POST /markdown", "GET /events"}

func TestEveryRouteKeepsToAPersonsRepositories(t *testing.T) {
	tm := newTeam(t, rightsAge)
	writer, reader, other := tm.signIn(standin.Maintainer), tm.signIn(standin.Stranger), tm.signIn(standin.Colleague)
	each := func(route route, p place, check func(line, body string)) {
		method, _, _ := strings.Cut(route.pattern, " ")
		for _, request := range requestsOn(p)[route.pattern] {
			path, body, _ := strings.Cut(request, " ")
			check(method+" "+path, body)
		}
	}
	hides := func(token string, route route, p place) {
		each(route, p, func(line, body string) {
			status, answer := tm.as(token, line, body)
			listed := route.access == reading && !strings.Contains(route.pattern, "{id}") && status == http.StatusOK
			refused := status == http.StatusNotFound || route.pattern == "POST /runs" && status == http.StatusForbidden
			if !listed && !refused || strings.Contains(answer, p.word) || strings.Contains(answer, p.ended) {
				t.Errorf("%s shows %s to someone without access: %d %.300s", line, p.word, status, answer)
			}
		})
	}
	shows := func(token string, route route, p place) {
		each(route, p, func(line, body string) { tm.gives(token, line, body, http.StatusOK, p.word) })
	}
	var open []string
	for _, route := range routes(nil) {
		if route.access == anyone {
			open = append(open, route.pattern)
			continue
		}
		for _, token := range []string{"", "wrong", session.Prefix + "wrong"} {
			tm.gives(token, strings.NewReplacer("{", "", "}", "").Replace(route.pattern), "{}", http.StatusUnauthorized, "")
		}
		if requestsOn(tm.shop)[route.pattern] == nil && !slices.Contains(aboutNoPlace, route.pattern) {
			t.Errorf("add %s to requestsOn", route.pattern)
		}
		hides(writer, route, tm.vault)
		hides(writer, route, tm.clone)
		hides(other, route, tm.shop)
		if route.access == writing {
			each(route, tm.shop, func(line, body string) { tm.gives(reader, line, body, http.StatusForbidden, "write access") })
			continue
		}
		shows(reader, route, tm.shop)
		shows(other, route, tm.vault)
		shows(secret, route, tm.vault)
		shows(secret, route, tm.clone)
	}
	want := []string{"GET /sign-in", "POST /sign-in/github", "POST /sign-in/github/code", "POST /sign-out"}
	if !slices.Equal(open, want) {
		t.Errorf("these routes take no token: %q", open)
	}

	t.Log("totals count only what a person sees, and refused requests have changed nothing")
	tm.gives(reader, "GET /runs", "", http.StatusOK, `"waiting":1,"can_start":false`)
	tm.gives(secret, "GET /runs", "", http.StatusOK, `"waiting":3,"can_start":true`)
	tm.gives(reader, "GET /runs?before="+tm.vault.ended, "", http.StatusOK, tm.shop.waiting)
	tm.gives(reader, "GET /scorecard", "", http.StatusOK, `{"runs":1,`)
	tm.gives(secret, "GET /scorecard", "", http.StatusOK, `{"runs":3,`)
	tm.gives(reader, "GET /runs/"+tm.shop.waiting, "", http.StatusOK, `"can_steer":false,"can_stop":false`)
	for _, p := range []place{tm.shop, tm.vault, tm.clone} {
		if get[Detail](tm.rig, "/runs/"+p.waiting).Pending != nil || len(get[Knowledge](tm.rig, "/memory?repo="+url.QueryEscape(p.key())).Facts) != 1 {
			t.Errorf("a refused request reached %s", p.word)
		}
	}

	t.Log("writers steer their own, by name, and one's key does not give another's run")
	for _, route := range routes(nil) {
		if route.access == writing {
			each(route, tm.shop, func(line, body string) { tm.gives(writer, line, body, http.StatusOK, "") })
			each(route, tm.vault, func(line, body string) { tm.gives(other, line, body, http.StatusOK, "") })
		}
	}
	pending := strings.Join(get[Detail](tm.rig, "/runs/"+tm.shop.waiting).Pending, "; ")
	if pending != "maintainer accepted cart.py; maintainer wrote; maintainer ended the run." {
		t.Errorf("the run was told: %s", pending)
	}
	started := get[RunList](tm.rig, "/runs?loop=fix").Runs
	if len(started) != 2 || get[Detail](tm.rig, "/runs/"+started[0].ID).Timeline[0].Title != "colleague asked for fix" {
		t.Errorf("the new runs are %+v", started)
	}
}

func TestTwoWritersCountersign(t *testing.T) {
	tm := newTeam(t, rightsAge)
	tm.shop.SetAccess(standin.Colleague, "write")
	first, again, second := tm.signIn(standin.Maintainer), tm.signIn(standin.Maintainer), tm.signIn(standin.Colleague)
	id := tm.start(tm.shop, 13, "held", run.Entered{Stage: "implement", Count: 1}, run.ApprovalRequest{Tree: "tree", Approvals: 2})
	decide, yes := "POST /runs/"+id+"/decision", `{"wait": 4, "approved": true}`
	tm.gives(secret, decide, yes, http.StatusConflict, "2 different writers")
	tm.gives(first, decide, yes, http.StatusOK, "")
	tm.gives(again, decide, `{"wait": 4, "approved": true, "words": "Again."}`, http.StatusOK, "")
	tm.gives(again, "GET /runs/"+id, "", http.StatusOK, `"approvers":["maintainer"],"no_approval":"You have approved`)
	wait := tm.play(id).Wait
	if wait == nil || len(wait.Approvers) != 1 {
		t.Fatalf("after one writer's approvals, the wait is %+v", wait)
	}
	tm.gives(again, decide, yes, http.StatusConflict, "another writer")
	tm.gives(second, decide, yes, http.StatusOK, "")
	tm.gives(first, "GET /runs/"+id, "", http.StatusOK, `"approvers":["maintainer","colleague"],"decided":true`)
	left := tm.play(id).Wait
	if left != nil {
		t.Errorf("after two writers' approvals, the wait is %+v", left)
	}
}

// stream opens the event stream. Until reads on to a line that holds some words, or to the end if there are none, and
// gives all that it has read.
func (tm *team) stream(token string) (until func(words string) string) {
	ctx, cancel := context.WithTimeout(tm.t.Context(), 3*time.Minute)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, tm.url+apiRoot+"/events", nil)
	must(tm.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	must(tm.t, err)
	tm.t.Cleanup(func() { cancel(); _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func(words string) (read string) {
		tm.t.Helper()
		for lines.Scan() {
			read += lines.Text() + "\n"
			if words != "" && strings.Contains(lines.Text(), words) {
				return read
			}
		}
		if words != "" || lines.Err() != nil {
			tm.t.Fatalf("the stream ended without %q: %v\n%s", words, lines.Err(), read)
		}
		return read
	}
}

func TestTheEventStreamFollowsAPersonsRights(t *testing.T) {
	tm := newTeam(t, time.Millisecond)
	token := tm.signIn(standin.Maintainer)
	person, operator := tm.stream(token), tm.stream(secret)
	person("event: ready")
	// Each change comes after those that must stay hidden, so they would have been sent by then.
	change := func(tokens int, places ...place) (mark string) {
		for _, p := range places {
			must(t, tm.Store.Inbox.Tell(t.Context(), p.waiting, run.NewID(), run.Input{Dismiss: "nothing"}))
			tm.play(p.waiting, run.Spent{Usage: agent.Usage{Prompt: tokens}})
		}
		return "waiting in " + places[len(places)-1].word
	}
	read := person(change(1, tm.vault, tm.clone, tm.shop))
	if strings.Contains(read, "vault") || strings.Contains(read, "clone") {
		t.Errorf("the person heard:\n%s", read)
	}
	operator("waiting in clone")

	tm.vault.SetAccess(standin.Maintainer, "read")
	person("event: ready")
	tm.shop.SetAccess(standin.Maintainer, "none")
	person("event: ready")
	read = person(change(2, tm.shop, tm.vault))
	if strings.Contains(read, "shop") {
		t.Errorf("after losing access, the person heard:\n%s", read)
	}
	tm.gives(token, "GET /runs/"+tm.shop.waiting, "", http.StatusNotFound, "")

	tm.vault.SetAccess(standin.Maintainer, "none")
	person("")
	tm.vault.SetAccess(standin.Maintainer, "read")
	tm.gives(token, "GET /events", "", http.StatusUnauthorized, "session has ended")
}

func TestSessions(t *testing.T) {
	tm := newTeam(t, rightsAge)
	// The connection stands for someone who reads the database, and for the passing of time.
	db, err := sql.Open("pgx", tm.Settings.DatabaseURL)
	must(t, err)
	defer db.Close()
	change := func(statement string) {
		_, err := db.ExecContext(t.Context(), statement)
		must(t, err)
	}
	const later = `UPDATE sessions SET checked_at = checked_at - interval '31 seconds'`

	t.Log("a code works once, and only with its verifier")
	grant := tm.authorise(standin.Maintainer)
	for i, given := range []Grant{{grant.Code, tm.authorise(standin.Maintainer).Verifier}, grant, grant} {
		status, answer := tm.finishSignIn(given)
		if (status == http.StatusOK) != (i == 1) || i != 1 && !strings.Contains(answer, "Sign in again") {
			t.Errorf("try %d gave %d: %s", i+1, status, answer)
		}
	}
	tm.gives("", "POST /sign-in/github/code", `{"code": "x"}`, http.StatusBadRequest, "verifier")

	t.Log("the database holds no token, and a session outlasts its process")
	token := tm.signIn(standin.Colleague)
	var stored string
	must(t, db.QueryRowContext(t.Context(), `SELECT string_agg(sessions::text || encode(digest || sealed, 'escape'), ' ') FROM sessions`).Scan(&stored))
	for _, hidden := range append(tm.hub.UserTokens(), strings.TrimPrefix(token, session.Prefix)) {
		if strings.Contains(stored, hidden) || !strings.Contains(stored, "example/vault") {
			t.Errorf("the database holds %s", stored)
		}
	}
	tm.serve(rightsAge)
	tm.gives(token, "GET /me", "", http.StatusOK, `"login":"colleague"`)

	t.Log("reading asks GitHub twice a minute, and steering each time")
	asked := len(tm.hub.Requests())
	tm.vault.SetAccess(standin.Colleague, "read")
	tm.gives(token, "GET /runs/"+tm.vault.waiting, "", http.StatusOK, `"can_steer":true`)
	if len(tm.hub.Requests()) != asked {
		t.Errorf("GitHub was asked %q", tm.hub.Requests()[asked:])
	}
	tm.gives(token, "POST /runs/"+tm.vault.waiting+"/stop", "", http.StatusForbidden, "write access")

	t.Log("while GitHub is down, people are refused and keep their sessions, and can sign out")
	leaving := tm.signIn(standin.Stranger)
	tm.hub.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	change(later)
	tm.gives(token, "GET /runs", "", http.StatusServiceUnavailable, "GitHub could not be asked")
	tm.gives(secret, "GET /runs", "", http.StatusOK, "vault")
	tm.gives("", "POST /sign-out", fmt.Sprintf(`{"token": %q}`, leaving), http.StatusOK, "")
	tm.hub.Intercept(nil)
	tm.gives(token, "GET /runs", "", http.StatusOK, "vault")
	tm.gives(leaving, "GET /me", "", http.StatusUnauthorized, "session has ended")

	t.Log("signing out ends an open stream, and revokes GitHub's token")
	until, working := tm.stream(token), len(tm.hub.UserTokens())
	until("event: ready")
	tm.gives("", "POST /sign-out", fmt.Sprintf(`{"token": %q}`, token), http.StatusOK, "")
	until("")
	if len(tm.hub.UserTokens()) != working-1 {
		t.Error("GitHub's token still works")
	}

	t.Log("a session ends with the authorisation, and after eight hours")
	revoked, expired := tm.signIn(standin.Colleague), tm.signIn(standin.Stranger)
	tm.hub.RevokeAuthorisation(standin.Colleague)
	change(later)
	tm.gives(revoked, "GET /me", "", http.StatusUnauthorized, "session has ended")
	tm.gives(expired, "GET /me", "", http.StatusOK, "stranger")
	change(`UPDATE sessions SET expires_at = expires_at - interval '8 hours'`)
	tm.gives(expired, "GET /me", "", http.StatusUnauthorized, "session has ended")

	t.Log("someone with no repository gets no session")
	tm.shop.SetAccess(standin.Stranger, "none")
	status, answer := tm.finishSignIn(tm.authorise(standin.Stranger))
	if status != http.StatusUnauthorized || !strings.Contains(answer, "none of the repositories") {
		t.Errorf("that gave %d: %s", status, answer)
	}
}
