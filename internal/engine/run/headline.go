package run

import (
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/text"
)

// Headline is what a run has to say of its change. Every page and view shows this, and not the proof's verdict alone.
type Headline struct {
	// Word heads it, as in "Proven" or "Not ready", and Reason is a sentence or two.
	Word   string `json:"word"`
	Reason string `json:"reason"`
	// Standing is named as the conclusion of a check.
	Standing Standing `json:"standing" oneof:"success neutral failure"`
	// CutShort is set if the reason is that the run did not get far enough. Its setback then says more.
	CutShort bool `json:"-"`
}

// Standing says whether a change can be merged.
type Standing string

// A neutral change can be merged once a person has weighed it.
const (
	Success Standing = "success"
	Neutral Standing = "neutral"
	Failure Standing = "failure"
)

// Headline weighs the head's proof together with the review, and with how far the run got.
func (r *Run) Headline() Headline {
	work := r.Work
	current := work.CurrentProof()
	onlyProves := r.Task.Kind() == loop.KindVerify || !r.Loop.Commits() && r.Loop.Prover() != ""
	const notReady = "Not ready"
	switch {
	case current == nil:
		return Headline{"Unproven", "The run ended before the proof.", Failure, true}
	case !work.Holds():
		return Headline{current.Verdict.Words(), current.Reason + " " + current.Next, Failure, false}
	case (work.Ready() || onlyProves) && current.Verdict == proof.Proven:
		return Headline{current.Verdict.Words(), current.Reason, Success, false}
	case work.Ready() || onlyProves:
		return Headline{current.Verdict.Words(), current.Reason, Neutral, false}
	case len(work.Blocking()) > 0:
		findings := text.Plural(len(work.Blocking()), "blocking finding")
		return Headline{notReady, "The tests hold, but the review left " + findings + ".", Failure, false}
	case work.Reviewed || work.NoCritic:
		return Headline{notReady, "The tests hold, but the run did not get to its end.", Failure, true}
	}
	return Headline{notReady, "The tests hold, but the change has not been reviewed.", Failure, true}
}
