//go:build slow

package serve_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func TestUncommittedWorkIsProvenReviewedAndFixedWithoutBeingTouched(t *testing.T) {
	w := newWorkTree(t, files{".gitattributes": "*.py text eol=crlf\n"}, Honest(nil))
	w.save("ranges.py", strings.ReplaceAll(Fixed(), "\n", "\r\n"))
	w.save("test_upper.py", Test)
	w.save(".env", "PASSWORD=hunter2\n")
	git(t, w.dir, "add", "test_upper.py")
	state := func() string {
		index, err := os.ReadFile(filepath.Join(w.dir, ".git", "index"))
		Must(t, err)
		return string(index) + git(t, w.dir, "--no-optional-locks", "status", "--short") + git(t, w.dir, "count-objects")
	}
	before := state()

	printed, _, code := w.Run(w.dir, bare, "verify", "--json")
	holds(t, printed, "Uncommitted changes to 2 files were left out", "ranges.py: not committed")
	same(t, "the exit code without the flag", code, 1)
	printed, _, code = w.Run(w.dir, bare, "verify", "--uncommitted", "--json")
	holds(t, printed, `"verdict": "proven"`, ".env: it is not committed")
	same(t, "the exit code", code, 0)
	_, _, code = w.Run(w.dir, nil, "review", "--uncommitted")
	holds(t, lastShown(t, w.World, "review"), "+    return min(max(value, low), high)\n")
	lacks(t, lastShown(t, w.World, "review"), "hunter2", "-def width")
	same(t, "the review's exit code", code, 0)
	same(t, "the clone", state(), before)

	git(t, w.dir, "reset", "--quiet", "--hard")
	w.save("README.md", "mine\n")
	printed, _, code = w.Run(w.dir, nil, "fix", "--uncommitted", "--json", "clamp lets large values through")
	var outcome struct{ Branch string }
	Must(t, json.Unmarshal([]byte(printed), &outcome))
	same(t, "the fix's exit code", code, 0)
	same(t, "the person's file on the branch", git(t, w.dir, "show", outcome.Branch+":README.md"), "mine")
	_, _, code = w.Run(w.dir, bare, "verify", "--uncommitted", "--no-harm")
	same(t, "the exit code for harmless prose", code, 0)
}
