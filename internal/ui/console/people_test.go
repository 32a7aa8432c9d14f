package console

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

func TestTwoPeopleInTheirBrowsers(t *testing.T) {
	tm := newTeam(t, time.Millisecond)
	first, second := browsertest.New(t), browsertest.New(t)
	lacks := func(b browsertest.Browser, word string) {
		t.Helper()
		b.Is("the page lacks "+word, `!/`+word+`|clone/.test(document.documentElement.textContent)`)
	}

	t.Log("declining, an answer that this tab did not ask for, and another's token sign nobody in")
	first.Open(tm.home + "#/runs/" + tm.shop.waiting + "/transcript")
	first.Press(".github button")
	first.Press("#decline")
	first.Sees(".problem", "did not authorise")
	second.Open(tm.home + "callback?state=other&code=" + tm.authorise(standin.Maintainer).Code)
	second.Sees(".problem", "not begun in this tab")
	second.Visit("#token=" + tm.signIn(standin.Maintainer))
	second.Sees(".problem", "not the operator's")

	t.Log("each signs in, and a link leads to its run")
	first.Press(".github button")
	first.Press("#" + standin.Maintainer)
	first.Sees(".reply", "words about shop")
	first.Sees(".who", standin.Maintainer)
	second.Press(".github button")
	second.Press("#" + standin.Colleague)
	second.Sees(".run-row", "waiting in vault")

	for b, own := range map[browsertest.Browser][2]place{first: {tm.shop, tm.vault}, second: {tm.vault, tm.shop}} {
		own, other := own[0], own[1]
		for _, page := range [][3]string{{"memory", ".fact", own.word}, {"scorecard", ".groups", own.word}, {"runs", "[name=by-repo]", own.word}} {
			b.Visit("#/" + page[0])
			b.Sees(chromedp.CSS(page[1]), page[2])
			lacks(b, other.word)
		}
		for _, id := range []string{other.waiting, tm.clone.waiting} {
			for _, tab := range []string{"timeline", "transcript", "changes", "proof"} {
				b.Visit("#/runs/" + id + "/" + tab)
				b.Sees("main", "you have no access")
				lacks(b, other.word)
				b.Visit("#/runs")
				b.Sees(".run-row", own.word)
			}
		}
	}

	t.Log("a new run appears live, for those who may see it")
	tm.start(tm.vault, 20, "news in vault")
	tm.start(tm.shop, 20, "news in shop")
	first.Sees(".run-row", "news in shop")
	second.Sees(".run-row", "news in vault")
	lacks(first, "vault")
	lacks(second, "shop")

	t.Log("an open page follows a person's rights")
	asking := tm.start(tm.shop, 21, "asking in shop", run.Entered{Stage: "plan", Count: 1}, run.Asked{Questions: []string{"Which?"}})
	first.Visit("#/runs/" + asking)
	first.Sees(".say", "Answer")
	tm.shop.SetAccess(standin.Maintainer, "read")
	first.Sees(".wait", "Only someone with write access")
	first.Is("a reader has no buttons", `!document.querySelector("main button")`)
	tm.vault.SetAccess(standin.Maintainer, "read")
	tm.shop.SetAccess(standin.Maintainer, "none")
	first.Sees("main", "you have no access")
	lacks(first, "shop")
	tm.vault.SetAccess(standin.Maintainer, "none")
	first.Press(".github button")
	first.Press("#" + standin.Maintainer)
	first.Sees(".problem", "none of the repositories")

	t.Log("signing out ends the other tabs")
	tab := second.NewTab()
	tab.Open(tm.home + "#/memory")
	tab.Sees(".fact", "vault")
	tab.Press("button.leave")
	second.Sees("h1", "Sign in")
	lacks(second, "vault")
}
