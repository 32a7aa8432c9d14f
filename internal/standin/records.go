package standin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// User is an account.
type User struct {
	ID    int64  `json:"id"`
	Login string `json:"login"`
	Type  string `json:"type"`
}

func user(login string) User {
	return User{
		int64(len(login)),
		login,
		map[bool]string{true: "Bot", false: "User"}[strings.HasSuffix(login, "[bot]")],
	}
}

// Repo is a repository and all that has been said in it.
type Repo struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Owner         User   `json:"owner"`
	DefaultBranch string `json:"default_branch"`
	CloneURL      string `json:"clone_url"`
	Page          string `json:"html_url"`
	Private       bool   `json:"private"`
	bareRepo
	// Rules are the types of the rules that hold for every branch.
	Rules      []string   `json:"-"`
	Protection Protection `json:"-"`

	hub                       *GitHub
	issues                    []*Issue
	comments, inline, reviews []*Comment
	checks                    []*Check
	signed                    []string
	// renamed maps old names of branches to new ones, and statuses commits to theirs, newest first.
	renamed  map[string]string
	statuses map[string][]Status
	queued   mergeGroup
	// access maps logins to their permission.
	access map[string]string
}

// Issue is also a pull request, if it has a head. Its JSON is that of an issue: see pullView for the other.
type Issue struct {
	Number int     `json:"number"`
	NodeID string  `json:"node_id"`
	Title  string  `json:"title"`
	Body   string  `json:"body"`
	User   User    `json:"user"`
	State  string  `json:"state"`
	Locked bool    `json:"locked"`
	Labels []named `json:"labels,omitempty"`
	Page   string  `json:"html_url"`

	IsPull *struct{} `json:"pull_request,omitempty"`
	Head   Side      `json:"-"`
	Base   Side      `json:"-"`
	Draft  bool      `json:"draft,omitempty"`
	Merged bool      `json:"-"`
	// Mergeable is nil while GitHub has yet to find out.
	Mergeable *bool `json:"-"`

	mergedAt    *time.Time
	mergeCommit string
	events      []issueEvent
}

type issueEvent struct {
	Event string `json:"event"`
	Actor User   `json:"actor"`
	Label named  `json:"label"`
}

// Side is one end of a pull request.
type Side struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo ref    `json:"repo"`
}

// Comment is a comment, a review, or a comment on a line.
type Comment struct {
	ID      int64     `json:"id"`
	Number  int       `json:"-"`
	Body    string    `json:"body"`
	User    User      `json:"user"`
	Page    string    `json:"html_url"`
	Created time.Time `json:"created_at,omitzero"`
	Updated time.Time `json:"updated_at,omitzero"`

	// A review has these two, and neither of the times above.
	State     string    `json:"state,omitempty"`
	Submitted time.Time `json:"submitted_at,omitzero"`

	Commit            string `json:"commit_id,omitempty"`
	Side              string `json:"side,omitempty"`
	Hunk              string `json:"diff_hunk,omitempty"`
	OriginalCommit    string `json:"original_commit_id,omitempty"`
	OriginalLine      int    `json:"original_line,omitempty"`
	OriginalStartLine int    `json:"original_start_line,omitempty"`
	Path              string `json:"path,omitempty"`
	Line              int    `json:"line,omitempty"`
	StartLine         int    `json:"start_line,omitempty"`
	InReplyTo         int64  `json:"in_reply_to_id,omitempty"`
	ReviewID          int64  `json:"pull_request_review_id,omitempty"`
	Resolved          bool   `json:"-"`
}

// Check is a check run.
type Check struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	Status     string `json:"status,omitempty"`
	Conclusion string `json:"conclusion,omitempty"`
	App        ref    `json:"app"`
	Output     struct {
		Title   string `json:"title"`
		Summary string `json:"summary"`
	} `json:"output"`
	Pulls []pullEnds `json:"pull_requests,omitempty"`

	log string
}

func (r *Repo) addIssue(by, title, body string) *Issue {
	issue := &Issue{
		Number: len(r.issues) + 1,
		NodeID: fmt.Sprint("node", r.hub.nextID()),
		Title:  title,
		Body:   body,
		User:   user(by),
		State:  "open",
		Page:   fmt.Sprint(r.Page, "/issues/", len(r.issues)+1),
	}
	r.issues = append(r.issues, issue)
	return issue
}

func (r *Repo) add(list *[]*Comment, number int, by string, c Comment) *Comment {
	now := time.Now().Truncate(time.Second)
	c.ID = r.hub.nextID()
	c.Number = number
	c.User = user(by)
	c.Created = now
	c.Updated = now
	anchor := "#issuecomment-"
	switch list {
	case &r.inline:
		anchor = "#discussion_r"
		r.place(&c)
	case &r.reviews:
		anchor = "#pullrequestreview-"
		c.State, c.Commit = strings.ToUpper(c.State), cmp.Or(c.Commit, r.issues[number-1].Head.SHA)
		c.Submitted = now
		c.Created = time.Time{}
		c.Updated = time.Time{}
	}
	c.Page = fmt.Sprint(r.issues[number-1].Page, anchor, c.ID)
	*list = append(*list, &c)
	return &c
}

// pick copies the records that a filter keeps.
func pick[T any](records []*T, keep func(*T) bool) []T {
	picked := []T{}
	for _, record := range records {
		if keep(record) {
			picked = append(picked, *record)
		}
	}
	return picked
}

func on(number int) func(*Comment) bool { return func(c *Comment) bool { return c.Number == number } }

// Shown is what the App has written on one thread.
type Shown struct {
	Issue
	Comments, Reviews, Inline []Comment
}

// Shown reads a thread.
func (r *Repo) Shown(number int) Shown {
	r.hub.Lock()
	defer r.hub.Unlock()
	own := func(c *Comment) bool { return c.Number == number && c.User.Login == Bot }
	return Shown{*r.issues[number-1], pick(r.comments, own), pick(r.reviews, own), pick(r.inline, own)}
}

// Text is all of it, in one.
func (s Shown) Text() string {
	all := map[bool]string{true: s.Body}[s.User.Login == Bot]
	for _, c := range slices.Concat(s.Comments, s.Reviews, s.Inline) {
		all += "\n" + c.Body
	}
	return all
}

// Pulls lists those that the App has opened.
func (r *Repo) Pulls() []Issue {
	r.hub.Lock()
	defer r.hub.Unlock()
	return pick(r.issues, func(i *Issue) bool { return i.IsPull != nil && i.User.Login == Bot })
}

// Checks lists a commit's check runs of one name, oldest first.
func (r *Repo) Checks(commit, name string) []Check {
	r.hub.Lock()
	defer r.hub.Unlock()
	return pick(r.checks, func(c *Check) bool { return c.HeadSHA == commit && c.Name == name })
}

// Conclusion is that of the latest of them, or empty.
func (r *Repo) Conclusion(commit, name string) string {
	checks := r.Checks(commit, name)
	if len(checks) == 0 {
		return ""
	}
	return checks[len(checks)-1].Conclusion
}

// Signed reports whether GitHub made a commit itself.
func (r *Repo) Signed(commit string) bool {
	r.hub.Lock()
	defer r.hub.Unlock()
	return slices.Contains(r.signed, commit)
}
