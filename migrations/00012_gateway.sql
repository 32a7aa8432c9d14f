-- +goose Up

-- A thread in a chat service, or a person's direct messages, which have no root.
CREATE TABLE gateway_threads (
    id         text PRIMARY KEY,
    service    text NOT NULL,
    channel    text NOT NULL,
    root       text NOT NULL,
    repo_id    bigint NOT NULL DEFAULT 0,
    repo       text NOT NULL DEFAULT '', -- as the operator's settings name it
    number     integer NOT NULL DEFAULT 0,
    updated_at timestamptz NOT NULL DEFAULT now()
);

-- What people have said and pressed.
CREATE TABLE gateway_events (
    id        text PRIMARY KEY,
    thread_id text NOT NULL REFERENCES gateway_threads ON DELETE CASCADE,
    author    text NOT NULL,
    at        timestamptz NOT NULL,
    payload   text NOT NULL,
    pending   boolean NOT NULL
);
CREATE INDEX ON gateway_events (thread_id, at);
CREATE INDEX ON gateway_events (author, at);

-- What Huginn says. A row is stored before it is sent, and a try is noted before it is made.
CREATE TABLE gateway_messages (
    id            text PRIMARY KEY,
    thread_id     text NOT NULL REFERENCES gateway_threads ON DELETE CASCADE,
    run_id        text REFERENCES runs ON DELETE CASCADE,
    content       text NOT NULL,
    revision      integer NOT NULL DEFAULT 1,
    sent_revision integer NOT NULL DEFAULT 0,
    tried_at      timestamptz,
    remote_id     text NOT NULL DEFAULT '',
    abandoned     boolean NOT NULL DEFAULT false,
    settled_by    text NOT NULL DEFAULT '', -- the press that used its buttons up
    created_at    timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON gateway_messages (thread_id);
CREATE INDEX ON gateway_messages (run_id);

-- The runs that a thread follows. noticed and shown are states of the run: the last that was given a job, and the last
-- that has its messages.
CREATE TABLE gateway_watches (
    thread_id text NOT NULL REFERENCES gateway_threads ON DELETE CASCADE,
    run_id    text NOT NULL REFERENCES runs ON DELETE CASCADE,
    account   text NOT NULL,
    noticed   text NOT NULL DEFAULT '',
    shown     text NOT NULL DEFAULT '',
    PRIMARY KEY (thread_id, run_id)
);
CREATE INDEX ON gateway_watches (run_id);

-- Chat accounts that act as a GitHub user.
CREATE TABLE gateway_accounts (
    service       text NOT NULL,
    account       text NOT NULL,
    name          text NOT NULL,
    login         text NOT NULL,
    github_id     bigint NOT NULL,
    notify_thread text REFERENCES gateway_threads,
    PRIMARY KEY (service, account),
    UNIQUE (service, github_id)
);

-- Requests to link a chat account. The code is given in the chat, and the confirmation only on GitHub.
CREATE TABLE gateway_links (
    service      text NOT NULL,
    account      text NOT NULL,
    name         text NOT NULL,
    login        text NOT NULL,
    thread_id    text NOT NULL REFERENCES gateway_threads ON DELETE CASCADE,
    event_id     text NOT NULL,
    code         text NOT NULL UNIQUE,
    confirmation text NOT NULL UNIQUE,
    confirmed    boolean NOT NULL DEFAULT false,
    expires_at   timestamptz NOT NULL,
    PRIMARY KEY (service, account)
);

-- The one process that holds a service's connection.
CREATE TABLE gateway_listeners (
    service      text PRIMARY KEY,
    token        bigint NOT NULL,
    lease_until  timestamptz NOT NULL,
    caught_up_at timestamptz NOT NULL DEFAULT now()
);

-- When each channel was last written to, so that all processes together keep to its rate.
CREATE TABLE gateway_channels (
    service      text NOT NULL,
    channel      text NOT NULL,
    writes       timestamptz[] NOT NULL DEFAULT '{}',
    paused_until timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (service, channel)
);

-- +goose Down

DROP TABLE gateway_channels, gateway_listeners, gateway_links, gateway_accounts, gateway_watches, gateway_messages,
    gateway_events, gateway_threads;
