package run

import (
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// CanStep reports whether a stage can be run once more: the run has been through it, and is at a gate or has ended.
func (r *Run) CanStep(id string) bool {
	stage := r.Loop.Stage(id)
	if stage.ID == "" {
		return false
	}
	_, items := r.Through(stage)
	return (r.Conclusion != nil || r.AwaitsStageApproval()) && (r.detour == nil || r.Stage().ID == id) &&
		stage.Gate.Check.Name != loop.CheckCandidates &&
		(loop.Entries(r.Visits, id) > 0 || r.Stage().ID == id && id != "") &&
		(stage.Each == "" || items > 0)
}

// detour is where a run stood when a writer had it go through one stage out of turn.
type detour struct {
	visits  int
	entry   *Entry
	setback Setback
	head    string
}

func (r *Run) step(id string) {
	if r.Conclusion != nil {
		r.Granted.Spend = r.Spend
		r.Granted.Worked = r.Worked
	}
	r.Conclusion = nil
	r.Wait = nil
	last := len(r.Visits) - 1
	switch {
	case r.Entry != nil && r.Entry.Stage == id:
		r.Visits = append(r.Visits, loop.Visit{Stage: id, Ending: loop.Again})
		r.Entry = nil
	case r.Entry == nil && r.Visits[last].Stage == id && !r.Visits[last].Aside:
		r.Visits[last].Ending = loop.Again
	default:
		r.Step = id
		r.detour = &detour{len(r.Visits), r.Entry, r.Setback, r.Work.Head}
		r.Entry = nil
	}
	r.Granted.Visits = len(r.Visits)
}

// end brings the run back from its detour through a stage.
func (back detour) end(r *Run, from string) {
	for i := back.visits; i < len(r.Visits); i++ {
		r.Visits[i].Aside = true
	}
	again := back.outdated(r, from)
	if again != "" {
		r.Visits = append(r.Visits, loop.Visit{Stage: again, Ending: loop.Again})
		r.Granted.Visits = len(r.Visits)
		return
	}
	r.Entry = back.entry
	r.Setback = back.setback
	if r.Entry != nil { // its gate is about other work now
		r.Entry.Checked = false
		r.Entry.ApprovalAsked = false
	}
}

// outdated is the stage from which a detour makes the run go on, or empty if it goes back to where it stood.
func (back detour) outdated(r *Run, from string) string {
	var open loop.Stage
	if back.entry != nil {
		open = r.Loop.Stage(back.entry.Stage)
	}
	if open.Each != "" && r.listed[open.Each] >= back.visits { // its item is of another list
		return open.ID
	} else if r.Work.Head == back.head {
		return ""
	}
	// A new commit faces all that has weighed the old one, but never by a way round a gate that waits.
	for _, id := range append(r.Loop.Onward(from), r.Loop.Prover()) {
		examined := loop.Entries(r.Visits, id) > 0 &&
			(r.Loop.Stage(id).Examines() || id == r.Loop.Prover() && r.Work.CurrentProof() == nil)
		switch {
		case id == open.ID:
			return ""
		case examined && (back.entry == nil || !back.entry.ApprovalAsked || slices.Contains(r.Loop.Onward(id), open.ID)):
			return id
		}
	}
	return ""
}
