package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/review"
)

// Input is one entry of a run's inbox. At most one field is set. It is a stored format.
type Input struct {
	// Words are a writer's: an answer, or something to bear in mind. In an interview they may be the reporter's.
	Words *Post `json:"words,omitempty"`
	// Turn begins the next turn of a chat.
	Turn *Turn `json:"turn,omitempty"`
	// Go is a writer's wish to end the interview.
	Go *Post `json:"go,omitempty"`
	// Step has one stage run once more.
	Step *Step `json:"step,omitempty"`
	// Expired ends a wait that began no later than this.
	Expired *time.Time `json:"expired,omitempty"`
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

// Step is a stage, and what a writer says about running it again.
type Step struct {
	Stage string `json:"stage"`
	Words Post   `json:"words"`
}

// Decision is a writer's yes or no to what a run holds back.
type Decision struct {
	// Wait is the event that began the wait, so that a decision counts for nothing else.
	Wait     int    `json:"wait"`
	Author   string `json:"author"`
	Approved bool   `json:"approved"`
	// Path narrows it to one of the held Writes. Rest extends it to all that the task has yet to write.
	Path string `json:"path,omitempty"`
	Rest bool   `json:"rest,omitempty"`
	// Words are whatever else they wrote.
	Words string `json:"words,omitempty"`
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
	case input.Turn != nil && r.Task.Loop == loop.Chat:
		r.beginTurn(*input.Turn)
	case input.Dismiss != "":
		r.Work.Review.mark(review.Dismissed, input.Dismiss)
	case input.Decision != nil && r.Wait != nil && r.Wait.Held != nil && r.Wait.Seq == input.Decision.Wait:
		r.decide(*input.Decision)
	case input.Words != nil && live && (input.Words.Writer || r.Interviewing()):
		r.tell(*input.Words)
	case input.Go != nil && live && r.Interviewing():
		r.tell(*input.Go)
		r.Interview.Over = cmp.Or(input.Go.Author, "A writer") + " said go."
	case input.Step != nil && r.CanStep(input.Step.Stage):
		if r.step(input.Step.Stage); input.Step.Words.Text != "" {
			r.Talk = append(r.Talk, Remark{Post: input.Step.Words})
		}
	case input.Expired != nil && r.Wait != nil && !r.Wait.Since.After(*input.Expired):
		r.Halt = &Setback{Cause: Expired, Reason: "Nobody answered in time, so the run has stopped waiting."}
	case input.Retest != nil && live:
		r.tell(*input.Retest)
		r.Wait, r.Release = nil, nil
		r.Retest = cmp.Or(input.Retest.Text, retestAsked)
	case input.Halt != nil && live:
		r.Halt = input.Halt
	case input.Retry != nil && !live && r.Conclusion.State != Done:
		r.retry(*input.Retry)
	}
}

// Foresee has the run stand as it will once it has heard the inputs. It is for a copy that nothing is recorded from.
func (r *Run) Foresee(inputs []Input) {
	for _, input := range inputs {
		Heard{input}.apply(r)
	}
}

func (r *Run) tell(post Post) {
	r.Talk = append(r.Talk, Remark{Post: post})
	if r.Interviewing() {
		round := &r.Interview.Rounds[len(r.Interview.Rounds)-1]
		round.Answers = append(round.Answers, post)
	}
	if r.AtGate() && !post.Aside {
		r.Entry.Revise, r.Wait = true, nil
	} else if r.Wait != nil && r.Wait.Held == nil && (post.Writer || r.Wait.Round != nil) {
		r.Wait = nil
	}
}

// Interviewing reports whether questions have been asked, and more may follow.
func (r *Run) Interviewing() bool {
	return len(r.Interview.Rounds) > 0 && r.Interview.Over == "" && r.Stage().Produces == loop.Spec
}

func (r *Run) decide(decision Decision) {
	held := r.Wait.Held
	if !slices.Contains(r.Wait.Approvers, decision.Author) {
		r.Wait.Approvers = append(r.Wait.Approvers, decision.Author)
	}
	if decision.Words != "" {
		r.Talk = append(r.Talk, Remark{Post: Post{Author: decision.Author, Writer: true, Text: decision.Words}})
	}
	switch {
	case held.Writes != nil:
		r.decideWrites(decision)
	case !decision.Approved && held.Gate != "":
		r.Halt = &Setback{Cause: Stopped, Reason: cmp.Or(decision.Author, "A writer") + " rejected the result of the stage " + held.Gate + "."}
	case !decision.Approved && held.Tree != "":
		r.Halt = &Setback{Cause: Stopped, Reason: decision.Author + " rejected the change, so it was not pushed."}
	case decision.Approved && len(r.Wait.Approvers) < held.Approvals:
	case r.Release != nil:
		r.Release.Approved = true
		r.Wait = nil
	default:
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
	if !r.Searching() {
		r.Search = nil
	}
	r.Conclusion, r.Granted = nil, Granted{Visits: len(r.Visits), Spend: r.Spend, Worked: r.Worked}
	if r.Retries++; post.Text == "" {
		return
	}
	if r.tell(post); r.Entry != nil && r.Entry.Gated {
		r.Entry.Revise = true
	}
}
