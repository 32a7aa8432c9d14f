package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/github/verb"
	"github.com/huginn-bot/huginn/internal/intent"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

const (
	help = "Mention me in a thread, and say what you want in your own words. `fix` opens an issue that sums the " +
		"thread up, and fixes it. `fix #12` works on an issue that is there. A question is only answered. " +
		"`status`, `stop` and `retry` are for the thread's run, and `unlink` ends the link to your GitHub account."
	directHelp = "Here I take answers to my questions, each as a reply to it, and `notify on`, `notify off` and " +
		"`unlink`. Ask for work in a channel that is tied to its repository."
	useButtons = "I have done nothing. To decide, press Approve or Reject below what is held back. " +
		"`status` shows that again."
)

// obey acts on a message that speaks to Huginn.
func (r *request) obey(ctx context.Context) error {
	linked, err := r.identifyOrHint(ctx)
	if !linked {
		return err
	}
	// This comes first, so that waiting for the model costs no requests to GitHub.
	routing, err := r.awaitReadings(ctx)
	if err != nil {
		return err
	}
	listening, err := r.listeningRun(ctx)
	if err != nil {
		return err
	}
	heard := verb.ReadElsewhere(r.post(), listening)
	switch {
	case heard.Input == nil && !heard.ForDecision && heard.Kind == intent.Thanks:
		return nil
	case r.thread.Direct():
		return r.obeyDirect(ctx, heard, listening)
	case heard.Input == nil && heard.Kind == intent.Command && heard.Verb == "help":
		return r.reply(ctx, help)
	}
	err = r.authoriseThread(ctx)
	if err != nil {
		return err
	}
	switch {
	case routing != nil: // a sentence stays one, whatever has happened while the model read it
		return r.followRoute(ctx, routing)
	case heard.Input != nil:
		return r.tell(ctx, listening, *heard.Input)
	case heard.ForDecision:
		return permit.Refuse(useButtons)
	case heard.Kind == intent.Misspelt:
		return permit.Refuse("If you meant `" + heard.Verb + "`, say it in a new message: I do not act on edits.")
	case heard.Kind == intent.Command, heard.Kind == intent.Inexact:
		return r.command(ctx, heard)
	}
	return r.startRouting(ctx)
}

func (r *request) obeyDirect(ctx context.Context, heard verb.Heard, listening *run.Run) error {
	asksStatus := heard.Kind == intent.Command && heard.Verb == "status"
	if listening == nil || heard.Input == nil && !heard.ForDecision && !asksStatus {
		return permit.Refuse(directHelp)
	}
	err := r.authoriseFor(ctx, listening)
	switch {
	case err != nil:
		return err
	case heard.Input != nil:
		return r.tell(ctx, listening, *heard.Input)
	case asksStatus:
		return r.repeatStatus(ctx, listening)
	}
	return permit.Refuse(useButtons)
}

// takeAnswer passes on a message that does not speak to Huginn, if it is a writer's and follows a run's question.
// It never replies, since people may only be talking to each other.
func (r *request) takeAnswer(ctx context.Context) error {
	linked, err := r.identify(ctx)
	if !linked {
		return err
	}
	listening, err := r.listeningRun(ctx)
	if err != nil || listening == nil || !listening.AwaitsAnswer() {
		return err
	}
	input := verb.ReadElsewhere(r.post(), listening).Input
	if input == nil || permit.Predates(r.event.At, listening.Wait.Since) {
		return nil
	}
	err = r.authoriseFor(ctx, listening)
	if err == nil {
		err = r.tell(ctx, listening, *input)
	}
	if errors.As(err, new(permit.Refusal)) {
		return nil
	}
	return err
}

