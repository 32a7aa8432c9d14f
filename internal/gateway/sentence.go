package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/github/verb"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// A model reads a sentence, and sums a thread up, in a short run of its own. The event is put off meanwhile, and finds
// that run by its request id when it is handled again.
const (
	routeStep   = " route"
	summaryStep = " summary"
)

var errReading = fmt.Errorf("a model is reading the thread: %w", store.Later(time.Second))

// maxTranscript bounds what is kept of a thread, in bytes.
const maxTranscript = 30_000

// reading gives the run of one step, or nil if it has not been started. Until that has ended, the error is errReading.
func (r *request) reading(ctx context.Context, step string) (*run.Run, error) {
	id, err := r.Store.Journals.MadeBy(ctx, r.id()+step)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	reading, err := r.Store.Journals.Load(ctx, id)
	if err == nil && reading.Conclusion == nil {
		err = errReading
	}
	return reading, err
}

// awaitReadings puts the event off while a model works for it. It gives the run that has read its sentence, or nil.
func (r *request) awaitReadings(ctx context.Context) (*run.Run, error) {
	_, err := r.reading(ctx, summaryStep)
	if err != nil {
		return nil, err
	}
	return r.reading(ctx, routeStep)
}

func (r *request) startRouting(ctx context.Context) error {
	situation := "This is a thread in a chat. Treat it as an issue: Huginn opens one for it if work is wanted."
	if r.thread.Number != 0 {
		situation = fmt.Sprintf("This is a thread in a chat, about #%d and any pull request for it.", r.thread.Number)
	}
	err := r.startRun(ctx, routeStep, run.Task{Loop: loop.Route, Request: r.post(), Situation: situation})
	return cmp.Or(err, errReading)
}

// followRoute acts as if the verb that the model chose had been said. No such verb grants anything.
func (r *request) followRoute(ctx context.Context, routing *run.Run) error {
	action := routing.Route()
	sentence := r.post()
	sentence.ReadAs = action
	var named reference
	if verb.NeedsPull(string(action)) {
		named = referenceWithin(r.body)
	}
	switch {
	case action == run.ActionNone:
		return nil
	case action == run.ActionAsk, verb.NeedsPull(string(action)) && named.number == 0 && r.thread.Number == 0:
		return r.ask(ctx, sentence)
	}
	return r.work(ctx, string(action), sentence, named)
}

// ask has a question answered from the default branch. Nothing of it reaches GitHub.
func (r *request) ask(ctx context.Context, question run.Post) error {
	if question.Text == "" {
		return permit.Refuse("Put the question after `ask`.")
	}
	return r.startRun(ctx, "", run.Task{Loop: "ask", Request: question})
}

// startRun makes a run that reads the thread, and belongs to no issue.
func (r *request) startRun(ctx context.Context, step string, task run.Task) error {
	err := r.checkStart(ctx)
	if err != nil {
		return err
	}
	transcript, err := r.transcript(ctx)
	if err != nil {
		return err
	}
	if task.SumsUp && transcript == "" && task.Request.Text == "" {
		return permit.Refuse("There is nothing here to work on. Reply to the report, or say what goes wrong.")
	}
	if transcript != "" {
		task.Posts = []run.Post{{Author: "the people in a chat thread", Text: transcript}}
	}
	task.Repo = r.access.Repo
	task.Base = r.access.Repo.DefaultBranch
	task.Title = "A thread in " + r.service.Name
	task.At = r.event.At
	task.Worker = r.Settings.GrantFor(task.Repo.Name).Worker
	id, err := r.Store.Journals.Start(ctx, r.id()+step, task, r.Masker)
	if err != nil {
		return err
	}
	r.Log.Info("started a run", "run", id, "loop", task.Loop, "repo", task.Repo.Name, "service", r.service.Name)
	_, err = r.follow(ctx, r.id()+step)
	return err
}

func (r *request) checkStart(ctx context.Context) error {
	thread := permit.Thread{Store: r.Store, Caps: r.Settings.Caps, Repo: r.thread.RepoID}
	return thread.CheckChatStart(ctx, r.requestPrefix())
}

// transcript is what was said in the thread before the request. All of it is data, whoever wrote it.
func (r *request) transcript(ctx context.Context) (string, error) {
	events, err := r.history(ctx)
	if err != nil {
		return "", err
	}
	var posts []adapter.Post
	for _, event := range append(events, r.event) {
		if event.Pressed != "" || event.At.After(r.event.At) {
			continue
		}
		if event.ReplyTo != nil {
			posts = append(posts, *event.ReplyTo)
		}
		posts = append(posts, event.Post)
	}
	slices.SortStableFunc(posts, func(a, b adapter.Post) int { return a.At.Compare(b.At) })
	seen := map[string]bool{r.event.ID: true}
	var said []string
	for _, post := range posts {
		if !seen[post.ID] && strings.TrimSpace(post.Text) != "" {
			said = append(said, post.Author.Name+": "+post.Text)
		}
		seen[post.ID] = true
	}
	return text.Cut(r.Masker.Mask(strings.Join(said, "\n\n")), maxTranscript), nil
}

func (r *request) history(ctx context.Context) (events []adapter.Event, err error) {
	if r.service.Traits().History {
		events, err = r.service.History(ctx, r.place(), time.Time{})
		if isFinal(err) {
			return nil, permit.Refuse("I may not read this thread. My operator can run `huginn doctor` to see why.")
		}
		return events, postponed(err)
	}
	stored, err := r.Store.Gateway.Threads.Events(ctx, r.thread.ID, adapter.MaxHistory)
	events = make([]adapter.Event, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		events[i], err = decodeEvent(stored[i])
	}
	return events, err
}
