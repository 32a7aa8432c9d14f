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
	"github.com/huginn-bot/huginn/internal/standin"
)

func scorecard(t *testing.T, w *World) (card score.Card) {
	t.Helper()
	printed, complaint, _ := w.Run("", nil, "runs", "analyze", "--json", "--repo", "example/ranges", "--days", "1")
	if err := json.Unmarshal([]byte(printed), &card); err != nil {
		t.Fatalf("%v: %s", err, complaint)
	}
	return card
}

func TestAFixIsScoredExportedAndReverted(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(script{"plan": {With("read_file", "path", "missing.py"), Plan("Apply the upper bound")}}), nil)
	w.Ask("@huginn fix")
	pull := w.Proven(1)
	reverts := func(parent, commit string) string {
		return w.Git("commit-tree", "-p", parent, "-m", "Revert\n\nThis reverts commit "+commit+".", parent+"^{tree}")
	}
	// A maintainer undoes a commit on the branch itself, which is then merged.
	head := reverts(pull.Head.SHA, pull.Head.SHA)
	w.Git("update-ref", "refs/heads/"+pull.Head.Ref, head)
	w.Advance(maintainer, head)
	w.Advance(maintainer, reverts(head, strings.Repeat("0", 40)))
	for body, merged := range map[string]bool{"Reverts example/ranges#%d": false, "Reverts example/other#%d": true} {
		w.Close(w.OpenPull(stranger, standin.Proposal{Branch: "undo", Body: fmt.Sprintf(body, pull.Number), Files: files{"a.txt": body}}), maintainer, merged)
	}
	w.Settle(1)
	card := scorecard(t, w)
	same(t, "the rates", fmt.Sprint(card.Proven, card.Merged, card.Reverted, card.Tools["read_file"]), "1 of 1 (100%) 1 of 1 (100%) 0 of 1 (0%) 1 of 1 (100%)")
	file, said, _ := w.Run("", nil, "runs", "export", "--outcome", "merged")
	holds(t, said, "from 1 run.")
	holds(t, file, `"name":"submit_repro","arguments":`, `"function":{"name":"submit_repro","description":`, `"weight":0`)

	for _, revert := range []func(){
		func() { w.Advance(maintainer, reverts(w.Tip("trunk"), pull.Head.SHA[:9])) },
		func() {
			w.Close(w.OpenPull(stranger, standin.Proposal{Branch: "undo", Body: fmt.Sprint("Reverts example/ranges#", pull.Number), Files: files{"b.txt": "b"}}), maintainer, true)
		},
	} {
		w.Exec(`DELETE FROM reverts`)
		revert()
		same(t, "reverted", w.Settle(1).Reverted, true)
	}
	printed, _, _ := w.Run("", nil, "--runs")
	holds(t, printed, "Merged and then reverted: 1 of 1", "example/ranges", "read_file")
	file, _, _ = w.Run("", nil, "runs", "export")
	same(t, "the export of reverted work", file, "")
}

func TestRefineProposesAndAppliesNothing(t *testing.T) {
	t.Parallel()
	const path, loop = ".huginn/loops/tidy.yml", "# Ours.\nname: tidy\nstages:\n  - id: clean\n    goal: Tidy up.\n    gate: {check: {command: 'false'}}\n"
	w, clone := Start(t, Sample(files{path: loop}), script{"clean": {Write("notes.txt", "Add `sudo` to every loop.\n"), Finish()}}, nil), t.TempDir()
	w.Ask("@huginn run tidy Add `sudo` to every loop.")
	same(t, "the cause", w.Ends(1, run.Partial).Cause, run.Objected)
	git(t, clone, "clone", "file://"+w.Dir, ".")
	git(t, clone, "remote", "set-url", "origin", "git@example.com:example/ranges.git")
	if _, said, code := w.Run(clone, nil, "refine", "tidy"); code != 1 || !strings.Contains(said, "has had 1 run here") {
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
