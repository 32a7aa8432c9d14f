package webhook

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/standin/githubtest"
)

// at gives the text of the first of some dotted paths that a payload has, or else a value for none.
func at(payload object, none string, paths ...string) string {
	for _, path := range paths {
		var value any = payload
		for key := range strings.SplitSeq(path, ".") {
			value = as[object](value)[key]
		}
		if value != nil {
			return fmt.Sprint(value)
		}
	}
	return none
}

// The examples are payloads that GitHub really sent, which can differ from its schemas.
func TestPayloadsThatGitHubSent(t *testing.T) {
	data, err := githubtest.Read("webhooks-examples/api.github.com/index.json")
	if err != nil {
		t.Fatal(err)
	}
	var events []struct {
		Name     string
		Examples []json.RawMessage
	}
	err = json.Unmarshal(data, &events)
	if err != nil {
		t.Fatal(err)
	}
	parsed := 0
	for _, event := range events {
		if !Known(event.Name) {
			continue
		}
		for i, payload := range event.Examples {
			t.Run(fmt.Sprint(event.Name, " ", i), func(t *testing.T) { checkExample(t, event.Name, payload) })
			parsed++
		}
	}
	if parsed < 100 {
		t.Errorf("only %d examples were found", parsed)
	}
}

func checkExample(t *testing.T, name string, payload []byte) {
	got, err := Delivery{"d-1", name, payload}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	var sent object
	decoder := json.NewDecoder(bytes.NewReader(payload))
	decoder.UseNumber()
	err = decoder.Decode(&sent)
	if err != nil {
		t.Fatal(err)
	}
	same := func(value any, none string, paths ...string) {
		t.Helper()
		want := at(sent, none, paths...)
		if fmt.Sprint(value) != want {
			t.Errorf("%s: got %v, want %s", paths[0], value, want)
		}
	}
	same(got.Action, "", "action")
	same(got.InstallationID, "0", "installation.id")
	same(got.Sender.Login, "", "sender.login")
	same(got.Repository.ID, "0", "repository.id")
	same(got.Repository.Owner, "", "repository.owner.login")
	same(got.Repository.CloneURL, "", "repository.clone_url")
	same(got.Repository.DefaultBranch, "", "repository.default_branch")
	same(got.Label, "", "label.name")

	switch name {
	case Push:
		same(got.Ref, "", "ref")
		same(got.Before, "", "before")
		same(got.After, "", "after")
	case CheckRun:
		same(got.Check.ID, "0", "check_run.id")
		same(got.Check.AppID, "0", "check_run.app.id")
		same(got.Check.HeadSHA, "", "check_run.head_sha")
		same(got.Check.Conclusion, "", "check_run.conclusion")
	case Issues, IssueComment:
		same(got.Thread.Number, "0", "issue.number")
		same(got.Thread.Body, "", "issue.body")
		same(got.Thread.Author.Login, "", "issue.user.login")
	case PullRequest, PullRequestReview, PullRequestReviewComment, PullRequestReviewThread:
		same(got.Thread.Number, "0", "pull_request.number")
		same(got.Thread.State, "", "pull_request.state")
		same(got.Pull.HeadSHA, "", "pull_request.head.sha")
		same(got.Pull.HeadRepositoryID, "0", "pull_request.head.repo.id")
		same(got.Pull.BaseRef, "", "pull_request.base.ref")
		same(got.Pull.Draft, "false", "pull_request.draft")
	}
	if at(sent, "", "comment.id", "review.id") != "" {
		same(got.Comment.ID, "0", "comment.id", "review.id")
		same(got.Comment.Body, "", "comment.body", "review.body")
		same(got.Comment.Author.Login, "", "comment.user.login", "review.user.login")
		same(got.Comment.CreatedAt.Format("2006-01-02T15:04:05Z"), "", "comment.created_at", "review.submitted_at")
		same(got.Comment.Path, "", "comment.path")
		same(got.Comment.Line, "0", "comment.line")
	}
}
