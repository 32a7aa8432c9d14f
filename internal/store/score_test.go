package store_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn"
	"github.com/huginn-bot/huginn/internal/learn/score"
	st "github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/store/pgtest"
)

// scoring is a store in a test's hands.
type scoring struct {
	*store.Store
	scores learn.Scores
	t      *testing.T
}

func newScoring(t *testing.T) scoring {
	db, err := store.Open(t.Context(), config.Operator{DatabaseURL: pgtest.URL(t)}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	s := scoring{db, learn.NewScores(db, slog.New(slog.DiscardHandler)), t}
	t.Cleanup(func() { s.must(s.Close()) })
	return s
}

func (s scoring) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// play starts a run, which GitHub then shows on a pull request.
func (s scoring) play(task run.Task, model string, pull int, parts ...st.Events) string {
	id, err := s.Journals.Start(s.t.Context(), run.NewID(), task, nil)
	s.must(err)
	s.goOn(id, pull, st.Prepared(s.t, model), slices.Concat(parts...))
	return id
}

func (s scoring) goOn(id string, pull int, parts ...st.Events) {
	s.must(s.Leases.Drive(s.t.Context(), id, config.Caps{}, func(ctx context.Context, lease store.Lease) error {
		defer s.scores.CountIfEnded(ctx, lease.Run)
		s.must(lease.Hear(ctx))
		for _, event := range slices.Concat(parts...) {
			s.must(lease.Add(ctx, event))
		}
		s.must(s.Inbox.Tell(ctx, id, run.NewID(), run.Input{Shown: &run.Shown{Seq: lease.Seq, Pull: pull}}))
		return lease.Hear(ctx)
	}))
}

func (s scoring) wants(filter score.Filter, want string) {
	s.t.Helper()
	c, err := s.scores.Scorecard(s.t.Context(), filter)
	s.must(err)
	got := fmt.Sprintf("%d runs, %v proven, %v merged, %v reverted, %d tokens each, %v, %d back", c.Runs, c.Proven, c.Merged, c.Reverted, c.TokensPerMerged, c.Causes,
		c.Stages["prove"].LoopBacks+c.Stages["implement"].LoopBacks)
	if got != want {
		s.t.Errorf("%+v:\ngot  %s\nwant %s", filter, got, want)
	}
}

func TestTheScorecardFollowsRetriesAndOutlastsJournals(t *testing.T) {
	s, ctx := newScoring(t), t.Context()
	work := st.Stage("repair", "", st.Calls(1, "finish", "{}", false))
	s.play(st.Task(1), "small", 2, st.Prove("not_green"), work, st.Prove(), st.End(run.Completed))
	revision, elsewhere := st.Task(2), st.Task(1)
	revision.Loop, revision.Continues, revision.Pull = "revise", new(run.Work), new(run.Pull)
	s.play(revision, "small", 2, work, st.End(run.Completed))
	elsewhere.Repo = run.Repo{ID: 6, Name: "acme/Mill"}
	s.play(elsewhere, "large", 2, st.Prove(), st.End(run.Completed))
	failed := s.play(st.Task(3), "small", 0, st.Prove("broken"), work, st.End(run.Budget))
	s.play(st.Task(4), "small", 0, work)   // it has not ended
	s.must(s.Pulls.SetReverted(ctx, 5, 2)) // events come in any order
	s.must(s.Pulls.SetFate(ctx, 5, 2, store.Merged))
	row, err := s.Ledger.Run(ctx, failed)
	if err != nil || row.Diagnosis != string(score.Regression) {
		t.Errorf("the run is tagged %q: %v", row.Diagnosis, err)
	}
	s.wants(score.Filter{}, "4 runs, 2 of 3 (67%) proven, 1 of 1 (100%) merged, 1 of 1 (100%) reverted, 300 tokens each, map[regression:1], 2 back")
	s.must(s.scores.Scored(ctx, score.Filter{Repos: []string{st.Task(2).Repo.Name}}, func(r score.Run) {
		onIt := r.ID != failed
		if r.Merged != onIt || r.Reverted != onIt {
			t.Errorf("a fix and its revision share the fate of their pull request, and no other run does: %+v", r)
		}
	}))
	mill := "1 runs, 1 of 1 (100%) proven, - merged, - reverted, 0 tokens each, map[], 0 back"
	s.wants(score.Filter{Repos: []string{"ACME/mill"}}, mill)
	s.wants(score.Filter{Model: "large", Loop: "fix", Since: time.Now().Add(-time.Hour)}, mill)
	for _, none := range []score.Filter{{Loop: "spec"}, {Since: time.Now().Add(time.Hour)}, {LoopVersion: 99}, {Repos: []string{"acme/%"}}} {
		s.wants(none, "0 runs, - proven, - merged, - reverted, 0 tokens each, map[], 0 back")
	}

	s.must(s.Inbox.Tell(ctx, failed, "retry", run.Input{Retry: new(run.Post)}))
	s.goOn(failed, 0, st.Prove(), st.End(run.Completed))
	after := "4 runs, 3 of 3 (100%) proven, 1 of 1 (100%) merged, 1 of 1 (100%) reverted, 300 tokens each, map[], 2 back"
	s.wants(score.Filter{}, after)
	s.must(s.Exec(ctx, `DELETE FROM tallies`))
	s.must(s.scores.CountAll(ctx))
	s.must(s.Prune(ctx, config.Keep{}))
	records, err := s.Journals.Records(ctx, failed)
	if err != nil || len(records) > 0 {
		t.Fatalf("%d events are left: %v", len(records), err)
	}
	s.wants(score.Filter{}, after)
}

func TestTheRunsOfTheFirstReleaseAreCounted(t *testing.T) {
	s, ctx := newScoring(t), t.Context()
	s.must(s.MigrateDown(ctx, 6))
	s.must(s.Exec(ctx, `
		INSERT INTO runs (id, origin, loop, installation, repo_id, repo, number, title, automatic, ended_at, state, cause, verdict, pull, pruned, prompt_tokens)
		SELECT id, id, 'fix', 2, 5, 'acme/shop', 7, '', false, now(), state, cause, verdict, pull, id = 'pruned', 100
		FROM (VALUES ('kept', 'done', 'completed', 'proven', 8), ('pruned', 'failed', 'stuck', '', 0), ('newer', 'failed', 'budget', '', 0)) v(id, state, cause, verdict, pull);
		INSERT INTO events VALUES ('newer', 1, now(), 'started.v999', '{}');
		INSERT INTO fates VALUES (5, 8, 'merged')`))
	journal, err := os.ReadFile("../engine/run/testdata/journal-1.jsonl")
	s.must(err)
	for line := range bytes.Lines(journal) {
		var r run.Record
		s.must(json.Unmarshal(line, &r))
		s.must(s.Exec(ctx, `INSERT INTO events VALUES ('kept', $1, $2, $3, $4)`, r.Seq, r.Time, r.Kind, string(r.Data)))
	}
	s.must(s.MigrateUp(ctx))
	s.wants(score.Filter{}, "3 runs, 1 of 3 (33%) proven, 1 of 1 (100%) merged, 0 of 1 (0%) reverted, 300 tokens each, map[budget:1 lost:1], 1 back")
}
