//go:build slow

package bench_test

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/improve"
	. "github.com/huginn-bot/huginn/internal/serve/servetest"
)

func (d *fixture) judge(want int, out string) string {
	d.t.Helper()
	return d.huginn(want, "improve", "--tasks", "tasks.json", "--parallel", "2", "--out", out)
}

func TestABetterCandidateIsPromoted(t *testing.T) {
	t.Parallel()
	d, _, _ := shortOfSteps(t)
	d.holds(d.judge(0, "trials"), "1 against 0 of 1 held out", "It is promoted")
	d.holds(d.huginn(1, "fix", "my own report"), "It had a third step.")
	d.holds(d.huginn(0, "improve", "list"), "with scripted: in force", "1 against 0 of 1 tuning task")
}

func TestATieAndAWinOnTheTuningSplitAloneAreRefused(t *testing.T) {
	t.Parallel()
	d, tasks, play := shortOfSteps(t)
	play(tasks...)
	d.holds(d.judge(1, "tie"), "no better on the tuning split", "Nothing was promoted")
	play(tasks[1])
	d.holds(d.judge(1, "overfit"), "no better on the held-out split", "Nothing was promoted")
	d.holds(d.huginn(2, "improve", "--tasks", "tasks.json", "--out", "shell", "--loop", "shell"), "runs no proof")
	d.holds(d.huginn(0, "improve", "list"), "Nothing has been promoted")
}

func TestAPromotionHoldsForRunsFromGitHub(t *testing.T) {
	t.Parallel()
	w := Start(t, Sample(nil), Honest(nil), nil)
	tuning := run.Tuning{Edit: "replace", Prompt: "guided", NoReview: true}
	Must(t, learn.NewPromotions(w.DB).Promote(t.Context(), improve.Promotion{ID: "one", Repo: "Example/ranges", Model: "scripted", Candidate: improve.Candidate{Tuning: tuning}}, ""))
	w.Ask("@huginn fix")
	d := fixture{t: t}
	d.holds(w.Proven(1).Body, "No self-review")
	turn := w.Model.Turns("implement")[0]
	d.holds(turn.Text(), "exactly one tool call")
	reviews := len(w.Model.Turns("review"))
	if reviews > 0 || strings.Contains(string(turn.Tools), `"edit_file"`) {
		t.Errorf("the critic had %d turns, and the tools are %s", reviews, turn.Tools)
	}
}
