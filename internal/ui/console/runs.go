package console

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/story"
	"github.com/huginn-bot/huginn/review"
)

type listQuery struct {
	State  run.State `query:"state" oneof:"queued running waiting done partial failed cancelled"`
	Words  string    `query:"q" doc:"Text in the title, in repo#number, in the loop's name or in the id."`
	Before string    `query:"before" doc:"The next of the page before."`
	Limit  int       `query:"limit" default:"50" max:"1000"`
}

// RunList is a page of the ledger.
type RunList struct {
	Runs []store.Row `json:"runs"`
	// Next is set if older runs follow.
	Next string `json:"next,omitempty"`
	// Waiting counts all runs that need a person.
	Waiting int `json:"waiting"`
	// CanStart is set if this process can start runs.
	CanStart bool `json:"can_start"`
}

func (c *Console) listRuns(ctx context.Context, q listQuery) (RunList, error) {
	rows, err := c.Store.Ledger.Browse(
		ctx,
		store.Everything(),
		store.Filter{State: q.State, Words: strings.TrimSpace(q.Words), Before: q.Before},
		q.Limit+1,
	)
	if err != nil {
		return RunList{}, err
	}
	list := RunList{Runs: rows[:min(len(rows), q.Limit)], CanStart: c.Intake != nil}
	if len(rows) > q.Limit && q.Limit > 0 {
		list.Next = rows[q.Limit-1].ID
	}
	for i := range list.Runs {
		list.Runs[i].Settings = nil
	}
	list.Waiting, err = c.Store.Ledger.Waiting(ctx, store.Everything())
	return list, err
}

type runPath struct {
	ID string `path:"id"`
}

// Detail is all that a run's page shows, but for its transcript and its changes.
type Detail struct {
	Run store.Row `json:"run"`
	// Seq is the number of events so far, and Lines the length of the transcript.
	Seq   int `json:"seq"`
	Lines int `json:"lines"`
	// URL is the repository's page.
	URL string `json:"url,omitempty"`
	// Worked is in seconds, without the time in queues and in waiting for people.
	Worked   float64        `json:"worked"`
	Report   []run.Post     `json:"report,omitempty"`
	Stages   []Stage        `json:"stages,omitempty"`
	Timeline []story.Moment `json:"timeline,omitempty"`
	Wait     *Wait          `json:"wait,omitempty"`
	Plan     *run.Plan      `json:"plan,omitempty"`
	Commits  []run.Commit   `json:"commits,omitempty"`
	// Proof is only there while it is about the branch's head, and Headline with it.
	Headline  *run.Headline    `json:"headline,omitempty"`
	Proof     *proof.Proof     `json:"proof,omitempty"`
	Doubts    []proof.Remark   `json:"doubts,omitempty"`
	Findings  []review.Finding `json:"findings,omitempty"`
	Documents []Document       `json:"documents,omitempty"`
	CanStop   bool             `json:"can_stop"`
	CanRetry  bool             `json:"can_retry"`
	// Pending says what people have told the run that it has yet to hear.
	Pending []string `json:"pending,omitempty"`
	// NoWorker is set if the run needs a worker to go on, and none is running.
	NoWorker bool `json:"no_worker,omitempty"`
}

// Stage is one that the run has entered.
type Stage struct {
	ID string `json:"id"`
	// State is how its last entry ended, or "current".
	State string `json:"state"`
}

// Document is something that a stage wrote.
type Document struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Wait is what a person is needed for.
type Wait struct {
	// Seq names the wait in a decision.
	Seq       int      `json:"seq"`
	Kind      string   `json:"kind" oneof:"questions push command gate writes"`
	Reason    string   `json:"reason,omitempty"`
	Questions []string `json:"questions,omitempty"`
	Command   string   `json:"command,omitempty"`
	// Product is what the stage at a gate has made.
	Product string `json:"product,omitempty"`
	// NoApproval says why it can only be rejected here.
	NoApproval string `json:"no_approval,omitempty"`
	// Decided is set once a decision is pending that ends the wait.
	Decided bool `json:"decided,omitempty"`
}

