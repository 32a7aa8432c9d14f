package console

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

const written = "## Steps\n\n```js\nconst a = `x`;\n```\n\n[bad](javascript:alert(1)) [good](https://example.com/) ![pixel](https://example.com/a.png) " + markup

// places says where the bar at the bottom and each control are.
const places = `JSON.stringify([...document.querySelectorAll(".bottom, button")].map((element) => element.getBoundingClientRect()))`

// inBar holds if the message lies within the bar, which has a place of its own below the page.
const inBar = `(() => {
	const [page, bar, message] = ["main", ".bottom", ".toasts"].map((name) => document.querySelector(name).getBoundingClientRect());
	return message.height > 0 && message.top >= bar.top && message.bottom <= bar.bottom && page.bottom <= bar.top + 1;
})()`

func TestReadingSearchingAndAnswering(t *testing.T) {
	r, b := newRig(t), browsertest.New(t)
	task := scoretest.Task(7)
	task.Posts = []run.Post{{Author: "ann", Text: written}}
	id, err := r.Store.Journals.Start(t.Context(), run.NewID(), task, nil)
	must(t, err)
	r.play(id, slices.Concat(scoretest.Prepared(t, "small"), scoretest.Stage("reproduce", ""), scoretest.Events{
		run.Entered{Stage: "plan", Count: 1},
		run.Said{Message: agent.Message{Role: agent.RoleAssistant, Text: written, Calls: []agent.Call{{ID: "a", Tool: "search", Arguments: "{}"}}}},
		run.Said{Message: agent.Message{Role: agent.RoleTool, CallID: "a", Text: strings.Repeat("line\n", 500) + "the Needle"}},
	})...)
	r.begin("in a clone")
	b.Open(r.url + "/#token=" + secret)

	t.Log("the list is filtered by repository and by loop, and says who waits for a worker")
	b.Sees(".run-row", "in a clone")
	b.Sees("[name=by-repo]", "acme/shop")
	b.Fill("by-repo", "acme/shop")
	b.Until(`document.querySelectorAll(".run-row").length === 1`)
	b.Sees(".run-row", "waits for a worker")
	b.Press(".chips a:nth-child(4)")
	b.Until(`location.hash === "#/runs?state=queued&repo=acme%2Fshop" && document.querySelector("[aria-current][href*=queued]") !== null`)
	b.Sees("[name=by-loop]", "fix")
	b.Fill("by-loop", "fix")
	b.Until(`location.hash.endsWith("&loop=fix")`)
	b.Press(".run-row")
	b.Sees(".stages .good", "Writing a test that fails")
	b.Sees(".stages .upcoming", "Reviewing the change")
	b.Is("nothing spins, and no state says Running", `!document.querySelector(".spin") && document.querySelector(".state").innerText === "Queued"`)

	t.Log("reports, replies and questions are Markdown")
	rendered := func(within chromedp.CSS) {
		t.Helper()
		b.Sees(within+" h3", "Steps")
		b.Sees(within+" pre", "const a = `x`;")
		b.Sees(within, markup)
		b.Is("only safe links are links", `[...document.querySelectorAll(".markdown a")].every((a) => a.href.startsWith("https://example.com/"))`)
		b.Is("nothing is loaded or run", `!document.querySelector("main img, main b") && document.title !== "ran"`)
	}
	rendered(".post")
	b.Fill("text", "Half an ans")
	r.play(id, run.Asked{Questions: []string{written}})
	rendered(".questions")
	b.Press(".tabs a:nth-child(2)")
	rendered(".reply")

	t.Log("a search reaches what the page has not loaded, and leads there")
	b.Press(".find input")
	browsertest.Do(b, chromedp.KeyEvent("needle"))
	b.Sees(".matches mark", "Needle")
	b.Press(".find .next")
	b.Sees(".step .output mark.found", "Needle")

	t.Log("a half-typed answer survives a new question, a change of tab and a reload, until it is sent")
	const typed = `document.querySelector("[name=text]")?.value`
	b.Is("the draft is there", typed+` === "Half an ans"`)
	browsertest.Do(b, chromedp.Reload())
	b.Until(typed + ` === "Half an ans"`)
	b.Press(".say button")
	b.Sees(".toast", "Sent.")
	b.Until(typed + ` === "" && !Object.keys(sessionStorage).some((key) => key.startsWith("draft"))`)
	talk := r.hear(id, 1).Talk
	if talk[len(talk)-1].Post.Text != "Half an ans" {
		t.Errorf("the run was told %+v", talk)
	}

	t.Log("a message, however long, covers nothing and moves nothing")
	b.Visit("#/scorecard")
	b.Sees("h1", "Scorecard")
	for _, width := range []int64{375, 1280} {
		browsertest.Do(b, chromedp.EmulateViewport(width, 700))
		browsertest.Do(b, chromedp.Evaluate[string](`document.querySelector(".toast")?.remove(); window.before = `+places+`;
			import("./dom.js").then(({toast}) => toast("A long message. ".repeat(40), "bad")); ""`))
		b.Sees(".toast", "A long message.")
		b.Is("the message keeps to its bar", inBar+` && window.before === `+places)
	}

	t.Log("memory finds a fact by its id")
	for id, repo := range map[string]string{"aaaa1111": "/first", "bbbb2222": "/second"} {
		must(t, r.Store.Knowledge.Remember(t.Context(), store.Repo{Key: repo, Name: repo}, store.Fact{ID: id, Kind: store.ToldFact, Text: "In " + repo}))
	}
	b.Visit("#/memory")
	b.Sees(".fact", "aaaa1111")
	b.Press("input[type=search]")
	browsertest.Do(b, chromedp.KeyEvent("bbbb2222"))
	b.Sees(".fact", "In /second")

	t.Log("the operator's signing out ends the other tabs too")
	tab := b.NewTab()
	tab.Open(r.url)
	tab.Sees(".run-row", "in a clone")
	tab.Press("button.leave")
	b.Sees("h1", "Sign in")
}
