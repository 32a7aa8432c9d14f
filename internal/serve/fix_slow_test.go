//go:build slow

package serve_test

import (
	"strings"
	"testing"

	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestALabelABaseASignatureAndASignOff(t *testing.T) {
	t.Parallel()
	w := Start(t, settings("commit: {sign_off: true, subject: '{type}: {subject}'}\n"), Honest(script{
		"implement": {Write("ranges.py", Fixed()), Shell("chmod +x ranges.py; rm README.md"), Finish()},
	}), nil)
	w.Hub.With(func() { w.Rules = []string{"required_signatures", "copilot_code_review"} })
	issue := w.OpenIssue(stranger, "clamp is wrong", "")
	w.Label(issue, stranger, "huginn")
	w.Label(issue, maintainer, "bug")
	w.Settle(0)
	w.Label(issue, maintainer, "huginn")
	first := w.Proven(1)
	for _, commit := range strings.Fields(w.Git("rev-list", "trunk.."+first.Head.SHA)) {
		same(t, "signed", w.Signed(commit), true)
		holds(t, w.Git("log", "-1", "--format=%B", commit), "Signed-off-by: huginn[bot] <")
	}
	holds(t, w.Git("log", "--format=%s", first.Head.SHA), "fix: Apply the upper bound", "test: Add a failing test")
	holds(t, w.Git("ls-tree", first.Head.SHA), "100755")

	// A second try gets a fresh branch, and leaves the old one alone.
	w.Close(first.Number, maintainer, false)
	const base = "release(1)/#2+a,b@c"
	w.Git("branch", base, "trunk")
	w.Comment(issue, maintainer, "@huginn fix base="+base)
	second := w.Proven(2)
	same(t, "branches", second.Head.Ref+" "+second.Base.Ref, "huginn/issue-1-2 "+base)
	same(t, "the old branch", w.Tip(first.Head.Ref), first.Head.SHA)
	same(t, "status comments", len(w.Shown(issue).Comments), 1)
}

func TestBlindTestsAndBlockingFindingsReachThoseWhoNeedThem(t *testing.T) {
	t.Parallel()
	narrow := strings.Replace(Source, "return max", "return 5 if value == 9 else max", 1)
	w := Start(t, Sample(nil), Honest(script{
		"implement": {Write("ranges.py", narrow), Finish()},
		"blind_test": {
			Write("test_blind.py", strings.Replace(Test, "(9,", "(7,", 1)),
			Call("finish", `{"summary": "", "files": ["test_blind.py"], "tests": ["test_blind.py::test_upper"]}`),
		},
		"review/1": {Findings(finding("P1", "ranges.py", 2, "Only nine is cut", ""))},
		"repair":   {Write("ranges.py", Fixed()), Finish()},
		"review/2": {Findings(finding("P2", "ranges.py", 2, "The bounds may be swapped", ""))},
	}), nil)
	w.Ask("@huginn fix")
	pull := w.Proven(1)
	holds(t, lastShown(t, w, "review/1"), "the fix is too narrow", "test_blind.py")
	holds(
		t,
		lastShown(t, w, "repair/1"),
		"BLOCKING P1",
		"Only nine is cut",
		"written without sight of the change fails with it",
	)
	holds(t, pull.Body, "The bounds may be swapped", "without sight of the change pass with it")
	same(t, "the blind test on the branch", w.Read(pull.Head.SHA, "test_blind.py"), standin.Gone)
}
