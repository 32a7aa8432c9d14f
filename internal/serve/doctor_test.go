package serve_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/github/api"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/ui/doctor"
)

// examine runs the doctor, and wants a finding for each of the given "check status remedy".
func examine(t *testing.T, w *World, env Env, repo string, wanted ...string) {
	t.Helper()
	printed, said, code := w.Run("", env, "doctor", "--json", "--repo", repo)
	var findings []doctor.Finding
	err := json.Unmarshal([]byte(printed), &findings)
	if err != nil || code != 1 {
		t.Fatalf("exit %d, %v: %s%s", code, err, printed, said)
	}
	lacks(t, printed, "hunter2")
	for _, want := range wanted {
		parts := strings.SplitN(want, " ", 3)
		if !slices.ContainsFunc(findings, func(f doctor.Finding) bool {
			return f.Check == parts[0] && string(f.Status) == parts[1] && strings.Contains(f.Remedy, parts[2])
		}) {
			t.Errorf("no finding says %q:\n%s", want, printed)
		}
	}
}

// programs makes a folder for PATH that holds only these.
func programs(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		path, err := exec.LookPath(name)
		Must(t, err)
		Must(t, os.Symlink(path, filepath.Join(dir, name)))
	}
	return dir
}

func TestTheDoctorExaminesTheMachine(t *testing.T) {
	t.Parallel()
	w := New(t, nil, nil, nil)
	old := programs(t)
	Must(t, os.WriteFile(filepath.Join(old, "git"), []byte("#!/bin/sh\necho git version 2.34.1\n"), 0o755))
	examine(t, w, Env{
		"PATH": old, "HUGINN_SANDBOX_TIER": "bubblewrap", "HUGINN_DATABASE_URL": "postgres://u:hunter2hunter2@127.0.0.1:1/none",
		"HUGINN_GITHUB_APP_ID": "", "HUGINN_MODEL": "",
	}, "", "database failed check HUGINN_DATABASE_URL", "git failed 2.38", "sandbox failed HUGINN_SANDBOX_TIER", "app failed huginn setup", "model failed the model's name")

	w.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	examine(t, w, Env{"PATH": programs(t, "git"), "HUGINN_SANDBOX_TIER": "none", "HUGINN_MODEL_API_KEY": "sk-hunter2hunter2"}, "",
		"database failed a newer Huginn", "sandbox warning install bubblewrap", "toolchains warning apt-get install", "model failed the key")
}

func TestTheDoctorExaminesTheApp(t *testing.T) {
	t.Parallel()
	w, other := New(t, nil, nil, nil), New(t, nil, nil, nil)
	examine(t, w, Env{"HUGINN_GITHUB_PRIVATE_KEY_FILE": other.Env["HUGINN_GITHUB_PRIVATE_KEY_FILE"]}, "", "app failed belong together", "model failed --jinja")
	examine(t, w, nil, "example/missing", "permissions failed Permissions & events", "deliveries warning @huginn help", "repository failed on which the App is installed")

	needs, err := api.Needs()
	Must(t, err)
	w.Hub.With(func() { w.Hub.App = standin.Grant{Permissions: needs.Permissions, Events: needs.Events} })
	w.Ask("Hello")
	examine(t, w, nil, "", "permissions failed /installations/new", "deliveries failed HUGINN_GITHUB_POLL")
	examine(t, w, Env{"HUGINN_GITHUB_POLL": "10s"}, "", "deliveries warning Start `huginn serve`")

	w.Hub.With(func() { w.Hub.Installed = standin.Grant{Permissions: needs.Permissions, Events: needs.Events[1:]} })
	w.Serve(Env{"HUGINN_GITHUB_WEBHOOK_SECRET": "another"}, "--role", "web")
	w.Ask("Hello")
	examine(t, w, nil, "", "permissions failed can accept that at", "deliveries failed Make them the same")
}

func TestInitWritesWhatItFinds(t *testing.T) {
	t.Parallel()
	w, clone := New(t, standin.Files{"go.mod": "module m\nrequire x v1\n", "a: b/pytest.ini": "", "a: b/test_a.py": "", "web/package.json": `{"devDependencies": {"jest": "*"}}`}, nil, nil), t.TempDir()
	git(t, clone, "clone", w.Dir, ".")
	outside := filepath.Join(t.TempDir(), "precious")
	Must(t, os.Mkdir(filepath.Join(clone, ".huginn"), 0o755))
	Must(t, os.Symlink(outside, filepath.Join(clone, ".huginn/config.schema.json")))
	_, said, code := w.Run(filepath.Join(clone, "web"), Env{"HUGINN_WORKERS": "wrong"}, "init")
	same(t, "the exit code, with "+said, code, 0)
	_, err := os.Stat(outside)
	if err == nil {
		t.Error("init wrote through a link")
	}
	written, err := os.ReadFile(filepath.Join(clone, ".huginn/config.yml"))
	Must(t, err)

	// With every suggestion taken, the file still reads.
	taken := strings.NewReplacer("\n# Huginn", "\n#", "\n# After", "\n#", "\n# ", "\n").Replace(string(written))
	var settings config.Repository
	Must(t, config.Decode("config.yml", []byte(strings.Replace(taken, "\n", "\ncommit: {subject: '{subject}'}\n", 1)), &settings))
	same(t, "the suites", len(settings.Tests), 3)
	same(t, "the second one's folder", settings.Tests[1].Dir, "a: b")
	holds(t, strings.Join(settings.Setup, "\n"), "go mod download", "cd web && npm install")

	_, said, _ = w.Run(clone, nil, "init")
	holds(t, said, "is there already")
}
