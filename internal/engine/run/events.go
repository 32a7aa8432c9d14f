package run

import (
	"cmp"
	"encoding/json"
	"slices"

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
	r.Task, r.Began = e.Task, r.Updated
	r.Work = Work{Title: e.Task.Title, Harmless: e.Task.Harmless, Issue: e.Task.Number, Repeat: e.Task.Repeat, Routine: e.Task.Routine, Offered: e.Task.Pull != nil && e.Task.Pull.Offer}
	if e.Task.Retest {
		r.Retest = cmp.Or(e.Task.Request.Text, retestAsked)
	}
	if e.Task.Continues != nil {
		r.Work = *e.Task.Continues
	}
	if e.Task.Pull != nil && !e.Task.Pull.Offer {
		r.Pull, r.Work.Head = e.Task.Number, e.Task.Pull.Head
	}
	if e.Task.Continues != nil {
		r.pushedWork = *e.Task.Continues
	}
}

// TakenUp says that a worker has the run. The time before it was nobody's work.
type TakenUp struct{}

func (TakenUp) apply(*Run) {}

// Prepared pins all that the run goes by, so that neither an upgrade nor a push changes it midway.
type Prepared struct {
	Loop     loop.Loop         `json:"loop"`
	Settings config.Repository `json:"settings"`
	Context  Context           `json:"context"`
	Model    string            `json:"model,omitempty"`
	Base     string            `json:"base"`
	Head     string            `json:"head"`
	Branch   string            `json:"branch,omitempty"`
	Since    string            `json:"since,omitempty"`
	// Trusted is the default branch's commit, from which the settings came.
	Trusted string `json:"trusted"`
	// Signed is set if the branch only takes signed commits.
	Signed bool   `json:"signed,omitempty"`
	Tuning Tuning `json:"tuning,omitzero"`
	// Recipe is the part of the settings that is not the repository's own.
	Recipe *Recipe `json:"recipe,omitempty"`
}

func (e Prepared) apply(r *Run) {
	r.Work.Recipe = e.Recipe
	// The loop starts as if there had been no search for a recipe.
	r.Search, r.Visits, r.Granted.Visits, r.Setback = nil, nil, 0, Setback{}
	r.Loop, r.Settings, r.Context, r.Model = e.Loop, e.Settings, e.Context, e.Model
	r.Work.Base, r.Work.Head, r.Work.Branch, r.Work.BaseBranch = e.Base, e.Head, e.Branch, r.Task.Base
	r.Trusted, r.Signed, r.Cleared, r.Since, r.Tuning = e.Trusted, e.Signed, e.Head, e.Since, e.Tuning
	if e.Loop.Commits() {
		r.Work.NoCritic = e.Loop.Producer(loop.Findings) == ""
	}
	if r.Task.Continues == nil && e.Loop.Prover() != "" && e.Loop.Checker(loop.CheckProof) == "" {
		r.Work.Harmless = true
	}
}

// Thawed says that the failing test is no longer the one that was seen to fail, since a person has changed it.
// The proof has to see red anew.
type Thawed struct{}

func (Thawed) apply(r *Run) { r.Work.Red = nil }

// Entered begins an entry into a stage.
type Entered struct {
	Stage string `json:"stage"`
	// Count numbers the run's entries into this stage, from 1.
	Count int `json:"count"`
	// Item is the place, from 1, in the list that the stage goes through.
	Item int `json:"item,omitempty"`
}

func (e Entered) apply(r *Run) {
	r.Entry = &Entry{Entered: e, Began: r.Updated, Edits: map[string]Edit{}, Decided: map[string]bool{}, Children: map[string][]*Run{}}
	if r.Step = ""; r.Stage().Context == loop.Inline && r.Stage().Role != "" {
		r.Entry.Messages, r.Entry.Inherited = slices.Clip(r.conversation), len(r.conversation)
	}
	if charges := r.Work.Review.Charges(); r.Stage().Each == loop.Charges && len(charges) > 0 {
		r.Entry.charge = charges[min(e.Item, len(charges))-1]
	}
}

