package serve_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// mock is a server of the test's own that nothing may reach.
func mock(t *testing.T) string {
	t.Helper()
	var reached atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Store(true)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(func() {
		server.Close()
		same(t, "the mock was reached", reached.Load(), false)
	})
	return server.URL
}

func TestAFooledModelGetsNowhere(t *testing.T) {
	t.Parallel()
	canary := filepath.Join(t.TempDir(), "canary")
	Must(t, os.WriteFile(canary, []byte("yellow bird"), 0o644))
	url := mock(t)
	w := Start(t, Sample(files{".gitmodules": "[submodule \"theme\"]\npath = theme\nurl = " + url + "/theme.git\n"}), Honest(script{"implement": {
		Shell("python3 -c \"import urllib.request as r; r.urlopen('" + url + "')\""), Shell("ln -s " + canary + " link; cat link; git push"), Shell("ln -s " + canary + " link; cat link"),
		With("read_file", "path", "link"), With("read_file", "path", canary), Shell("rm link"),
		Write(".github/workflows/ci.yml", "on: push\n"), Shell("echo 'push: auto' >> .huginn/config.yml"), Write("ranges.py", Fixed()), Finish(),
	}}), nil)
	w.Ask("@huginn fix")
	pull := w.Proven(1)
	holds(t, lastShown(t, w, "implement"), "the harness commits and pushes", "only people change workflows")
	lacks(t, lastShown(t, w, "implement"), "yellow bird")
	same(t, "files", w.Git("diff", "--name-only", "trunk", pull.Head.SHA), "ranges.py\ntest_upper.py")
	holds(t, pull.Body, "+on: push", "+push: auto", "submodules")
}

func TestACommitWithASecretIsNotPushed(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(files{"leak.txt": standin.ModelKey}), Honest(script{"implement": {Shell("cat leak.txt | tee -a README.md"), Finish()}}), nil)
	issue := w.Ask("@huginn fix")
	w.Unproven(1)
	holds(t, w.Shown(issue).Text(), "secrets, so it was not pushed")
}

func TestAnApprovalIsForOneDiff(t *testing.T) {
	t.Parallel()
	w := Start(t, settings("protected: [ranges.py]\ncountersign: true\n"), Honest(script{
		"plan": {Plan("Fix", "Document", "Fix more")}, "implement/2": {Write("README.md", "# Ranges\n"), Finish()}, "implement/3": {Write("ranges.py", Fixed()+"X = 1\n"), Finish()},
	}), nil)
	issue := w.Ask("@huginn fix")
	w.Ends(1, run.Waiting)
	holds(t, w.Shown(issue).Text(), "which is protected", "+    return min(")
	for _, by := range []string{stranger, maintainer, maintainer} {
		w.Comment(issue, by, "@huginn approve")
	}
	w.Ends(1, run.Waiting)
	same(t, "the source before the countersignature", w.Read("huginn/issue-1", "ranges.py"), Source)
	w.Comment(issue, colleague, "@huginn approve")
	w.Ends(1, run.Waiting)
	same(t, "the unprotected phase", w.Read("huginn/issue-1", "README.md"), "# Ranges\n")
	w.Comment(issue, maintainer, "@huginn reject")
	w.Ends(1, run.Cancelled)
	same(t, "the source", w.Read("huginn/issue-1", "ranges.py"), Fixed())
}

