package intake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/webhook"
)

// Request asks for a run from outside GitHub. Whoever can make one is trusted like a writer of the repository.
type Request struct {
	// Repo is owner/name, and Number one of its issues or pull requests.
	Repo   string
	Number int
	Loop   string
	// Words are what would follow the command in a comment.
	Words string
}

// Refusal is the error of a request that makes no run.
type Refusal struct {
	// Reason is for whoever asked.
	Reason string
	// Busy is set if the request only has to wait for another run on its thread.
	Busy bool
}

func (r Refusal) Error() string { return r.Reason }

func refuse(format string, args ...any) error { return Refusal{Reason: fmt.Sprintf(format, args...)} }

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

// Start makes the run that a request asks for, as a writer's command on its thread would. An origin names one request for good,
// and starts with its seat, as in "console 7f3a": once it has made a run, it gives that run whatever it asks for.
// Any error but a Refusal may pass, and the request can then be made again.
func (in Intake) Start(ctx context.Context, origin string, request Request) (id string, err error) {
	if id, err = in.Store.Journals.MadeBy(ctx, origin); !errors.Is(err, store.ErrNotFound) {
		return id, err
	}
	h := &hearing{Intake: in, origin: origin, outside: true}
	if err = h.locate(ctx, request); err == nil {
		err = in.Store.Locked(ctx, threadLock(h.Repository.ID, h.Thread.Number), func(ctx context.Context) error { return h.grant(ctx, request) })
	}
	if reason := api.Refusal(err); reason != "" {
		return "", Refusal{Reason: reason}
	} else if err != nil {
		return "", err
	}
	if id, err = in.Store.Journals.MadeBy(ctx, origin); errors.Is(err, store.ErrNotFound) {
		return "", refuse("No run was made, since one that began there meanwhile took the words.")
	}
	return id, err
}

// locate learns from GitHub what an event would have told.
func (h *hearing) locate(ctx context.Context, request Request) error {
	if err := request.check(); err != nil {
		return err
	}
	repo, err := h.find(ctx, request.Repo)
	if err != nil {
		return err
	}
	owner, name, _ := strings.Cut(repo.Name, "/")
	if h.repo, err = h.App.Repo(ctx, repo); err != nil {
		return err
	}
	issue, _, err := h.repo.Issues.Get(ctx, owner, name, request.Number)
	if api.Status(err) == http.StatusNotFound || err == nil && issue.GetNumber() != request.Number {
		return refuse("%s has no issue or pull request %d.", repo.Name, request.Number)
	} else if err != nil {
		return err
	}
	h.InstallationID = repo.Installation
	h.Repository = webhook.Repository{ID: repo.ID, Owner: owner, Name: name, DefaultBranch: repo.DefaultBranch, CloneURL: repo.CloneURL, HTMLURL: repo.URL}
	h.Thread = webhook.Thread{
		Number: request.Number, Title: text.Clean(issue.GetTitle()), Body: text.Clean(issue.GetBody()),
		Author: webhook.User{Login: issue.GetUser().GetLogin()}, State: issue.GetState(), IsPull: issue.IsPullRequest(),
	}
	h.Comment.CreatedAt = time.Now().Add(time.Second) // GitHub's times are in whole seconds
	return nil
}

// find checks the account before it makes a token, and again after, since a repository that has moved answers to its old name.
func (in Intake) find(ctx context.Context, name string) (run.Repo, error) {
	served := func(name string) error {
		owner, _, _ := strings.Cut(name, "/")
		isServed, err := in.App.Serves(ctx, owner)
		if err == nil && !isServed {
			return refuse("The account %s is not in github.accounts.", owner)
		}
		return err
	}
	if err := served(name); err != nil {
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

func (h *hearing) grant(ctx context.Context, request Request) (err error) {
	if done, err := h.carriedOut(ctx); done || err != nil {
		return err
	}
	if h.runs, err = h.Store.Ledger.Thread(ctx, h.Repository.ID, h.Thread.Number); err != nil {
		return err
	}
	if err := h.vacant(ctx); err != nil {
		return err
	}
	if reached, err := h.Store.Ledger.Exhausted(ctx, h.Settings.Caps, h.Repository.ID, h.Thread.Number, true); err != nil {
		return err
	} else if reached != "" {
		return refuse("The operator's limit of %s is reached.", reached)
	}
	return h.runLoop(ctx, strings.ToLower(request.Loop), run.Post{Writer: true, Text: strings.TrimSpace(text.Clean(request.Words))})
}

// vacant refuses while a run would take the request for words to itself: one on the thread, or on the pull request made for it.
func (h *hearing) vacant(ctx context.Context) error {
	rows := h.runs
	if i := slices.IndexFunc(rows, func(row store.Row) bool { return row.Branch != "" && row.Pull != 0 }); i >= 0 {
		more, err := h.Store.Ledger.Thread(ctx, h.Repository.ID, rows[i].Pull)
		if err != nil {
			return err
		}
		rows = slices.Concat(rows, more)
	}
	for _, row := range rows {
		if row.State == run.Queued || row.State == run.Running {
			return Refusal{Reason: fmt.Sprintf("Run %s is under way there.", row.ID), Busy: true}
		} else if changing(row) {
			return refuse("Run %s waits for a person there. Answer it or stop it first.", row.ID)
		}
	}
	return nil
}
