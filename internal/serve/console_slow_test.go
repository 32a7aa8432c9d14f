//go:build slow

package serve_test

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

const markdownReport = "## What happens\n\n`clamp` ignores its **upper** bound:\n\n```python\n>>> clamp(9, 0, 5)  # `high` is 5\n9\n```\n\n" +
	"| Call | Expected |\n|---|---|\n| `clamp(9, 0, 5)` | 5 |\n\n- [x] It happens on [the latest version](https://example.com/)\n"

// With -artifacts, this keeps a picture of each of the console's pages.
func TestATeamCountersignsAFixInTheConsole(t *testing.T) {
	t.Parallel()
	files := Sample(standin.Files{".huginn/config.yml": Quick + "protected: [ranges.py]\ncountersign: true\n"})
	w := New(t, files, Honest(nil), nil)
	web := Env{"HUGINN_LISTEN": FreeAddress(t), "HUGINN_CONSOLE_LISTEN": FreeAddress(t)}
	consoles := []string{w.Env["HUGINN_CONSOLE_LISTEN"], web["HUGINN_CONSOLE_LISTEN"]}
	var turn, up atomic.Int64
	proxy := httptest.NewTLSServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: consoles[len(consoles)-1-int(turn.Add(1)%up.Load())]})
		r.Out.Host = r.In.Host
	}})
	t.Cleanup(proxy.Close)
	home := strings.Replace(proxy.URL, "127.0.0.1", "huginn.test", 1)
	w.Env["HUGINN_CONSOLE_URL"] = home
	w.Env["HUGINN_GITHUB_CLIENT_ID"], w.Env["HUGINN_GITHUB_CLIENT_SECRET"] = standin.ClientID, standin.ClientSecret
	w.Hub.AllowCallback(home + "/callback")
	started := func(count int) {
		w.Wait("the console", func() bool { return strings.Count(w.Log(), "the console is up") == count })
	}

	t.Log("with only a web process, a person starts a run, which is queued")
	webProcess := w.Serve(web, "--role", "web")
	started(1)
	up.Store(1)
	w.OpenIssue(standin.Stranger, "clamp ignores its upper bound", markdownReport)
	first, second := browsertest.New(t), browsertest.New(t)
	first.Open(home)
	first.Sees(".github", "Sign in with GitHub")
	first.Picture("sign-in")
	first.Press(".github button")
	first.Press("#" + standin.Maintainer)
	first.Press(".heading .primary")
	first.Fill("repo", "example/ranges", "number", "1")
	first.Picture("start")
	first.Press("dialog .primary")
	first.Sees(".state", "Queued")
	first.Sees(".wait", "No worker is running")
	first.Picture("queued")

	t.Log("the session outlasts a restart, and holds in two processes")
	Must(t, webProcess.End(syscall.SIGTERM))
	w.Serve(web, "--role", "web")
	w.Service = w.Serve(nil)
	started(3)
	up.Store(2)
	first.Sees(".wait", "ranges.py, which is protected")
	first.Sees(".stages", "Running the proof")
	first.Picture("timeline")
	first.Press(".wait .accept")
	first.Sees(".wait", "Approved by maintainer: 1 of 2")

	t.Log("a second writer follows the status comment's link, and countersigns")
	rows, err := w.DB.Ledger.Runs(t.Context(), 1)
	Must(t, err)
	link := home + "/#/runs/" + rows[0].ID
	w.Wait("the status comment's link", func() bool { return strings.Contains(w.Shown(1).Text(), "`]("+link+")") })
	second.Open(link)
	second.Press(".github button")
	second.Press("#" + standin.Colleague)
	second.Sees(`[data-path="ranges.py"]`, "min(")
	second.Picture("changes")
	second.Press(".wait .accept")
	second.Sees(".toast", "Accepted")
	second.Picture("toast")
	first.Sees(".state", "Done")
	w.Proven(1)
	first.Sees(".timeline", "maintainer accepted")
	first.Sees(".timeline", "colleague accepted")

	w.Comment(1, standin.Maintainer, "@huginn remember Bounds are `inclusive` at both ends.")
	w.Wait("the fact", func() bool { return w.Count(`SELECT count(*) FROM facts`) > 0 })
	pages := [][3]string{
		{"done", "#/runs/" + rows[0].ID, ".post table"},
		{"transcript", "#/runs/" + rows[0].ID + "/transcript?q=upper+bound", ".matches"},
		{"proof", "#/runs/" + rows[0].ID + "/proof", ".verdict"},
		{"memory", "#/memory", ".fact"},
		{"scorecard", "#/scorecard", ".tile"},
		{"runs", "#/runs?q=%232", ".run-row"},
		{"hidden", "#/runs/nobody", ".empty"},
	}
	for screen, size := range map[string][2]int64{"": {1280, 860}, "-phone": {375, 760}} {
		browsertest.Do(first, chromedp.EmulateViewport(size[0], size[1]))
		for _, page := range pages {
			first.Visit(page[1])
			first.Sees(chromedp.CSS(page[2]), "")
			first.Is(page[0]+" fits", `document.documentElement.scrollWidth <= innerWidth`)
			first.Picture(page[0] + screen)
		}
	}
	lacks(t, w.Log(), standin.ClientSecret, "huginn-session-")
}
