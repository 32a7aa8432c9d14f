package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

// action is what a button does, and its label.
type action string

const (
	approveAction action = "Approve"
	rejectAction  action = "Reject"
	stopAction    action = "Stop"
	confirmAction action = "Open the issue"
	cancelAction  action = "Cancel"
)

// newButton names its message, which says what it is bound to. It also names the run, since the status message passes
// from one run to the next, and a phone may still show the last.
func newButton(key string, does action, runID string) adapter.Button {
	return adapter.Button{Label: string(does), Data: key + ":" + string(does) + ":" + runID}
}

func readButton(data string) (key string, does action) {
	key, rest, _ := strings.Cut(data, ":")
	label, _, _ := strings.Cut(rest, ":")
	return key, action(label)
}

const usedUp = "That button no longer works: what it was for has been decided, or has ended."

// press acts on a button.
func (r *request) press(ctx context.Context) error {
	key, does := readButton(r.event.Pressed)
	message, err := r.Store.Gateway.Messages.Get(ctx, key)
	if errors.Is(err, store.ErrNotFound) {
		return permit.Refuse(usedUp)
	}
	if err != nil {
		return err
	}
	shown, err := decodeContent(message)
	if err != nil {
		return err
	}
	linked, err := r.identifyOrHint(ctx)
	if !linked {
		return err
	}
	if shown.Draft != nil {
		return r.settleDraft(ctx, message, shown, does)
	}
	if !slices.ContainsFunc(shown.Buttons, func(b adapter.Button) bool { return b.Data == r.event.Pressed }) {
		return permit.Refuse(usedUp)
	}
	target, err := r.Store.Journals.Load(ctx, message.RunID)
	if err != nil {
		return err
	}
	err = r.authoriseFor(ctx, target)
	switch {
	case err != nil:
		return err
	case does != stopAction:
		return r.decide(ctx, target, shown.Wait, does == approveAction)
	case target.Conclusion != nil:
		return permit.Refuse(usedUp)
	}
	return r.stop(ctx, target)
}

// decide counts for one wait of one run, and for nothing that the run holds back later.
func (r *request) decide(ctx context.Context, target *run.Run, wait int, approved bool) error {
	decision := run.Decision{Wait: wait, Author: r.account.Login, Approved: approved}
	row, err := r.Store.Ledger.Run(ctx, target.ID)
	if err == nil {
		err = permit.Refuse(r.user.WhyNoDecision(row, target, decision))
	}
	if err == nil {
		err = permit.Decide(ctx, r.Store, target.ID, r.id(), decision)
	}
	if err != nil {
		return err
	}
	// The decision stands whatever becomes of its record on GitHub.
	err = r.GitHub.NoteDecision(ctx, r.access.Repo, target, decision, r.service.Name)
	if err != nil {
		r.Log.Warn("a decision from a chat service is not shown on GitHub", "run", target.ID, "error", err)
	}
	if !approved || len(target.Wait.Approvers)+1 >= target.Wait.Approval.Approvals {
		return nil
	}
	return r.reply(ctx, fmt.Sprintf("`%s` has approved. This needs %d different writers.", decision.Author,
		target.Wait.Approval.Approvals))
}

// settleDraft opens exactly the issue that the message shows, or drops it.
func (r *request) settleDraft(ctx context.Context, message store.ChatMessage, shown content, does action) error {
	if r.event.Author.ID != shown.Draft.Asker {
		return permit.Refuse("Only whoever asked for this issue can decide about its text.")
	}
	outcome := "Cancelled. Nothing has reached GitHub."
	if does == confirmAction {
		outcome = "Confirmed."
		err := r.authoriseThread(ctx)
		if err != nil {
			return err
		}
	}
	first, err := r.Store.Gateway.Messages.Settle(ctx, message.ID, r.eventID)
	if err != nil {
		return err
	}
	if !first {
		return permit.Refuse(usedUp)
	}
	err = r.removeButtons(ctx, message, shown, outcome)
	if err != nil || does != confirmAction {
		return err
	}
	return r.openIssue(ctx, *shown.Draft, "")
}
