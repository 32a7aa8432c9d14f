package verb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/webhook"
)

// comment is a new comment or review, parsed.
type comment struct {
	body string
	// addressed is set if it mentions Huginn. command is then its first known command, or else its first mention.
	addressed bool
	command   webhook.Command
	verb      verb
	// topLevel is set unless it is a review, or a comment on a line.
	topLevel bool
	// wantsChanges is set for a review that requests changes to Huginn's own pull request.
	wantsChanges bool
}

// parse is given the handle that the operator chose, and the App's login.
func parse(event webhook.Event, handle, bot string) comment {
	commands := webhook.Commands(event.Comment.Body, handle, strings.TrimSuffix(bot, "[bot]"))
	c := comment{
		body:         event.Comment.Body,
		addressed:    len(commands) > 0,
		topLevel:     event.Name == webhook.IssueComment,
		wantsChanges: event.Comment.State == "changes_requested" && event.Thread.Author.Login == bot,
	}
	if c.addressed {
		known := slices.IndexFunc(commands, func(command webhook.Command) bool { return lookUp(command.Verb).known() })
		c.command = commands[max(known, 0)]
		c.verb = lookUp(c.command.Verb)
	}
	return c
}

// suitsRun reports whether a run that is listening should be told the comment. A remark to someone else is not for it.
func (c comment) suitsRun() bool {
	return c.addressed || c.topLevel && !strings.HasPrefix(strings.TrimSpace(c.body), "@")
}

// needsAnswer reports whether the comment asks something of Huginn even if no run is listening.
func (c comment) needsAnswer() bool { return c.verb.known() || c.command.StartsLine || c.wantsChanges }

// suggestion is the verb of which the comment's first word may be a misspelling, or empty.
func (c comment) suggestion() string { return text.Suggest(c.command.Verb, names()) }

// meaning is what a writer's comment comes to.
type meaning int

const (
	isCommand meaning = iota
	// isForRun is an answer or an instruction for the run that is listening.
	isForRun
	endsInterview
	requestsChanges
	// tooLateForWork asks for more work from a run that only waits for approval to push.
	tooLateForWork
	// goAtApproval says "go" to a stage that waits for approval. It may have been meant for the interview, so it
	// neither approves nor revises.
	goAtApproval
	isMisspelt
	isUnknown
)

// meaning is given the run that is listening, or nil.
func (c comment) meaning(r *run.Run) meaning {
	hasWords := strings.TrimSpace(c.command.Text) != ""
	misspelt := c.suggestion() != ""
	if r != nil {
		saysGo := run.SaysGo(c.command.Verb + " " + c.command.Text)
		wantsWork := c.verb.asksForWork || !c.verb.known() && c.addressed && !misspelt
		switch {
		case r.AwaitsRelease() && wantsWork && c.topLevel:
			return tooLateForWork
		case r.Interviewing() && (c.verb.name == "approve" || saysGo || run.SaysGo(c.body)):
			return endsInterview
		case r.AwaitsStageApproval() && saysGo:
			return goAtApproval
		case (r.AwaitsStageApproval() || r.Interviewing()) && hasWords && !c.verb.steers:
			return isForRun
		}
	}
	switch {
	case c.verb.known():
		return isCommand
	case c.wantsChanges:
		return requestsChanges
	case r != nil && c.suitsRun() && (!misspelt || hasWords): // a word with more after it starts a sentence
		return isForRun
	case misspelt:
		return isMisspelt
	}
	return isUnknown
}

// listening reports whether a writer's words can reach a run.
func listening(row store.Row) bool { return permit.Writing(row) || permit.Waiting(row) }

// HandleComment acts on a person's new comment or review.
func HandleComment(ctx context.Context, t *trigger.Trigger) error {
	c := parse(t.Event, t.Settings.GitHub.Handle, t.GitHub.Bot)
	forRun := t.Has(listening) && c.suitsRun()
	if !forRun && !c.needsAnswer() {
		return nil
	}
	r, err := t.Newest(ctx, listening)
	if err != nil {
		return err
	}
	writer, err := t.ByWriter(ctx)
	if err != nil {
		return err
	}
	if writer {
		return obey(ctx, t, c, r)
	}
	// Without write access, only the issue's author is listened to, only in an interview, and only as data.
	author := t.Event.Sender.Login
	if forRun && r.Interviewing() && author == t.Thread.Author.Login {
		return t.Tell(ctx, r.ID, run.Input{Words: &run.Post{Author: author, Text: c.body}})
	}
	return nil
}

// obey acts on a writer's comment. It is given the run that is listening, or nil.
func obey(ctx context.Context, t *trigger.Trigger, c comment, r *run.Run) error {
	author := t.Event.Sender.Login
	whole := run.Post{Author: author, Writer: true, Text: c.body, Aside: !c.addressed}
	switch c.meaning(r) {
	case isCommand:
		return c.verb.do(ctx, t, run.Post{Author: author, Writer: true, Text: strings.TrimSpace(c.command.Text)})
	case isForRun:
		return t.Tell(ctx, r.ID, run.Input{Words: &whole})
	case endsInterview:
		return t.Tell(ctx, r.ID, run.Input{Go: &whole})
	case requestsChanges:
		return Fix(ctx, t, whole)
	case tooLateForWork:
		return t.Decline(ctx, "The work is over, and waits to be pushed. Say "+t.Command("approve")+
			" and ask for changes on its pull request, or say "+t.Command("reject")+" and ask anew.")
	case goAtApproval:
		return t.Decline(ctx, "To go on, say "+t.Command("approve")+".")
	case isMisspelt:
		return t.Reply(
			ctx,
			fmt.Sprintf("I do not know %s. If you meant %s, post it as a new comment: I do not act on edits.",
				markdown.Code(c.command.Verb), t.Command(c.suggestion())),
		)
	}
	return t.Reply(ctx, "That is no command that I know. "+t.Command("help")+" lists them.")
}
