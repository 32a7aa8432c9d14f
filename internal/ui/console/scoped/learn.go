package scoped

import (
	"context"

	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/store"
)

// idOf is zero for the key of a clone.
func idOf(key string) int64 { return store.Repo{Key: key}.RunRepo().ID }

// Memories lists the repositories that have facts or skills with some words, which may be none.
func (d Data) Memories(ctx context.Context, words string) ([]store.Memory, error) {
	return d.service.Store.Knowledge.MemoriesWith(ctx, d.scope, words)
}

// Known lists a repository's newest facts and its skills, as far as they hold some words.
func (d Data) Known(ctx context.Context, key, words string, limit int) ([]store.Fact, []store.Skill, error) {
	if !d.scope.Has(idOf(key)) {
		return nil, nil, store.ErrNotFound
	}
	facts, err := d.service.Store.Knowledge.FactsWith(ctx, key, words, limit)
	if err != nil {
		return nil, nil, err
	}
	skills, err := d.service.Store.Knowledge.SkillsWith(ctx, key, words)
	return facts, skills, err
}

// CanForget reports whether the user may change a repository's memory.
func (d Data) CanForget(key string) bool { return d.user.CheckWrite(idOf(key)) == nil }

// Forget deletes a fact or a skill.
func (d Data) Forget(ctx context.Context, key, idOrName string) error {
	err := d.user.CheckWrite(idOf(key))
	if err != nil {
		return err
	}
	return d.service.Store.Knowledge.Forget(ctx, key, idOrName)
}

// Scorecard adds up the runs that a filter chooses.
func (d Data) Scorecard(ctx context.Context, filter score.Filter) (score.Card, error) {
	return learn.NewScores(d.service.Store, d.service.Log).Within(d.scope).Scorecard(ctx, filter)
}
