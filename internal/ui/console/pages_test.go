package console

import (
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

// hear waits for the page's next word to a run.
func (r *rig) hear(id string, count int) *run.Run {
	r.t.Helper()
	for began := time.Now(); time.Since(began) < 3*time.Minute; time.Sleep(20 * time.Millisecond) {
		state := r.play(id)
		if state.Heard >= count {
			return state
		}
	}
	r.t.Fatal("the run heard nothing")
	return nil
}

// The steps share one browser, on a phone's screen, and only use its keyboard.
func TestPages(t *testing.T) {
	r, b := newRig(t), browsertest.New(t)
	browsertest.Do(b, chromedp.EmulateViewport(375, 700))
	sound := func() {
		t.Helper()
		b.Is("text stays text", `!document.querySelector("main b, main img") && document.title !== "ran"`)
		b.Is("the page fits", `document.documentElement.scrollWidth <= 375`)
	}

	b.Open(r.url + "/#token=wrong")
	b.Sees(".problem", "not the console's")
	b.Fill("token", secret)
	b.Press(".sign-in button")
	b.Sees("main", "No runs yet")
	b.Sees(".live[data-state=live]", "")

	long := strings.Repeat("x", 900) + " the end"
	id := r.begin(markup,
		run.Said{Message: agent.Message{Role: agent.RoleAssistant, Text: markup, Calls: []agent.Call{{ID: "a", Tool: "run_command", Arguments: `{"command": "ls"}`}}}})
	b.Sees(".run-row", markup)
	sound()
	b.Press(".run-row")
	b.Sees("aside", markup)
	sound()

	t.Log("a transcript grows, and a long result is read when it is opened")
	b.Press(".tabs a:nth-child(2)")
	b.Sees(".reply", markup)
	b.Press(".step.call summary")
	b.Sees(".step dd", "ls")
	r.play(id, run.Said{Message: agent.Message{Role: agent.RoleTool, CallID: "a", Text: long, Refused: true}})
	b.Sees(".step .output", long)
	b.Sees(".step summary", "refused")
	sound()

	t.Log("held files are downloaded, accepted and rejected one by one")
	r.play(id, heldWrites())
	b.Sees(".wait", "work tree")
	b.Press(".tabs a:nth-child(3)")
	b.Sees(".added", "‹U+202E›"+markup)
	b.Sees(".diff .keyword", "return")
	b.Sees(".removed mark", "1")
	sound()
	name, content := b.Download(`[data-path="cart.py"] .download`)
	if name != "cart.py" || content != string(heldWrites().Writes[0].Content) {
		t.Errorf("the download is %s: %q", name, content)
	}
	b.Press(`[data-path="cart.py"] .accept`)
	r.hear(id, 1)
	b.Sees(`[data-path="cart.py"] .pill`, "Accepted")
	b.Press(`[data-path="run.sh"] .reject`)
	r.hear(id, 2)
	b.Sees(`[data-path="run.sh"] .pill`, "Rejected")
	b.Press(".wait .accept")
	got := r.hear(id, 3).Entry.Verdicts
	if len(got) != 3 || !got["cart.py"] || got["run.sh"] || !got["old.txt"] {
		t.Errorf("the verdicts are %v", got)
	}

	t.Log("an answer that is being typed outlasts an update")
	r.play(id, run.Asked{Questions: []string{markup}})
	b.Sees(".questions li", markup)
	b.Fill("text", "The second.")
	must(t, r.Store.Inbox.Tell(t.Context(), id, "test", run.Input{Dismiss: "nothing"}))
	r.play(id, run.Spent{Usage: agent.Usage{Prompt: 77}})
	b.Sees(".run-head .spend", "77 tokens")
	b.Press(".say button")
	talk := r.hear(id, 5).Talk
	if talk[len(talk)-1].Post.Text != "The second." {
		t.Errorf("the run was told %+v", talk)
	}

	t.Log("what needs two writers can only be rejected")
	r.play(id, run.Proved{Proof: proof.Proof{Verdict: proof.Unproven, Reason: markup, Runs: []proof.Run{{What: "whole suite", Command: long}}}}, run.ApprovalRequest{Command: "make", Approvals: 2})
	b.Sees(".wait", "2 different writers")
	b.Is("there is no Accept", `!document.querySelector(".accept")`)
	b.Press(".tabs a:nth-child(4)")
	b.Sees(".verdict", markup)
	sound()
	b.Press("button.stop")
	b.Press("dialog .primary")
	halt := r.hear(id, 6).Halt
	if halt == nil || halt.Cause != run.Stopped {
		t.Errorf("the halt is %v", halt)
	}
	r.play(id, run.Concluded{State: run.Cancelled})
	b.Sees(".state", "Cancelled")

	t.Log("a fact is deleted")
	repo := store.RepoOf(run.Repo{Name: "/home/ann/my shop"})
	must(t, r.Store.Knowledge.Remember(t.Context(), repo, store.Fact{ID: "fact", Kind: store.ToldFact, Text: markup}))
	b.Visit("#/memory")
	b.Sees(".fact", markup)
	sound()
	b.Press(".fact .delete")
	b.Press("dialog .primary")
	b.Sees("main", "No facts")
	known := get[Knowledge](r, "/memory?repo="+url.QueryEscape(repo.Key))
	if len(known.Facts) != 0 {
		t.Errorf("still known: %v", known.Facts)
	}

	t.Log("the scorecard counts runs as they end, and narrows to one repository")
	b.Visit("#/scorecard")
	b.Sees(".tile", "0 done")
	for _, parts := range [][]scoretest.Events{{scoretest.Prove(), scoretest.End(run.Completed)}, {scoretest.Prove("broken"), scoretest.End(run.Unproven)}} {
		ended, err := r.Store.Journals.Start(t.Context(), run.NewID(), run.Task{Loop: "fix", Repo: run.Repo{Name: markup}}, nil)
		must(t, err)
		r.play(ended, slices.Concat(scoretest.Prepared(t, markup), slices.Concat(parts...))...)
	}
	b.Sees(".tile", "1 of 2 attempts")
	b.Sees(".bars", "The change broke something else")
	b.Is("a column is drawn to scale", `document.querySelector(".plot .bad").offsetHeight > 50`)
	b.Press(".groups a")
	b.Sees(".filter", markup)
	b.Is("the cancelled run is left out", `document.querySelector(".tile strong").innerText === "2"`)
	sound()

	t.Log("a ticket signs in, and leaves the address")
	b.Press("button.leave")
	b.Sees("h1", "Sign in")
	ticket, err := r.ticket()
	must(t, err)
	b.Visit("#ticket=" + ticket)
	b.Sees(".run-row", markup)
	b.Is("the ticket is gone", `location.hash === "#/runs"`)

	get[Scorecard](r, "/scorecard?days=1")
	get[Detail](r, "/runs/"+id)
	get[Transcript](r, "/runs/"+id+"/transcript")
	b.Is("nothing came from another host", `performance.getEntriesByType("resource").every(entry => entry.name.startsWith(location.origin))`)
}
