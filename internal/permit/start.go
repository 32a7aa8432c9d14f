package permit

import (
	"context"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

// Action is what becomes of a request for work that writes code.
type Action int

// The actions.
const (
	// StartRun makes a new run, once the thread is free.
	StartRun Action = iota
	// Instruct passes the request's words to the run that is under way.
	Instruct
	// Decline tells the person that a run of another kind is under way.
	Decline
	// Postpone keeps the request until the run that waits for a person has gone on.
	Postpone
)

// ForWork decides about a request for a loop that writes code, on a thread with these runs. For Instruct it also
// returns the run to tell. A pull request review always gets a run of its own, since each comment is owed an answer.
func ForWork(runs []store.Row, loopName string, fromReview bool) (action Action, id string) {
	i := slices.IndexFunc(runs, Writing)
	if i < 0 {
		return StartRun, ""
	}
	current := runs[i]
	switch {
	case fromReview && current.State == run.Waiting:
		return Postpone, ""
	case fromReview:
		return StartRun, ""
	case current.Loop == loopName, loop.KindOf(current.Loop).WritesCode() && loop.KindOf(loopName).WritesCode():
		return Instruct, current.ID
	}
	return Decline, ""
}

// CheckStart refuses a new run once a daily cap is reached.
func (t Thread) CheckStart(ctx context.Context) error { return t.checkCaps(ctx, true) }

// CheckRequest is CheckStart for a request from NATS or the console. Its sender expects a run of its own, so it is
// also refused while another run would take it as an instruction: one on the thread, or on the thread's pull request.
func (t Thread) CheckRequest(ctx context.Context, runs []store.Row) error {
	pull := OwnPull(runs)
	if pull != 0 {
		onPull, err := t.Store.Ledger.Thread(ctx, t.Repo, pull)
		if err != nil {
			return err
		}
		runs = slices.Concat(runs, onPull)
	}
	err := checkVacant(runs)
	if err != nil {
		return err
	}
	return t.CheckStart(ctx)
}

func checkVacant(runs []store.Row) error {
	for _, row := range runs {
		if Busy(row) {
			return Refusal{Reason: fmt.Sprintf("Run %s is under way there.", row.ID), Busy: true}
		}
		if Writing(row) {
			return Refuse(fmt.Sprintf("Run %s waits for a person there. Answer it or stop it first.", row.ID))
		}
	}
	return nil
}

// BlocksSchedule reports whether a schedule's last run keeps it from starting another. A routine, which looks for work
// by itself, also waits while its last pull request is open, since a second one would be about the same finding.
func BlocksSchedule(last store.Row, routine bool) bool {
	pullIsOpen := last.Pull != 0 && !last.Merged && !last.Closed
	return Unfinished(last) || routine && pullIsOpen
}
