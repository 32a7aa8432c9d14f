package standin

import (
	"fmt"
	"slices"
)

// act changes the records, and then delivers the events that tell of it.
func (r *Repo) act(change func() []delivery) {
	var events []delivery
	r.hub.With(func() { events = change() })
	for _, d := range events {
		r.hub.send(d)
	}
}

// OpenIssue gives the new issue's number.
func (r *Repo) OpenIssue(by, title, body string) (number int) {
	r.hub.With(func() { number = r.addIssue(by, title, body).Number })
	return number
}

// Comment posts a comment.
func (r *Repo) Comment(number int, by, body string) {
	r.act(func() []delivery {
		comment := r.add(&r.comments, number, by, Comment{Body: body})
		return []delivery{
			r.event("issue_comment", by, event{Action: "created", Issue: r.issues[number-1], Comment: comment}),
		}
	})
}

// EditComment rewrites someone's last comment.
func (r *Repo) EditComment(by, body string) {
	r.act(func() []delivery {
		for _, comment := range slices.Backward(r.comments) {
			if comment.User.Login == by {
				comment.Body = body
				return []delivery{
					r.event(
						"issue_comment",
						by,
						event{Action: "edited", Issue: r.issues[comment.Number-1], Comment: comment},
					),
				}
			}
		}
		return nil
	})
}

// Label puts a label on an issue.
func (r *Repo) Label(number int, by, label string) {
	r.act(func() []delivery {
		r.issues[number-1].Labels = append(r.issues[number-1].Labels, named{label})
		r.issues[number-1].events = append(r.issues[number-1].events, issueEvent{"labeled", user(by), named{label}})
		return []delivery{
			r.event("issues", by, event{Action: "labeled", Issue: r.issues[number-1], Label: &named{label}}),
		}
	})
}

// Edit changes the title and the description of an issue or a pull request.
func (r *Repo) Edit(number int, title, body string) {
	r.hub.With(func() { r.issues[number-1].Title, r.issues[number-1].Body = title, body })
}

// Proposal is a person's pull request.
type Proposal struct {
	Branch, Body string
	Files        Files
	Fork, Draft  bool
}

// OpenPull commits on top of the default branch, and gives the pull request's number.
func (r *Repo) OpenPull(by string, p Proposal) (number int) {
	r.act(func() []delivery {
		pull := r.addPull(
			by,
			"Change some files",
			p.Body,
			p.Branch,
			r.DefaultBranch,
			r.commit(r.DefaultBranch, p.Files),
		)
		number = pull.Number
		pull.Draft = p.Draft
		if p.Fork {
			pull.Head.Repo.ID++
		} else {
			r.Git("update-ref", "refs/heads/"+p.Branch, pull.Head.SHA)
		}
		return []delivery{r.event("pull_request", by, event{Action: "opened", Pull: pull})}
	})
	return number
}

func (r *Repo) addPull(by, title, body, head, base, commit string) *Issue {
	pull := r.addIssue(by, title, body)
	pull.IsPull = &struct{}{}
	pull.Head = Side{head, commit, ref{r.ID}}
	pull.Base = Side{base, r.Tip(base), ref{r.ID}}
	pull.Page = fmt.Sprint(r.Page, "/pull/", pull.Number)
	r.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", pull.Number), commit)
	return pull
}

// Push commits to a branch, and gives the commit.
func (r *Repo) Push(by, branch string, files Files) string {
	return r.ForcePush(by, branch, branch, files)
}

// ForcePush puts a branch at a new commit on top of any other.
func (r *Repo) ForcePush(by, branch, onto string, files Files) (commit string) {
	r.act(func() []delivery {
		commit = r.commit(onto, files)
		pushed := event{Ref: "refs/heads/" + branch, Before: r.Tip(branch), After: commit}
		r.Git("update-ref", pushed.Ref, commit)
		return append(r.follow(by), r.event("push", by, pushed))
	})
	return commit
}

// follow moves the open pull requests along with their branches.
func (r *Repo) follow(by string) (events []delivery) {
	for _, pull := range r.issues {
		if pull.State != "open" || pull.Head.Repo.ID != r.ID {
			continue
		}
		tip := r.Tip(pull.Head.Ref)
		if tip != pull.Head.SHA && tip != "" {
			moved := event{Action: "synchronize", Pull: pull, Before: pull.Head.SHA, After: tip}
			pull.Head.SHA = tip
			r.Git("update-ref", fmt.Sprintf("refs/pull/%d/head", pull.Number), tip)
			events = append(events, r.event("pull_request", by, moved))
		}
	}
	return events
}

// Announce delivers an event about a pull request as it is.
func (r *Repo) Announce(number int, by, action string) {
	r.act(func() []delivery {
		return []delivery{r.event("pull_request", by, event{Action: action, Pull: r.issues[number-1]})}
	})
}

// Review submits a review with comments on lines. Its state is "commented" or "changes_requested".
func (r *Repo) Review(number int, by, state string, comments ...Comment) {
	r.ReviewSaying(number, by, state, "", comments...)
}

// ReviewSaying is Review with a summary.
func (r *Repo) ReviewSaying(number int, by, state, summary string, comments ...Comment) {
	r.act(func() (events []delivery) {
		pull, review := r.issues[number-1], r.add(&r.reviews, number, by, Comment{State: state, Body: summary})
		for _, comment := range comments {
			comment.ReviewID = review.ID
			events = append(
				events,
				r.event(
					"pull_request_review_comment",
					by,
					event{Action: "created", Pull: pull, Comment: r.add(&r.inline, number, by, comment)},
				),
			)
		}
		return append(
			events,
			r.event("pull_request_review", by, event{Action: "submitted", Pull: pull, Review: review}),
		)
	})
}

// Resolve resolves the thread that a comment began. The App does not subscribe to the event for that.
func (r *Repo) Resolve(id int64) {
	r.hub.With(func() {
		r.inline[slices.IndexFunc(r.inline, func(c *Comment) bool { return c.ID == id })].Resolved = true
	})
}

// Close closes an issue or a pull request, or merges the latter.
func (r *Repo) Close(number int, by string, merged bool) {
	r.act(func() []delivery {
		issue := r.issues[number-1]
		issue.State = "closed"
		if merged {
			issue.merge("")
		}
		if issue.IsPull == nil {
			return []delivery{r.event("issues", by, event{Action: "closed", Issue: issue})}
		}
		return []delivery{r.event("pull_request", by, event{Action: "closed", Pull: issue})}
	})
}

// FailJob has a job of the repository's CI fail at a commit.
func (r *Repo) FailJob(commit, name, log string) { r.EndJob(commit, name, "failure", log) }

// EndJob has a job of the repository's CI end at a commit.
func (r *Repo) EndJob(commit, name, conclusion, log string) {
	r.act(func() []delivery {
		check := &Check{
			ID:         r.hub.nextID(),
			Name:       name,
			HeadSHA:    commit,
			Status:     "completed",
			Conclusion: conclusion,
			App:        ref{AppID + 1},
			log:        log,
		}
		for _, pull := range r.listPulls(func(i *Issue) bool { return i.Head.SHA == commit }) {
			check.Pulls = append(check.Pulls, pull.pullEnds)
		}
		r.checks = append(r.checks, check)
		return []delivery{r.event("check_run", Bot, event{Action: "completed", Check: check})}
	})
}
