package score_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score"
)

// wednesday is when the runs end, unless they say otherwise.
var wednesday = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// runs are so many proven fixes of a dollar each, with something changed.
func runs(times int, change func(*score.Run)) []score.Run {
	r := score.Run{
		Repo: "acme/shop", Model: "small", Loop: "fix", Number: 1, State: run.Done, Ending: run.Completed, Verdict: proof.Proven,
		Ended: wednesday, Tokens: 1000, Cost: 1, Tally: score.Tally{Changes: true, Attempt: true},
	}
	change(&r)
	return slices.Repeat([]score.Run{r}, times)
}

func proven(*score.Run) {}

func fails(r *score.Run) {
	r.State = run.Failed
	r.Ending = run.StepLimit
	r.Cause = score.Lost
}

func card(all ...[]score.Run) score.Card {
	var sheet score.Sheet
	for _, r := range slices.Concat(all...) {
		sheet.Add(r)
	}
	return sheet.Card()
}

func TestRatesAreOutOfWhatCouldHaveCounted(t *testing.T) {
	all := slices.Concat(
		runs(3, func(r *score.Run) { r.Opened, r.Merged = true, true }),
		runs(1, func(r *score.Run) { r.Opened, r.Merged, r.Reverted = true, true, true }),
		runs(1, func(r *score.Run) { r.Opened, r.Closed, r.Reverted = true, true, true }),
		runs(2, func(r *score.Run) { r.Opened, r.Model = true, "large" }),
		runs(12, fails),
		runs(1, func(r *score.Run) { r.State = run.Cancelled }),
		runs(1, func(r *score.Run) { r.Verdict = proof.NoTestApplies }),
		runs(1, func(r *score.Run) { r.Loop, r.Attempt = "revise", false }),
		runs(1, func(r *score.Run) { r.Repo, r.Number = "/home/shop", 0 }),
		runs(5, func(r *score.Run) {
			r.Loop, r.Model, r.Tally, r.Ended = "verify", "", score.Tally{}, wednesday.AddDate(0, 0, 5)
		}),
	)
	for i := range all {
		all[i].ID = fmt.Sprintf("%02d", i)
	}
	c := card(all)
	got := fmt.Sprintln(c.Runs, c.Proven, c.Merged, c.Open, c.Reverted, c.Cost, c.CostPerMerged, c.TokensPerMerged, c.Causes, c.Endings[run.StepLimit], len(c.Latest))
	for _, g := range slices.Concat(c.Repos, c.Models, c.Loops) {
		got += fmt.Sprint(g.Name, ":", g.Runs, " ")
	}
	for _, w := range c.Weeks {
		got += fmt.Sprint(w.Start.Format("Mon Jan 2"), ":", w.Runs, " ")
	}
	const want = "28 8 of 20 (40%) 4 of 5 (80%) 2 1 of 4 (25%) 28 5.5 5500 map[lost:12] 12 10\n" +
		"acme/shop:27 /home/shop:1 small:21 large:2 fix:22 verify:5 revise:1 Mon Mar 2:23 Mon Mar 9:5 "
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	if encoded(t, card(all)) != encoded(t, c) {
		t.Error("the order of the runs has changed the card")
	}
	empty := encoded(t, card())
	if strings.Contains(empty, "null") {
		t.Errorf("an empty card is %s", empty)
	}
}

func TestObservationsNeedEvidence(t *testing.T) {
	type all = [][]score.Run
	and := func(first, second func(*score.Run)) func(*score.Run) {
		return func(r *score.Run) { first(r); second(r) }
	}
	large := func(r *score.Run) { r.Model = "large" }
	old := func(r *score.Run) { r.Ended = wednesday.AddDate(0, -2, 0) }
	for want, c := range map[string]struct{ enough, tooLittle all }{
		"say little": {all{runs(9, proven)}, all{runs(10, proven)}},
		"In 3 of 3 (100%) unsuccessful runs, the model went in circles": {all{runs(3, fails)}, all{runs(2, fails), runs(5, and(fails, func(r *score.Run) { r.Loop = "verify" }))}},
		"large has 20 of 20 (100%) attempts proven, and small only 10 of 20": {
			all{runs(20, large), runs(10, proven), runs(10, fails)}, all{runs(12, large), runs(8, and(large, fails)), runs(10, proven), runs(10, fails)},
		},
		"weeks 0 of 10 (0%) attempts were proven, against 10 of 10": {all{runs(10, old), runs(10, fails)}, all{runs(9, old), runs(10, fails)}},
		"the stage prove sent the run back 5 of 10": {
			all{runs(5, func(r *score.Run) { r.Stages = map[string]score.Stage{"prove": {Entries: 2, LoopBacks: 1}} })},
			all{runs(5, func(r *score.Run) { r.Stages = map[string]score.Stage{"prove": {Entries: 4, LoopBacks: 1}} })},
		},
		"10 of 40 (25%) calls of edit_file were refused": {
			all{runs(10, func(r *score.Run) { r.Tools = map[string]score.Rate{"edit_file": {Count: 1, Of: 4}} })},
			all{runs(10, func(r *score.Run) { r.Tools = map[string]score.Rate{"edit_file": {Count: 1, Of: 9}} })},
		},
		"30 reviews found nothing that blocks, and took 25%": {
			all{runs(30, func(r *score.Run) { r.Review = score.Review{Reviews: 1, Tokens: 250} })},
			all{runs(30, func(r *score.Run) { r.Review = score.Review{Reviews: 1, Blocking: 1} })},
		},
	} {
		enough, tooLittle := card(c.enough...).Observations, card(c.tooLittle...).Observations
		if !strings.Contains(strings.Join(enough, "\n"), want) || len(tooLittle) >= len(enough) {
			t.Errorf("%s:\n%q\n%q", want, enough, tooLittle)
		}
	}
}
