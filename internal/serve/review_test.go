package serve_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
)

// limits is a file of 120 lines, of which some are negative.
func limits(negative ...int) string {
	var lines string
	for n := 1; n <= 120; n++ {
		lines += fmt.Sprintf("LIMIT_%d = %d\n", n, n)
	}
	for _, n := range negative {
		lines = strings.Replace(lines, fmt.Sprintf("_%d = ", n), fmt.Sprintf("_%d = -", n), 1)
	}
	return lines
}

func reviewCheck(w *World, number int) string {
	return w.Conclusion(w.Shown(number).Head.SHA, "huginn/review")
}

func TestOneReviewPlacesWhatItCanAndLosesNothing(t *testing.T) {
	t.Parallel()
	found := []string{
		finding(
			"P1",
			"limits.py",
			13,
			"Negative limit",
			`, "suggestion": "LIMIT_13 = 13"`,
		),
		finding("P2", "limits.py", 108, "Far away", ""),
		finding(
			"P2",
			"limits.py",
			42,
			"Two hunks",
			`, "start_line": 14, "suggestion": "X = 1"`,
		),
		finding("P2", "absent.py", 1, "No such file", ""),
	}
	for n := range 40 {
		found = append(found, finding("P3", "limits.py", 13, fmt.Sprint("Nit ", n), ""))
	}
	w := Start(t, Sample(files{"limits.py": limits()}), script{"review": {Findings(found...)}}, nil)
	change := files{
		"limits.py": limits(13, 42),
		"menu.txt":  "caf\xe9\n",
		"logo.png":  "\x89PNG\x00",
		"uv.lock":   strings.Repeat("x = 1\n", 30000),
	}
	for n := range 301 {
		change[fmt.Sprintf("data/%d.txt", n)] = "x\n"
	}
	issue := w.OpenIssue(stranger, "Limits are too high", "Lower them.")
	number := w.OpenPull(
		colleague,
		standin.Proposal{Branch: "feat(ui)/#12+a,b@c", Body: fmt.Sprint("Closes #", issue), Files: change},
	)
	w.Announce(number, colleague, "ready_for_review")
	w.Hub.Redeliver("pull_request")
	w.Ends(1, run.Done)

	shown := w.Shown(number)
	if len(shown.Reviews) != 1 || len(shown.Inline) != 1 || shown.Inline[0].Line != 13 || len(shown.Comments) != 0 {
		t.Fatalf("got %+v", shown)
	}
	holds(t, shown.Inline[0].Body, "```suggestion\nLIMIT_13 = 13\n```")
	holds(
		t,
		shown.Reviews[0].Body,
		"Far away",
		"Two hunks",
		"No such file",
		"40 nits",
		"`uv.lock`: lockfile",
		"`logo.png`: binary",
	)
	lacks(t, shown.Reviews[0].Body, "suggestion", "uv sync")
	unfolded, folded, _ := strings.Cut(shown.Reviews[0].Body, "<details>")
	lacks(t, unfolded, "Nit 1")
	holds(t, folded, "Nit 1")
	holds(t, lastShown(t, w, "review"), "Lower them.", "   13 +LIMIT_13 = -13")
	same(t, "the check", reviewCheck(w, number), "failure")
}

func TestFindingsAreFollowedFromPushToPush(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(files{"limits.py": limits()}), script{"review": {
		Findings(
			finding(
				"P1",
				"limits.py",
				10,
				"Ten is negative",
				"",
			),
			finding("P1", "limits.py", 50, "Fifty is negative", ""),
			finding("P1", "limits.py", 90, "Ninety is negative", ""),
		),
	}}, nil)
	number := w.OpenPull(colleague, standin.Proposal{Branch: "topic", Files: files{"limits.py": limits(10, 50, 90)}})
	w.Ends(1, run.Done)
	first := w.Shown(number).Inline
	w.Resolve(first[2].ID)
	w.Review(number, maintainer, "commented", standin.Comment{Body: "@huginn dismiss", InReplyTo: first[1].ID})
	w.Settle(1)

	// A burst of pushes with a new history: ten is mended, and the rest move down.
	w.Model.Answer(
		script{
			"review": {
				Findings(
					finding("P1", "limits.py", 53, "A limit is below zero", ""),
					finding("P1", "limits.py", 93, "Another wording", ""),
				),
			},
		}.Play,
	)
	for n := range 5 {
		w.ForcePush(
			colleague,
			"topic",
			"trunk",
			files{"limits.py": fmt.Sprintf("A = %d\nB = 1\nC = 1\n", n) + limits(50, 90)},
		)
	}
	w.Ends(2, run.Done)
	shown := w.Shown(number)
	same(t, "reviews", len(shown.Reviews), 1)
	same(t, "resolved threads", fmt.Sprint(shown.Inline[0].Resolved, shown.Inline[1].Resolved), "true true")
	holds(t, lastShown(t, w, "review"), "+A = 4")
	lacks(t, lastShown(t, w, "review"), "+LIMIT_50 = -50")
	holds(t, w.Checks(shown.Head.SHA, "huginn/review")[0].Output.Summary, "1 still open, 1 fixed", "limits.py:93")
	same(t, "the check", reviewCheck(w, number), "failure")

	w.Resolve(first[2].ID)
	w.Settle(2)
	same(t, "the check after a thread is resolved", reviewCheck(w, number), "failure")
	same(t, "dismissals", w.Count(`SELECT count(*) FROM dismissals`), 1)
	w.Review(number, maintainer, "commented", standin.Comment{Body: "@huginn dismiss", InReplyTo: first[2].ID})
	w.Settle(2)
	same(t, "the check after the last dismissal", reviewCheck(w, number), "success")
	other := w.OpenPull(
		colleague,
		standin.Proposal{Branch: "other", Files: files{"limits.py": "A = 1\nB = 1\nC = 1\n" + limits(50, 90)}},
	)
	w.Ends(3, run.Done)
	same(t, "what is said of dismissed findings elsewhere", w.Shown(other).Text(), "")
}

func TestAReviewWhoseCommentsAreRefusedKeepsItsFindings(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), script{"review": {Findings(finding("P2", "ranges.py", 2, "Swapped bounds", ""))}}, nil)
	refuse(w, "POST .*/reviews$", 1, 422, "Line could not be resolved")
	number := w.OpenPull(colleague, standin.Proposal{Branch: "a", Files: files{"ranges.py": Fixed()}})
	w.Ends(1, run.Done)
	holds(t, w.Shown(number).Reviews[0].Body, "Swapped bounds")
}

func TestEveryPullRequestCanBeVerifiedOrWaived(t *testing.T) {
	t.Parallel()
	w := Start(t, settings("verify: auto\nreview: {auto: false}\n"), nil, nil)
	number := w.OpenPull(colleague, standin.Proposal{Branch: "a", Files: files{"ranges.py": Fixed()}})
	w.Ends(1, run.Failed)
	same(t, "without a test", w.Conclusion(w.Tip("a"), "huginn/proof"), "failure")
	w.Comment(number, maintainer, "@huginn waive it is urgent")
	w.Settle(1)
	same(t, "waived", w.Conclusion(w.Tip("a"), "huginn/proof"), "neutral")
	loud := strings.Replace(Test, "    assert", "    print('\\0```é' * 50000)\n    assert", 1)
	head := w.Push(colleague, "a", files{"test_upper.py": loud})
	w.Ends(2, run.Done)
	same(t, "with a test", w.Conclusion(head, "huginn/proof"), "success")
	same(t, "comments and requests to the model", len(w.Shown(number).Comments)+len(w.Model.Turns("")), 0)
}
