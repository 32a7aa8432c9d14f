package learn

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/store"
)

// Scores counts the journals of runs that have ended, and adds their tallies up.
type Scores struct {
	journals *store.Journals
	tallies  *store.Tallies
	log      *slog.Logger
	scope    store.Scope
}

// NewScores uses a database.
func NewScores(db *store.Store, log *slog.Logger) Scores {
	return Scores{journals: db.Journals, tallies: db.Tallies, log: log, scope: store.Everything()}
}

// Within only adds up the runs in a scope.
func (s Scores) Within(scope store.Scope) Scores {
	s.scope = scope
	return s
}

// CountAll gives a tally to each run that has ended without one. The store prunes no journal before it has been
// counted, so call this first. Several processes may do so at once.
func (s Scores) CountAll(ctx context.Context) error { return s.countMissing(ctx, "") }

// CountIfEnded gives a run its tally, so that the ledger shows its diagnosis at once.
// If that fails, the next scorecard or clean-up does it.
func (s Scores) CountIfEnded(ctx context.Context, r *run.Run) {
	if r.Conclusion == nil {
		return
	}
	err := s.countMissing(ctx, r.ID)
	if err != nil && ctx.Err() == nil {
		s.log.Warn("a run is not on the scorecard yet", "run", r.ID, "error", err)
	}
}

// countMissing looks at one run, or at all if id is empty.
func (s Scores) countMissing(ctx context.Context, id string) error {
	const batchSize = 200
	missing, err := s.tallies.Missing(ctx, score.Version, id)
	if err != nil {
		return fmt.Errorf("find the runs that are not counted yet: %w", err)
	}
	for batch := range slices.Chunk(missing, batchSize) {
		var tallies []store.Tally
		for _, ending := range batch {
			counts, err := s.count(ctx, ending)
			if err != nil {
				return fmt.Errorf("count the journal of run %s: %w", ending.ID, err)
			}
			tallies = append(tallies, store.Tally{Of: ending, Version: score.Version, Counts: counts})
		}
		err := s.tallies.Save(ctx, tallies)
		if err != nil {
			return fmt.Errorf("store the tallies of runs: %w", err)
		}
	}
	return nil
}

// count gives a tally as JSON. If the journal is gone or cannot be read, it goes by the ledger.
func (s Scores) count(ctx context.Context, ending store.Ending) ([]byte, error) {
	records, err := s.journals.Records(ctx, ending.ID)
	if err != nil {
		return nil, err
	}
	tally, err := score.Count(records)
	if err != nil {
		s.log.Warn("a journal cannot be read, so the scorecard goes by the ledger", "run", ending.ID, "error", err)
	}
	if err != nil || len(records) == 0 {
		tally = score.Guess(ending.Loop, ending.State, ending.Cause)
	}
	return json.Marshal(tally)
}

// Scorecard adds up the runs that a filter chooses.
func (s Scores) Scorecard(ctx context.Context, filter score.Filter) (score.Card, error) {
	var sheet score.Sheet
	err := s.Scored(ctx, filter, sheet.Add)
	return sheet.Card(), err
}

// Scored gives each run that a filter chooses to add, in no order.
func (s Scores) Scored(ctx context.Context, filter score.Filter, add func(score.Run)) error {
	err := s.CountAll(ctx)
	if err != nil {
		return err
	}
	chosen := store.TallyFilter{Repos: filter.Repos, Model: filter.Model, Loop: filter.Loop, Since: filter.Since}
	return s.tallies.Each(ctx, s.scope, chosen, func(row store.TalliedRun) error {
		r := score.Run{
			ID: row.ID, Repo: row.Repo, Model: row.Model, Loop: row.Loop, Number: row.Number,
			State: row.State, Ending: row.Cause, Verdict: proof.Verdict(row.Verdict), Ended: row.At,
			Tokens: row.Tokens, Cost: row.Cost, Opened: row.Opened, Identity: row.Identity,
		}
		err := json.Unmarshal(row.Counts, &r.Tally)
		if err != nil {
			return fmt.Errorf("read the tally of run %s: %w", r.ID, err)
		}
		// What became of a pull request says nothing about a run that only reviewed it.
		if r.Opened || r.Changes {
			r.Merged = row.Merged
			r.Closed = row.Closed
			r.Reverted = row.Reverted
		}
		if filter.LoopVersion == 0 || filter.LoopVersion == r.LoopVersion {
			add(r)
		}
		return nil
	})
}

// Records reads the journal of a run that Scored has given.
func (s Scores) Records(ctx context.Context, id string) ([]run.Record, error) {
	return s.journals.Records(ctx, id)
}
