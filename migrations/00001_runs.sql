-- +goose Up

CREATE TABLE deliveries (
    id          text PRIMARY KEY,
    event       text NOT NULL,
    payload     bytea NOT NULL, -- it may hold NUL and invalid UTF-8
    received_at timestamptz NOT NULL DEFAULT now()
);

-- Whatever is still to be done. A River job only rings for a chore, so losing a job loses nothing.
CREATE TABLE chores (
    kind     text NOT NULL,
    key      text NOT NULL,
    rung     bigint NOT NULL DEFAULT 1,
    since    timestamptz NOT NULL DEFAULT now(),
    due_at   timestamptz NOT NULL,
    failures integer NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, key)
);
CREATE INDEX ON chores (due_at);

-- A run's lease, and a summary of its journal that outlasts the journal.
CREATE TABLE runs (
    id                text PRIMARY KEY,
    origin            text NOT NULL UNIQUE, -- what asked for it, so that asking twice makes one run
    loop              text NOT NULL,
    installation      bigint NOT NULL,
    repo_id           bigint NOT NULL,
    repo              text NOT NULL,
    number            integer NOT NULL,
    title             text NOT NULL,
    automatic         boolean NOT NULL,
    created_at        timestamptz NOT NULL DEFAULT clock_timestamp(),

    epoch             bigint NOT NULL DEFAULT 0,
    lease_until       timestamptz,
    driven            boolean NOT NULL DEFAULT false,
    crashes           integer NOT NULL DEFAULT 0,

    updated_at        timestamptz NOT NULL DEFAULT now(),
    ended_at          timestamptz,
    pruned            boolean NOT NULL DEFAULT false,
    heard             integer NOT NULL DEFAULT 0,
    resting           boolean NOT NULL DEFAULT false,
    state             text NOT NULL DEFAULT 'queued',
    stage             text NOT NULL DEFAULT '',
    cause             text NOT NULL DEFAULT '',
    reason            text NOT NULL DEFAULT '',
    verdict           text NOT NULL DEFAULT '',
    branch            text NOT NULL DEFAULT '',
    pull              integer NOT NULL DEFAULT 0,
    steps             integer NOT NULL DEFAULT 0,
    tool_calls        integer NOT NULL DEFAULT 0,
    tool_failures     integer NOT NULL DEFAULT 0,
    prompt_tokens     bigint NOT NULL DEFAULT 0,
    completion_tokens bigint NOT NULL DEFAULT 0,
    cost              double precision NOT NULL DEFAULT 0,
    worked_ns         bigint NOT NULL DEFAULT 0,
    model             text NOT NULL DEFAULT '',
    settings          json
);
CREATE INDEX ON runs (repo_id, number);
CREATE INDEX ON runs (repo_id, pull);
CREATE INDEX ON runs (created_at);
CREATE INDEX ON runs (id) WHERE driven;
CREATE INDEX ON runs (ended_at);

CREATE TABLE events (
    run_id text NOT NULL REFERENCES runs,
    seq    integer NOT NULL,
    at     timestamptz NOT NULL,
    kind   text NOT NULL,
    data   text NOT NULL, -- JSON, but jsonb refuses \u0000
    PRIMARY KEY (run_id, seq)
);

CREATE TABLE inbox (
    run_id text NOT NULL REFERENCES runs,
    seq    integer NOT NULL,
    origin text NOT NULL,
    input  text NOT NULL,
    PRIMARY KEY (run_id, seq),
    UNIQUE (run_id, origin)
);

-- What became of pull requests: 'open', 'merged' or 'closed'.
CREATE TABLE fates (
    repo_id bigint NOT NULL,
    pull    integer NOT NULL,
    fate    text NOT NULL,
    PRIMARY KEY (repo_id, pull)
);

-- What was last written to GitHub under a name. It only saves requests: without it, posts are found by their markers.
CREATE TABLE memos (
    name       text PRIMARY KEY,
    github_id  bigint NOT NULL,
    digest     text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE dismissals (
    repo_id    bigint NOT NULL,
    id         text NOT NULL,
    finding    text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (repo_id, id)
);

CREATE VIEW ledger AS
SELECT id, loop, repo, number, pull, state AS outcome, cause, reason, verdict, steps, tool_calls, tool_failures,
       prompt_tokens, completion_tokens, cost, model, settings, created_at, ended_at, fate
FROM runs LEFT JOIN fates USING (repo_id, pull)
WHERE ended_at IS NOT NULL;

-- +goose Down

DROP VIEW ledger;
DROP TABLE dismissals, memos, fates, inbox, events, runs, chores, deliveries;
