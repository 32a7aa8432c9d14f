package run

import (
	"cmp"

	"github.com/huginn-bot/huginn/internal/engine/loop"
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
	Retry *Post  `json:"retry,omitempty"`
	Shown *Shown `json:"shown,omitempty"`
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

// Heard is an input that the engine took from the inbox.
type Heard struct {
	Input Input `json:"input"`
}

func (e Heard) apply(r *Run) {
	r.Heard++
	switch input, live := e.Input, r.Conclusion == nil; {
	case input.Shown != nil:
		r.show(*input.Shown)
	case input.Words != nil && live:
		r.tell(*input.Words)
	case input.Retest != nil && live:
		r.tell(*input.Retest)
		r.Retest = cmp.Or(input.Retest.Text, "A maintainer asked for another test.")
	case input.Halt != nil && live:
		r.Halt = input.Halt
	case input.Retry != nil && !live && r.Conclusion.State != Done:
		r.retry(*input.Retry)
	}
}

func (r *Run) tell(post Post) {
	r.Talk = append(r.Talk, Remark{Post: post})
	r.Wait = nil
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
	if last := len(r.Visits) - 1; last >= 0 && r.Entry == nil && r.Visits[last].Ending == loop.Halted {
		r.Visits[last].Ending = loop.Again
	}
	r.Conclusion, r.Granted = nil, Granted{Visits: len(r.Visits), Spend: r.Spend, At: r.Updated}
	if post.Text != "" {
		r.tell(post)
	}
}
