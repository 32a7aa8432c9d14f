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
	"github.com/huginn-bot/huginn/review"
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

	Work Work
	// Spend is this run's own. Work.Spend includes earlier runs on the branch.
	Spend Spend
	// Worked leaves out the time in queues and in waiting for people.
	Worked time.Duration
	// Cleared is the commit from which the size of the change is measured.
	Cleared string
	// Merge is set while the base branch is being merged in.
	Merge *Merging
	// Packs and Patch hold the commits that are not pushed.
	Packs [][]byte
	Patch string
	// Summary is the last that came with a change, and Revision the first such result. Answer is to a question.
	Summary  string
	Revision *Finished
	Answer   string
	// Cases are the tests that were written without sight of the change.
	Cases *Cases
	// Talk is what was said during the run.
	Talk []Remark
	// Retest is why another failing test is wanted, until there is one.
	Retest string

	Visits []loop.Visit
	// Granted is where the run stood when its limits last began to count.
	Granted Granted
	// Entry is the entry into a stage that is under way, or nil.
	Entry *Entry
	// Setback is why the last entry did not pass.
	Setback Setback
	// Wait is set while the run needs a person.
	Wait *Wait
	// Halt is set once someone has told the run to end.
	Halt       *Setback
	Conclusion *Concluded

	// Pull is the number of the pull request that shows the work, or zero.
	Pull int
	// rested is the event at which the run came to need showing, and shown the last that GitHub shows.
	rested, shown int
}

// NewID makes the id of a run.
func NewID() string { return strings.ToLower(rand.Text()[:10]) }

// Context is what every role is told about the repository.
type Context struct {
	// Guidance is the default branch's AGENTS.md.
	Guidance string `json:"guidance,omitempty"`
	Layout   string `json:"layout"`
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
	// Edits is the work tree, by path.
	Edits map[string]Edit
	// Decided holds what writers have approved or rejected. Parked is set while the open call has only waited for a person.
	Decided map[string]bool
	Parked  bool
	// Told is how much of the run's Talk the model has been given.
	Told int
	// Result is what the role ended the stage with, once it has.
	Result Result
	// Settled is set once the result is on the branch.
	Settled bool
	// Checked is set once the gate has recorded what it found, so that a resumed run does not look again.
	Checked bool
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
	// Either Questions or Held is set.
	Questions []string
	Held      *Held
	Approvers []string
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

// Stage is the stage under way.
func (r *Run) Stage() loop.Stage {
	if r.Entry == nil {
		return loop.Stage{}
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

// Charge is the finding on which the entry gives a second opinion.
func (r *Run) Charge() *review.Finding {
	return &r.Work.Review.Findings[r.Work.Review.Charges()[r.Entry.Item-1]]
}

// Through says how far the run has got through a list.
func (r *Run) Through(list loop.List) (done, all int) {
	for _, visit := range r.Visits {
		if stage := r.Loop.Stage(visit.Stage); stage.Each == list && (visit.Ending == loop.Passed || visit.Ending == loop.Halted && stage.Optional) {
			done++
		}
	}
	switch {
	case list == loop.Phases && r.Work.Plan != nil:
		all = len(r.Work.Plan.Phases)
	case list == loop.Parts && r.Work.Review != nil:
		all = len(r.Work.Review.Parts)
	case list == loop.Charges:
		all = len(r.Work.Review.Charges())
	}
	return done, all
}

// Progress is what the loop needs to pick the next stage.
func (r *Run) Progress() loop.Progress {
	progress := loop.Progress{Visits: r.Visits, Forgiven: r.Granted.Visits, Left: map[loop.List]int{}}
	for _, list := range []loop.List{loop.Phases, loop.Parts, loop.Charges} {
		done, all := r.Through(list)
		progress.Left[list] = all - done
	}
	if !r.Work.Harmless {
		progress.Holds = append(progress.Holds, loop.NeedsRed)
	}
	if !r.Work.Reviewed {
		progress.Holds = append(progress.Holds, loop.Unreviewed)
	}
	if r.Work.Red != nil && r.Settings.Proof.BlindTest {
		progress.Holds = append(progress.Holds, loop.BlindTest)
	}
	return progress
}

// Conclude is the end to which a setback brings the run: partial if it leaves commits to look at.
func (r *Run) Conclude(setback Setback) Concluded {
	switch {
	case setback.Cause == Completed:
		return Concluded{Done, setback}
	case setback.Cause == Stopped:
		return Concluded{Cancelled, setback}
	case r.Pushed():
		return Concluded{Partial, setback}
	}
	return Concluded{Failed, setback}
}

// Pushed reports whether this run has made any commit.
func (r *Run) Pushed() bool {
	inherited := 0
	if r.Task.Continues != nil {
		inherited = len(r.Task.Continues.Commits)
	}
	return len(r.Work.Commits) > inherited
}
