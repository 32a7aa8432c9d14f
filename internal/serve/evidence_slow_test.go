//go:build slow

package serve_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func TestAFindingsTestOnItsOwnPullRequestIsAddedBeforeTheRevision(t *testing.T) {
	t.Parallel()
	rounding := strings.Replace(Fixed(), "max(value", "max(round(value)", 1)
	test, _ := json.Marshal("from ranges import clamp\n\n\ndef test_half():\n    assert clamp(1.5, 0, 5) == 1.5\n")
	reproduced := `, "test": {"path": "test_half.py", "name": "test_half.py::test_half", "content": ` + string(test) + `}`
	w := Start(t, Sample(nil), Honest(script{
		"implement": {Write("ranges.py", rounding), Finish()},
		"review":    {Findings(finding("P2", "ranges.py", 2, "Fractions are lost", reproduced))},
	}), nil)
	w.Ask("@huginn fix")
	pull := w.Proven(1)
	_, command, _ := strings.Cut(pull.Body, "<sub>`@huginn fix ")

	w.Model.Answer(script{"revise": {Write("ranges.py", Fixed()), Finish()}}.Play)
	w.Comment(pull.Number, maintainer, "@huginn fix "+command[:6])
	holds(t, w.Proven(2).Body, "Fractions are lost: `test_half.py::test_half`")
	holds(t, lastShown(t, w, "revise"), "def test_half")
}

func TestAReportIsReproducedInOneCommentAndAFixStartsFromItsTest(t *testing.T) {
	t.Parallel()
	base := settings("bisect: {wait: 5m}\n")
	base["ranges.py"] = Fixed()
	w := Start(t, base, Honest(nil), nil)
	cause := w.Push(colleague, "trunk", files{"ranges.py": Source})
	issue := w.Ask("@huginn reproduce")
	w.Ends(1, run.Done)
	comments := w.Shown(issue).Comments
	same(t, "comments", len(comments), 1)
	holds(t, comments[0].Body, "@"+maintainer, "**Reproduced**", "expected: 5", "introduced by "+cause[:7], "+def test_upper")

	w.Model.Answer(Honest(script{"reproduce": {With("give_up", "reason", "The model was asked.")}}).Play)
	w.Comment(issue, maintainer, "@huginn fix")
	holds(t, w.Proven(2).Body, "introduced by "+cause[:7])

	clone := t.TempDir()
	git(t, clone, "clone", "--quiet", "file://"+w.Dir, ".")
	Must(t, os.WriteFile(filepath.Join(clone, "test_upper.py"), []byte(Test), 0o644))
	printed, _, code := w.Run(clone, bare, "bisect", "--json")
	holds(t, printed, `"id": "`+cause, "introduced by")
	same(t, "the exit code", code, 0)
	same(t, "the work tree", git(t, clone, "status", "--short"), "?? test_upper.py")
}
