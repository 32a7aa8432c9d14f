package run

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/review"
)

// Steering is what people have told a run, and what it needs from them.
type Steering struct {
	// Heard is the number of inputs taken from the inbox.
	Heard int
	// Talk is what was said during the run.
	Talk []Remark
	// Retest is why another failing test is wanted, until there is one.
	Retest string
	// Retries counts the times that a writer has taken it up again.
	Retries int
	// RetriedBy is who did so last.
	RetriedBy string
	// Wait is set while the run needs a person.
	Wait *Wait
	// Halt is set once someone has told the run to end.
	Halt *Setback
}

// Remark is something said during a run: the model's questions, or a writer's words.
type Remark struct {
	Questions []string
	Post      Post
	// Links are what the post points at.
	Links []Link
}

// Wait is what a person is needed for.
type Wait struct {
	// Seq is the event that began the wait.
	Seq   int
	Since time.Time
	// Either Questions or Approval is set. Round is set if the questions are an interview's.
	Questions []string
	Round     *Round
	Approval  *ApprovalRequest
	Approvers []string
	// Files holds the answers so far about the held Writes, by path.
	Files map[string]bool
}

// ApprovedBy reports whether a login is among the approvers. As on GitHub, letter case does not count.
func (w Wait) ApprovedBy(login string) bool {
	return slices.ContainsFunc(w.Approvers, func(approver string) bool { return strings.EqualFold(approver, login) })
}

// AwaitsStageApproval reports whether the run waits for a writer to approve a stage's result.
func (s *Steering) AwaitsStageApproval() bool {
	return s.Wait != nil && s.Wait.Approval != nil && s.Wait.Approval.Stage != ""
}

// AwaitsAnswer reports whether the run waits for the answer to its questions.
func (s *Steering) AwaitsAnswer() bool { return s.Wait != nil && s.Wait.Approval == nil }

// Attended reports whether there is someone to put questions to.
func (r *Run) Attended() bool { return !r.Task.Automatic && !r.Task.Scheduled && r.Name == "" }

// Asked parks the run until someone answers.
type Asked struct {
	Questions []string `json:"questions"`
}

func (e Asked) apply(r *Run) {
	r.Talk = append(r.Talk, Remark{Questions: e.Questions})
	r.park(Wait{Questions: e.Questions})
}

// ApprovalRequest parks the run until writers approve or reject something.
type ApprovalRequest struct {
	// One of these is set: the Tree that would be pushed, the Command that would be run, or the Stage whose result is
	// to be approved.
	Stage   string `json:"gate,omitempty"`
	Tree    string `json:"tree,omitempty"`
	Command string `json:"command,omitempty"`
	Reason  string `json:"reason"`
	// Before, if set, is the commit or tree from which the change leads to Tree.
	Before string `json:"before,omitempty"`
	// Files and Diff show the change, as far as comments can.
	Files []string `json:"files,omitempty"`
	Diff  string   `json:"diff,omitempty"`
	// Writes, in place of those three, are changes to a person's work tree.
	Writes []Write `json:"writes,omitempty"`
	// From and To are the files of those writes, as in Applied.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Approvals is how many different writers must agree.
	Approvals int `json:"approvals"`
}

func (e ApprovalRequest) apply(r *Run) {
	r.Entry.ApprovalAsked = e.Stage != ""
	if e.Writes != nil {
		r.Entry.Offer = &Offer{From: e.From, To: e.To, Writes: e.Writes}
	}
	r.park(Wait{Approval: &e, Files: map[string]bool{}})
}

// Subject is that to which a decision is bound.
func (e ApprovalRequest) Subject() string { return e.Stage + " " + e.Tree + " " + e.Command }

func (r *Run) park(wait Wait) {
	wait.Seq = r.Seq
	wait.Since = r.Updated
	r.Wait = &wait
	r.rested = r.Seq
	r.Entry.Parked = true
}

// Heard is an input that the engine took from the inbox.
type Heard struct {
	Input Input `json:"input"`
}

func (e Heard) apply(r *Run) {
	r.Heard++
	said := len(r.Talk)
	e.Input.deliver(r)
	if len(r.Talk) > said { // words that the run does not take bring no links either
		r.Talk[said].Links = e.Input.Links
	}
}

