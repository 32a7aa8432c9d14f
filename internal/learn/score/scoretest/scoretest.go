// Package scoretest builds journals, for the tests of whatever reads many of them.
package scoretest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Events are a part of a journal.
type Events = []run.Event

// Task is a fix on acme/shop.
func Task(number int) run.Task {
	return run.Task{Loop: "fix", Repo: run.Repo{ID: 5, Name: "acme/shop"}, Number: number, Title: "It rounds up"}
}

// Prepared pins Huginn's own fix loop.
func Prepared(t testing.TB, model string) Events {
	t.Helper()
	fix, err := catalog.Catalog{}.Loop("fix")
	if err != nil {
		t.Fatal(err)
	}
	return Events{run.Prepared{Loop: fix, Model: model, Base: "base", Head: "base"}}
}

// Records is the journal of a fix in which the parts happen.
func Records(t testing.TB, parts ...Events) (records []run.Record) {
	t.Helper()
	for i, event := range slices.Concat(Events{run.Started{Task: Task(1)}}, Prepared(t, "small"), slices.Concat(parts...)) {
		record, err := run.Encode(i+1, event)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return records
}

// Stage is an entry. With a cause it has halted, unless it has no role or a result, in which case its gate has failed.
func Stage(id string, cause run.Cause, parts ...Events) Events {
	events, left := slices.Concat(parts...), run.Left{Ending: loop.Passed, Setback: run.Setback{Cause: cause}}
	if cause != "" {
		halted := slices.Contains([]run.Cause{run.GaveUp, run.StepLimit, run.Stuck, run.Budget, run.ModelError}, cause)
		left.Ending = map[bool]loop.Ending{true: loop.Halted, false: loop.Failed}[halted]
	}
	return slices.Concat(Events{run.Entered{Stage: id, Count: 1}}, events, Events{left})
}

// Say is one message.
func Say(role agent.Role, text string) Events {
	return Events{run.Said{Message: agent.Message{Role: role, Text: text}}}
}

// Calls are so many turns that call a tool, of 100 tokens and 25 cents each.
func Calls(times int, tool, arguments string, refused bool) (events Events) {
	for i := range times {
		id := fmt.Sprint(tool, i)
		events = append(
			events,
			run.Said{
				Message: agent.Message{
					Role:  agent.RoleAssistant,
					Calls: []agent.Call{{ID: id, Tool: tool, Arguments: arguments}},
					Usage: agent.Usage{Prompt: 90, Completion: 10, Cost: 0.25},
				},
			},
			run.Said{Message: agent.Message{Role: agent.RoleTool, CallID: id, Text: "An answer.", Refused: refused}},
		)
	}
	return events
}

// Prove is an entry into the proof, which holds unless remarks of some kinds block it.
func Prove(kinds ...string) Events {
	p, cause := proof.Proof{Verdict: proof.Proven, Base: "base", Head: "base"}, run.Cause("")
	for _, kind := range kinds {
		p.Verdict = proof.Unproven
		p.Remarks = append(p.Remarks, proof.Remark{Kind: kind, Blocks: true})
		cause = run.Unproven
	}
	return Stage("prove", cause, Events{run.Proved{Proof: p}})
}

// Within makes events a child's.
func Within(child string, parts ...Events) (events Events) {
	for _, event := range slices.Concat(parts...) {
		events = append(events, run.Nested{Child: child, Event: event})
	}
	return events
}

// Candidates spawns two, named a and b.
func Candidates(t testing.TB) Events {
	fix := Prepared(t, "")[0].(run.Prepared).Loop.ForCandidate()
	return Events{
		run.Spawned{
			Key:      run.Candidates,
			Head:     "base",
			Afresh:   true,
			Children: []run.Child{{Name: "a", Loop: fix}, {Name: "b", Loop: fix}},
		},
	}
}

// End concludes a run.
func End(cause run.Cause) Events { return Events{new(run.Run).Conclude(run.Setback{Cause: cause})} }
