//go:build slow

package serve_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

var releasedBinary = sync.OnceValues(func() (string, error) {
	var complaint strings.Builder
	build := exec.Command("../../scripts/build-release.sh")
	build.Stderr = &complaint
	path, err := build.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, complaint.String())
	}
	return strings.TrimSpace(string(path)), nil
})

const emptyDatabase = `DROP SCHEMA public CASCADE; CREATE SCHEMA public`

// leftByRelease is a world in which the released binary has worked, and has then been killed.
type leftByRelease struct {
	*World
	// These are issues. Their runs have ended, wait for an answer, wait for approval of a push, and were under way.
	done, asking, held, interrupted int
	// journals is every event that the release stored.
	journals string
}

func runRelease(t *testing.T) leftByRelease {
	t.Helper()
	binary, err := releasedBinary()
	Must(t, err)
	w := leftByRelease{World: New(t, settings("protected: [vendor/**]\n"), Honest(nil), nil)}
	w.Exec(emptyDatabase)
	w.Binary = binary
	service := w.Serve(nil)
	await := func(issue int, state run.State) {
		query := fmt.Sprintf(`SELECT count(*) FROM runs WHERE number = %d AND state = '%s'`, issue, state)
		w.Wait(fmt.Sprint("the release's run to be ", state), func() bool { return w.Count(query) == 1 })
	}

	w.done = w.Ask("@huginn fix")
	await(w.done, run.Done)
	w.Comment(w.done, maintainer, "@huginn remember Bounds are always inclusive.")
	w.Wait("the fact", func() bool { return w.Count(`SELECT count(*) FROM facts`) > 0 })

	w.Model.Answer(Honest(script{"plan": {askAboutBound}}).Play)
	w.asking = w.Ask("@huginn fix")
	await(w.asking, run.Waiting)

	w.Model.Answer(Honest(script{"implement": {Write("ranges.py", Fixed()), Write("vendor/note.txt", "x\n"), Finish()}}).Play)
	w.held = w.Ask("@huginn fix")
	await(w.held, run.Waiting)

	reached, release := pauseAt(t, w.World, Honest(nil), "implement/1", 1)
	w.interrupted = w.Ask("@huginn fix")
	reached()
	_ = service.End(syscall.SIGKILL)
	release()
	w.journals = w.storedEvents(t)
	return w
}

var askAboutBound = Call("ask", `{"questions": ["Is the bound inclusive?"]}`)

func (w leftByRelease) storedEvents(t *testing.T) (events string) {
	t.Helper()
	const query = `SELECT string_agg(concat_ws(' ', run_id, seq, kind, data), E'\n') FROM events`
	Must(t, w.SQL.QueryRow(t.Context(), query).Scan(&events))
	return events
}

// goOn starts today's binary, and has it finish all that the release began.
func (w leftByRelease) goOn(t *testing.T, env Env) {
	t.Helper()
	w.SQL.Reset()
	w.Model.Answer(Honest(script{"plan": {askAboutBound, Plan("Apply it")}}).Play)
	reproductions := len(w.Model.Turns("reproduce"))
	w.Serve(env)
	w.Comment(w.asking, maintainer, "@huginn yes, it is inclusive")
	w.Comment(w.held, maintainer, "@huginn approve")
	w.Settle(4)

	rows, err := w.DB.Ledger.Runs(t.Context(), 10)
	Must(t, err)
	for _, row := range rows {
		same(t, fmt.Sprintf("the run on #%d (%s)", row.Number, row.Reason), row.State, run.Done)
		pull := w.Shown(row.Pull)
		holds(t, pull.Body, fmt.Sprint("Fixes #", row.Number))
		same(t, "the check", w.Conclusion(pull.Head.SHA, "huginn/proof"), "success")
		same(t, "status comments", strings.Count(w.Shown(row.Number).Text(), "huginn:status"), 1)
	}
	same(t, "pull requests", len(w.Pulls()), 4)
	same(t, "requests for a failing test", len(w.Model.Turns("reproduce")), reproductions)
	holds(t, lastShown(t, w.World, "plan"), "yes, it is inclusive")
	holds(t, w.storedEvents(t), strings.Split(w.journals, "\n")...)
	same(t, "the writer's fact", w.Count(`SELECT count(*) FROM facts WHERE facts::text LIKE '%always inclusive%'`), 1)

	t.Log("the release's pull request can be revised")
	w.Model.Answer(Honest(script{"revise": {Write("ranges.py", Fixed()+"\n\nLIMIT = 1\n"), Finish()}}).Play)
	first := w.Pulls()[0].Number
	w.Comment(first, maintainer, "@huginn fix add a limit")
	holds(t, w.Read(w.Proven(5).Head.SHA, "ranges.py"), "LIMIT = 1")
}

func TestTheReleasesDatabaseIsTakenUp(t *testing.T) {
	t.Parallel()
	w := runRelease(t)
	w.Binary = Binary()
	w.goOn(t, nil)
}

func TestTheReleasesBackupIsTakenUpOnAnotherMachine(t *testing.T) {
	t.Parallel()
	w := runRelease(t)
	backup := filepath.Join(t.TempDir(), "backup.gz")
	_, said, code := w.Run("", nil, "backup", backup)
	same(t, "the exit code, with "+said, code, 0)

	w.Exec(emptyDatabase)
	w.Binary = Binary()
	_, said, code = w.Run("", nil, "restore", backup)
	same(t, "the exit code, with "+said, code, 0)
	w.goOn(t, Env{"HUGINN_DATA_DIR": w.Folder()})
}
