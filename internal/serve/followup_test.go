package serve_test

import (
	"path/filepath"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func TestACommentReachesTheRunAndClosingEndsIt(t *testing.T) {
	t.Parallel()
	s := Honest(nil)
	w := Start(t, Sample(nil), s, nil)
	reached, release := pauseAt(t, w, s, "implement/1", 0)
	issue := w.Ask("@huginn fix")
	reached()
	w.Comment(issue, maintainer, "Keep it on one line.")
	w.Comment(issue, maintainer, "@huginn fix and keep the name")
	w.Wait("both comments to be told", func() bool { return w.Count(`SELECT count(*) FROM inbox`) == 2 })
	release()
	pull := w.Proven(1)
	holds(t, lastShown(t, w, "implement"), "Keep it on one line.", "and keep the name")

	reached, _ = pauseAt(t, w, s, "revise/1", 0)
	w.Comment(pull.Number, maintainer, "@huginn fix more")
	reached()
	w.Close(pull.Number, maintainer, false)
	same(t, "closed", w.Ends(2, run.Cancelled).Closed, true)
	left, _ := filepath.Glob(filepath.Join(w.Env["HUGINN_DATA_DIR"], "runs", "*"))
	same(t, "workspaces", len(left), 0)
}
