package permit

import (
	"context"
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

// WhyNoApproval is empty if the user may approve what a wait holds back. The operator is nobody in particular, so
// cannot count as one of several approvers: the same person could approve again by name.
func (u User) WhyNoApproval(wait *run.Wait) string {
	needed := wait.Approval.Approvals
	switch {
	case needed <= 1:
		return ""
	case u.operator:
		return fmt.Sprintf("This needs %d different writers, so each has to approve it by name.", needed)
	case wait.ApprovedBy(u.name):
		return "You have approved this. It needs another writer."
	}
	return ""
}

// WhyNoDecision is empty if a decision from the console or the cockpit fits what the run waits for.
func (u User) WhyNoDecision(row store.Row, r *run.Run, decision run.Decision) string {
	wait := Wait(row, r)
	isDecidedFile := func(write run.Write) bool { return write.Path == decision.Path }
	switch {
	case wait == nil || wait.Approval == nil:
		return "The run holds nothing back."
	case wait.Seq != decision.Wait:
		return "The run holds back something else now. Look at it, and decide again."
	case decision.Path != "" && !slices.ContainsFunc(wait.Approval.Writes, isDecidedFile):
		return "That is not a file which can be decided by itself."
	case decision.Approved:
		return u.WhyNoApproval(wait)
	}
	return ""
}

// WhyNoWritersDecision is empty if a writer's comment may approve or reject. The run is nil if the thread has no
// unfinished one, and unseen is set if the comment is older than the run's request for approval.
func WhyNoWritersDecision(r *run.Run, unseen bool) string {
	switch {
	case !NeedsDecision(r):
		return "Nothing here is waiting for approval."
	case unseen:
		return "That was written before the run held this back. Please look at it, and decide again."
	}
	return ""
}

// NeedsDecision reports whether a run, which may be nil, waits for approval.
func NeedsDecision(r *run.Run) bool { return r != nil && r.Wait != nil && r.Wait.Approval != nil }

// Decide puts a decision into a run's inbox under a request id, unless an earlier input has settled the matter. That
// input counts even if the run has yet to read it. The same decision a second time is neither refused nor counted.
// Links are what its words point at.
func Decide(
	ctx context.Context,
	db *store.Store,
	id, requestID string,
	decision run.Decision,
	links ...run.Link,
) error {
	return db.Locked(ctx, "decide "+id, func(ctx context.Context) error {
		r, err := db.Journals.Load(ctx, id)
		if err != nil {
			return err
		}
		pending, err := db.Inbox.After(ctx, id, r.Heard)
		if err != nil {
			return err
		}
		isSame := func(input run.Input) bool { return input.Decision != nil && *input.Decision == decision }
		if slices.ContainsFunc(pending, isSame) {
			return nil
		}
		r.Foresee(pending)
		err = Refuse(whyTooLate(r, decision))
		if err != nil {
			return err
		}
		return db.Inbox.Tell(ctx, id, requestID, run.Input{Decision: &decision, Links: links})
	})
}

func whyTooLate(r *run.Run, decision run.Decision) string {
	switch {
	case r.Halt != nil || r.Conclusion != nil:
		return "The run has been ended already."
	case r.Wait == nil || r.Wait.Seq != decision.Wait:
		return "That has been decided already. To keep the run from going on, stop it."
	}
	was, decided := r.Wait.Files[decision.Path]
	if decided && was != decision.Approved {
		return "That file has been decided the other way."
	}
	return ""
}
