package webhook

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"
)

func with(base, changes object) object {
	changed := maps.Clone(base)
	maps.Copy(changed, changes)
	return changed
}

var (
	sentUser    = object{"id": 3, "login": "ada", "type": "User"}
	sentIssue   = object{"number": 7, "title": "Title", "body": "Report", "user": sentUser, "state": "open", "locked": true, "html_url": "https://example.com/7"}
	sentHead    = object{"ref": "feat(ui)/#1", "sha": "abc", "repo": object{"id": 6}}
	sentBase    = object{"ref": "trunk", "sha": "def", "repo": object{"id": 5}}
	sentPull    = with(sentIssue, object{"draft": true, "head": sentHead, "base": sentBase, "merged_at": null{}})
	sentComment = object{
		"id": 1 << 40, "body": "Words", "user": sentUser, "html_url": "https://example.com/c", "created_at": "2024-05-06T07:08:09Z",
		"submitted_at": "2024-05-06T07:08:09Z", "state": "changes_requested", "path": "a.go", "line": 12, "in_reply_to_id": 8, "pull_request_review_id": 9,
	}
	// sent holds every part that Parse reads. Each event's schema picks its own from it.
	sent = object{
		"installation": object{"id": 2}, "sender": object{"id": 4, "login": "ci[bot]", "type": "Bot"},
		"repository": object{
			"id": 5, "name": "shop", "owner": object{"login": "acme"}, "default_branch": "trunk",
			"clone_url": "https://example.com/shop.git", "html_url": "https://example.com/shop",
		},
		"issue": sentIssue, "pull_request": sentPull, "comment": sentComment, "review": sentComment,
		"thread": object{"comments": []any{sentComment, with(sentComment, object{"id": 99})}},
		"label":  object{"name": "bug"}, "before": "old", "after": "new",
		"check_run": object{
			"id": 10, "name": "ci", "head_sha": "abc", "external_id": "x", "conclusion": "failure", "app": object{"id": 11},
			"pull_requests": []any{with(sentPull, object{"number": 70, "base": sentHead}), sentPull},
		},
	}
)

