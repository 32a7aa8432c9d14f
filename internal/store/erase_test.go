package store_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/improve"
	"github.com/huginn-bot/huginn/internal/learn/score"
	st "github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/store"
)

func TestErasingTakesOneRepositorysPastAndNothingElse(t *testing.T) {
	s, ctx := newScoring(t), t.Context()
	shop, elsewhere := store.RepoOf(st.Task(1).Repo), st.Task(1)
	elsewhere.Repo = run.Repo{ID: 6, Name: "acme/mill"}
	done := append(st.Prove(), st.End(run.Completed)...)
	s.play(st.Task(1), "small", 2, done)
	s.must(s.Pulls.SetFate(ctx, 5, 2, store.Merged))
	s.play(st.Task(3), "small", 4, done) // its pull request is open
	s.play(st.Task(5), "small", 0)       // it is under way
	s.play(elsewhere, "small", 0, done)
	s.must(s.Exec(ctx, `UPDATE runs SET ended_at = ended_at - interval '2 days'`))
	s.play(st.Task(6), "small", 0, st.End(run.GaveUp)) // it has only just ended
	for _, repo := range []store.Repo{shop, store.RepoOf(elsewhere.Repo)} {
		s.must(s.Knowledge.Remember(ctx, repo, store.Fact{ID: "a", Kind: store.ToldFact, Text: "Money is in cents."}))
		s.must(learn.NewPromotions(s.Store).Promote(ctx, improve.Promotion{ID: repo.Key, Repo: repo.Name, Model: "small"}, ""))
	}
	for _, repo := range []run.Repo{st.Task(1).Repo, elsewhere.Repo} {
		s.must(s.Recipes.KeepRecipe(ctx, repo, run.Recipe{Setup: []string{"make deps"}}))
	}

	all := store.Erased{Facts: 1, Promotions: 1, Runs: 1, Kept: 3}
	for i, step := range []struct {
		meant bool
		want  store.Erased
	}{{false, all}, {true, all}, {true, store.Erased{Kept: 3}}} {
		got, err := s.Erase(ctx, shop, step.meant)
		if err != nil || got != step.want {
			t.Errorf("erasure %d: got %+v, want %+v: %v", i, got, step.want, err)
		}
	}
	kept, err := s.Recipes.KeptRecipe(ctx, st.Task(1).Repo)
	if err != nil || kept != nil {
		t.Errorf("the erased repository has the recipe %+v: %v", kept, err)
	}
	s.must(s.Recipes.DropRecipe(ctx, elsewhere.Repo, run.Recipe{Setup: []string{"an earlier one"}}))
	recipe, err := s.Recipes.KeptRecipe(ctx, elsewhere.Repo)
	if err != nil || recipe == nil {
		t.Errorf("the other repository has lost its recipe: %v", err)
	}
	s.wants(score.Filter{}, "3 runs, 2 of 3 (67%) proven, - merged, - reverted, 0 tokens each, map[gave_up:1], 0 back")
	got, err := s.Erase(ctx, store.RepoOf(elsewhere.Repo), false)
	if err != nil || got != (store.Erased{Facts: 1, Promotions: 1, Runs: 1}) {
		t.Errorf("the other repository has %+v: %v", got, err)
	}
}
