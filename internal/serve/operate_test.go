package serve_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

func TestLogsMetricsAndAChangeOfSecret(t *testing.T) {
	t.Parallel()
	w, metrics, secret := New(t, Sample(nil), Honest(nil), nil), FreeAddress(t), filepath.Join(t.TempDir(), "secret")
	Must(t, os.WriteFile(secret, []byte(w.Hub.Secret+"\n"), 0o600))
	service := w.Serve(Env{
		"HUGINN_LOG_FORMAT": "json", "HUGINN_METRICS_LISTEN": metrics, "HUGINN_MODEL_INPUT_PRICE": "2",
		"HUGINN_GITHUB_WEBHOOK_SECRET": "the next one", "HUGINN_GITHUB_PREVIOUS_WEBHOOK_SECRET_FILE": secret,
	})
	w.Ask("@huginn fix")
	id := w.Ends(1, run.Done).ID

	_, measured := get(t, "http://"+metrics+"/metrics")
	holds(t, measured, `huginn_runs_total{cause="completed",loop="fix",state="done"} 1`, `huginn_stage_seconds_count{loop="fix",stage="implement"} 1`,
		`huginn_queue_depth{kind="drive"} 0`, `huginn_queue_age_seconds{kind="deliver"}`, `huginn_tokens_total{kind="completion",model="scripted"} 210`,
		`huginn_cost_dollars_total{model="scripted"} 0.0`, `huginn_github_rate_limit_remaining{installation="1"} 4`)
	status, _ := get(t, "http://"+service.Address+"/metrics")
	same(t, "the status of metrics on the public address", status, http.StatusNotFound)

	linked := false
	for line := range strings.Lines(w.Log()) {
		var entry struct{ Run, Delivery string }
		Must(t, json.Unmarshal([]byte(line), &entry))
		linked = linked || entry.Run == id && entry.Delivery != ""
	}
	same(t, "a line with both the run and its delivery", linked, true)
}

func TestReadinessTellsTheTruth(t *testing.T) {
	t.Parallel()
	w := Start(t, nil, nil, nil)
	unready := func(reason string) {
		w.Wait(reason, func() bool {
			status, body := get(t, "http://"+w.Service.Address+"/readyz")
			return status == http.StatusServiceUnavailable && strings.Contains(body, reason)
		})
	}
	data := w.Env["HUGINN_DATA_DIR"]
	Must(t, os.RemoveAll(data))
	Must(t, os.WriteFile(data, nil, 0o600))
	unready("the data folder cannot be written")
	Must(t, os.Remove(data))

	Must(t, w.Service.End(syscall.SIGTERM))
	w.Service = w.Serve(Env{"HUGINN_GITHUB_POLL": "1s"})
	w.Hub.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusUnauthorized) })
	unready("GitHub refuses the App's credentials")

	w.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, true)`)
	unready("newer than this Huginn")
	_, said, _ := w.Run("", nil, "runs")
	holds(t, said, "run a newer Huginn")
}

func TestABackupMovesAWaitingRunThroughAPrivateClusterAndOn(t *testing.T) {
	t.Parallel()
	asking := script{"plan": {Call("ask", `{"questions": ["Which \\. bound\t\u00e9?"]}`), Plan("Apply the upper bound")}}
	w := Start(t, Sample(nil), Honest(asking), nil)
	issue := w.Ask("@huginn fix \x00")
	id := w.Ends(1, run.Waiting).ID
	succeed := func(env Env, args ...string) string {
		t.Helper()
		printed, said, code := w.Run("", env, args...)
		same(t, "the exit code, with "+said, code, 0)
		return printed
	}
	first, second := filepath.Join(t.TempDir(), "first.gz"), filepath.Join(t.TempDir(), "second.gz")
	before := succeed(nil, "runs", "show", id, "--json")
	succeed(nil, "backup", first)
	Must(t, w.Service.End(syscall.SIGTERM))

	private := Env{"HUGINN_DATABASE_URL": "", "HUGINN_DATA_DIR": w.Folder()}
	succeed(private, "restore", first)
	succeed(private, "backup", second)
	_, said, _ := w.Run("", nil, "restore", second)
	holds(t, said, "already holds data")

	whole, err := os.ReadFile(second)
	Must(t, err)
	external := Env{"HUGINN_DATABASE_URL": pgtest.URL(t)}
	for _, damaged := range [][]byte{nil, []byte("SELECT 1"), whole[:len(whole)/2], whole[:len(whole)-3]} {
		Must(t, os.WriteFile(first, damaged, 0o600))
		_, said, code := w.Run("", external, "restore", first)
		if code != 2 || !strings.Contains(said, "backup") {
			t.Errorf("restoring %d bytes: exit %d: %s", len(damaged), code, said)
		}
	}
	succeed(external, "restore", second)
	same(t, "the journal", succeed(external, "runs", "show", id, "--json"), before)

	w.Serve(external)
	w.Comment(issue, standin.Maintainer, "The upper one.")
	w.Wait("the run to go on", func() bool { return strings.Contains(succeed(external, "runs", "--json"), `"done"`) })
	same(t, "the pull requests", len(w.Pulls()), 1)
}
