package intake

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/webhook"
)

// verbs are the commands. Each is given the writer's words after it.
var verbs = map[string]func(*hearing, context.Context, run.Post) error{
	"fix":       (*hearing).fix,
	"change":    (*hearing).change,
	"review":    (*hearing).review,
	"verify":    (*hearing).verify,
	"ask":       (*hearing).ask,
	"implement": (*hearing).implement,
	"build":     (*hearing).build,
	"run":       (*hearing).run,
	"step":      (*hearing).step,
	"remember":  (*hearing).remember,
	"forget":    (*hearing).forget,
	"update":    (*hearing).update,
	"retest":    (*hearing).retest,
	"status":    (*hearing).status,
	"plan":      (*hearing).plan,
	"stop":      (*hearing).stop,
	"retry":     (*hearing).retry,
	"approve":   (*hearing).approve,
	"reject":    (*hearing).reject,
	"dismiss":   (*hearing).dismiss,
	"waive":     (*hearing).waive,
	"help":      (*hearing).help,
}

// working are the commands that a run under way takes for further instructions.
var working = []string{"fix", "change", "implement", "build", "retest"}

func (h *hearing) commented(ctx context.Context) error {
	if h.Sender.IsBot || time.Since(h.Comment.CreatedAt) > maxAge {
		return nil
	}
	h.origin = fmt.Sprintf("%s %d", h.Name, h.Comment.ID)
	commands := webhook.Commands(h.Comment.Body, h.Settings.GitHub.Handle, strings.TrimSuffix(h.repo.Bot, "[bot]"))
	var command webhook.Command
	if i := slices.IndexFunc(commands, func(c webhook.Command) bool { return verbs[c.Verb] != nil }); i >= 0 {
		command = commands[i]
	} else if len(commands) > 0 {
		command = commands[0]
	}
	// A remark to someone else is not for the run.
	forRun := slices.ContainsFunc(h.runs, listening) && (len(commands) > 0 || h.Name == webhook.IssueComment && !strings.HasPrefix(strings.TrimSpace(h.Comment.Body), "@"))
	wantsChanges := h.Comment.State == "changes_requested" && h.Thread.Author.Login == h.repo.Bot
	if verbs[command.Verb] == nil && !command.StartsLine && !forRun && !wantsChanges {
		return nil
	}
	r, err := h.listener(ctx)
	if err != nil {
		return err
	}
	if writer, err := h.byWriter(ctx); err != nil || !writer && !forRun {
		return err
	} else if !writer {
		return h.answeredByReporter(ctx, r)
	}
	whole := run.Post{Author: h.Sender.Login, Writer: true, Text: h.Comment.Body, Aside: len(commands) == 0}
	sentence := r != nil && (r.AwaitsStageApproval() || r.Interviewing()) && strings.TrimSpace(command.Text) != "" && !slices.Contains(steering, command.Verb)
	// While a run listens, a word with more after it is a sentence, and not a slip.
	slip := text.Suggest(command.Verb, slices.Sorted(maps.Keys(verbs)))
	saysGo := run.SaysGo(command.Verb + " " + command.Text)
	wantsWork := slices.Contains(working, command.Verb) || verbs[command.Verb] == nil && len(commands) > 0 && slip == ""
	switch {
	case r != nil && r.AwaitsRelease() && wantsWork && h.Name == webhook.IssueComment:
		return h.unlessTold(ctx, "The work is over, and waits to be pushed. Say "+h.command("approve")+" and ask for changes on its pull request, or say "+h.command("reject")+" and ask anew.")
	case r != nil && r.Interviewing() && (command.Verb == "approve" || saysGo || run.SaysGo(h.Comment.Body)):
		return h.tell(ctx, r.ID, run.Input{Go: &whole})
	case r != nil && r.AwaitsStageApproval() && saysGo: // it may have been meant for the interview, and asks for no change
		return h.unlessTold(ctx, "To go on, say "+h.command("approve")+".")
	case sentence:
		return h.tell(ctx, r.ID, run.Input{Words: &whole})
	case verbs[command.Verb] != nil:
		return verbs[command.Verb](h, ctx, run.Post{Author: h.Sender.Login, Writer: true, Text: strings.TrimSpace(command.Text)})
	case wantsChanges:
		return h.fix(ctx, whole)
	case forRun && (slip == "" || strings.TrimSpace(command.Text) != ""):
		return h.tell(ctx, r.ID, run.Input{Words: &whole})
	case slip != "":
		return h.reply(ctx, fmt.Sprintf("I do not know %s. If you meant %s, post it as a new comment: I do not act on edits.", markdown.Code(command.Verb), h.command(slip)))
	}
	return h.reply(ctx, "That is no command that I know. "+h.command("help")+" lists them.")
}

// listening keeps the runs that a writer's words can reach.
func listening(row store.Row) bool { return changing(row) || waiting(row) }

func (h *hearing) command(verb string) string {
	return "`@" + h.Settings.GitHub.Handle + " " + verb + "`"
}

func (h *hearing) tell(ctx context.Context, id string, input run.Input) error {
	if done, err := h.carriedOut(ctx); done || err != nil {
		return err
	}
	h.acknowledge(ctx)
	return h.Store.Inbox.Tell(ctx, id, h.origin, input)
}

// acknowledge puts eyes on the comment. Nothing depends on it.
func (h *hearing) acknowledge(ctx context.Context) {
	switch r := h.repo; h.Name {
	case webhook.IssueComment:
		_, _, _ = r.Reactions.CreateIssueCommentReaction(ctx, r.Owner, r.Name, h.Comment.ID, "eyes")
	case webhook.PullRequestReviewComment:
		_, _, _ = r.Reactions.CreatePullRequestCommentReaction(ctx, r.Owner, r.Name, h.Comment.ID, "eyes")
	}
}

// reply answers the event, once.
func (h *hearing) reply(ctx context.Context, body string) error {
	return h.say(ctx, strings.ReplaceAll(h.origin, " ", "-"), body)
}

// say posts a comment unless one with its key is there. Past the thread's cap it stays silent, in case the other side is a program.
func (h *hearing) say(ctx context.Context, key, body string) error {
	if h.outside {
		return Refusal{Reason: body}
	}
	comments, err := h.repo.Comments(ctx, h.Thread.Number)
	if err != nil {
		return err
	}
	today := 0
	for _, comment := range comments {
		found, own := h.repo.Marked(comment.GetUser().GetLogin(), comment.GetBody(), "reply")
		if found == key {
			return nil
		} else if own && time.Since(comment.GetCreatedAt().Time) < maxAge {
			today++
		}
	}
	if most := h.Settings.Caps.ThreadRuns; most > 0 && today >= most {
		return nil
	}
	_, _, err = h.repo.Issues.CreateComment(ctx, h.repo.Owner, h.repo.Name, h.Thread.Number, &github.IssueComment{Body: new(api.Marker("reply", key) + "\n" + body)})
	return err
}
