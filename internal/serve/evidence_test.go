package serve_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

func TestAReproductionThatNobodyAskedForOnlySpeaksWithNews(t *testing.T) {
	t.Parallel()
	w := Start(t, settings("reproduce: {auto: true}\n"), script{"reproduce": {With("give_up", "reason", "A wish.")}}, nil)
	wish := w.OpenIssue(stranger, "Add a step", "Please.")
	w.Label(wish, stranger, "question")
	w.Settle(0)
	w.Label(wish, stranger, "Bug")
	w.Ends(1, run.Failed)
	same(t, "comments on a wish", len(w.Shown(wish).Comments), 0)

	w.Model.Answer(script{"reproduce": {With("not_reproduced", "tried", "I called it.", "question", "Which bounds?")}}.Play)
	report := w.OpenIssue(stranger, "clamp is wrong", "Sometimes.")
	w.Label(report, stranger, "bug")
	w.Ends(2, run.Failed)
	holds(t, w.Shown(report).Text(), "**Not reproduced.**", "I called it.", "Which bounds?")
}

func TestFixInAFindingsThreadTakesItsTest(t *testing.T) {
	t.Parallel()
	test, _ := json.Marshal(Test)
	reproduced := `, "test": {"path": "test_upper.py", "name": "test_upper.py::test_upper", "content": ` + string(test) +
		`, "input": "clamp(9, 0, 5)", "old": "5", "new": "9"}`
	w := Start(t, Sample(files{"ranges.py": Fixed()}), script{
		"review": {Findings(finding("P1", "ranges.py", 2, "The upper bound is gone", reproduced))},
	}, nil)
	number := w.OpenPull(colleague, standin.Proposal{Branch: "tidy", Files: files{"ranges.py": Source}})
	w.Ends(1, run.Done)
	inline := w.Shown(number).Inline[0]
	holds(t, inline.Body, "Input: `clamp(9, 0, 5)`", "passes without the change, and fails with it", "`@huginn fix`")

	w.Model.Answer(Honest(script{"reproduce": {With("give_up", "reason", "The model was asked.")}}).Play)
	w.Review(number, maintainer, "commented", standin.Comment{Body: "@huginn fix", InReplyTo: inline.ID})
	offer := w.Shown(w.Ends(2, run.Done).Pull)
	holds(t, offer.Body, "**Proven.**", "test_upper.py::test_upper")
	same(t, "requests for a test", len(w.Model.Turns("reproduce")), 0)
}

func TestAFindingStaysOpenUntilItsOwnTestPasses(t *testing.T) {
	t.Parallel()
	test, _ := json.Marshal(Test)
	reproduced := `, "test": {"path": "test_upper.py", "name": "test_upper.py::test_upper", "content": ` + string(test) + `}`
	w := Start(t, Sample(files{"ranges.py": Fixed()}), script{
		"review": {Findings(finding("P1", "ranges.py", 2, "The upper bound is gone", reproduced))},
	}, nil)
	number := w.OpenPull(colleague, standin.Proposal{Branch: "tidy", Files: files{"ranges.py": Source}})
	w.Ends(1, run.Done)
	w.Model.Answer(script{"review": {Findings()}}.Play)
	for i, push := range []struct {
		files files
		open  bool
	}{
		{files{"test_upper.py": "def test_upper():\n    pass\n"}, true},
		{files{"ranges.py": "def limit(n, low, high):\n    return max(n, low)\n"}, true},
		{files{"ranges.py": Fixed() + "# Both bounds hold.\n"}, false},
	} {
		w.Push(colleague, "tidy", push.files)
		w.Ends(i+2, run.Done)
		same(t, fmt.Sprint("resolved after push ", i), w.Shown(number).Inline[0].Resolved, !push.open)
	}
}

func TestAReviewSaysThatItCouldNotRunTheMerge(t *testing.T) {
	t.Parallel()
	w := Start(t, settings("review: {auto: false}\n"), script{"review": {Findings()}}, nil)
	number := w.OpenPull(colleague, standin.Proposal{Branch: "tidy", Files: files{"notes.py": "a = 1\n"}})
	w.Push(maintainer, "trunk", files{"notes.py": "a = 2\n"})
	w.Comment(number, maintainer, "@huginn review")
	w.Ends(1, run.Done)
	holds(t, w.Shown(number).Reviews[0].Body, "conflicts with its base")
}
