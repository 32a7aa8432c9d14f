package serve_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func TestARunStartsWithAMapAndCanAskForMore(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), script{"reproduce": {With("repo_map", "symbol", "width"), With("give_up", "reason", "Seen enough.")}}, nil)
	w.Ask("@huginn fix what `width` returns")
	w.Ends(1, run.Failed)
	turns := w.Model.Turns("reproduce")
	holds(t, turns[0].Text(), "ranges.py\n", "  5-6 def width(low, high)\n")
	holds(t, turns[1].Said("tool")[0], "test_ranges.py\n  9 test_width")
}

func TestMapInAClone(t *testing.T) {
	t.Parallel()
	w, clone := New(t, Sample(nil), nil, nil), t.TempDir()
	git(t, clone, "clone", "file://"+w.Dir, ".")
	Must(t, os.Mkdir(filepath.Join(clone, "new"), 0o755))
	Must(t, os.WriteFile(filepath.Join(clone, "new", "a.rb"), []byte("def unsaved\nend\n"), 0o644))
	bare := Env{"HUGINN_DATABASE_URL": "postgres://127.0.0.1:1/none", "HUGINN_MODEL_URL": "", "HUGINN_MODEL": ""}

	printed, said, code := w.Run(filepath.Join(clone, "new"), bare, "map", "--json", "--about", "ranges.py:6")
	var found struct{ Definitions []struct{ Path, Name string } }
	err := json.Unmarshal([]byte(printed), &found)
	if err != nil || code != 0 {
		t.Fatalf("exit %d, %v: %s%s", code, err, printed, said)
	}
	same(t, "the first definition", found.Definitions[0].Path+" "+found.Definitions[0].Name, "ranges.py width")
	printed, _, _ = w.Run(clone, bare, "map", "new")
	same(t, "a folder's map", printed, "new/a.rb\n  1-2 def unsaved\n")
	same(t, "the work tree", git(t, clone, "status", "--short"), "?? new/")

	for want, args := range map[string][]string{"use --about": {"map", "a bug"}, "at least 100": {"map", "--tokens", "0"}, "No definitions": {"map", "--symbol", "none"}} {
		_, said, code = w.Run(clone, bare, args...)
		holds(t, said, want)
		same(t, "success", code == 0, false)
	}
}