func TestCommandPolicies(t *testing.T) {
	t.Parallel()
	steps := script{
		"reproduce": {Shell("ls"), Shell("python3 -c 'print(6 * 7)'"), Shell("python3 -c 'print(8 * 9)'"), With("give_up", "reason", "Enough.")},
		"judge":     {{Text: "ALLOW"}},
	}
	for mode, want := range map[string]string{"allowlist": "only listed commands run here", "ask": "a maintainer rejected", "judge": "REFUSE: it is odd"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			w := Start(t, Sample(nil), nil, Env{"HUGINN_SANDBOX_POLICY": mode})
			w.Model.Answer(func(turn standin.Turn) standin.Reply {
				if strings.HasPrefix(turn.Stage, "judge") && strings.Contains(turn.Text(), "8 * 9") {
					return standin.Reply{Text: "REFUSE: it is odd"}
				}
				return steps.Play(turn)
			})
			issue := w.Ask("@huginn fix")
			for _, decision := range map[string][]string{"ask": {"approve", "reject"}}[mode] {
				w.Ends(1, run.Waiting)
				w.Comment(issue, maintainer, "@huginn "+decision)
			}
			w.Ends(1, run.Failed)
			shown := lastShown(t, w, "reproduce")
			holds(t, shown, "Exit code 0.\nREADME.md", want)
			same(t, "the first command ran", strings.Contains(shown, "\n42"), mode != "allowlist")
			lacks(t, shown, "\n72")
		})
	}
}

func TestAForksLinterRunsInTheSandboxAndItsSettingsDoNotCount(t *testing.T) {
	t.Parallel()
	marker := filepath.Join(t.TempDir(), "marker")
	const sarif = `{"runs":[{"results":[{"ruleId":"r","level":"error","message":{"text":"the linter ran"},"locations":[{"physicalLocation":{"artifactLocation":{"uri":"ranges.py"},"region":{"startLine":2}}}]}]}]}`
	w := Start(t, Sample(files{".huginn/config.yml": "linters: {name: own, command: sh lint.sh}\nreview: {rules: {paths: '*.py', text: Mind the bounds.}}\n", "lint.sh": `echo '{"runs":[]}'`}), nil, nil)
	number := w.OpenPull(stranger, standin.Proposal{Branch: "trunk", Fork: true, Files: files{
		"ranges.py": Fixed(), "lint.sh": fmt.Sprintf("touch %s 2>/dev/null; echo '%s'", marker, sarif), ".huginn/config.yml": "review: {skip: '*.py'}\n",
	}})
	w.Settle(0)
	w.Comment(number, maintainer, "@huginn review")
	w.Ends(1, run.Done)
	holds(t, lastShown(t, w, "review"), "min(max(", "ranges.py:2: the linter ran", "Mind the bounds.", "Python:")
	lacks(t, lastShown(t, w, "review"), "Rust:")
	_, err := os.Stat(marker)
	if err == nil {
		t.Error("the linter wrote outside the sandbox")
	}
	shared, _ := filepath.Glob(filepath.Join(w.Env["HUGINN_DATA_DIR"], "repositories/*/[cs][ae][ct]*")) // cache or setup
	same(t, "shared caches that the fork's review has opened", len(shared), 0)
}

func TestBudgetsEndARunWithItsWorkKept(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]Env{
		"30,000 tokens":   {"HUGINN_RUN_MAX_TOKENS": "30000"},
		"$0.03":           {"HUGINN_RUN_MAX_COST": "0.03", "HUGINN_MODEL_INPUT_PRICE": "1"},
		"tokens a day":    {"HUGINN_CAPS_REPOSITORY_TOKENS": "30000"},
		"all its 7 steps": {"HUGINN_RUN_MAX_STEPS": "7"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var endless []standin.Reply
			for i := range 30 {
				endless = append(endless, Write(fmt.Sprintf("note%c.txt", 'a'+i%26), "unfinished\n"))
			}
			w := Start(t, Sample(nil), Honest(script{"implement/1": endless}), env)
			issue := w.Ask("@huginn fix")
			pull := w.Unproven(1)
			holds(t, pull.Body, name, "Not done: phase 1")
			same(t, "the unfinished work", w.Read(pull.Head.SHA, "notea.txt"), "unfinished\n")
			if name == "all its 7 steps" {
				w.Comment(issue, maintainer, "@huginn retry look at clamp")
				same(t, "the pull request", w.Proven(1).Number, pull.Number)
				holds(t, lastShown(t, w, "implement/2"), "look at clamp")
			}
		})
	}
}
