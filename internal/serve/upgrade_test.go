package serve_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// The backup is unzipped, and otherwise as the release a3b2c1b wrote it. It has three fixes of the sample with a
// scripted model: one waits for an answer on the first issue, one was merged, and one gave up.
func TestTheReleasesRunsAreScoredAndGoOn(t *testing.T) {
	t.Parallel()
	saidBefore := []standin.Reply{{}}
	w := New(t, Sample(nil), Honest(script{"reproduce": append(saidBefore, Honest(nil)["reproduce"]...)}), nil)
	issue := w.Ask("@huginn fix") // the very comment that the backup's run came from
	saved, err := os.ReadFile("testdata/backup-schema-6.txt")
	Must(t, err)
	// It moves to this world's GitHub, and to yesterday, so that nothing has expired.
	moved := strings.NewReplacer(
		"http://127.0.0.1:37511", w.Hub.URL,
		"6788c4107952a5bf5cb950b06caba0f502374e94", w.Tip("trunk"),
		"2026-12-31", time.Now().UTC().AddDate(0, 0, -1).Format(time.DateOnly),
	)
	var zipped bytes.Buffer
	zipper, file := gzip.NewWriter(&zipped), filepath.Join(t.TempDir(), "backup.gz")
	_, err = moved.WriteString(zipper, string(saved))
	Must(t, errors.Join(err, zipper.Close(), os.WriteFile(file, zipped.Bytes(), 0o600)))
	_, said, code := w.Run("", nil, "restore", file)
	same(t, "the exit code, with "+said, code, 0)
	w.SQL.Reset()

	printed, _, _ := w.Run("", nil, "runs", "analyze")
	holds(t, strings.Join(strings.Fields(printed), " "), "Proven 1 of 2", "Merged 1 of 1", "not_reproduced")
	printed, _, _ = w.Run("", nil, "runs", "export", "--outcome", "merged")
	holds(t, printed, `"name":"submit_repro"`)

	w.Serve(nil)
	w.Comment(issue, maintainer, "The upper one.")
	w.Settle(3)
	holds(t, lastShown(t, w, "reproduce"), "The upper one.")
	pull := w.Shown(w.Pulls()[0].Number)
	holds(t, pull.Body, fmt.Sprint("Fixes #", issue))
	same(t, "the check", w.Conclusion(pull.Head.SHA, "huginn/proof"), "success")
}
