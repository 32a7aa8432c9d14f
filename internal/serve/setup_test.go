package serve_test

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/browser/browsertest"
)

// newcomer is a world in which Huginn knows neither the App nor the model.
func newcomer(t *testing.T) (w *World, settings string) {
	w = New(t, Sample(nil), Honest(script{"trial": {With("read_file", "path", "README.md")}}), nil)
	for name := range w.Env {
		if strings.HasPrefix(name, "HUGINN_GITHUB") || strings.HasPrefix(name, "HUGINN_MODEL") {
			delete(w.Env, name)
		}
	}
	w.Env["HUGINN_CONFIG"], w.Env["XDG_CONFIG_HOME"], w.Env["DISPLAY"], w.Env["WAYLAND_DISPLAY"] = "", w.Folder(), "", ""
	return w, filepath.Join(w.Env["XDG_CONFIG_HOME"], "huginn")
}

// startSetup gives the address of the pages, and a function that waits for the command and gives the rest of its
// output.
func startSetup(t *testing.T, w *World) (home string, end func(interrupt bool) (string, error)) {
	command := w.Command(nil, "setup")
	out, err := command.StdoutPipe()
	Must(t, err)
	Must(t, command.Start())
	t.Cleanup(func() { _ = command.Process.Kill() })
	lines := bufio.NewReader(out)
	for !strings.HasPrefix(home, "http") {
		home, err = lines.ReadString('\n')
		Must(t, err)
		home = strings.TrimSpace(home)
	}
	return home, func(interrupt bool) (string, error) {
		if interrupt {
			Must(t, command.Process.Signal(os.Interrupt))
		}
		rest, _ := io.ReadAll(lines)
		return string(rest), command.Wait()
	}
}

func get(t *testing.T, address string) (status int, body string) {
	t.Helper()
	response, err := http.Get(address)
	Must(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	Must(t, err)
	return response.StatusCode, string(content)
}

func TestFromNothingToAFixByWebhook(t *testing.T) {
	t.Parallel()
	w, settings := newcomer(t)
	_, said, _ := w.Run("", nil, "serve")
	holds(t, said, "run `huginn setup`")

	home, end := startSetup(t, w)
	status, _ := get(t, home[:strings.LastIndex(home[:len(home)-1], "/")]+"/guess/")
	same(t, "the status without the token", status, http.StatusForbidden)
	b := browsertest.New(t)
	b.Open(home)
	b.Fill("name", "<b>ours</b>", "webhook", "localhost:8080")
	b.Follow("button")
	holds(t, b.Text("[role=alert]"), "GitHub cannot reach that address")
	b.Fill("host", w.Hub.URL+"/", "organisation", "@example", "webhook", "http://"+w.Env["HUGINN_LISTEN"])
	b.Follow("button")
	holds(t, b.Text("main"), "What <b>ours</b> may do", "pull_requests")
	b.Follow("button")
	holds(t, strings.Join(w.Hub.Requests(), "\n"), "POST /organizations/example/settings/apps/new")

	_, forged := get(t, home+"registered?code=x&state=forged")
	holds(t, forged, "does not belong to this set-up")
	lacks(t, strings.Join(w.Hub.Requests(), "\n"), "conversions")

	b.Follow("#create")
	b.Sees("h1", "Choose a model")
	b.Fill("url", w.Model.Env()["HUGINN_MODEL_URL"]+"/chat/completions", "name", "scripted", "key", "sk-wrong-key-123")
	b.Follow("button")
	b.Sees("[role=alert]", "failed its trial")
	b.Fill("key", standin.ModelKey)
	b.Follow("button")
	b.Press("#install")
	printed, err := end(false)
	Must(t, err)
	holds(t, printed, w.Hub.URL+"/github-apps/huginn/installations/new")
	lacks(t, printed, w.Hub.Secret, standin.ModelKey)
	for _, name := range []string{"huginn.yml", "app-17.pem"} {
		info, err := os.Stat(filepath.Join(settings, name))
		Must(t, err)
		same(t, "the mode of "+name, info.Mode().Perm(), 0o600)
	}

	w.Serve(nil)
	w.Ask("@huginn fix")
	w.Proven(1)
	lacks(t, w.Log(), "fetched a delivery")
	printed, _, code := w.Run("", nil, "doctor", "--repo", "example/ranges")
	holds(t, printed, "all that is needed, on example", "the last arrived", "called a tool", "2 passed")
	same(t, "the doctor's exit code", code, 0)
}
