// Package run is the record of one run: an append-only journal with one writer, and the state that is a fold over it.
//
// Whatever shows a run only reads its journal. Whatever steers one writes to its inbox.
package run

import (
	"crypto/rand"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// State is where a run stands.
type State string

// The states.
const (
	Queued  State = "queued"
	Running State = "running"
	// Waiting is for a person.
	Waiting State = "waiting"
	Done    State = "done"
	// Partial has pushed work that is not proven.
	Partial   State = "partial"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Over reports whether a run in this state has ended.
func (s State) Over() bool { return s != Queued && s != Running && s != Waiting }

// Run is what a journal adds up to.
type Run struct {
	ID string
	// Name and Hint are those of a Child, and empty for any other run. Children counts all that it has spawned.
	Name, Hint string
	Children   int
	// Seq is the number of events so far, and Heard the number of inputs taken from the inbox.
	Seq, Heard     int
	Began, Updated time.Time
	Task           Task

	// Loop has no stages until the run is prepared.
	Loop     loop.Loop
	Settings config.Repository
	Context  Context
	Model    string
	Trusted  string
	Signed   bool
	Tuning   Tuning
	// Search is set from the start of a search for a recipe until the run is prepared.
	Search *Search

	Work Work
	// Spend is this run's own. Work.Spend includes earlier runs on the branch.
	Spend Spend
	// Worked leaves out the time in queues and in waiting for people.
	Worked time.Duration
	// Cleared is the commit from which the size of the change is measured.
	Cleared string
	// Since is where the person's change began that the run was given, if the run's own commits go on top of it.
	Since string
	// Shared is set once people have added commits to the branch.
	Shared bool
	// Merge is set while the base branch is being merged in.
	Merge *Merging
	// Packs and Patch hold the commits that are not pushed.
	Packs [][]byte
	Patch string
	// Withheld is set while commits wait for approval, and Release once the work is over and that has been asked for.
	Withheld *Withheld
	Release  *Release
	// Summary is the last that came with a change, and Revision the first such result. Answer is to a question.
	Summary  string
	Revision *Finished
	Answer   string
	// Cases are the tests that were written without sight of the change.
	Cases *Cases
	// Leads is what a scout found.
	Leads     *Found
	Interview Interview
	// Judgement is the last that a gate has recorded.
	Judgement *Judged
	Chat      Chat
	// Talk is what was said during the run.
	Talk []Remark
	// Retest is why another failing test is wanted, until there is one.
	Retest string
	// Consulted are the learnt skills that it has read. Learnt is set once its merge has been learnt from.
	Consulted []string
	Learnt    *Learnt

	Visits []loop.Visit
	// Granted is where the run stood when its limits last began to count.
	Granted Granted
	// Retries counts the times that a writer has taken it up again.
	Retries int
	// Entry is the entry into a stage that is under way, or nil.
	Entry *Entry
	// Setback is why the last entry did not pass.
	Setback Setback
	// Objection is what a gate wants changed, until its stage has passed.
	Objection *Objection
	// Step is a stage that a writer wants entered out of turn.
	Step string
	// Wait is set while the run needs a person.
	Wait *Wait
	// Halt is set once someone has told the run to end.
	Halt       *Setback
	Conclusion *Concluded

	// Pull is the number of the pull request that shows the work, or zero.
	Pull int
	// rested is the event at which the run came to need showing, and shown the last that GitHub shows.
	rested, shown int
	// conversation is the one that inline stages share.
	conversation []agent.Message
	// listed holds the number of visits at which each list was made.
	listed map[loop.List]int
	detour *detour
	// pushedWork is the work before its first withheld commit.
	pushedWork Work
}

// Objection is a gate's no, for the stages that are to answer it.
type Objection struct {
	Stage string
	Setback
}

// NewID makes the id of a run.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// Context is what every role is told about the repository.
type Context struct {
	// Guidance is the default branch's AGENTS.md.
	Guidance string `json:"guidance,omitempty"`
	Layout   string `json:"layout"`
	// Map shows the definitions that matter most to the task, out of so many SourceFiles.
	Map         string `json:"map,omitempty"`
	SourceFiles int    `json:"source_files,omitempty"`
	Memory      Memory `json:"memory,omitzero"`
	// Testing says how tests are run and named.
	Testing string `json:"testing"`
	// Notes say where the sandbox differs from what the repository asks for.
	Notes []string `json:"notes,omitempty"`
}

// Remark is something said during a run: the model's questions, or a writer's words.
type Remark struct {
	Questions []string
	Post      Post
}

// Entry is one entry into a stage.
type Entry struct {
	Entered
	Began    time.Time
	Messages []agent.Message
	Tools    []Tool
	// Inherited is how many of the messages are earlier stages'.
	Inherited int
	// Children are the runs within it, by the key of their group.
	Children map[string][]*Run
	// Edits is the work tree, by path.
	Edits map[string]Edit
	// Decided holds what writers have approved or rejected, by Held.Subject. Parked is set while the open call has only waited for a person.
	Decided map[string]bool
	Parked  bool
	// Offer is the step whose writes were held, until all of them have been dealt with.
	Offer *Offer
	// Verdicts are a person's answers about the last held Writes, by path.
	Verdicts map[string]bool
	// Rest is their answer for all that the entry has yet to write.
	Rest *Decision
	// Told is how much of the run's Talk the model has been given.
	Told int
	// Result is what the role ended the stage with, once it has.
	Result Result
	// Commits counts those that it has put on the branch.
	Commits int
	// Checked is set once the gate has recorded what it found, so that a resumed run does not look again.
	Checked bool
	// Gated is set once the check has passed and a writer has been asked. Revise is set if they want changes.
	Gated, Revise bool

	// charge is the position of the finding that it is about, since a dismissal shortens the list of charges.
	charge int
}

// Granted is a point in a run from which limits count: its start, or a retry.
type Granted struct {
	Visits int
	Spend  Spend
	Worked time.Duration
}

// Wait is what a person is needed for.
type Wait struct {
	// Seq is the event that began the wait.
	Seq   int
	Since time.Time
	// Either Questions or Held is set. Round is set if the questions are an interview's.
	Questions []string
	Round     *Round
	Held      *Held
	Approvers []string
	// Files holds the answers so far about the held Writes, by path.
	Files map[string]bool
}

// Cause is why a run ended, from a fixed list. The values are a stored format.
type Cause string

// The causes.
const (
	Completed     Cause = "completed"
	Unproven      Cause = "unproven"
	NotReproduced Cause = "not_reproduced"
	Blocked       Cause = "blocking_finding"
	GaveUp        Cause = "gave_up"
	StepLimit     Cause = "step_limit"
	Budget        Cause = "budget"
	Stuck         Cause = "stuck"
	ModelError    Cause = "model_error"
	Environment   Cause = "environment"
	BadSettings   Cause = "settings"
	Refused       Cause = "refused_by_github"
	Overtaken     Cause = "branch_changed"
	Secret        Cause = "secret"
	Stopped       Cause = "stopped"
	Fault         Cause = "fault"
	Objected      Cause = "gate"
	Expired       Cause = "expired"
)

// Setback is a cause with its story.
type Setback struct {
	Cause Cause `json:"cause,omitempty"`
	// Reason is a sentence or two of the harness's, which may quote names from elsewhere.
	Reason string `json:"reason,omitempty"`
	// Words are the model's own. Output is a program's.
	Words  string `json:"words,omitempty"`
	Output string `json:"output,omitempty"`
}

func (s Setback) Error() string { return s.Reason }

// Resting reports whether the engine has nothing to do until it hears something.
func (r *Run) Resting() bool { return r.Conclusion != nil || r.Wait != nil && r.Halt == nil }

// Unshown reports whether the run rests, and GitHub does not show that yet.
func (r *Run) Unshown() bool { return r.Resting() && !r.Task.Local() && r.shown < r.rested }

// State is where the run stands. It counts as running until GitHub shows that it no longer is.
func (r *Run) State() State {
	switch {
	case r.Seq <= 1:
		return Queued
	case !r.Resting(), r.Unshown():
		return Running
	case r.Conclusion != nil:
		return r.Conclusion.State
	}
	return Waiting
}

// AtGate reports whether the run waits for a writer at a human gate.
func (r *Run) AtGate() bool { return r.Wait != nil && r.Wait.Held != nil && r.Wait.Held.Gate != "" }

// Unpushed reports whether the run's commits stay in its journal, and go to no branch.
func (r *Run) Unpushed() bool { return r.Task.Patches() || r.Name != "" }

// Attended reports whether there is someone to put questions to.
func (r *Run) Attended() bool { return !r.Task.Automatic && !r.Task.Scheduled && r.Name == "" }

// Rested is the event at which the run last came to rest.
func (r *Run) Rested() int { return r.rested }
