package store

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

func TestAChannelsTurnsKeepToItsRate(t *testing.T) {
	s, ctx := openStore(t), t.Context()
	thread := ChatThread{Service: "Slack", Channel: "C1"}
	// The writes lie in the future, so that no result depends on how long the test takes.
	wantWait := func(writes string, least time.Duration) {
		t.Helper()
		must(t, s.Exec(ctx, `UPDATE gateway_channels SET writes = `+writes))
		wait, postponed := Postponed(s.Gateway.Connections.Reserve(ctx, thread, 2))
		if postponed != (least > 0) || wait < least {
			t.Errorf("after the writes %s, the wait is %v", writes, wait)
		}
	}
	wantWait(`'{}'`, 0)
	wantWait(`ARRAY[now() + '1 hour']`, 59*time.Minute)
	wantWait(`ARRAY[now() - interval '1 second', now() + '1 hour']`, time.Hour)
	wantWait(`ARRAY[now() - interval '1 second', now() - interval '1 minute']`, 0)
	must(t, s.Gateway.Connections.Pause(ctx, thread, time.Hour))
	wantWait(`'{}'`, 59*time.Minute)
}

func TestOneProcessHoldsAServiceUntilItsLeaseIsLost(t *testing.T) {
	t.Parallel()
	s := openStore(t)
	connections := s.Gateway.Connections
	nothing := func(context.Context) error { return nil }
	must(t, connections.Hold(t.Context(), "Slack", func(ctx context.Context) error {
		if !errors.Is(connections.Hold(ctx, "Slack", nothing), ErrHeld) {
			t.Error("two hold it")
		}
		return connections.Hold(ctx, "Discord", nothing)
	}))
	must(t, connections.Hold(t.Context(), "Slack", func(ctx context.Context) error {
		must(t, s.Exec(ctx, `UPDATE gateway_listeners SET token = 0`))
		<-ctx.Done()
		return nil
	}))
}

func TestChatThreadsAreBackedUpErasedAndPruned(t *testing.T) {
	ctx := t.Context()
	open := func(settings config.Operator) *Store {
		s, err := Open(ctx, settings, slog.New(slog.DiscardHandler))
		must(t, err)
		t.Cleanup(func() { s.Close() })
		return s
	}
	original, restored := config.Operator{DatabaseURL: pgtest.URL(t)}, config.Operator{DatabaseURL: pgtest.URL(t)}
	s := open(original)
	repos := map[string]int64{"shop": 5, "today": 5, "mill": 6, "chatter": 0, "direct": 0}
	for id, repo := range repos {
		thread := ChatThread{ID: id, Service: "Slack", Channel: "C1", RepoID: repo}
		must(t, s.Gateway.Threads.Receive(ctx, thread, ChatEvent{ID: id, At: time.Now()}))
		must(t, s.Gateway.Threads.Bind(ctx, thread))
		must(t, s.Gateway.Messages.Add(ctx, ChatMessage{ID: id, ThreadID: id, Content: "{}"}))
	}
	link := ChatLink{Service: "Slack", Account: "U1", ThreadID: "direct", Code: "a", Confirmation: "b"}
	_, err := s.Gateway.Accounts.Request(ctx, link)
	must(t, err)
	must(t, s.Gateway.Accounts.Confirm(ctx, link, "maintainer", 7))
	must(t, s.Exec(ctx, `UPDATE gateway_threads SET updated_at = now() - interval '8 days' WHERE id <> 'today'`))

	var backup bytes.Buffer
	_, err = Backup(ctx, original, &backup)
	must(t, err)
	_, err = Restore(ctx, restored, &backup)
	must(t, err)
	s = open(restored)
	wantLeft := func(want string) {
		t.Helper()
		for _, table := range []string{"gateway_threads", "gateway_events", "gateway_messages"} {
			var left string
			must(t, s.pool.QueryRow(ctx, `SELECT string_agg(id, ' ' ORDER BY id) FROM `+table).Scan(&left))
			if left != want {
				t.Errorf("%s has %s, want %s", table, left, want)
			}
		}
	}
	wantLeft("chatter direct mill shop today")

	erased, err := s.Erase(ctx, Repo{Key: "5", Name: "acme/shop"}, true)
	if err != nil || erased.Threads != 1 {
		t.Errorf("erased %+v: %v", erased, err)
	}
	wantLeft("chatter direct mill today")
	must(t, s.Prune(ctx, config.Keep{DeliveryDays: 7, JournalDays: 90}))
	wantLeft("direct mill today")
	account, err := s.Gateway.Accounts.Get(ctx, "Slack", "U1")
	if err != nil || account.GitHubID != 7 || account.NotifyThread != "direct" {
		t.Errorf("the account is %+v: %v", account, err)
	}
}
