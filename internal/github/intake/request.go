package intake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/thread"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/github/verb"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// Request asks for a run from outside GitHub. Whoever can make one is trusted like a writer of the repository.
type Request struct {
	// Repo is owner/name, and Number one of its issues or pull requests.
	Repo   string
	Number int
	Loop   string
	// Words are what would follow the command in a comment.
	Words string
	// Author is the GitHub login of who asks, if that is known.
	Author string
}

func refuse(format string, args ...any) error { return permit.Refuse(fmt.Sprintf(format, args...)) }

// maxWords is the size of GitHub's longest comment.
const maxWords = 1 << 16

var fullName = regexp.MustCompile(`^[\w-]{1,100}/[\w.-]{1,100}$`)

func (r Request) check() error {
	switch {
	case !fullName.MatchString(r.Repo) || strings.HasSuffix(r.Repo, "/.") || strings.HasSuffix(r.Repo, "/.."):
		return refuse("Give the repository as owner/name.")
	case r.Number < 1 || r.Number > math.MaxInt32:
		return refuse("Give the number of an issue or a pull request.")
	case r.Loop == "" || len(r.Loop) > 100:
		return refuse("Give the name of a loop, such as fix or review.")
	case len(r.Words) > maxWords:
		return refuse("The words are over the limit of %d bytes.", maxWords)
	}
	return nil
}

// Start makes the run that a request asks for, as a writer's command on its thread would. A request id names one
// request for good, and starts with where it came from, as in "console 7f3a". Once it has made a run, it gives that run
// whatever it asks for. After any error but a permit.Refusal, the request can be made again.
func (in Intake) Start(ctx context.Context, requestID string, request Request) (id string, err error) {
	id, err = in.Store.Journals.MadeBy(ctx, requestID)
	if !errors.Is(err, store.ErrNotFound) {
		return id, err
	}
	err = in.start(ctx, requestID, request)
	reason := api.Refusal(err)
	if reason != "" {
		return "", permit.Refuse(reason)
	}
	if err != nil {
		return "", err
	}
	id, err = in.Store.Journals.MadeBy(ctx, requestID)
	if errors.Is(err, store.ErrNotFound) {
		return "", refuse("No run was made, since one that began there meanwhile took the words.")
	}
	return id, err
}

func (in Intake) start(ctx context.Context, requestID string, request Request) error {
	t, err := in.locate(ctx, requestID, request)
	if err != nil {
		return err
	}
	return withThread(ctx, t, func(ctx context.Context) error {
		handled, err := t.Handled(ctx)
		if handled || err != nil {
			return err
		}
		err = t.Permit().CheckRequest(ctx, t.Runs)
		if err != nil {
			return err
		}
		words := run.Post{Author: request.Author, Writer: true, Text: strings.TrimSpace(text.Clean(request.Words))}
		return verb.RunLoop(ctx, t, strings.ToLower(request.Loop), words)
	})
}

// locate asks GitHub for the repository and the thread, which an event would have described.
func (in Intake) locate(ctx context.Context, requestID string, request Request) (*trigger.Trigger, error) {
	err := request.check()
	if err != nil {
		return nil, err
	}
	repo, err := in.find(ctx, request.Repo)
	if err != nil {
		return nil, err
	}
	t, err := in.newTrigger(ctx, requestID, repo)
	if err != nil {
		return nil, err
	}
	t.Thread, err = thread.Find(ctx, t.GitHub, request.Number)
	if errors.Is(err, thread.ErrNotFound) {
		return nil, refuse("%s has no issue or pull request %d.", repo.Name, request.Number)
	}
	t.External = true
	t.At = afterAllComments()
	return t, err
}

// find checks the account before it makes a token, and again after, since a repository that has moved answers to its
// old name.
func (in Intake) find(ctx context.Context, name string) (run.Repo, error) {
	served := func(name string) error {
		owner, _, _ := strings.Cut(name, "/")
		isServed, err := in.App.Serves(ctx, owner)
		if err == nil && !isServed {
			return refuse("The account %s is not in github.accounts.", owner)
		}
		return err
	}
	err := served(name)
	if err != nil {
		return run.Repo{}, err
	}
	repo, err := in.App.Find(ctx, name)
	if api.Status(err) == http.StatusNotFound {
		return repo, refuse("The App is not installed on %s.", name)
	} else if err != nil {
		return repo, err
	}
	return repo, served(repo.Name)
}
