package standin

import "time"

// pullEnds is all that a check run tells of a pull request.
type pullEnds struct {
	Number int  `json:"number"`
	Head   Side `json:"head"`
	Base   Side `json:"base"`
}

// pullView is a pull request as the calls and events about pull requests show it.
type pullView struct {
	pullEnds
	NodeID      string     `json:"node_id"`
	Title       string     `json:"title"`
	Body        string     `json:"body"`
	User        User       `json:"user"`
	State       string     `json:"state"`
	Locked      bool       `json:"locked"`
	Labels      []named    `json:"labels,omitempty"`
	Page        string     `json:"html_url"`
	Draft       bool       `json:"draft"`
	MergedAt    *time.Time `json:"merged_at"`
	MergeCommit string     `json:"merge_commit_sha,omitempty"`

	// Lists and the events about reviews leave these out.
	Merged    *bool `json:"merged,omitempty"`
	Mergeable *bool `json:"mergeable,omitempty"`
}

func (i *Issue) ends() pullEnds { return pullEnds{i.Number, i.Head, i.Base} }

// listed is a pull request as a list shows it.
func (i *Issue) listed() pullView {
	return pullView{
		pullEnds: i.ends(), NodeID: i.NodeID, Title: i.Title, Body: i.Body, User: i.User, State: i.State,
		Locked: i.Locked, Labels: i.Labels, Page: i.Page, Draft: i.Draft, MergedAt: i.mergedAt,
		MergeCommit: i.mergeCommit,
	}
}

// whole is a pull request as it is shown alone.
func (i *Issue) whole() pullView {
	view := i.listed()
	view.Merged = &i.Merged
	view.Mergeable = i.Mergeable
	return view
}

// listPulls lists the pull requests that a filter keeps.
func (r *Repo) listPulls(keep func(*Issue) bool) []pullView {
	listed := []pullView{}
	for _, issue := range r.issues {
		if issue.IsPull != nil && keep(issue) {
			listed = append(listed, issue.listed())
		}
	}
	return listed
}
