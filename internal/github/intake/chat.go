package intake

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/github/thread"
	"github.com/huginn-bot/huginn/internal/github/trigger"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/webhook"
)

// Access is how a person stands to a repository, as GitHub has it now.
type Access struct {
	Repo            run.Repo
	Private, Writer bool
}

// asRefusal turns what GitHub refuses for good into a permit.Refusal.
func asRefusal(err error) error {
	reason := api.Refusal(err)
	if reason != "" {
		return permit.Refuse(reason)
	}
	return err
}

// IDOf gives the id of the repository owner/name, or a permit.Refusal.
func (in Intake) IDOf(ctx context.Context, name string) (int64, error) {
	repo, err := in.find(ctx, name)
	return repo.ID, asRefusal(err)
}

// NameNow gives owner/name of a run's repository, which may have been renamed or transferred since.
func (in Intake) NameNow(ctx context.Context, repo run.Repo) (string, error) {
	client, err := in.App.Locate(ctx, repo)
	if err != nil {
		return "", err
	}
	return client.Owner + "/" + client.Name, nil
}

// Access asks GitHub about a repository, given as owner/name, and about the user with a login and an id.
func (in Intake) Access(ctx context.Context, name, login string, id int64) (access Access, err error) {
	access.Repo, err = in.find(ctx, name)
	if err != nil {
		return Access{}, asRefusal(err)
	}
	client, err := in.App.Repo(ctx, access.Repo)
	if err == nil {
		access.Private, err = client.IsPrivate(ctx)
	}
	if err == nil {
		access.Writer, err = client.WriterWithID(ctx, login, id)
	}
	return access, asRefusal(err)
}

// OnThread acts on an issue or a pull request for a writer who is in a chat. What would be a reply on GitHub is
// returned as a permit.Refusal.
func (in Intake) OnThread(
	ctx context.Context,
	requestID string,
	repo run.Repo,
	number int,
	act func(context.Context, *trigger.Trigger) error,
) error {
	t, err := in.newTrigger(ctx, requestID, repo)
	if err != nil {
		return err
	}
	t.External = true
	t.At = afterAllComments()
	t.Thread, err = thread.Find(ctx, t.GitHub, number)
	if errors.Is(err, thread.ErrNotFound) {
		return refuse("%s has no issue or pull request %d.", repo.Name, number)
	}
	if err == nil {
		err = withThread(ctx, t, func(ctx context.Context) error { return act(ctx, t) })
	}
	return asRefusal(err)
}

// ChatIssue is the issue for a thread in a chat service.
type ChatIssue struct {
	// Key names the thread, which gets one issue.
	Key           string
	Title, Report string
	Request       run.Post
	// Link leads to the thread, if its service has links.
	Service, Link string
	// Transcript, if set, is all that was said there.
	Transcript string
}

// OpenIssue opens an issue, unless Huginn has done so for that key, and gives its number.
func (in Intake) OpenIssue(ctx context.Context, repo run.Repo, issue ChatIssue) (int, error) {
	client, err := in.App.Repo(ctx, repo)
	if err != nil {
		return 0, err
	}
	where := issue.Service
	if issue.Link != "" {
		where = "[a thread in " + issue.Service + "](<" + issue.Link + ">)"
	}
	sections := []string{
		markdown.Prose(issue.Report),
		"Asked for by " + markdown.Code(issue.Request.Author) + " in " + where + ". A model wrote the summary.",
	}
	if issue.Request.Text != "" {
		sections = append(sections, "> "+strings.ReplaceAll(markdown.Prose(issue.Request.Text), "\n", "\n> "))
	}
	if issue.Transcript != "" {
		transcript := markdown.Block("text", issue.Transcript)
		sections = append(sections, "<details><summary>The thread</summary>\n\n"+transcript+"\n\n</details>")
	}
	body := markdown.Fit(markdown.Limit-200, sections...)
	opened, err := thread.ForChat(ctx, client, issue.Key, markdown.Plain(issue.Title), body)
	if err != nil {
		return 0, asRefusal(err)
	}
	return opened.Number, nil
}

// NoteDecision records on a run's issue who has approved or rejected from a chat service.
func (in Intake) NoteDecision(
	ctx context.Context,
	repo run.Repo,
	decided *run.Run,
	decision run.Decision,
	service string,
) error {
	if decided.Task.Number == 0 {
		return nil
	}
	client, err := in.App.Repo(ctx, repo)
	if err != nil {
		return err
	}
	did := "rejected"
	if decision.Approved {
		did = "approved"
	}
	key := fmt.Sprintf("%s-%d-%s-%s", decided.ID, decision.Wait, decision.Author, did)
	body := fmt.Sprintf("%s %s this in %s.", markdown.Code(decision.Author), did, service)
	return thread.New(client, webhook.Thread{Number: decided.Task.Number}).Reply(ctx, key, body, 0)
}
