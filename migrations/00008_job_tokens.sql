-- +goose Up

-- A row of chores is the lease on a job, and its token names the River job that holds the lease.
-- Earlier River jobs have no token, which reads as 0, so they still match their rows.
ALTER TABLE chores ADD COLUMN token bigint NOT NULL DEFAULT 0;

-- +goose Down

ALTER TABLE chores DROP COLUMN token;
