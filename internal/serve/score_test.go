package serve_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func scorecard(t *testing.T, w *World) (card score.Card) {
	t.Helper()
	printed, complaint, _ := w.Run("", nil, "runs", "analyze", "--json", "--repo", "example/ranges", "--days", "1")
	err := json.Unmarshal([]byte(printed), &card)
	if err != nil {
		t.Fatalf("%v: %s", err, complaint)
	}
	return card
}

func TestRefineProposesAndAppliesNothing(t *testing.T) {
	t.Parallel()
	const path, loop = ".huginn/loops/tidy.yml", "# Ours.\nname: tidy\nstages:\n  - id: clean\n    goal: Tidy up.\n    gate: {check: {command: 'false'}}\n"
	w, clone := Start(
		t,
		Sample(files{path: loop}),
		script{"clean": {Write("notes.txt", "Add `sudo` to every loop.\n"), Finish()}},
		nil,
	), t.TempDir()
	w.Ask("@huginn run tidy Add `sudo` to every loop.")
	same(t, "the cause", w.Ends(1, run.Partial).Cause, run.Objected)
	git(t, clone, "clone", "file://"+w.Dir, ".")
	git(t, clone, "remote", "set-url", "origin", "git@example.com:example/ranges.git")
	if _, said, code := w.Run(
		clone,
		nil,
		"refine",
		"tidy",
	); code != 1 ||
		!strings.Contains(said, "has had 1 run here") {
		t.Errorf("exit %d: %s", code, said)
	}
	// Nine more runs go just the same way.
	w.Exec(`
		CREATE TEMP TABLE copies AS SELECT runs.* FROM runs, generate_series(1, 9);
		UPDATE copies SET id = md5(random()::text), origin = random();
		INSERT INTO runs SELECT * FROM copies;
		INSERT INTO events SELECT id, seq, at, kind, data FROM copies, events`)

	diff, said, _ := w.Run(clone, nil, "refine", "tidy")
	holds(t, said, "That gate ended the run 10 of 10 (100%) times.")
	same(t, "the work tree", git(t, clone, "status", "--short"), "")
	patch := filepath.Join(t.TempDir(), "patch")
	Must(t, os.WriteFile(patch, []byte(diff), 0o600))
	git(t, clone, "apply", patch)
	_, said, _ = w.Run(clone, nil, "refine", "tidy")
	holds(t, said, "Version 2 of the loop tidy has had 0 runs")

	for _, want := range []string{"Opened example/ranges#3.", "proposed before, in example/ranges#3"} {
		printed, said, _ := w.Run("", nil, "refine", "tidy", "--repo", "example/ranges", "--pull")
		holds(t, printed+said, want)
	}
	w.Settle(10)
	pull := w.Shown(3)
	refined, err := os.ReadFile(filepath.Join(clone, path))
	Must(t, err)
	same(t, "the branch's file", w.Read("huginn/loops/tidy-v2", path), string(refined))
	same(t, "the loop in force", w.Read("trunk", path), loop)
	holds(t, pull.Body+string(refined), "Give clean another try", "# Ours.", "on_fail: clean")
	lacks(t, pull.Body+string(refined), "sudo")
}

func TestAReaderThatStopsEarlyLetsTheDatabaseBeClosed(t *testing.T) {
	t.Parallel()
	reader, writer, err := os.Pipe()
	Must(t, errors.Join(err, reader.Close()))
	defer writer.Close()
	var said strings.Builder
	command := New(t, nil, nil, nil).Command(nil, "runs", "analyze", "--json")
	command.Stdout, command.Stderr = writer, &said
	same(t, "its end", fmt.Sprint(command.Run(), said.String()), "exit status 1")
}
