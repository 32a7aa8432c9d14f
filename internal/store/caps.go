package store

import (
	"context"
	"fmt"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Exhausted names the first of the day's caps that is reached, or is empty. Counts of runs only matter for a new one.
// Reading a sentence is no run to its author, so those runs are only counted on their thread, and apart from the others.
func (l *Ledger) Exhausted(ctx context.Context, caps config.Caps, repo int64, number int, newRun bool) (string, error) {
	var thread int
	var own, total config.Share
	err := l.pool.QueryRow(
		ctx,
		`
		SELECT greatest(count(*) FILTER (WHERE own AND number = $2 AND NOT automatic AND work),
				count(*) FILTER (WHERE own AND number = $2 AND NOT work)),
			count(*) FILTER (WHERE own AND work), coalesce(sum(tokens) FILTER (WHERE own), 0), coalesce(sum(cost) FILTER (WHERE own), 0), coalesce(sum(worked_ns) FILTER (WHERE own), 0),
			count(*) FILTER (WHERE work), coalesce(sum(tokens), 0), coalesce(sum(cost), 0), coalesce(sum(worked_ns), 0)
		FROM (SELECT *, repo_id = $1 AS own, loop <> $3 AS work, prompt_tokens + completion_tokens AS tokens FROM runs WHERE ended_at IS NULL OR ended_at > now() - interval '1 day') day`,
		repo,
		number,
		loop.Route,
	).Scan(&thread, &own.Runs, &own.Tokens, &own.Cost, (*int64)(&own.Time), &total.Runs, &total.Tokens, &total.Cost, (*int64)(&total.Time))
	if err != nil {
		return "", err
	}
	if newRun && reached(thread, caps.ThreadRuns) {
		return fmt.Sprintf("%d runs a day on one thread", caps.ThreadRuns), nil
	}
	spent := exhausted(own, caps.Repository, newRun)
	if spent != "" {
		return spent + " a day in one repository", nil
	}
	spent = exhausted(total, caps.Total, newRun)
	if spent != "" {
		return spent + " a day in all", nil
	}
	return "", nil
}

func exhausted(used, share config.Share, newRun bool) string {
	switch {
	case newRun && reached(used.Runs, share.Runs):
		return fmt.Sprintf("%d runs", share.Runs)
	case reached(used.Tokens, share.Tokens):
		return fmt.Sprintf("%d tokens", share.Tokens)
	case reached(used.Cost, share.Cost):
		return fmt.Sprintf("$%.2f", share.Cost)
	case reached(used.Time, share.Time):
		return share.Time.String() + " of work"
	}
	return ""
}

// reached reports whether a cap, of which zero is none, leaves no room.
func reached[T ~int | ~int64 | ~float64](used, limit T) bool { return limit > 0 && used >= limit }
