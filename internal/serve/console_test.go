package serve_test

import (
	"net"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

func TestConsoleStartsAndSteersAFix(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", FreeAddress(t))
	Must(t, err)
	files := Sample(standin.Files{".huginn/config.yml": Quick + "protected: [ranges.py]\n", "logo.ico": "\x00old"})
	fix := Honest(standin.Script{"implement": {Write("ranges.py", Fixed()), Shell(`printf '\0new' > logo.ico`), Finish()}})
	w := Start(t, files, fix, Env{"HUGINN_CONSOLE_LISTEN": taken.Addr().String(), "DISPLAY": "", "WAYLAND_DISPLAY": ""})
	_, said, code := w.Run("", nil, "console")
	if code == 0 || !strings.Contains(said, "HUGINN_CONSOLE_LISTEN") {
		t.Fatalf("with a stranger on its port, the command gave %d: %s", code, said)
	}
	Must(t, taken.Close())
	b := browsertest.New(t)
	w.Wait("the console", func() bool { return strings.Contains(w.Log(), "the console is up") })
	printed, _, _ := w.Run("", nil, "tray")
	address := strings.TrimSpace(strings.TrimPrefix(printed, "The console is at "))
	b.Open(address)

	const title = `clamp <script>alert(1)</script> & <b>more</b>`
	w.OpenIssue(standin.Stranger, title, "clamp(9, 0, 5) gives 9.")
	b.Press(".heading .primary")
	b.Fill("repo", "example/ranges", "number", "7")
	b.Press("dialog .primary")
	b.Sees("dialog .problem", "has no issue or pull request 7")
	b.Fill("number", "1")
	b.Press("dialog .primary")
	b.Sees("h1", title)

	b.Sees(".wait", "ranges.py, which is protected")
	b.Press(".tabs a:nth-child(3)")
	name, content := b.Download(`[data-path="ranges.py"] .download`)
	if name != "ranges.py" || content != Fixed() {
		t.Errorf("the download is %s: %q", name, content)
	}
	b.Press(`[data-path="ranges.py"] .reject`)
	b.Press("dialog .primary")
	b.Sees(".state", "Cancelled")
	w.Ends(1, run.Cancelled)
	if strings.Contains(w.Git("show", "huginn/issue-1:ranges.py"), "min(") {
		t.Fatal("the rejected change was pushed")
	}

	b.Press("button.retry")
	b.Press(`[data-path="ranges.py"] .accept`)
	b.Sees(".state", "Done")
	w.Proven(1)
	_, patch := b.Download(".changes .toolbar button")
	if !strings.Contains(patch, "+    return min(") || !strings.Contains(patch, "+def test_upper") || !strings.Contains(patch, "GIT binary patch") {
		t.Errorf("the patch is %q", patch)
	}
	b.Press(".tabs a:nth-child(4)")
	b.Sees(".verdict", "test_upper.py::test_upper")

	w.Exec(`INSERT INTO skills (repo, repo_name, name, description, body, source) VALUES ('1', 'a/b', 'clamp-it', 'Use it.', 'Clamp.', '#2')`)
	b.Press(`.top a[href="#/memory"]`)
	b.Press(".skill .delete")
	b.Press("dialog .primary")
	b.Sees("main", "No skills")
	left := w.Count(`SELECT count(*) FROM skills`)
	if left != 0 {
		t.Errorf("%d skills are left", left)
	}
	_, token, _ := strings.Cut(address, "#token=")
	if strings.Contains(w.Log(), token) {
		t.Error("the token is in the log")
	}
}
