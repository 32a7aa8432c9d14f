package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ErrUnknownEvent is returned by Parse for an event that is not Known.
var ErrUnknownEvent = errors.New("unknown event")

// Parse reads the delivery's payload. NUL and invalid UTF-8 become U+FFFD.
func (d Delivery) Parse() (Event, error) {
	if !Known(d.Event) {
		return Event{}, fmt.Errorf("delivery %s: %w %q", d.ID, ErrUnknownEvent, d.Event)
	}
	var sent wireEvent
	err := json.Unmarshal(withoutNUL(d.Payload), &sent)
	if err != nil {
		return Event{}, fmt.Errorf("delivery %s: reading its %s payload: %w", d.ID, d.Event, err)
	}
	event := sent.event(d.Event)
	part := event.lacks()
	if part != "" {
		return Event{}, fmt.Errorf("delivery %s: its %s payload has no %s", d.ID, d.Event, part)
	}
	return event, nil
}

// lacks names a part that every event of this kind has and e does not.
func (e Event) lacks() string {
	isWriting := e.Name == IssueComment || e.Name == PullRequestReview || e.Name == PullRequestReviewComment
	isCheck := e.Name == CheckRun || e.Name == CheckSuite || e.Name == Status
	switch {
	case e.Name == Installation && e.InstallationID == 0:
		return "installation"
	case e.Name == Installation:
	case e.Repository.ID == 0:
		return "repository"
	case e.Name == Push:
	case e.Name == MergeGroup && e.After == "":
		return "merge group"
	case e.Name == MergeGroup:
	case isCheck && e.Check.ID == 0:
		return strings.ReplaceAll(e.Name, "_", " ")
	case !isCheck && e.Thread.Number == 0:
		return "issue or pull request"
	case isWriting && e.Comment.ID == 0:
		return "comment or review"
	}
	return ""
}

func isObject(payload []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(payload), []byte("{")) }

// nulls passes over escaped backslashes, so that text about \u0000 stays as it is.
var nulls = strings.NewReplacer(`\\`, `\\`, `\u0000`, `\ufffd`, "\x00", "\uFFFD")

func withoutNUL(payload []byte) []byte {
	if bytes.IndexByte(payload, 0) < 0 && !bytes.Contains(payload, []byte(`\u0000`)) {
		return payload
	}
	return []byte(nulls.Replace(string(payload)))
}

type wireEvent struct {
	Action             string
	Before, After, Ref string
	Installation       struct{ ID int64 }
	Label              struct{ Name string }
	Sender             wireUser
	Repository         struct {
		ID            int64
		Name          string
		Owner         wireUser
		DefaultBranch string `json:"default_branch"`
		CloneURL      string `json:"clone_url"`
		HTMLURL       string `json:"html_url"`
	}
	Issue           wireThread
	Pull            *wireThread `json:"pull_request"`
	Comment, Review wireComment
	Thread          struct{ Comments []wireComment }
	Check           wireCheck `json:"check_run"`
	Suite           wireCheck `json:"check_suite"`
	Changes         struct {
		Base struct{ Ref struct{ From string } }
	}
	Reason string
	Group  struct {
		HeadRef string `json:"head_ref"`
		HeadSHA string `json:"head_sha"`
		BaseSHA string `json:"base_sha"`
	} `json:"merge_group"`
	// A status is described at the top of its payload.
	ID                               int64
	SHA, Context, State, Description string
}

type wireCheck struct {
	ID               int64
	Name, Conclusion string
	App              struct{ ID int64 }
	HeadSHA          string        `json:"head_sha"`
	ExternalID       string        `json:"external_id"`
	Pulls            []*wireThread `json:"pull_requests"`
}

func (w wireEvent) event(name string) Event {
	repository, check := w.Repository, w.Check
	switch name {
	case CheckSuite:
		check = w.Suite
	case Status:
		check = wireCheck{ID: w.ID, Name: w.Context, HeadSHA: w.SHA, Conclusion: w.State}
	case MergeGroup:
		w.Ref = w.Group.HeadRef
		w.Before = w.Group.BaseSHA
		w.After = w.Group.HeadSHA
	}
	if len(w.Thread.Comments) > 0 {
		w.Comment = w.Thread.Comments[0]
	}
	event := Event{
		Name: name, Action: w.Action, InstallationID: w.Installation.ID, Sender: w.Sender.user(),
		Label: w.Label.Name, Before: w.Before, After: w.After, Ref: w.Ref,
		OldBase: w.Changes.Base.Ref.From, Reason: w.Reason,
		Repository: Repository{
			ID: repository.ID, Owner: repository.Owner.Login, Name: repository.Name,
			DefaultBranch: repository.DefaultBranch, CloneURL: repository.CloneURL, HTMLURL: repository.HTMLURL,
		},
		Thread:  w.Issue.thread(w.Issue.Pull != nil),
		Comment: cmp.Or(w.Comment, w.Review).comment(),
		Check: Check{
			ID: check.ID, AppID: check.App.ID, Name: check.Name,
			HeadSHA: check.HeadSHA, ExternalID: check.ExternalID, Conclusion: check.Conclusion,
			Description: w.Description,
		},
	}
	// A check run also lists pull requests that other repositories have made from this one's branch.
	for _, pull := range check.Pulls {
		if w.Pull == nil && pull != nil && pull.Base.Repo.ID == repository.ID {
			w.Pull = pull
		}
	}
	if w.Pull != nil {
		event.Thread = w.Pull.thread(true)
		event.Pull = w.Pull.pull()
	}
	return event
}

type wireUser struct {
	ID          int64
	Login, Type string
}

func (w wireUser) user() User { return User{ID: w.ID, Login: w.Login, IsBot: w.Type == "Bot"} }

type wireThread struct {
	Number                int
	Title, Body, State    string
	User                  wireUser
	Locked, Draft, Merged bool
	MergedAt              string    `json:"merged_at"`
	URL                   string    `json:"html_url"`
	Pull                  *struct{} `json:"pull_request"`
	Head, Base            struct {
		Ref, SHA string
		Repo     struct{ ID int64 }
	}
}

func (w wireThread) thread(isPull bool) Thread {
	return Thread{
		Number: w.Number, Title: w.Title, Body: w.Body, Author: w.User.user(),
		State: w.State, Locked: w.Locked, IsPull: isPull, URL: w.URL,
	}
}

func (w wireThread) pull() Pull {
	return Pull{
		HeadRef: w.Head.Ref, HeadSHA: w.Head.SHA, BaseRef: w.Base.Ref, BaseSHA: w.Base.SHA,
		HeadRepositoryID: w.Head.Repo.ID, Draft: w.Draft, Merged: w.Merged || w.MergedAt != "",
	}
}

type wireComment struct {
	ID                int64
	Body, State, Path string
	Line              int
	User              wireUser
	URL               string    `json:"html_url"`
	CreatedAt         time.Time `json:"created_at"`
	SubmittedAt       time.Time `json:"submitted_at"`
	InReplyTo         int64     `json:"in_reply_to_id"`
	ReviewID          int64     `json:"pull_request_review_id"`
}

func (w wireComment) comment() Comment {
	return Comment{
		ID: w.ID, Body: w.Body, Author: w.User.user(), CreatedAt: cmp.Or(w.CreatedAt, w.SubmittedAt), URL: w.URL,
		State: strings.ToLower(w.State), Path: w.Path, Line: w.Line, InReplyTo: w.InReplyTo, ReviewID: w.ReviewID,
	}
}
