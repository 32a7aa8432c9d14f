package permit

import (
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

// WhyNoInput is empty if a run can be stopped, or told something.
func WhyNoInput(row store.Row, r *run.Run) string {
	if !Live(row, r) {
		return "The run has ended."
	}
	return ""
}

// WhyNoStop is empty if a thread with these runs has one to stop.
func WhyNoStop(runs []store.Row) string {
	if !slices.ContainsFunc(runs, Unfinished) {
		return "Nothing is running here."
	}
	return ""
}

// StopApplies reports whether a stop ends a run. One that is delivered late spares the runs asked for after it.
func StopApplies(written time.Time, r *run.Run) bool { return !Predates(written, r.Task.At) }

// StoppedBy is how a run ends when a person stops it.
func StoppedBy(name string) run.Setback {
	return run.Setback{Cause: run.Stopped, Reason: name + " ended the run."}
}
