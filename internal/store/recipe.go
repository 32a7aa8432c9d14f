package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Recipes holds the settings that a model found to get a repository's tests running.
type Recipes struct {
	pool *pgxpool.Pool
}

// KeptRecipe is the recipe with which a repository's tests last ran, or nil.
func (r *Recipes) KeptRecipe(ctx context.Context, repo run.Repo) (*run.Recipe, error) {
	var recipe run.Recipe
	err := r.pool.QueryRow(ctx, `SELECT recipe FROM recipes WHERE repo = $1`, RepoOf(repo).Key).Scan(&recipe)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &recipe, nil
}

// KeepRecipe stores a repository's recipe in place of any earlier one.
func (r *Recipes) KeepRecipe(ctx context.Context, repo run.Repo, recipe run.Recipe) error {
	_, err := r.pool.Exec(ctx, `
		INSERT INTO recipes (repo, recipe) VALUES ($1, $2)
		ON CONFLICT (repo) DO UPDATE SET recipe = excluded.recipe, found_at = now()`, RepoOf(repo).Key, recipe)
	return err
}

// DropRecipe deletes a repository's recipe, unless another run has replaced it meanwhile.
func (r *Recipes) DropRecipe(ctx context.Context, repo run.Repo, recipe run.Recipe) error {
	_, err := r.pool.Exec(ctx, `DELETE FROM recipes WHERE repo = $1 AND recipe = $2`, RepoOf(repo).Key, recipe)
	return err
}
