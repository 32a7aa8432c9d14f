package run

import (
	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Event is one thing that happened. Events are a stored format: see kinds.
type Event interface{ apply(*Run) }

// Started is the first event.
type Started struct {
	Task Task `json:"task"`
}

func (e Started) apply(r *Run) {
	r.Task, r.Began, r.Granted.At = e.Task, r.Updated, r.Updated
	r.Work = Work{Title: e.Task.Title, Harmless: e.Task.Harmless, Issue: e.Task.Number}
	if e.Task.Continues != nil {
		r.Work = *e.Task.Continues
	}
	if e.Task.Pull != nil {
		r.Pull, r.Work.Head = e.Task.Number, e.Task.Pull.Head
	}
}

// Prepared pins all that the run goes by, so that neither an upgrade nor a push changes it midway.
type Prepared struct {
	Loop     loop.Loop         `json:"loop"`
	Settings config.Repository `json:"settings"`
	Context  Context           `json:"context"`
	Model    string            `json:"model,omitempty"`
	Base     string            `json:"base"`
	Head     string            `json:"head"`
	Branch   string            `json:"branch,omitempty"`
}

func (e Prepared) apply(r *Run) {
	r.Loop, r.Settings, r.Context, r.Model = e.Loop, e.Settings, e.Context, e.Model
	r.Work.Base, r.Work.Head, r.Work.Branch, r.Work.BaseBranch = e.Base, e.Head, e.Branch, r.Task.Base
}

// Entered begins an entry into a stage.
type Entered struct {
	Stage string `json:"stage"`
	// Count numbers the run's entries into this stage, from 1.
	Count int `json:"count"`
	Phase int `json:"phase,omitempty"`
}

func (e Entered) apply(r *Run) { r.Entry = &Entry{Entered: e, Began: r.Updated} }

// Said is one message of the entry's conversation.
type Said struct {
	Message agent.Message `json:"message"`
}

func (e Said) apply(r *Run) {
	r.Entry.Messages = append(r.Entry.Messages, e.Message)
	if e.Message.Role == agent.RoleUser {
		r.Entry.Told = len(r.Talk)
	}
	r.Spend.add(e.Message)
	r.Work.Spend.add(e.Message)
}

func (s *Spend) add(message agent.Message) {
	s.Prompt += message.Usage.Prompt
	s.Completion += message.Usage.Completion
	s.Cost += message.Usage.Cost
	s.ToolCalls += len(message.Calls)
	if message.Role == agent.RoleAssistant {
		s.Steps++
	}
	if message.Refused {
		s.ToolFailures++
	}
}

// Asked parks the run until a writer answers.
type Asked struct {
	Questions []string `json:"questions"`
}

func (e Asked) apply(r *Run) {
	r.Talk = append(r.Talk, Remark{Questions: e.Questions})
	r.Wait, r.rested = &Wait{Seq: r.Seq, Questions: e.Questions}, r.Seq
}

// Committed is a commit that the remote has taken.
type Committed struct {
	Commit Commit `json:"commit"`
}

func (e Committed) apply(r *Run) {
	r.Work.Head, r.Entry.Settled = e.Commit.ID, true
	r.Work.Commits = append(r.Work.Commits[:len(r.Work.Commits):len(r.Work.Commits)], e.Commit)
}

// Proved is the proof of the head.
type Proved struct {
	Proof proof.Proof `json:"proof"`
}

func (e Proved) apply(r *Run) { r.Work.Proof, r.Work.Doubts = &e.Proof, nil }

// Doubted is what the blind tests showed of the head.
type Doubted struct {
	Doubts []proof.Remark `json:"doubts"`
}

func (e Doubted) apply(r *Run) { r.Work.Doubts = e.Doubts }

// Left ends an entry into a stage.
type Left struct {
	Ending  loop.Ending `json:"ending"`
	Setback Setback     `json:"setback,omitzero"`
}

func (e Left) apply(r *Run) {
	if finished, ok := r.Entry.Result.(Finished); ok && r.Entry.Phase > 0 && e.Ending == loop.Passed {
		r.Work.Plan = r.Work.Plan.Ticked(r.Entry.Phase, finished.Summary)
	}
	r.Visits = append(r.Visits, loop.Visit{Stage: r.Entry.Stage, Ending: e.Ending})
	r.Entry, r.Setback = nil, e.Setback
}

// Concluded is the run's result.
type Concluded struct {
	State State `json:"state"`
	Setback
}

func (e Concluded) apply(r *Run) { r.Conclusion, r.Wait, r.Halt, r.rested = &e, nil, nil, r.Seq }