func TestPublishedPayloads(t *testing.T) {
	github := loadPublished(t)
	ada := User{3, "ada", false}
	repository := Repository{5, "acme", "shop", "trunk", "https://example.com/shop.git", "https://example.com/shop"}
	issue := Thread{7, "Title", "Report", ada, "open", true, false, "https://example.com/7"}
	thread, pull := issue, Pull{"feat(ui)/#1", "abc", "trunk", "def", 6, true, false}
	comment := Comment{ID: 1 << 40, Body: "Words", Author: ada, CreatedAt: time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC), URL: "https://example.com/c"}
	review, inline, merged, orphan := comment, comment, pull, pull
	thread.IsPull = true
	review.State = "changes_requested"
	merged.Merged = true
	orphan.HeadRepositoryID = 0
	inline.Path = "a.go"
	inline.Line = 12
	inline.InReplyTo = 8
	inline.ReviewID = 9
	outdated := inline
	outdated.Line = 0
	check := Check{10, 11, "ci", "abc", "x", "failure", ""}

	for _, test := range []struct {
		event, action string
		changes       object
		want          Event
	}{
		{IssueComment, "created", nil, Event{Thread: issue, Comment: comment}},
		{IssueComment, "edited", object{"issue": with(sentIssue, object{"pull_request": object{}})}, Event{Thread: thread, Comment: comment}},
		{Issues, "labeled", nil, Event{Thread: issue, Label: "bug"}},
		{Issues, "opened", object{"issue": with(sentIssue, object{"body": null{}, "user": null{}})}, Event{Thread: Thread{Number: 7, Title: "Title", State: "open", Locked: true, URL: issue.URL}}},
		{PullRequest, "synchronize", nil, Event{Thread: thread, Pull: pull, Before: "old", After: "new"}},
		{PullRequest, "closed", object{"pull_request": with(sentPull, object{"merged": true})}, Event{Thread: thread, Pull: merged}},
		{PullRequestReview, "submitted", nil, Event{Thread: thread, Pull: pull, Comment: review}},
		{PullRequestReview, "submitted", object{"pull_request": with(sentPull, object{"merged_at": "2024-05-06T07:08:09Z"})}, Event{Thread: thread, Pull: merged, Comment: review}},
		{PullRequestReview, "submitted", object{"pull_request": with(sentPull, object{"head": with(sentHead, object{"repo": null{}})})}, Event{Thread: thread, Pull: orphan, Comment: review}},
		{PullRequestReviewComment, "created", nil, Event{Thread: thread, Pull: pull, Comment: inline}},
		{PullRequestReviewComment, "created", object{"comment": with(sentComment, object{"line": null{}})}, Event{Thread: thread, Pull: pull, Comment: outdated}},
		{PullRequestReviewThread, "resolved", nil, Event{Thread: thread, Pull: pull, Comment: inline}},
		{CheckRun, "completed", nil, Event{Check: check, Thread: Thread{Number: 7, IsPull: true}, Pull: Pull{"feat(ui)/#1", "abc", "trunk", "def", 6, false, false}}},
		{CheckRun, "rerequested", object{"check_run": with(sent["check_run"].(object), object{"pull_requests": nil})}, Event{Check: check}},
		{Installation, "deleted", object{"repository": nil}, Event{}},
	} {
		t.Run(test.event+" "+test.action, func(t *testing.T) {
			want := test.want
			want.Name = test.event
			want.Action = test.action
			want.InstallationID = 2
			want.Sender = User{4, "ci[bot]", true}
			if test.event != Installation {
				want.Repository = repository
			}
			got := github.parse(t, test.event, test.action, with(with(sent, object{"action": test.action}), test.changes))
			if got != want {
				t.Errorf(" got %+v\nwant %+v", got, want)
			}
		})
	}

	for _, event := range []string{IssueComment, Issues, PullRequest, PullRequestReview, PullRequestReviewComment, PullRequestReviewThread, CheckRun, Installation} {
		actions := github.actions(event)
		if len(actions) == 0 {
			t.Errorf("GitHub has no event %s", event)
		}
		for action := range actions {
			t.Run("any "+event+" "+action, func(t *testing.T) {
				got := github.parse(t, event, action, with(sent, object{"action": action}))
				if got.Action != action || got.Sender.ID != 4 {
					t.Errorf("got %+v", got)
				}
			})
		}
	}
}

func TestParsedTextIsFitToStore(t *testing.T) {
	for title, want := range map[string]string{
		"a\x00b": "a\ufffdb", `a\u0000b`: "a\ufffdb", "a\xffb": "a\ufffdb", `\ud800`: "\ufffd", `\\u0000`: `\u0000`, `\\\u0000`: "\\\ufffd",
	} {
		event, err := Delivery{"d-1", Issues, []byte(`{"repository":{"id":1},"issue":{"number":1,"title":"` + title + `"}}`)}.Parse()
		if err != nil || event.Thread.Title != want {
			t.Errorf("%q: got %q, %v", title, event.Thread.Title, err)
		}
	}
}

func TestWhatCannotBeParsed(t *testing.T) {
	for _, test := range []struct{ event, payload, want string }{
		{Issues, `{"issue":{"number":"7"}}`, "reading its issues payload"},
		{Issues, `null`, "no repository"},
		{Installation, `{}`, "no installation"},
		{CheckRun, `{"repository":{"id":1},"check_run":{"pull_requests":[null]}}`, "no check run"},
		{PullRequest, `{"repository":{"id":1}}`, "no issue or pull request"},
		{IssueComment, `{"repository":{"id":1},"issue":{"number":1}}`, "no comment"},
	} {
		_, err := (Delivery{"d-1", test.event, []byte(test.payload)}).Parse()
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.payload, err, test.want)
		}
	}
	_, err := (Delivery{"d-1", "star", []byte("{}")}).Parse()
	if !errors.Is(err, ErrUnknownEvent) {
		t.Errorf("got %v", err)
	}
}