// Said is one message of the entry's conversation.
type Said struct {
	Message agent.Message `json:"message"`
	// Edits are what became of the work tree meanwhile, so that any worker can go on with it.
	Edits []Edit `json:"edits,omitempty"`
	// Tools are those that the model has from here on. They are only set where they change.
	Tools []Tool `json:"tools,omitempty"`
}

// Tool is one that a model was offered.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// Edit is a file that differs from the entry's commit, or no longer does.
type Edit struct {
	Path string   `json:"path"`
	Kind EditKind `json:"kind"`
	// Content is a file's bytes, or a link's target.
	Content []byte `json:"content,omitempty"`
}

// EditKind says what is at an edit's path. The values are a stored format.
type EditKind string

// The kinds of edit.
const (
	File     EditKind = "file"
	Program  EditKind = "program"
	Link     EditKind = "link"
	Deleted  EditKind = "deleted"
	Restored EditKind = "restored"
)

func (e Said) apply(r *Run) {
	r.Entry.Messages, r.Entry.Parked = append(r.Entry.Messages, e.Message), false
	if e.Tools != nil {
		r.Entry.Tools = e.Tools
	}
	for _, edit := range e.Edits {
		if r.Entry.Edits[edit.Path] = edit; edit.Kind == Restored {
			delete(r.Entry.Edits, edit.Path)
		}
	}
	if e.Message.Role == agent.RoleUser {
		r.Entry.Told = len(r.Talk)
	}
	r.Spend.add(e.Message)
	r.Work.Spend.add(e.Message)
}

// Spent is a model's call outside the entry's conversation, or one that brought no reply.
type Spent struct {
	Usage agent.Usage `json:"usage"`
}

