//go:build live || slow

package serve_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/store"
)

// journey plays set-up, a fix, a review and a merge. It knows GitHub only by the API and git, so the real one and the
// stand-in get the same test. The model is scripted, and Huginn polls, so no public address is needed.
type journey struct {
	*World
	t          *testing.T
	given      githubAccess
	maintainer *person
}

func playJourney(t *testing.T, w *World, settings string, given githubAccess) {
	j := &journey{w, t, given, newPerson(t, given)}
	given.requireOneRepository(t)
	j.maintainer.startRepository(Sample(files{"limits.py": limits()}))
	j.setUp(settings)
	w.Serve(nil)
	issue, pull := j.fix()
	j.review()
	j.merge(issue, pull)
	for _, secret := range []string{given.token, "PRIVATE KEY"} {
		if strings.Contains(w.Log(), secret) {
			t.Error("a secret is in the log")
		}
	}
}

// setUp goes on from where the App has been registered, since GitHub only lets a signed-in browser do that.
func (j *journey) setUp(settings string) {
	t := j.t
	Must(t, os.Mkdir(settings, 0o700))
	app := fmt.Sprintf(
		"github: {app_id: %d, private_key_file: %q, api_url: %q, poll: %v}\n",
		j.given.appID, j.given.keyFile, j.given.apiURL, j.given.pace,
	)
	Must(t, os.WriteFile(filepath.Join(settings, "huginn.yml"), []byte(app), 0o600))
	home, end := startSetup(t, j.World)
	get(t, home+"news") // it answers once GitHub has
	status, page := get(t, home)
	if status != http.StatusOK {
		t.Fatalf("the set-up did not accept the App:\n%s", page)
	}
	model := url.Values{"url": {j.Model.Env()["HUGINN_MODEL_URL"]}, "name": {"scripted"}, "key": {standin.ModelKey}}
	response, err := http.PostForm(home+"model", model)
	Must(t, err)
	Must(t, response.Body.Close())
	if response.StatusCode != http.StatusOK {
		t.Fatalf("the set-up did not accept the model: %s", response.Status)
	}
	printed, err := end(false)
	Must(t, err)
	holds(t, printed, "Huginn is set up", "/installations/new")

	printed, complaint, code := j.Run("", nil, "doctor", "--repo", j.given.repo)
	if code != 0 {
		t.Fatalf("the doctor found a fault:\n%s%s", printed, complaint)
	}
	holds(t, printed, "all that is needed", "2 passed")
}

func (j *journey) fix() (issue, pull int) {
	t, m := j.t, j.maintainer
	issue = m.openIssue("clamp lets large values through", "clamp(9, 0, 5) gives 9, and should give 5.")
	m.comment(issue, "@huginn fix")
	pull = j.waitForRun(issue, 1).Pull
	shown := m.pull(pull)
	same(t, "the pull request's draft", shown.Draft, false)
	holds(t, shown.Body, fmt.Sprint("Fixes #", issue))
	j.waitForCheck(shown.Head.SHA, "huginn/proof", "success")
	same(t, "the fixed file", m.read(shown.Head.Ref, "ranges.py"), strings.TrimSpace(Fixed()))
	j.wait("the status comment to name the pull request", func() bool {
		return strings.Contains(m.botWrote(fmt.Sprintf("issues/%d/comments", issue)), fmt.Sprint("#", pull))
	})
	return issue, pull
}

func (j *journey) review() {
	m := j.maintainer
	j.Model.Answer(script{"review": {Findings(finding("P1", "limits.py", 10, "Ten is negative", ""))}}.Play)
	flawed := m.push("limits", files{"limits.py": "# Limits.\n" + limits(9)})
	pull := m.openPull("limits", "Change a limit")
	j.waitForRun(pull, 1)
	j.waitForCheck(flawed, "huginn/review", "failure")
	holds(j.t, m.botWrote(fmt.Sprintf("pulls/%d/comments", pull)), "Ten is negative")
	same(j.t, "the threads that are resolved", fmt.Sprint(m.resolved(pull)), "[false]")

	j.Model.Answer(script{"review": {Findings()}}.Play)
	mended := m.push("limits", files{"limits.py": "# Limits.\n" + limits()})
	j.waitForRun(pull, 2)
	j.waitForCheck(mended, "huginn/review", "success")
	j.wait("the finding's thread to be resolved", func() bool { return slices.Equal(m.resolved(pull), []bool{true}) })
}

func (j *journey) merge(issue, pull int) {
	m := j.maintainer
	m.merge(pull)
	j.wait("Huginn to see the merge", func() bool { return j.runsOn(issue)[0].Merged })
	j.wait("the issue to be closed", func() bool { return m.issueState(issue) == "closed" })
	same(j.t, "the merged file", m.read(m.repo.DefaultBranch, "ranges.py"), strings.TrimSpace(Fixed()))
}

// wait is slower and more patient than the world's, since GitHub may take minutes to list a delivery.
func (j *journey) wait(what string, happened func() bool) {
	j.t.Helper()
	j.t.Log("waiting for", what)
	for began := time.Now(); !happened(); time.Sleep(j.given.pace / 4) {
		if time.Since(began) > 10*time.Minute {
			j.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// runsOn lists those of a thread, newest first.
func (j *journey) runsOn(number int) []store.Row {
	rows, err := j.DB.Ledger.Thread(j.t.Context(), j.maintainer.repo.ID, number)
	Must(j.t, err)
	return rows
}

// waitForRun waits until so many of a thread's runs have ended. The newest must be done.
func (j *journey) waitForRun(number, count int) (newest store.Row) {
	j.t.Helper()
	j.wait(fmt.Sprintf("run %d on #%d", count, number), func() bool {
		rows := j.runsOn(number)
		if len(rows) >= count {
			newest = rows[0]
		}
		return newest.ID != "" && newest.State.Over()
	})
	if newest.State != run.Done {
		j.t.Fatalf("the run is %s: %s", newest.State, cmp.Or(newest.Reason, newest.Diagnosis))
	}
	return newest
}

func (j *journey) waitForCheck(commit, name, want string) {
	j.t.Helper()
	var got string
	j.wait("the check "+name, func() bool {
		got = j.maintainer.conclusion(commit, name)
		return got != ""
	})
	same(j.t, "the check "+name, got, want)
}
