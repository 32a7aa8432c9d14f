package run

import (
	"cmp"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/review"
)

// Input is one entry of a run's inbox. Exactly one field is set. It is a stored format.
type Input struct {
	// Words are a writer's: an answer, or something to bear in mind.
	Words *Post `json:"words,omitempty"`
	// Retest is a writer's wish for another failing test.
	Retest *Post `json:"retest,omitempty"`
	// Halt ends the run at once.
	Halt *Setback `json:"halt,omitempty"`
	// Retry takes up a run that ended without success.
	Retry    *Post     `json:"retry,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	// Dismiss is the ID of a finding.
	Dismiss string `json:"dismiss,omitempty"`
	Shown   *Shown `json:"shown,omitempty"`
}

// Decision is a writer's yes or no to what a run holds back.
type Decision struct {
	// Wait is the event that began the wait, so that a decision counts for nothing else.
	Wait     int    `json:"wait"`
	Author   string `json:"author"`
	Approved bool   `json:"approved"`
}

// Interrupts reports whether the input is a reason to drop what the run is doing.
func (i Input) Interrupts() bool { return i.Halt != nil || i.Retest != nil }

// Shown is the publisher's report.
type Shown struct {
	// Seq is the last event that it took into account.
	Seq  int `json:"seq"`
	Pull int `json:"pull,omitempty"`
	// Trouble is why GitHub does not show the run as it is.
	Trouble string `json:"trouble,omitempty"`
}

const retestAsked = "A maintainer asked for another test."

// Heard is an input that the engine took from the inbox.
type Heard struct {
	Input Input `json:"input"`
}

func (e Heard) apply(r *Run) {
	r.Heard++
	switch input, live := e.Input, r.Conclusion == nil; {
	case input.Shown != nil:
		r.show(*input.Shown)
	case input.Dismiss != "":
		r.Work.Review.mark(review.Dismissed, input.Dismiss)
	case input.Decision != nil && r.Wait != nil && r.Wait.Held != nil && r.Wait.Seq == input.Decision.Wait:
		r.decide(*input.Decision)
	case input.Words != nil && live:
		r.tell(*input.Words)
	case input.Retest != nil && live:
		r.tell(*input.Retest)
		r.Wait = nil
		r.Retest = cmp.Or(input.Retest.Text, retestAsked)
	case input.Halt != nil && live:
		r.Halt = input.Halt
	case input.Retry != nil && !live && r.Conclusion.State != Done:
		r.retry(*input.Retry)
	}
}

func (r *Run) tell(post Post) {
	r.Talk = append(r.Talk, Remark{Post: post})
	if r.Wait != nil && r.Wait.Held == nil {
		r.Wait = nil
	}
}

func (r *Run) decide(decision Decision) {
	held := r.Wait.Held
	if !slices.Contains(r.Wait.Approvers, decision.Author) {
		r.Wait.Approvers = append(r.Wait.Approvers, decision.Author)
	}
	switch {
	case !decision.Approved && held.Tree != "":
		r.Halt = &Setback{Cause: Stopped, Reason: decision.Author + " rejected the change, so it was not pushed."}
	case !decision.Approved || len(r.Wait.Approvers) >= held.Approvals:
		r.Entry.Decided[held.Subject()], r.Wait = decision.Approved, nil
	}
}

func (r *Run) show(shown Shown) {
	r.shown, r.Pull = max(r.shown, shown.Seq), cmp.Or(shown.Pull, r.Pull)
	if shown.Trouble == "" || shown.Seq < r.rested {
		return
	}
	trouble := Setback{Cause: Refused, Reason: shown.Trouble}
	switch {
	case r.Conclusion == nil:
		r.Halt = &trouble
	case r.Conclusion.State == Done: // what nobody can see is not done
		concluded := r.Conclude(trouble)
		r.Conclusion = &concluded
	}
}

// retry forgets the ending that stopped the loop, and gives the run its entries and its budget anew.
func (r *Run) retry(post Post) {
	if last := len(r.Visits) - 1; last >= 0 && r.Entry == nil && (r.Visits[last].Ending == loop.Halted || r.Loop.Stage(r.Visits[last].Stage).Role == "" && r.Visits[last].Ending == loop.Failed) {
		r.Visits[last].Ending = loop.Again
	}
	r.Conclusion, r.Granted = nil, Granted{Visits: len(r.Visits), Spend: r.Spend, Worked: r.Worked}
	if post.Text != "" {
		r.tell(post)
	}
}
