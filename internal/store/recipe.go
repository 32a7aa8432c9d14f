package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/memory"
)

// KeptRecipe is the recipe with which a repository's tests last ran, or nil.
func (s *Store) KeptRecipe(ctx context.Context, repo run.Repo) (*run.Recipe, error) {
	var recipe run.Recipe
	err := s.pool.QueryRow(ctx, `SELECT recipe FROM recipes WHERE repo = $1`, memory.Of(repo).Key).Scan(&recipe)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &recipe, nil
}

// KeepRecipe stores a repository's recipe in place of any earlier one.
func (s *Store) KeepRecipe(ctx context.Context, repo run.Repo, recipe run.Recipe) error {
	_, err := s.pool.Exec(ctx, `
		INSERT INTO recipes (repo, recipe) VALUES ($1, $2)
		ON CONFLICT (repo) DO UPDATE SET recipe = excluded.recipe, found_at = now()`, memory.Of(repo).Key, recipe)
	return err
}

// DropRecipe deletes a repository's recipe, unless another run has replaced it meanwhile.
func (s *Store) DropRecipe(ctx context.Context, repo run.Repo, recipe run.Recipe) error {
	_, err := s.pool.Exec(ctx, `DELETE FROM recipes WHERE repo = $1 AND recipe = $2`, memory.Of(repo).Key, recipe)
	return err
}
