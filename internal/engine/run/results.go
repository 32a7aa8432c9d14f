package run

import (
	"cmp"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/review"
)

// Results holds what stages have handed in for later stages of the same run. What outlasts the run is in Work.
type Results struct {
	// Summary is the last that came with a change, and Revision the first such result.
	Summary  string
	Revision *Finished
	// Answer is to a question.
	Answer string
	// Cases are the tests that were written without sight of the change.
	Cases *Cases
	// Leads is what a scout found.
	Leads *Found
	// Traced is what the history showed of the last test.
	Traced *Traced
	// Judgement is the last that a gate has recorded.
	Judgement *Judged
	// ImagesLeftOut is set once a model has answered without being shown the images.
	ImagesLeftOut bool

	routed Action
}

// Result is an event with which a role ends its part of a stage.
type Result interface {
	Event
	result()
}

// Reproduced is a test that the harness saw fail.
type Reproduced struct {
	Red proof.Red `json:"red"`
	// Criteria are the spec's, each with its tests.
	Criteria []Criterion `json:"criteria,omitempty"`
	// Test is set in a loop that commits nothing.
	Test *review.Test `json:"test,omitempty"`
}

func (e Reproduced) apply(r *Run) {
	r.Entry.Result = e
	r.Work.Red = &e.Red
	r.Work.Test = e.Test
	r.forgetHistory()
	r.Work.NoTest = ""
	r.Work.Proof = nil
	r.Retest = ""
	r.Work.CaughtStub = false
	if e.Criteria != nil {
		r.Work.Criteria = e.Criteria
	}
}

// Untestable says why no test applies.
type Untestable struct {
	Reason string `json:"reason"`
}

func (e Untestable) apply(r *Run) { r.Entry.Result, r.Work.NoTest, r.Retest = e, e.Reason, "" }

// Planned is the plan.
type Planned struct {
	Plan Plan `json:"plan"`
}

func (e Planned) apply(r *Run) {
	r.Entry.Result = e
	r.Work.Plan = &e.Plan
	r.relist(loop.Phases)
}

// Scaffolded is a new project's first files, and its checkpoints.
type Scaffolded struct {
	Folder string            `json:"folder"`
	Files  map[string][]byte `json:"files"`
	Plan   Plan              `json:"plan"`
}

func (e Scaffolded) apply(r *Run) {
	Planned{e.Plan}.apply(r)
	r.Entry.Result = e
}

// Found is what someone who only read has to tell.
type Found struct {
	Summary string `json:"summary,omitempty"`
	Files   []Lead `json:"files,omitempty"`
}

// Lead is a file, and why it matters.
type Lead struct {
	Path string `json:"path"`
	Why  string `json:"why,omitempty"`
}

func (e Found) apply(r *Run) { r.Entry.Result, r.Leads = e, &e }

// Finished says that the work tree holds the stage's change.
type Finished struct {
	Summary string `json:"summary"`
	// Files are the new files that belong to it.
	Files []string `json:"files,omitempty"`
	// Replies answer the task's threads, in their order.
	Replies []string `json:"replies,omitempty"`
	// RewordsTest is set if it includes an edit of the frozen test that may be kept.
	RewordsTest bool `json:"rewords_test,omitempty"`
}

func (e Finished) apply(r *Run) {
	r.Entry.Result = e
	r.Summary = e.Summary
	if r.Revision == nil {
		r.Revision = &e
	}
}

// Cases are tests that were written without sight of the change. They are never committed.
type Cases struct {
	Files map[string][]byte `json:"files,omitempty"`
	Tests []string          `json:"tests,omitempty"`
}

func (e Cases) apply(r *Run) { r.Entry.Result, r.Cases = e, &e }

// Reviewed is the critic's reading of the head.
type Reviewed struct {
	Review Review `json:"review"`
	// Fixed are the IDs of earlier findings that no longer hold.
	Fixed []string `json:"fixed,omitempty"`
}

func (e Reviewed) apply(r *Run) {
	r.Entry.Result = e
	r.Work.Reviewed = true
	if r.Stage().Each != loop.Parts {
		r.Work.Review = &e.Review
		r.relist(loop.Parts, loop.BlockingFindings)
		return
	}
	whole := r.Work.Review
	if !strings.Contains(whole.Summary, e.Review.Summary) { // each part tells of its own files
		whole.Summary = strings.TrimSpace(whole.Summary + " " + e.Review.Summary)
	}
	whole.LookFirst = cmp.Or(whole.LookFirst, e.Review.LookFirst)
	whole.Findings = append(whole.Findings, e.Review.Findings...)
	whole.mark(review.Fixed, e.Fixed...)
}

// Ruled is a second opinion on the entry's finding. Unless it is refuted, the finding stands.
type Ruled struct {
	Refuted  bool             `json:"refuted,omitempty"`
	Reason   string           `json:"reason,omitempty"`
	Evidence *review.Evidence `json:"evidence,omitempty"`
}

func (e Ruled) apply(r *Run) {
	finding := r.Finding()
	r.Entry.Result = e
	finding.Evidence = cmp.Or(e.Evidence, finding.Evidence)
	if e.Refuted && finding.Status.Stands() {
		finding.Status = review.Refuted
	}
}

// Answered is the answer to a question.
type Answered struct {
	Text string `json:"text"`
}

func (e Answered) apply(r *Run) {
	r.Entry.Result = e
	r.Answer = e.Text
	if len(r.Chat.Replies) > 0 {
		r.Chat.Replies[len(r.Chat.Replies)-1] = e.Text
	}
}

// Disputed says that the frozen test is wrong.
type Disputed struct {
	Reason string `json:"reason"`
}

func (e Disputed) apply(r *Run) { r.Entry.Result, r.Retest = e, e.Reason }

// Abandoned is a role that gave up or ran into a limit.
type Abandoned struct {
	Setback Setback `json:"setback"`
}

func (e Abandoned) apply(r *Run) { r.Entry.Result = e }

func (Reproduced) result() {}
func (Untestable) result() {}
func (Planned) result()    {}
func (Scaffolded) result() {}
func (Found) result()      {}
func (Finished) result()   {}
func (Cases) result()      {}
func (Reviewed) result()   {}
func (Ruled) result()      {}
func (Answered) result()   {}
func (Disputed) result()   {}
func (Abandoned) result()  {}