func (e Spent) apply(r *Run) {
	r.Spend.add(agent.Message{Usage: e.Usage})
	r.Work.Spend.add(agent.Message{Usage: e.Usage})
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

// plus adds what was spent between two moments.
func (s Spend) plus(now, then Spend) Spend {
	return Spend{
		s.Steps + now.Steps - then.Steps, s.ToolCalls + now.ToolCalls - then.ToolCalls, s.ToolFailures + now.ToolFailures - then.ToolFailures,
		s.Prompt + now.Prompt - then.Prompt, s.Completion + now.Completion - then.Completion, s.Cost + now.Cost - then.Cost,
	}
}

// Asked parks the run until a writer answers.
type Asked struct {
	Questions []string `json:"questions"`
}

func (e Asked) apply(r *Run) {
	r.Talk = append(r.Talk, Remark{Questions: e.Questions})
	r.park(Wait{Questions: e.Questions})
}

// Held parks the run until writers approve or reject something.
type Held struct {
	// One of these is set: the Tree that would be pushed, the Command that would be run, or the stage at whose Gate it waits.
	Gate    string `json:"gate,omitempty"`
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

// Subject is that to which a decision is bound.
func (e Held) Subject() string { return e.Gate + " " + e.Tree + " " + e.Command }

func (e Held) apply(r *Run) {
	r.Entry.Gated = e.Gate != ""
	if e.Writes != nil {
		r.Entry.Offer = &Offer{From: e.From, To: e.To, Writes: e.Writes}
	}
	r.park(Wait{Held: &e, Files: map[string]bool{}})
}

func (r *Run) park(wait Wait) {
	wait.Seq, wait.Since = r.Seq, r.Updated
	r.Wait, r.rested, r.Entry.Parked = &wait, r.Seq, true
}

// Merging says that the base branch is to be merged in, and which files conflict.
type Merging struct {
	Base      string   `json:"base"`
	Conflicts []string `json:"conflicts,omitempty"`
}

func (e Merging) apply(r *Run) { r.Merge = &e }

// Moved says that a person has added commits to the branch.
type Moved struct {
	Head string `json:"head"`
}

func (e Moved) apply(r *Run) { r.Work.Head, r.Cleared, r.Shared = e.Head, e.Head, true }

// Scoped begins the review of a person's change.
type Scoped struct {
	Review Review `json:"review"`
}

func (e Scoped) apply(r *Run) {
	r.Work.Review, r.Entry.Checked = &e.Review, true
	r.relist(loop.Parts, loop.Charges)
}

// Committed is a commit that the remote has taken, or else that its Pack holds.
type Committed struct {
	Commit Commit `json:"commit"`
	// Cleared is set if the branch now holds something that needs no further approval: an approved change, or people's own.
	Cleared bool `json:"cleared,omitempty"`
	// Red is set if it holds the failing test, and Rebased if it went on top of people's commits.
	Red     bool `json:"red,omitempty"`
	Rebased bool `json:"rebased,omitempty"`
	// Pack holds a commit that is not pushed, and Patch all such commits' diff.
	Pack  []byte `json:"pack,omitempty"`
	Patch string `json:"patch,omitempty"`
	// Withheld, if set, says why it is only pushed once a writer has approved the whole change.
	Withheld []string `json:"withheld,omitempty"`
}

func (e Committed) apply(r *Run) {
	if e.Withheld != nil {
		r.withhold(e.Commit.ID, e.Withheld)
	}
	r.Work.Head, r.Work.Reviewed, r.Patch = e.Commit.ID, r.Work.Reviewed && r.Merge != nil && len(r.Merge.Conflicts) == 0, e.Patch
	r.Entry.Commits, r.Shared = r.Entry.Commits+1, r.Shared || e.Rebased
	if _, isTest := r.Entry.Result.(Reproduced); isTest || e.Red && r.Work.Red != nil {
		r.Work.Red.Rename(e.Commit.ID)
	}
	if _, isStart := r.Entry.Result.(Scaffolded); isStart && len(r.Work.Commits) == 0 { // a later one would hide the commits before it
		r.Work.Scaffold = e.Commit.ID
	}
	if e.Cleared {
		r.Cleared = e.Commit.ID
	}
	if e.Pack != nil {
		r.Packs = append(r.Packs, e.Pack)
	}
	if r.Merge != nil {
		r.Work.Base, r.Merge = r.Merge.Base, nil
	}
	r.Work.Commits = append(r.Work.Commits[:len(r.Work.Commits):len(r.Work.Commits)], e.Commit)
	if r.Withheld == nil {
		r.pushedWork = r.Work
	}
}

// Proved is the proof of the head.
type Proved struct {
	Proof proof.Proof `json:"proof"`
}

func (e Proved) apply(r *Run) { r.Work.Proof, r.Work.Doubts, r.Entry.Checked = &e.Proof, nil, true }

// MistakesTried is the head's proof once more, with what its deliberate mistakes showed. The verdict is the same.
type MistakesTried struct {
	Proof proof.Proof `json:"proof"`
}

func (e MistakesTried) apply(r *Run) { r.Work.Proof = &e.Proof }

// Doubted is what the blind tests showed of the head.
type Doubted struct {
	Doubts []proof.Remark `json:"doubts"`
}

func (e Doubted) apply(r *Run) { r.Work.Doubts, r.Entry.Checked = e.Doubts, true }

// Concluded is the run's result.
type Concluded struct {
	State State `json:"state"`
	Setback
}

func (e Concluded) apply(r *Run) {
	r.Conclusion, r.Wait, r.Halt, r.rested = &e, nil, nil, r.Seq
	if r.Pushed() || e.State == Done && r.Loop.Commits() {
		r.Work.Unfinished = e.State != Done
	}
	r.Release = nil
	if r.Withheld == nil {
		r.pushedWork = r.Work
	}
}
