package run

import (
	"encoding/json"
	"slices"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/review"
)

// Position is where a run stands in its loop.
type Position struct {
	// Visits are the entries into stages that have ended.
	Visits []loop.Visit
	// Entry is the entry into a stage that is under way, or nil.
	Entry *Entry
	// Setback is why the last entry did not pass.
	Setback Setback
	// Objection is what a gate wants changed, until its stage has passed.
	Objection *Objection
	// Step is a stage that a writer wants entered out of turn.
	Step string
	// Notes are what the tools noted in the entries that have ended, such as the lines that were read.
	Notes []EntryNotes

	// conversation is the one that inline stages share.
	conversation []agent.Message
	// listed holds the number of visits at which each list was made.
	listed map[loop.List]int
	detour *detour
}

// EntryNotes are the notes of one entry's calls.
type EntryNotes struct {
	Stage string
	Notes []json.RawMessage
}

func (e *Entry) notes() EntryNotes {
	notes := EntryNotes{Stage: e.Stage}
	for _, message := range e.Messages[e.Inherited:] {
		if message.Note != nil {
			notes.Notes = append(notes.Notes, message.Note)
		}
	}
	return notes
}

// Objection is a gate's no, for the stages that are to answer it.
type Objection struct {
	Stage string
	Setback
}

// Stage is the stage under way.
func (r *Run) Stage() loop.Stage {
	if r.Entry == nil {
		return loop.Stage{}
	}
	if r.Searching() {
		return environmentStage()
	}
	return r.Loop.Stage(r.Entry.Stage)
}

// Phase is the number of the plan's phase that is under way, or zero.
func (r *Run) Phase() int {
	if r.Stage().Each != loop.Phases {
		return 0
	}
	return r.Entry.Item
}

// Finding is the finding that the entry is about.
func (r *Run) Finding() *review.Finding { return &r.Work.Review.Findings[r.Entry.finding] }

// Through says how far a stage has got through its list, since that was made.
func (r *Run) Through(stage loop.Stage) (done, all int) {
	for _, visit := range r.Visits[r.listed[stage.Each]:] {
		if ticks(visit, stage) {
			done++
		}
	}
	switch {
	case stage.Each == loop.Phases && r.Work.Plan != nil:
		all = len(r.Work.Plan.Phases)
	case stage.Each == loop.Parts && r.Work.Review != nil:
		all = len(r.Work.Review.Parts)
	case stage.Each == loop.BlockingFindings:
		all = len(r.Work.Review.NewBlocking())
	}
	return done, all
}

// ticks reports whether a visit has dealt with an item of a stage's list.
func ticks(visit loop.Visit, stage loop.Stage) bool {
	return visit.Stage == stage.ID && !visit.Aside && goesOn(visit.Ending, stage)
}

func goesOn(ending loop.Ending, stage loop.Stage) bool {
	return ending == loop.Passed || ending == loop.Halted && stage.Optional
}

// reopen gives a stage that has done all phases its last one back, since a gate's no would otherwise pass it by.
func (r *Run) reopen(stage loop.Stage) {
	done, all := r.Through(stage)
	if stage.Each != loop.Phases || all == 0 || done < all {
		return
	}
	for i, visit := range slices.Backward(r.Visits) {
		if ticks(visit, stage) {
			r.Visits[i].Ending = loop.Again
			return
		}
	}
}

// relist notes that lists have been made anew, so that no earlier visit counts towards them.
func (p *Position) relist(lists ...loop.List) {
	if p.listed == nil {
		p.listed = map[loop.List]int{}
	}
	for _, list := range lists {
		p.listed[list] = len(p.Visits)
	}
}

