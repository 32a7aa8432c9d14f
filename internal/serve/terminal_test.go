package serve_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	said, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	return strings.TrimSpace(string(said))
}

func TestFixVerifyAndReviewInAClone(t *testing.T) {
	t.Parallel()
	w, clone := New(t, Sample(nil), Honest(nil), nil), t.TempDir()
	git(t, clone, "clone", "--depth=1", "file://"+w.Dir, ".")
	Must(t, os.WriteFile(filepath.Join(clone, "README.md"), []byte("unsaved\n"), 0o644))
	printed, progress, code := w.Run(clone, nil, "fix", "--json", "clamp lets large values through")
	var outcome struct{ State, Branch string }
	err := json.Unmarshal([]byte(printed), &outcome)
	if err != nil || code != 0 || outcome.State != "done" {
		t.Fatalf("exit %d, %v: %s%s", code, err, printed, progress)
	}
	holds(t, progress, "uncommitted changes are left out", "Phase 1 of 1")
	same(t, "the work tree", git(t, clone, "status", "--short", "--branch"), "## trunk...origin/trunk\n M README.md")

	for head, want := range map[string]string{outcome.Branch: "proven", outcome.Branch + "~": "not_reproduced"} {
		printed, _, code = w.Run(clone, bare, "verify", "--base", "trunk", "--head", head, "--json")
		holds(t, printed, `"verdict": "`+want+`"`)
		same(t, "success", code == 0, want == "proven")
	}
	_, _, code = w.Run(clone, bare, "verify", "--base", "trunk", "--head", outcome.Branch+"~", "--accept", "not_reproduced")
	same(t, "the exit code for an accepted verdict", code, 0)

	w.Model.Answer(script{"review": {Findings(finding("P1", "ranges.py", 2, "Swapped \u00e9 bounds", ""))}}.Play)
	for format, want := range map[string]string{"text": "ranges.py:2: P1 Swapped", "json": `"severity": "P1"`, "sarif": `"startLine": 2`} {
		printed, _, code = w.Run(clone, nil, "review", "--base", "trunk", "--head", outcome.Branch, "--format", format)
		holds(t, printed, want)
		same(t, "the exit code", code, 1)
	}
	turns := w.Model.Turns("review")
	holds(t, turns[len(turns)-1].Text(), "the commit messages", "Huginn-Phase: 1/1")

	w.Model.Answer(script{"reproduce": {Call("ask", `{"questions": ["Which \u001b[2Jbound?"]}`)}}.Play)
	printed, progress, code = w.Run(clone, nil, "fix", "it is wrong")
	holds(t, printed, "is failed", "nobody is at the terminal")
	lacks(t, printed+progress, "\x1b")
	same(t, "the exit code", code, 1)
}

func TestAReviewOfUncommittedWorkIsNoPass(t *testing.T) {
	t.Parallel()
	s := newChatUser(t, nil)
	s.Model.Answer(script{}.Play)
	s.save("ranges.py", Fixed())
	for format, want := range map[string][]string{
		"text":  {"ranges.py: not committed", "Nothing was reviewed."},
		"sarif": {`"executionSuccessful": false`, `"ruleId": "unread"`},
	} {
		printed, _, code := s.Run(s.clone, nil, "review", "--base", "origin/trunk", "--format", format)
		holds(t, printed, want...)
		same(t, "the exit code", code, 1)
	}
	git(t, s.clone, "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-qam", "Clamp")
	s.save("more.py", "x = 1\n")
	printed, _, code := s.Run(s.clone, nil, "review", "--base", "origin/trunk")
	holds(t, printed, "more.py: not committed", "incomplete, with 1 file unread")
	same(t, "the exit code", code, 1)
	printed, _, code = s.Run(s.clone, nil, "review", "--base", "origin/trunk", "--head", "HEAD", "--format", "sarif")
	holds(t, printed, `"executionSuccessful": true`)
	same(t, "the exit code for the commit alone", code, 0)
}

func TestAWrongSettingNamesItself(t *testing.T) {
	t.Parallel()
	w := New(t, nil, nil, nil)
	for want, env := range map[string]Env{
		"HUGINN_MODEL (model.name":     {"HUGINN_MODEL": ""},
		"HUGINN_GITHUB_WEBHOOK_SECRET": {"HUGINN_GITHUB_WEBHOOK_SECRET": ""},
		"HUGINN_WORKERS":               {"HUGINN_WORKERS": "many"},
		"HUGINN_DATABASE_URL":          {"HUGINN_DATABASE_URL": "postgres://u:hunter2hunter2@127.0.0.1:1/none"},
		"apt-get install bubblewrap":   {"PATH": t.TempDir(), "HUGINN_SANDBOX_TIER": "bubblewrap"},
	} {
		_, said, code := w.Run("", env, "serve")
		holds(t, said, want)
		lacks(t, said, "hunter2")
		same(t, "the exit code", code, 2)
	}
}

func TestTheDemoRunsOnAPrivateCluster(t *testing.T) {
	t.Parallel()
	printed, said, code := New(t, nil, nil, nil).Run("", Env{"HUGINN_MODEL_URL": ""}, "demo")
	if code != 0 {
		t.Fatal(printed, said)
	}
	holds(t, printed, "recorded, model-written replies", "Fixes #1", "Check huginn/proof: success")
}
