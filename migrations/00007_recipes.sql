-- +goose Up

-- The settings that a model found to get a repository's tests running. repo is the same key as in facts.
CREATE TABLE recipes (
    repo     text PRIMARY KEY,
    recipe   jsonb NOT NULL,
    found_at timestamptz NOT NULL DEFAULT now()
);

-- +goose Down

DROP TABLE recipes;
