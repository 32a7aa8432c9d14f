package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/github/verb"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// work carries a verb out on the issue that is named, or on the thread's own, or else on a new one.
func (r *request) work(ctx context.Context, name string, words run.Post, named reference) error {
	err := named.checkIn(r.access.Repo)
	switch {
	case err != nil:
		return err
	case r.thread.Number != 0:
		return r.workOnOwn(ctx, named.number, name, words)
	case named.number != 0:
		return r.adopt(ctx, named.number, name, words)
	case !verb.OpensIssue(name):
		return permit.Refuse("This thread has no issue yet. Name one, as in `" + name + " #12`.")
	}
	return r.proposeIssue(ctx, name, words)
}

// workOnOwn works on the thread's issue. The request may name that, or Huginn's pull request for it, or nothing.
func (r *request) workOnOwn(ctx context.Context, named int, name string, words run.Post) error {
	rows, err := r.Store.Ledger.Thread(ctx, r.thread.RepoID, r.thread.Number)
	if err != nil {
		return err
	}
	isOwnPull := verb.NeedsPull(name) && named == permit.OwnPull(rows)
	if named != 0 && named != r.thread.Number && !isOwnPull {
		return permit.Refuse(fmt.Sprintf("This thread is about #%d. Start a new one for #%d.", r.thread.Number, named))
	}
	return r.workOn(ctx, r.thread.Number, name, words)
}

// adopt makes an issue the thread's. If the request is refused, as after a slip in the number, the thread stays free.
func (r *request) adopt(ctx context.Context, number int, name string, words run.Post) error {
	free := r.thread
	err := r.workOn(ctx, number, name, words)
	if errors.As(err, new(permit.Refusal)) {
		return cmp.Or(r.Store.Gateway.Threads.Bind(ctx, free), err)
	}
	return err
}

// workOn does what the writer's comment with that verb would do.
func (r *request) workOn(ctx context.Context, number int, name string, words run.Post) error {
	rows, err := r.Store.Ledger.Thread(ctx, r.thread.RepoID, number)
	if err != nil {
		return err
	}
	target := number
	if verb.NeedsPull(name) {
		target = cmp.Or(permit.OwnPull(rows), number)
	}
	err = r.GitHub.OnThread(ctx, r.id(), r.access.Repo, target, func(ctx context.Context, t *trigger.Trigger) error {
		r.thread.Number = number // GitHub has found it
		err := r.Store.Gateway.Threads.Bind(ctx, r.thread)
		if err != nil {
			return err
		}
		return verb.Do(ctx, t, name, words)
	})
	if errors.Is(err, trigger.ErrBusy) { // each try asks GitHub about the person again
		return store.Later(20 * time.Second)
	}
	if err != nil {
		return err
	}
	_, err = r.follow(ctx, r.id())
	return err
}

// draft is an issue that has yet to be opened, with the work that is to follow. It is a stored format.
type draft struct {
	Title  string `json:"title"`
	Report string `json:"report"`
	// Link leads back to the thread.
	Link  string   `json:"link,omitempty"`
	Verb  string   `json:"verb"`
	Words run.Post `json:"words"`
	// Asker is the only account that may confirm it.
	Asker string `json:"asker"`
}

// maxReport and maxWords keep a draft short enough to be shown whole.
const (
	maxReport = 4000
	maxWords  = 2000
)

// proposeIssue has a model sum the thread up. In a private repository it opens the issue at once. In a public one it
// shows the text, and the run will know nothing of the thread but that.
func (r *request) proposeIssue(ctx context.Context, name string, words run.Post) error {
	summary, err := r.reading(ctx, summaryStep)
	if err != nil {
		return err
	}
	if summary == nil {
		err = r.startRun(ctx, summaryStep, run.Task{Loop: loop.Route, SumsUp: true, Request: words})
		return cmp.Or(err, errReading)
	}
	if summary.Conclusion.State == run.Cancelled {
		return nil
	}
	title, report := splitSummary(summary.Answer)
	if title == "" {
		return permit.Refuse("I could not sum this thread up, so I have opened no issue. " + summary.Conclusion.Reason)
	}
	words.Text = text.Cut(credential.Mask(words.Text), maxWords)
	d := draft{Title: title, Report: report, Link: r.event.Link, Verb: name, Words: words, Asker: r.event.Author.ID}
	if !r.access.Private {
		return r.showDraft(ctx, d)
	}
	transcript := ""
	if len(summary.Task.Posts) > 0 {
		transcript = summary.Task.Posts[0].Text
	}
	return r.openIssue(ctx, d, transcript)
}

// splitSummary takes a model's first line for the title.
func splitSummary(summary string) (title, report string) {
	title, report, _ = strings.Cut(strings.TrimSpace(text.Reveal(credential.Mask(summary))), "\n")
	title = strings.TrimPrefix(strings.Trim(title, "#* "), "Title:")
	return text.Line(strings.Trim(title, "* "), 120), text.Cut(strings.TrimSpace(report), maxReport)
}

func (r *request) showDraft(ctx context.Context, d draft) error {
	shown := []string{d.Title, d.Report, "Asked for by " + d.Words.Author + " in " + r.service.Name + ". " + d.Link}
	if d.Words.Text != "" {
		shown = append(shown, d.Words.Text)
	}
	return r.say(ctx, notice{
		key: idOf(r.eventID, "reply"),
		text: join(
			r.mention(d.Asker, r.event.Author.Name),
			fromMarkdown("`"+r.access.Repo.Name+"` is **public**, so anyone will be able to read this issue:"),
			span(adapter.Block, strings.Join(shown, "\n\n")),
		),
		whole:   true,
		actions: []action{confirmAction, cancelAction},
		draft:   &d,
	})
}

func (r *request) openIssue(ctx context.Context, d draft, transcript string) error {
	if r.thread.Number != 0 { // an earlier try, or another request, has opened one
		return r.workOn(ctx, r.thread.Number, d.Verb, d.Words)
	}
	err := r.checkStart(ctx)
	if err != nil {
		return err
	}
	number, err := r.GitHub.OpenIssue(ctx, r.access.Repo, intake.ChatIssue{
		Key:        r.thread.ID,
		Title:      d.Title,
		Report:     d.Report,
		Request:    d.Words,
		Service:    r.service.Name,
		Link:       d.Link,
		Transcript: transcript,
	})
	if err != nil {
		return err
	}
	return r.workOn(ctx, number, d.Verb, d.Words)
}