func (c *Console) showRun(ctx context.Context, in runPath) (Detail, error) {
	return read(ctx, c, in.ID, func(row store.Row, s *story.Story) (Detail, error) {
		r := s.Run
		row.Settings = nil
		d := Detail{
			Run:    row,
			Seq:    r.Seq,
			Lines:  len(s.Transcript),
			URL:    r.Task.Repo.URL,
			Worked: r.Worked.Seconds(),
			Report: r.Task.Posts,
			Stages: stagesOf(
				r,
				permit.Live(row, r),
			),
			Timeline: s.Timeline,
			Plan:     r.Work.Plan,
			Commits:  slices.Clone(r.Work.Commits),
			Proof:    r.Work.CurrentProof(),
			Doubts:   r.Work.Doubts,
			CanStop:  permit.Live(row, r),
			CanRetry: permit.WhyNoRetry(row, r) == "",
		}
		if d.Proof != nil {
			d.Headline = new(r.Headline())
		}
		if permit.Wait(row, r) != nil {
			d.Wait = waitOf(r)
		}
		if r.Work.Review != nil {
			d.Findings = slices.Clone(r.Work.Review.Findings)
			review.Sort(d.Findings)
		}
		for _, name := range slices.Sorted(maps.Keys(r.Work.Documents)) {
			d.Documents = append(d.Documents, Document{string(name), r.Work.Documents[name]})
		}
		err := c.addPending(ctx, &d, row, r)
		return d, err
	})
}

// stagesOf goes by each stage's last entry, so that a run which failed its proof after a repair does not end on the
// repair's tick.
func stagesOf(r *run.Run, live bool) (stages []Stage) {
	visits := slices.Clip(r.Visits)
	if r.Entry != nil && live {
		visits = append(visits, loop.Visit{Stage: r.Entry.Stage, Ending: "current"})
	} else if r.Entry != nil {
		visits = append(visits, loop.Visit{Stage: r.Entry.Stage, Ending: loop.Halted})
	}
	for _, visit := range visits {
		stages = append(
			slices.DeleteFunc(stages, func(s Stage) bool { return s.ID == visit.Stage }),
			Stage{visit.Stage, string(visit.Ending)},
		)
	}
	return stages
}

func waitOf(r *run.Run) *Wait {
	approval := r.Wait.Approval
	if approval == nil {
		return &Wait{Seq: r.Wait.Seq, Kind: "questions", Questions: r.Wait.Questions}
	}
	wait := &Wait{
		Seq:        r.Wait.Seq,
		Kind:       "push",
		Reason:     approval.Reason,
		Command:    approval.Command,
		NoApproval: permit.Operator("The console").WhyNoApproval(r.Wait),
	}
	switch {
	case approval.Writes != nil:
		wait.Kind = "writes"
	case approval.Command != "":
		wait.Kind = "command"
	case approval.Stage != "":
		wait.Kind, wait.Product = "gate", role.Product(r)
	}
	return wait
}

type transcriptQuery struct {
	ID    string `path:"id"`
	From  int    `query:"from" max:"2147483647" doc:"How many lines to leave out at the start."`
	Limit int    `query:"limit" default:"10000" max:"10000"`
	Head  int    `query:"head" max:"2147483647" doc:"The most bytes to give of each line's text. By default it is whole."`
}

// Transcript is a stretch of one. Lines never change once they are there.
type Transcript struct {
	Lines []Line `json:"lines"`
	Total int    `json:"total"`
}

// Line is one step of a transcript.
type Line struct {
	story.Line
	// Cut is set if the text goes on.
	Cut bool `json:"cut,omitempty"`
}

func (c *Console) transcript(ctx context.Context, q transcriptQuery) (Transcript, error) {
	return read(ctx, c, q.ID, func(_ store.Row, s *story.Story) (Transcript, error) {
		wanted := s.Transcript[min(q.From, len(s.Transcript)):]
		lines := make([]Line, min(len(wanted), q.Limit))
		for i := range lines {
			line := wanted[i]
			line.Text = text.Head(line.Text, cmp.Or(q.Head, len(line.Text)))
			lines[i] = Line{line, len(line.Text) < len(wanted[i].Text)}
		}
		return Transcript{lines, len(s.Transcript)}, nil
	})
}
