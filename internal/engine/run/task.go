package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/review"
)

// Task is what a run was asked to do, as things stood when it was asked.
type Task struct {
	Loop string `json:"loop"`
	// Pinned, if set, is that loop. Otherwise it is looked up when the run is prepared.
	Pinned *loop.Loop `json:"pinned,omitempty"`
	Repo   Repo       `json:"repo"`
	// Number is the issue or pull request on which it was asked. It is zero for a run from a terminal.
	Number int    `json:"number,omitempty"`
	Title  string `json:"title"`
	// Posts are the report and the comments on it.
	Posts []Post `json:"posts,omitempty"`
	// Request holds a writer's words after the command.
	Request Post `json:"request"`
	// Links are what all those point at, the request's first.
	Links []Link `json:"links,omitempty"`
	// At is when it was asked. Automatic is set if nobody asked, and a setting did.
	At        time.Time `json:"at"`
	Automatic bool      `json:"automatic,omitempty"`
	// Scheduled is set if the loop's schedule asked, and Routine if Number is only the issue on which that reports.
	Scheduled bool `json:"scheduled,omitempty"`
	Routine   bool `json:"routine,omitempty"`
	// Threads are the conversations on lines that are owed an answer. OpenThreads are others, which are only read.
	Threads     []Thread `json:"threads,omitempty"`
	OpenThreads []Thread `json:"open_threads,omitempty"`
	// Conversation is the latest comments, to which the request may refer.
	Conversation []Post `json:"conversation,omitempty"`
	// Situation tells the model that reads a sentence where it was said. It is Huginn's own text.
	Situation string `json:"situation,omitempty"`
	// SumsUp is set if that model is to write an issue for the posts, and not to choose a verb.
	SumsUp bool `json:"sums_up,omitempty"`
	// FailedCheck is set if the task is to repair CI.
	FailedCheck *FailedCheck `json:"failed_check,omitempty"`
	// Earlier is the last review of the pull request, and Dismissed what maintainers want to hear no more of.
	Earlier   *Review          `json:"earlier,omitempty"`
	Dismissed []review.Finding `json:"dismissed,omitempty"`
	// Test, if set, is the failing test to start from.
	Test *GivenTest `json:"test,omitempty"`

	// Base is the branch to start from. For a run from a terminal it is a commit.
	Base string `json:"base"`
	// Pull is set if the task is about a pull request that exists.
	Pull *Pull `json:"pull,omitempty"`
	// Uncommitted is set if one of those two is a person's uncommitted work.
	Uncommitted *Uncommitted `json:"uncommitted,omitempty"`
	// SettingsFile, if not nil, takes the place of the repository's settings. Only a terminal gives one.
	SettingsFile []byte `json:"settings_file,omitzero"`
	// Continues is what earlier runs did, if the pull request is Huginn's own.
	Continues *Work `json:"continues,omitempty"`

	// Harmless asks for a change that fixes no bug, of which nothing is proven but that it harms no test.
	Harmless bool `json:"harmless,omitempty"`
	// Retest asks for the failing test to be written anew.
	Retest bool `json:"retest,omitempty"`
	// Repeat is for an intermittent bug: one failure in so many runs is red.
	Repeat int `json:"repeat,omitempty"`
	// OneAnswer is set if the result is read once, at the end, so that a verdict must not wait for what could follow
	// it.
	OneAnswer bool `json:"one_answer,omitempty"`
	// Tuning, if set, takes the place of what has been promoted for the repository.
	Tuning *Tuning `json:"tuning,omitempty"`
	// Candidates is how many independent attempts a writer asked for.
	Candidates int `json:"candidates,omitempty"`
	// Worker is the label that a worker needs to take the run, if the operator has given its repository one.
	Worker string `json:"worker,omitempty"`
}

// WorkerLabel is the label of the workers that may take the task's run.
func (t Task) WorkerLabel() string { return cmp.Or(t.Worker, config.DefaultLabel) }

// Uncommitted is a commit of a work tree that only the mirror holds, and the clone's HEAD at the time.
type Uncommitted struct {
	Commit string `json:"commit"`
	Parent string `json:"parent"`
}

// MaxCandidates bounds Task.Candidates.
const MaxCandidates = 8

// Kind says what the task's loop is for.
func (t Task) Kind() loop.Kind { return loop.KindOf(t.Loop) }

// Local reports whether the task came from a terminal.
func (t Task) Local() bool { return t.Number == 0 }

// HasDismissed reports whether maintainers want to hear no more of this very finding.
func (t Task) HasDismissed(finding review.Finding) bool {
	return slices.ContainsFunc(t.Dismissed, func(f review.Finding) bool { return f.ID == finding.ID })
}

// Repo is a repository on GitHub, or a clone on this machine.
type Repo struct {
	// ID, Installation and URL are zero for a clone.
	ID           int64  `json:"id,omitempty"`
	Installation int64  `json:"installation,omitempty"`
	URL          string `json:"url,omitempty"`
	// Name is owner/name, or a clone's path.
	Name     string `json:"name"`
	CloneURL string `json:"clone_url"`
	// DefaultBranch is where settings and guidance are read. In a clone it is a commit.
	DefaultBranch string `json:"default_branch"`
}

// Post is what one person wrote.
type Post struct {
	Author string `json:"author,omitempty"`
	// Writer is set if they may push to the repository. Only then are their words instructions.
	Writer bool   `json:"writer,omitempty"`
	Text   string `json:"text,omitempty"`
	// Aside is set if it was said on the thread, but not to Huginn.
	Aside bool `json:"aside,omitempty"`
	// ReadAs is what a model took it for, if it named no verb.
	ReadAs Action `json:"read_as,omitempty"`
}

// Pull is a pull request, at the commit that the task is about.
type Pull struct {
	Head string `json:"head"`
	// Offer is set if the work is offered to its author. Nothing is pushed for a Fork, whose code nobody has vouched
	// for.
	Offer bool `json:"offer,omitempty"`
	Fork  bool `json:"fork,omitempty"`
	// Into is what the pull request is meant for, if work is offered by a loop that may want to see its change.
	Into string `json:"into,omitempty"`
	// QueuedOn is set if Head is a merge queue's commit. It is the commit that the queue has put the pull request on.
	QueuedOn string `json:"queued_on,omitempty"`
}

// Queued reports whether the task is about a merge queue's commit.
func (t Task) Queued() bool { return t.Pull != nil && t.Pull.QueuedOn != "" }

// Patches reports whether the work is offered as a patch, and not pushed.
func (t Task) Patches() bool { return t.Pull != nil && t.Pull.Offer && t.Pull.Fork }

// FailedCheck is a job of the repository's CI.
type FailedCheck struct {
	Name string `json:"name"`
	Log  string `json:"log"`
}
