package console

import (
	"context"
	"maps"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/console/scoped"
	"github.com/huginn-bot/huginn/internal/ui/story"
	"github.com/huginn-bot/huginn/review"
)

type listQuery struct {
	State  run.State `query:"state" oneof:"queued running waiting done partial failed cancelled"`
	Repo   string    `query:"repo" doc:"owner/name, or the path of a clone."`
	Loop   string    `query:"loop"`
	Words  string    `query:"q" search:"true" doc:"Words that must each be in a run's row, branch or id."`
	Before string    `query:"before" doc:"The next of the page before."`
	Limit  int       `query:"limit" default:"50" max:"1000"`
}

// RunList is a page of the ledger.
type RunList struct {
	Runs []store.Row `json:"runs"`
	// Next is set if older runs follow.
	Next string `json:"next,omitempty"`
	// Waiting counts all of your runs that need a person.
	Waiting int `json:"waiting"`
	// CanStart is set if you can start runs in this process.
	CanStart bool `json:"can_start"`
}

func (c caller) listRuns(ctx context.Context, q listQuery) (RunList, error) {
	filter := store.Filter{State: q.State, Repo: q.Repo, Loop: q.Loop, Words: q.Words, Before: q.Before}
	rows, err := c.data.Browse(ctx, filter, q.Limit+1)
	if err != nil {
		return RunList{}, err
	}
	list := RunList{Runs: rows[:min(len(rows), q.Limit)], CanStart: c.data.HasIntake() && c.data.User().WritesAny()}
	if len(rows) > q.Limit && q.Limit > 0 {
		list.Next = rows[q.Limit-1].ID
	}
	list.Waiting, err = c.data.Waiting(ctx)
	return list, err
}

func (c caller) filters(ctx context.Context, _ struct{}) (store.Choices, error) {
	return c.data.Choices(ctx)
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
	Worked float64    `json:"worked"`
	Report []run.Post `json:"report,omitempty"`
	// Stages have been entered, and Upcoming follow them if all goes well.
	Stages   []Stage        `json:"stages,omitempty"`
	Upcoming []Stage        `json:"upcoming,omitempty"`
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
	// CanSteer is set if you may decide and answer.
	CanSteer bool `json:"can_steer"`
	CanStop  bool `json:"can_stop"`
	CanRetry bool `json:"can_retry"`
	// Pending says what people have told the run that it has yet to hear.
	Pending []string `json:"pending,omitempty"`
	// NoWorker is set if the run needs a worker to go on, and none is running.
	NoWorker bool `json:"no_worker,omitempty"`
	// MissingLabel is set if the run needs a worker with this label, and none has it.
	MissingLabel string `json:"missing_label,omitempty"`
}

// Document is something that a stage wrote.
type Document struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (c caller) showRun(ctx context.Context, in runPath) (Detail, error) {
	return read(ctx, c, in.ID, func(found scoped.Run, s *story.Story) (Detail, error) {
		row, r := found.Row(), s.Run
		canSteer := c.data.User().CheckWrite(row.RepoID) == nil
		d := Detail{
			Run:      row,
			Seq:      r.Seq,
			Lines:    len(s.Transcript),
			URL:      r.Task.Repo.URL,
			Worked:   r.Worked.Seconds(),
			Report:   r.Task.Posts,
			Stages:   stagesOf(row, s),
			Upcoming: upcomingOf(row, r),
			Timeline: s.Timeline,
			Plan:     r.Work.Plan,
			Commits:  slices.Clone(r.Work.Commits),
			Proof:    r.Work.CurrentProof(),
			Doubts:   r.Work.Doubts,
			CanSteer: canSteer,
			CanStop:  canSteer && permit.Live(row, r),
			CanRetry: canSteer && permit.WhyNoRetry(row, r) == "",
		}
		if d.Proof != nil {
			d.Headline = new(r.Headline())
		}
		if r.Work.Review != nil {
			d.Findings = slices.Clone(r.Work.Review.Findings)
			review.Sort(d.Findings)
		}
		for _, name := range slices.Sorted(maps.Keys(r.Work.Documents)) {
			d.Documents = append(d.Documents, Document{string(name), r.Work.Documents[name]})
		}
		err := c.addWaits(ctx, &d, found, r)
		return d, err
	})
}