// deliver changes the run as the input asks, unless the run is in no state to take it.
func (input Input) deliver(r *Run) {
	live := r.Conclusion == nil
	switch {
	case input.Shown != nil:
		input.Shown.note(r)
	case input.Turn != nil && r.Task.Kind() == loop.KindChat:
		input.Turn.begin(r)
	case input.Dismiss != "":
		r.Work.Review.mark(review.Dismissed, input.Dismiss)
	case input.Decision != nil && r.Wait != nil && r.Wait.Approval != nil && r.Wait.Seq == input.Decision.Wait:
		input.Decision.settle(r)
	case input.Words != nil && live && (input.Words.Writer || r.Interviewing() || r.AwaitsAnswer()):
		r.tell(*input.Words)
	case input.Go != nil && live && r.Interviewing():
		r.tell(*input.Go)
		r.Interview.Over = cmp.Or(input.Go.Author, "A writer") + " said go."
	case input.Step != nil && r.CanStep(input.Step.Stage):
		r.step(input.Step.Stage)
		if input.Step.Words.Text != "" {
			r.Talk = append(r.Talk, Remark{Post: input.Step.Words})
		}
	case input.Expired != nil && r.Wait != nil && !r.Wait.Since.After(*input.Expired):
		r.Halt = &Setback{Cause: Expired, Reason: "Nobody answered in time, so the run has stopped waiting."}
	case input.Retest != nil && live:
		r.tell(*input.Retest)
		r.Wait = nil
		r.Release = nil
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
	if r.AwaitsStageApproval() && !post.Aside {
		r.Entry.Revise = true
		r.Wait = nil
	} else if r.Wait != nil && r.Wait.Approval == nil {
		r.Wait = nil
	}
}

// Interviewing reports whether questions have been asked, and more may follow.
func (r *Run) Interviewing() bool {
	return len(r.Interview.Rounds) > 0 && r.Interview.Over == "" && r.Stage().Produces == loop.Spec
}

// settle counts the decision, and ends the wait if that is enough.
func (decision Decision) settle(r *Run) {
	held := r.Wait.Approval
	if !r.Wait.ApprovedBy(decision.Author) {
		r.Wait.Approvers = append(r.Wait.Approvers, decision.Author)
	}
	if decision.Words != "" {
		r.Talk = append(r.Talk, Remark{Post: Post{Author: decision.Author, Writer: true, Text: decision.Words}})
	}
	switch {
	case held.Writes != nil:
		decision.settleWrites(r)
	case !decision.Approved && held.Stage != "":
		r.Halt = &Setback{
			Cause:  Stopped,
			Reason: cmp.Or(decision.Author, "A writer") + " rejected the result.",
		}
	case !decision.Approved && held.Tree != "":
		r.Halt = &Setback{Cause: Stopped, Reason: decision.Author + " rejected the change, so it was not pushed."}
	case decision.Approved && len(r.Wait.Approvers) < held.Approvals:
	case r.Release != nil:
		r.Release.Approved = true
		r.Wait = nil
	default:
		r.Entry.Decided[held.Subject()] = decision.Approved
		r.Wait = nil
	}
}

// retry forgets the ending that stopped the loop, and gives the run its entries and its budget anew.
func (r *Run) retry(post Post) {
	last := len(r.Visits) - 1
	if last >= 0 && r.Entry == nil &&
		(r.Visits[last].Ending == loop.Halted || r.Loop.Stage(r.Visits[last].Stage).Role == "" && r.Visits[last].Ending == loop.Failed) {
		r.Visits[last].Ending = loop.Again
	}
	if !r.Searching() {
		r.Search = nil
	}
	r.Conclusion = nil
	r.Granted = Granted{Visits: len(r.Visits), Spend: r.Spend, Worked: r.Worked}
	r.Retries++
	r.RetriedBy = post.Author
	if post.Text == "" {
		return
	}
	r.tell(post)
	if r.Entry != nil && r.Entry.ApprovalAsked {
		r.Entry.Revise = true
	}
}
