-- +goose Up

-- The people who have signed in to the console. Only their browsers hold the tokens that open these rows.
CREATE TABLE sessions (
    digest     bytea PRIMARY KEY, -- of the browser's token
    sealed     bytea NOT NULL, -- the person's GitHub token, encrypted with a key that follows from the browser's token
    user_id    bigint NOT NULL,
    login      text NOT NULL,
    rights     jsonb NOT NULL,
    checked_at timestamptz NOT NULL DEFAULT now(), -- when GitHub gave the login and the rights
    expires_at timestamptz NOT NULL
);

ALTER TABLE runs ADD COLUMN stage_title text NOT NULL DEFAULT '';

-- +goose Down

ALTER TABLE runs DROP COLUMN stage_title;
DROP TABLE sessions;
