// Package steer is what a person can do to a run from outside GitHub: decide, answer, stop and retry. Each is an entry in its inbox.
package steer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// Seat is a place from which runs are steered. Whoever sits there is trusted like a writer of every repository.
type Seat struct {
	// Name is the author of all that it says, as in "The console". With a space in it, it is no GitHub login.
	Name   string
	Store  *store.Store
	Caps   config.Caps
	Masker *text.Masker
}

// Refusal is the error of a wish that does not fit the run as it stands. It is a sentence for the person.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const ended Refusal = "The run has ended."

// Live reports whether a run can still be told something. A terminal's run whose process has died cannot.
func Live(row store.Row, r *run.Run) bool { return !row.State.Over() && r.Conclusion == nil }

// Wait is what a run needs a person for, or nil.
func Wait(row store.Row, r *run.Run) *run.Wait {
	if !Live(row, r) || r.Halt != nil {
		return nil
	}
	return r.Wait
}

// WhyNoApproval is empty if a seat may approve what is held. Nobody knows who sits there, so they may be one who also approves on GitHub.
func WhyNoApproval(held *run.ApprovalRequest) Refusal {
	if held.Approvals > 1 {
		return Refusal(fmt.Sprintf("This needs %d different writers, so each has to approve it on GitHub.", held.Approvals))
	}
	return ""
}

// WhyNoRetry is empty if a run is of the kind that can be taken up. Its thread and the day's caps may still forbid that.
func WhyNoRetry(row store.Row, r *run.Run) Refusal { return Refusal(permit.WhyNoRetry(row, r)) }

// load gives store.ErrNotFound for an unknown id.
func (s Seat) load(ctx context.Context, id string) (store.Row, *run.Run, error) {
	rows, err := s.Store.Ledger.Rows(ctx, id)
	switch {
	case err != nil || len(rows) == 0:
		return store.Row{}, nil, cmp.Or(err, store.ErrNotFound)
	case rows[0].Pruned:
		return rows[0], &run.Run{ID: id}, nil
	}
	r, err := s.Store.Journals.Load(ctx, id)
	return rows[0], r, err
}

// tell counts inputs with the same key once, so a double click does no harm.
func (s Seat) tell(ctx context.Context, id, key string, input run.Input) error {
	return s.Store.Inbox.Tell(ctx, id, "seat "+key, input)
}

func (s Seat) post(words string) *run.Post {
	return &run.Post{Author: s.Name, Writer: true, Text: s.Masker.Mask(strings.TrimSpace(text.Clean(words)))}
}

// Decide says yes or no to what a run holds back. The decision's Wait is the one that the person saw, and its Author is set here.
func (s Seat) Decide(ctx context.Context, id string, d run.Decision) error {
	row, r, err := s.load(ctx, id)
	if err != nil {
		return err
	}
	wait := Wait(row, r)
	switch {
	case wait == nil || wait.Approval == nil:
		return Refusal("The run holds nothing back.")
	case wait.Seq != d.Wait:
		return Refusal("The run holds back something else now. Look at it, and decide again.")
	case d.Path != "" && !slices.ContainsFunc(wait.Approval.Writes, func(w run.Write) bool { return w.Path == d.Path }):
		return Refusal("That is not a file which can be decided by itself.")
	case d.Approved && WhyNoApproval(wait.Approval) != "":
		return WhyNoApproval(wait.Approval)
	}
	d.Author, d.Words = s.Name, s.post(d.Words).Text
	origin := fmt.Sprintf("seat decision %d %t %t %.500q", d.Wait, d.Approved, d.Rest, d.Path)
	return refusalOr(permit.Decide(ctx, s.Store, id, origin, d))
}

func refusalOr(refusal string, err error) error {
	if refusal != "" {
		return Refusal(refusal)
	}
	return err
}

// Say answers a run's questions, or tells it something. At a gate, it has the stage revised.
func (s Seat) Say(ctx context.Context, id, words string) error {
	row, r, err := s.load(ctx, id)
	post := s.post(words)
	switch {
	case err != nil:
		return err
	case post.Text == "":
		return Refusal("There are no words to pass on.")
	case !Live(row, r):
		return ended
	case r.Interviewing() && run.SaysGo(post.Text):
		return s.tell(ctx, id, run.NewID(), run.Input{Go: post})
	}
	return s.tell(ctx, id, run.NewID(), run.Input{Words: post})
}

// Stop ends a run.
func (s Seat) Stop(ctx context.Context, id string) error {
	row, r, err := s.load(ctx, id)
	if err != nil {
		return err
	} else if !Live(row, r) {
		return ended
	}
	return s.tell(ctx, id, fmt.Sprint("stop ", r.Seq), run.Input{Halt: &run.Setback{Cause: run.Stopped, Reason: s.Name + " ended the run."}})
}

// Retry takes up a run that ended badly, on the conditions of the command on GitHub.
func (s Seat) Retry(ctx context.Context, id string) error {
	row, r, err := s.load(ctx, id)
	if err != nil {
		return err
	}
	if err := refusalOr(permit.Retry(ctx, s.Store, row, r)); err != nil {
		return err
	}
	if reached, err := s.Store.Ledger.Exhausted(ctx, s.Caps, r.Task.Repo.ID, row.Number, false); err != nil {
		return err
	} else if reached != "" {
		return Refusal("The operator's limit of " + reached + " is reached.")
	}
	return s.tell(ctx, id, fmt.Sprint("retry ", r.Rested()), run.Input{Retry: s.post("")})
}
