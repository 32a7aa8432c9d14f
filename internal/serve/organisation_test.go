package serve_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

// configure gives the world's processes an operator's settings file.
func configure(t *testing.T, w *World, settings string) {
	w.Env["HUGINN_CONFIG"] = filepath.Join(w.Folder(), "huginn.yml")
	Must(t, os.WriteFile(w.Env["HUGINN_CONFIG"], []byte(settings), 0o600))
}

func TestARunWaitsForAWorkerWithItsLabelBehindPgBouncer(t *testing.T) {
	t.Parallel()
	w := New(t, Sample(nil), Honest(nil), nil)
	configure(t, w, "repositories: {match: example/ran*, worker: gpu}")
	w.Env["HUGINN_DATABASE_URL"] = pgtest.Bouncer(t, w.Env["HUGINN_DATABASE_URL"], "transaction")
	w.Service = w.Serve(nil)

	issue := w.Ask("@huginn fix")
	asked := w.Ask("@huginn ask what does clamp do?")
	for _, number := range []int{issue, asked} {
		w.Wait("the run to say that it has no worker", func() bool {
			return strings.Contains(w.Shown(number).Text(), "**Waiting for a worker** with the label `gpu`")
		})
	}
	w.Comment(asked, standin.Maintainer, "@huginn stop")
	w.Wait("the question to be stopped", func() bool { return w.Count(`SELECT count(*) FROM runs WHERE state = 'cancelled'`) == 1 })

	disk := w.Folder()
	w.Serve(Env{
		"HUGINN_LISTEN": FreeAddress(t), "HUGINN_CONSOLE_LISTEN": FreeAddress(t), "HUGINN_DATA_DIR": disk, "HUGINN_WORKER_LABELS": "gpu",
	}, "--role", "worker")
	w.Settle(2)
	same(t, "fixes that are done", w.Count(`SELECT count(*) FROM runs WHERE state = 'done' AND verdict = 'proven'`), 1)
	lacks(t, w.Shown(issue).Text(), "Waiting for a worker")
	for dir, want := range map[string]int{disk: 1, w.Env["HUGINN_DATA_DIR"]: 0} {
		mirrors, _ := filepath.Glob(filepath.Join(dir, "repositories/*/mirror.git"))
		same(t, "the mirrors on a worker's disk", len(mirrors), want)
	}
	lacks(t, w.Log(), "level=WARN", "level=ERROR")
}

const (
	sharedLoop = "name: summary\nstages:\n  - {id: summarise, role: summariser, goal: Sum the code up.}\n"
	sharedRole = "---\ndescription: Sums code up.\ntools: [read_file]\n---\nYou sum up code in the house style.\n"
)

func TestAnOrganisationGivesSettingsLoopsAndRolesAndTheOperatorLocksAKey(t *testing.T) {
	t.Parallel()
	own := "label: own\nreview: {auto: false, rules: {paths: '*.py', text: Mind the repository's rule.}}\n"
	w := New(t, Sample(files{".huginn/config.yml": own}), script{"review": {Findings()}},
		Env{"HUGINN_ORGANISATION_DEFAULTS": "example/shared", "HUGINN_ORGANISATION_LOCKED": "review.auto"})
	shared := w.Hub.NewRepo("shared", "main", files{
		".huginn/config.yml":           "label: all\nreview: {check_time: 0, rules: {paths: '*.py', text: Mind the organisation's rule.}}\n",
		".huginn/loops/summary.yml":    sharedLoop,
		".huginn/agents/summariser.md": sharedRole,
	})
	w.Service = w.Serve(nil)

	w.OpenPull(standin.Maintainer, standin.Proposal{Branch: "cut", Files: files{"ranges.py": Fixed()}})
	w.Ends(1, run.Done)
	holds(t, lastShown(t, w, "review"), "Mind the organisation's rule.", "Mind the repository's rule.")

	w.Ask("@huginn run summary")
	w.Settle(2)
	holds(t, lastShown(t, w, "summarise"), "in the house style")
	same(t, "a token that can write to the defaults", shared.Writable(), false)

	printed, _, _ := w.Run("", nil, "doctor", "--repo", "example/ranges")
	holds(t, printed, "label: own (from .huginn/config.yml:1)", "push: auto (from Huginn's default)",
		"review.check_time: 0s (from example/shared/.huginn/config.yml:2)",
		"review.auto: true (from Huginn's default; locked, so .huginn/config.yml:2 is ignored)",
		"loop: summary (from example/shared/.huginn/loops/summary.yml)")

	shared.Push(standin.Maintainer, "main", files{".huginn/config.yml": "psuh: approved\n"})
	issue := w.Ask("@huginn fix")
	w.Ends(3, run.Failed)
	holds(t, w.Shown(issue).Text(), `example/shared/.huginn/config.yml:1: unknown key "psuh"`)
}

func TestAMistakeInASettingsFileLiftsNoLock(t *testing.T) {
	t.Parallel()
	w := New(t, Sample(files{".huginn/config.yml": "psuh: auto\n"}), nil,
		Env{"HUGINN_ORGANISATION_DEFAULTS": "example/shared", "HUGINN_ORGANISATION_LOCKED": "memory"})
	shared := w.Hub.NewRepo("shared", "main", files{".huginn/config.yml": "memory: {enabled: false}\n"})
	w.Service = w.Serve(nil)
	keepsNothing := func() {
		issue := w.Ask("@huginn remember that bounds are inclusive")
		w.Wait("a reply", func() bool { return len(w.Shown(issue).Comments) > 0 })
		holds(t, lastComment(w, issue), "I kept nothing")
	}
	keepsNothing()
	shared.Push(standin.Maintainer, "main", files{".huginn/config.yml": "memory: {enabled: false}\npsuh: auto\n"})
	keepsNothing()
}
