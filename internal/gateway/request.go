package gateway

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/github/intake"
	"github.com/huginn-bot/huginn/internal/github/verb"
	"github.com/huginn-bot/huginn/internal/intent"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
)

// request is one event that is being acted on. A permit.Refusal from any of its steps becomes the reply.
type request struct {
	*conversation
	eventID string
	event   adapter.Event
	// body is the event's text, with a mention if it is said to Huginn.
	body    string
	watches []store.ChatWatch
	// account is set once the author is known to be linked, and the others once GitHub has been asked.
	account store.ChatAccount
	access  intake.Access
	user    permit.User
}

// Handle acts on a stored event.
func (g *Gateway) Handle(ctx context.Context, eventID string) error {
	stored, err := g.Store.Gateway.Threads.Event(ctx, eventID)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return g.withThread(ctx, stored.ThreadID, func(ctx context.Context, c *conversation) error {
		// It is read again under the lock, since another worker may have had it.
		stored, err := g.Store.Gateway.Threads.Event(ctx, eventID)
		if err != nil || !stored.Pending || time.Since(stored.At) > maxAge {
			return err
		}
		event, err := decodeEvent(stored)
		if err != nil {
			return err
		}
		r := &request{conversation: c, eventID: eventID, event: event, body: withMention(event)}
		err = r.act(ctx)
		refusal, refused := errors.AsType[permit.Refusal](err)
		if refused {
			err = r.reply(ctx, refusal.Reason)
		}
		if err != nil {
			return err
		}
		return g.Store.Gateway.Threads.Finish(ctx, eventID)
	})
}

// requestPrefix starts the ids of all requests from the thread.
func (c *conversation) requestPrefix() string { return store.ChatRequestPrefix + c.thread.ID + " " }

// id is what the run or the input that the event causes is stored under.
func (r *request) id() string { return r.requestPrefix() + r.eventID }

func (r *request) act(ctx context.Context) (err error) {
	r.watches, err = r.Store.Gateway.Watches.List(ctx, r.thread.ID)
	if err != nil {
		return err
	}
	done, err := r.tookEffect(ctx)
	if done || err != nil {
		return err
	}
	if r.event.Pressed != "" {
		return r.press(ctx)
	}
	addressed := verb.ReadElsewhere(r.post(), nil).Kind > intent.Passing
	command := accountCommand.FindStringSubmatch(r.body)
	tied := r.thread.Direct() || r.service.Settings.Repositories(r.thread.Channel) != nil
	switch {
	case !tied && addressed:
		return r.sayUntied(ctx)
	case !tied:
		return nil
	case command != nil:
		return r.manageAccount(ctx, strings.ToLower(command[1]), command[2])
	case addressed:
		return r.obey(ctx)
	}
	return r.takeAnswer(ctx)
}

// tookEffect reports whether an earlier try has made a run or told one something, and has the thread follow that run.
func (r *request) tookEffect(ctx context.Context) (bool, error) {
	followed, err := r.follow(ctx, r.id())
	if followed || err != nil {
		return followed, err
	}
	var ids []string
	for _, watch := range r.watches {
		ids = append(ids, watch.RunID)
	}
	return r.Store.Journals.Caused(ctx, r.id(), ids)
}

func (r *request) follow(ctx context.Context, requestID string) (bool, error) {
	if r.thread.RepoID == 0 {
		return false, nil
	}
	return r.Store.Gateway.Watches.Follow(ctx, r.thread, r.event.Author.ID, requestID)
}

// post is the message as a writer's words. It may only reach a run once authorise has passed.
func (r *request) post() run.Post {
	return run.Post{Author: r.account.Login, Writer: true, Text: r.body}
}

// reply answers the event, once. The text is Markdown.
func (r *request) reply(ctx context.Context, markdown string) error {
	return r.say(ctx, notice{key: idOf(r.eventID, "reply"), text: fromMarkdown(markdown)})
}

func (r *request) sayUntied(ctx context.Context) error {
	said := "This channel is tied to no repository, and I will not say so again soon. My operator can add `" +
		r.thread.Channel + "=OWNER/NAME` to `" + r.service.setting() + "`."
	return r.say(ctx, notice{key: idOf(r.service.Name, r.thread.Channel, "untied"), text: fromMarkdown(said)})
}

// authorise asks GitHub whether the author may write to a repository now.
func (r *request) authorise(ctx context.Context, name string, id int64) (err error) {
	if !r.thread.Direct() && !r.service.Settings.Ties(r.thread.Channel, name) {
		return permit.Refuse("This channel is no longer tied to this thread's repository.")
	}
	r.access, err = r.GitHub.Access(ctx, name, r.account.Login, r.account.GitHubID)
	switch {
	case err != nil:
		return err
	case id != 0 && id != r.access.Repo.ID:
		return permit.Refuse("The repository's name now belongs to another. Start a new thread.")
	case r.thread.Direct() && !r.mayShowDirectly(r.access):
		return permit.Refuse("That is no longer open to you here.")
	}
	right := store.Right{Repo: r.access.Repo.ID, Name: r.access.Repo.Name, Write: r.access.Writer}
	r.user = permit.SignedIn(store.Person{ID: r.account.GitHubID, Login: r.account.Login, Rights: []store.Right{right}})
	if r.user.CheckWrite(right.Repo) != nil {
		return permit.Refuse("That takes write access to the repository, which `" + r.account.Login + "` lacks.")
	}
	return nil
}

// mayShowDirectly reports whether a person's direct messages may hold something of a repository. Of a private one they
// only may if the operator has let it into this service.
func (c *conversation) mayShowDirectly(access intake.Access) bool {
	return access.Writer && (!access.Private || c.service.Settings.TiesAnywhere(access.Repo.Name))
}

// authoriseFor is authorise for the repository of a run that the thread follows.
func (r *request) authoriseFor(ctx context.Context, followed *run.Run) error {
	if !r.thread.Direct() {
		return r.authorise(ctx, r.thread.Repo, followed.Task.Repo.ID)
	}
	name, err := r.GitHub.NameNow(ctx, followed.Task.Repo)
	if err != nil {
		return err
	}
	return r.authorise(ctx, name, followed.Task.Repo.ID)
}

// authoriseThread is authorise for the thread's repository. The first request that is allowed settles which that is.
func (r *request) authoriseThread(ctx context.Context) error {
	if r.thread.RepoID != 0 {
		return r.authorise(ctx, r.thread.Repo, r.thread.RepoID)
	}
	tied := r.service.Settings.Repositories(r.thread.Channel)
	name := namedRepository(r.body, tied)
	if name == "" {
		return permit.Refuse("Ask again, and name one repository: `" + strings.Join(tied, "`, `") + "`.")
	}
	err := r.authorise(ctx, name, 0)
	if err != nil {
		return err
	}
	r.thread.Repo = name
	r.thread.RepoID = r.access.Repo.ID
	return r.Store.Gateway.Threads.Bind(ctx, r.thread)
}

// namedRepository is the only repository there is, or else the only one that a text names in full. It may be empty.
func namedRepository(said string, names []string) string {
	if len(names) > 1 {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !regexp.MustCompile(`(?i)(^|[^\w.-])` + regexp.QuoteMeta(name) + `\.?($|[^\w.-])`).MatchString(said)
		})
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}