// Progress is what the loop needs to pick the next stage.
func (r *Run) Progress() loop.Progress {
	progress := loop.Progress{Visits: r.Visits, Forgiven: r.Granted.Visits, Left: map[string]int{}}
	for _, stage := range r.Loop.Stages {
		done, all := r.Through(stage)
		progress.Left[stage.ID] = all - done
	}
	for condition, holds := range map[loop.Condition]bool{
		loop.NeedsRed:   !r.Work.Harmless,
		loop.Unreviewed: !r.Work.Reviewed,
		loop.BlindTest:  r.Work.Red != nil && r.Settings.Proof.BlindTest,
		loop.Unscouted:  r.Settings.ScoutFrom > 0 && r.Context.SourceFiles >= r.Settings.ScoutFrom && r.Leads == nil,
		loop.GivenTest:  r.Task.Test != nil && r.Task.Test.Patch != "",
		loop.Candidates: r.CandidatesWanted() > 1,
	} {
		if holds {
			progress.Holds = append(progress.Holds, condition)
		}
	}
	return progress
}

// CandidatesWanted is how many to try now. They only follow an attempt that another might better, on a branch that is
// Huginn's alone.
func (r *Run) CandidatesWanted() int {
	failed := slices.Contains([]Cause{Unproven, Blocked, Stuck, StepLimit}, r.Setback.Cause) ||
		r.Setback.Cause == GaveUp && r.Work.Red != nil
	switch {
	case r.Name != "", r.Shared, r.Task.Continues != nil, r.Work.Choice != nil, !r.Loop.Contests():
		return 0
	case r.Task.Candidates > 0 && len(r.Work.Commits) == 0 && r.Work.NoTest == "":
		return r.Task.Candidates
	case r.Task.Candidates == 0 && failed:
		return r.Settings.RetryCandidates
	}
	return 0
}

// Entering is the event that begins the next entry into a stage.
func (r *Run) Entering(id string) Entered {
	entered, stage := Entered{Stage: id, Count: loop.Entries(r.Visits, id) + 1}, r.Loop.Stage(id)
	if stage.Each != "" {
		done, all := r.Through(stage)
		entered.Item = min(done+1, all)
	}
	return entered
}

// Left ends an entry into a stage.
type Left struct {
	Ending  loop.Ending `json:"ending"`
	Setback Setback     `json:"setback,omitzero"`
}

func (e Left) apply(r *Run) {
	stage := r.Stage()
	if r.Searching() {
		r.Search.Over = true
	} else {
		r.Notes = append(r.Notes, r.Entry.notes())
	}
	finished, ok := r.Entry.Result.(Finished)
	if ok && r.Phase() > 0 && e.Ending == loop.Passed {
		r.Work.Plan = r.Work.Plan.Ticked(r.Phase(), finished.Summary)
	}
	if stage.Context == loop.Inline && len(r.Entry.Messages) > 0 {
		r.conversation = answered(r.Entry.Messages)
	}
	if e.Setback.Cause == Objected {
		r.Objection = &Objection{stage.ID, e.Setback}
	} else if r.Objection != nil && r.Objection.Stage == stage.ID {
		r.Objection = nil
	}
	r.Visits = append(r.Visits, loop.Visit{Stage: stage.ID, Ending: e.Ending})
	r.Entry = nil
	r.Setback = e.Setback
	if e.Ending == loop.Revised { // a person's wish uses up no entries
		r.Granted.Visits = len(r.Visits)
	}
	if e.Ending == loop.Failed || e.Ending == loop.Revised && stage.Role == "" {
		r.reopen(r.Loop.Stage(stage.Gate.OnFail))
	}
	back := r.detour
	if back != nil && goesOn(e.Ending, stage) {
		back.end(r, stage.ID)
	}
	if e.Ending != loop.Revised || stage.Role == "" {
		r.detour = nil
	}
}

// answered closes the calls that a crash left open, which the next stage would otherwise take for its own.
func answered(messages []agent.Message) []agent.Message {
	var open []agent.Call
	for _, message := range messages {
		if message.Role == agent.RoleAssistant {
			open = message.Calls
		} else if message.Role == agent.RoleTool && len(open) > 0 {
			open = open[1:]
		}
	}
	for _, call := range open {
		messages = append(
			slices.Clip(messages),
			agent.Message{Role: agent.RoleTool, CallID: call.ID, Text: "The stage has ended."},
		)
	}
	return messages
}
