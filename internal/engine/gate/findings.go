package gate

import (
	"context"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// findingsCheck fails if the last review has a blocking finding, or left something unread.
type findingsCheck struct{}

func (findingsCheck) Examine(context.Context, *run.Run) (run.Event, error) { return nil, nil }

func (findingsCheck) Objection(r *run.Run) *run.Setback {
	blocking := r.Work.Blocking()
	if len(blocking) > 0 {
		return &run.Setback{
			Cause:  run.Blocked,
			Reason: "The review left " + text.Plural(len(blocking), "blocking finding") + ".",
		}
	}
	shortfall := r.Work.Review.Shortfall()
	if shortfall != "" {
		return &run.Setback{Cause: run.Objected, Reason: shortfall + "."}
	}
	return nil
}