// listeningRun is the run that a writer's words in the thread would reach, or nil. Direct messages follow runs that
// have nothing to do with each other, so there it is the one whose message is answered, or the only one that waits.
func (r *request) listeningRun(ctx context.Context) (*run.Run, error) {
	var answered string
	if r.thread.Direct() && r.event.ReplyTo != nil {
		messages, err := r.Store.Gateway.Messages.List(ctx, r.thread.ID)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(messages, func(m store.ChatMessage) bool { return m.RemoteID == r.event.ReplyTo.ID })
		if i < 0 || messages[i].RunID == "" {
			return nil, nil
		}
		answered = messages[i].RunID
	}
	listening := slices.DeleteFunc(slices.Clone(r.watches), func(watch store.ChatWatch) bool {
		writing := !watch.State.Over() && !loop.KindOf(watch.Loop).OnlyReads()
		if answered != "" {
			return watch.RunID != answered || !writing && watch.State != run.Waiting
		}
		return watch.State != run.Waiting && (!writing || r.thread.Direct())
	})
	if len(listening) == 0 || len(listening) > 1 && r.thread.Direct() {
		return nil, nil
	}
	return r.Store.Journals.Load(ctx, listening[0].RunID)
}

// tell puts an input into a run's inbox, with what its words point at.
func (r *request) tell(ctx context.Context, to *run.Run, input run.Input) error {
	if to.Task.Number == 0 {
		return r.Store.Inbox.Tell(ctx, to.ID, r.id(), input)
	}
	err := r.GitHub.OnThread(ctx, r.id(), r.access.Repo, to.Task.Number,
		func(ctx context.Context, t *trigger.Trigger) error { return t.Tell(ctx, to.ID, input) })
	if err != nil || to.Wait != nil { // that the wait has ended shows by itself
		return err
	}
	return r.reply(ctx, "I have passed that on to the run.")
}

func (r *request) command(ctx context.Context, heard verb.Heard) error {
	words := run.Post{Author: r.account.Login, Writer: true, Text: strings.TrimSpace(heard.Words)}
	named := referenceAtStart(words.Text)
	hasRuns := len(r.watches) > 0 || r.thread.Number != 0
	switch {
	case heard.Verb == "approve", heard.Verb == "reject":
		return permit.Refuse(useButtons)
	case heard.Grants:
		return permit.Refuse("I only take `" + heard.Verb + "` in a comment on GitHub.")
	case heard.Verb == "ask":
		return r.ask(ctx, words)
	case heard.Verb == "status", heard.Verb == "plan":
		return r.status(ctx)
	case heard.Verb == "stop" && named.number == 0 && (hasRuns || heard.Bare):
		return r.stopAll(ctx)
	case !verb.OpensIssue(heard.Verb) && named.number == 0 && r.thread.Number == 0 && !heard.Bare:
		return r.startRouting(ctx) // "retry the request on a 503" is no command here
	}
	return r.work(ctx, heard.Verb, words, named)
}

// stopAll ends the runs that the thread follows, or failing those, the ones on its issue.
func (r *request) stopAll(ctx context.Context) error {
	stopped := false
	for _, watch := range r.watches {
		if watch.State.Over() {
			continue
		}
		running, err := r.Store.Journals.Load(ctx, watch.RunID)
		if err == nil && permit.StopApplies(r.event.At, running) {
			err = r.stop(ctx, running)
		}
		if err != nil {
			return err
		}
		stopped = true
	}
	switch {
	case stopped:
		return nil
	case r.thread.Number == 0:
		return permit.Refuse(permit.WhyNoStop(nil))
	}
	return r.work(ctx, "stop", run.Post{Author: r.account.Login, Writer: true}, reference{})
}

func (r *request) stop(ctx context.Context, running *run.Run) error {
	// Each run has its own id, so that a crash between two of them does not pass for a request that took effect.
	return r.Store.Inbox.Tell(ctx, running.ID, r.id()+" stop", run.Input{Halt: new(permit.StoppedBy(r.account.Login))})
}

// status shows the thread's latest work once more.
func (r *request) status(ctx context.Context) error {
	latest := latestWork(r.watches)
	if latest == "" {
		return permit.Refuse("There has been no run in this thread.")
	}
	shown, err := r.Store.Journals.Load(ctx, latest)
	if err != nil {
		return err
	}
	return r.repeatStatus(ctx, shown)
}

func (r *request) repeatStatus(ctx context.Context, shown *run.Run) error {
	said, needed := noticeOf(shown)
	if !needed {
		said = statusOf(shown)
		said.actions = nil // this copy is never brought up to date
	}
	said.key = idOf(r.eventID, "reply")
	return r.say(ctx, said)
}
