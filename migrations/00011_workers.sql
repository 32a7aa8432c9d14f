-- +goose Up

-- The processes that take jobs. Each renews its own row, which stays for a while after it has gone.
CREATE TABLE workers (
    id          text PRIMARY KEY,
    labels      text[] NOT NULL,
    alive_until timestamptz NOT NULL
);

ALTER TABLE runs
    ADD COLUMN worker_label text NOT NULL DEFAULT 'default',
    ADD COLUMN stranded boolean NOT NULL DEFAULT false; -- it needs a worker, and none has its label

-- +goose Down

ALTER TABLE runs DROP COLUMN stranded, DROP COLUMN worker_label;
DROP TABLE workers;
