//go:build slow

package serve_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// privateModule makes a repository that needs a private Go module and a private submodule of its organisation.
func privateModule(t *testing.T, implement ...standin.Reply) (w *World, module *standin.Repo) {
	const path = "127.0.0.1/example/bound.git"
	const test = "package limit\n\nimport \"testing\"\n\nfunc TestOf(t *testing.T) {\n\tif Of(9) != 5 {\n\t\tt.Fatal(Of(9))\n\t}\n}\n"
	const source = "package limit\n\nimport \"" + path + "\"\n\nfunc Of(n int) int { return %s(n, bound.Most) }\n"
	const setup = "setup: ['GIT_TRACE_CURL=1 GIT_TRACE_REDACT=0 git ls-remote git@127.0.0.1:example/bound >$HUGINN_DEPS/trace 2>&1; " +
		"env >$HUGINN_DEPS/env', 'GOFLAGS=-mod=mod go mod download all']\n"
	w = New(t, files{
		"go.mod": "module example.com/limit\n\ngo 1.22\n\nrequire " + path + " v1.0.0\n", "limit.go": fmt.Sprintf(source, "max"),
		"same_test.go":       strings.NewReplacer("TestOf", "TestSame", "9", "5").Replace(test),
		".huginn/config.yml": Quick + setup + "bisect: {timeout: 0}\nreview: {check_time: 0}\n",
	}, script{
		"reproduce": {Write("limit_test.go", test), Call("submit_repro", `{"files": ["limit_test.go"], "tests": ["TestOf"]}`)},
		"plan":      {Plan("Take the lower")},
		"implement": append(implement, Write("limit.go", fmt.Sprintf(source, "min")), Finish()),
	}, Env{"GOPROXY": "off"})
	w.Private = true
	module = w.Hub.NewRepo("bound", "main", files{"go.mod": "module " + path + "\n", "bound.go": "package bound\n\nconst Most = 5\n"})
	module.Git("tag", "v1.0.0", "main")
	w.AddSubmodule("docs/units", "git@127.0.0.1:example/bound-units.git", w.Hub.NewRepo("bound-units", "main", files{"units.txt": "metres"}))
	w.AddSubmodule("docs/payroll", "git@127.0.0.1:example/payroll.git", w.Hub.NewRepo("payroll", "main", files{"pay.txt": "wages"}))
	configure(t, w, "repositories: {match: example/ranges, reads: example/Bound*}")
	return w, module
}

func TestAFixNeedsAPrivateModuleWhoseCredentialStaysOutOfTheSandbox(t *testing.T) {
	t.Parallel()
	w, module := privateModule(t, Shell("echo seen $(cat docs/*/*.txt).; env; cat $HUGINN_DEPS/env; grep -i 'header: [ap]' $HUGINN_DEPS/trace"))
	var logins []string
	w.Hub.Intercept(func(out http.ResponseWriter, r *http.Request, serve http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/git/bound.git/") {
			w.Hub.With(func() { logins = append(logins, strings.TrimPrefix(r.Header.Get("Authorization"), "Basic ")) })
		}
		serve.ServeHTTP(out, r)
	})
	w.Service = w.Serve(nil)
	w.Ask("@huginn fix")
	w.Proven(1)
	holds(t, lastShown(t, w, "implement"), "seen metres.", "GIT_CONFIG_COUNT=", "Send header: Accept")
	same(t, "a token that can write to the module", module.Writable(), false)

	// Prompts are masked, so the files are the witness: all that the set-up saw, fetched and traced is among them.
	var secrets []string
	w.Hub.With(func() { secrets = logins })
	same(t, "requests with a login", len(secrets) > 0, true)
	Must(t, filepath.WalkDir(w.Env["HUGINN_DATA_DIR"], func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		for _, secret := range append(w.Hub.Secrets(), secrets...) {
			if strings.Contains(string(content), secret) {
				t.Errorf("%s holds a credential", path)
			}
		}
		return nil
	}))

	// Once it is public, it gets nothing, though the worker has fetched all that it would need.
	w.Hub.With(func() { w.Private = false })
	issue := w.Ask("@huginn fix")
	w.Ends(2, run.Failed)
	holds(t, w.Shown(issue).Text(), "This repository is public, so its set-up gets no private repository")
}
