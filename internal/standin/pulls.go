package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type (
	newPull struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	newReview struct {
		Body, Event string
		Commit      string `json:"commit_id"`
		Comments    []Comment
	}
	newReply struct {
		Body      string
		InReplyTo int64 `json:"in_reply_to"`
	}
)

func (g *GitHub) pullRoutes(mux *http.ServeMux) {
	route(g, mux, "GET ~/pulls", func(c call, _ none) ([]Issue, error) {
		return page(
			c,
			pick(
				c.issues,
				func(i *Issue) bool { return i.IsPull != nil && "example:"+i.Head.Ref == c.request.FormValue("head") },
			),
		)
	})
	route(g, mux, "POST ~/pulls", openPull)
	route(g, mux, "GET ~/pulls/{number}", func(c call, _ none) (*Issue, error) { return c.issue() })
	route(g, mux, "PATCH ~/pulls/{number}", func(c call, in newPull) (*Issue, error) {
		pull, err := c.issue()
		err = cmp.Or(err, fits(in.Body))
		if err == nil {
			pull.Title, pull.Body = cmp.Or(in.Title, pull.Title), cmp.Or(in.Body, pull.Body)
		}
		return pull, err
	})
	// One pattern, since the router cannot tell pulls/comments/ID from pulls/NUMBER/comments.
	route(g, mux, "GET ~/pulls/{number}/{id}", func(c call, _ none) (answer json.RawMessage, err error) {
		if c.request.PathValue("number") == "comments" {
			comment, err := c.comment(c.inline)
			answer, _ = json.Marshal(comment)
			return answer, err
		}
		listed, _ := page(
			c,
			pick(
				map[string][]*Comment{"reviews": c.reviews, "comments": c.inline}[c.request.PathValue("id")],
				on(int(c.number("number"))),
			),
		)
		return json.Marshal(listed)
	})
	route(g, mux, "POST ~/pulls/{number}/reviews", postReview)
	route(
		g,
		mux,
		"PUT ~/pulls/{number}/reviews/{id}",
		func(c call, in Comment) (*Comment, error) { return c.edit(c.reviews, in.Body) },
	)
	route(g, mux, "POST ~/pulls/{number}/comments", func(c call, in newReply) (*Comment, error) {
		return c.add(&c.inline, int(c.number("number")), Bot, Comment{Body: in.Body, InReplyTo: in.InReplyTo}), nil
	})
}

func openPull(c call, in newPull) (*Issue, error) {
	switch {
	case c.Tip(in.Head) == "" || c.Tip(in.Base) == "" || c.Tip(in.Head) == c.Tip(in.Base):
		return nil, invalid("No commits between the branches")
	case slices.ContainsFunc(c.issues, func(i *Issue) bool { return i.State == "open" && i.Head.Ref == in.Head }):
		return nil, invalid("A pull request already exists")
	case fits(in.Body) != nil:
		return nil, fits(in.Body)
	}
	pull := c.addPull(Bot, in.Title, in.Body, in.Head, in.Base, c.Tip(in.Head))
	pull.Draft = in.Draft
	c.hub.echo(c.event("pull_request", Bot, event{Action: "opened", Pull: pull}))
	return pull, nil
}

var hunkHeader = regexp.MustCompile(`(?m)^@@ \S+ \+(\d+)(?:,(\d+))? @@`)

func postReview(c call, in newReview) (*Comment, error) {
	pull, err := c.issue()
	err = cmp.Or(err, fits(in.Body))
	if err != nil {
		return nil, err
	} else if in.Event != "COMMENT" {
		return nil, invalid("The stand-in only takes reviews that are comments.")
	}
	for _, comment := range in.Comments {
		if !slices.ContainsFunc(
			hunkHeader.FindAllStringSubmatch(
				c.Git("diff", "refs/heads/"+pull.Base.Ref+"..."+in.Commit, "--", comment.Path),
				-1,
			),
			func(hunk []string) bool {
				first, _ := strconv.Atoi(hunk[1])
				count, _ := strconv.Atoi(cmp.Or(hunk[2], "1"))
				return first <= cmp.Or(comment.StartLine, comment.Line) && comment.StartLine < comment.Line &&
					comment.Line < first+count
			},
		) {
			return nil, invalid("Line could not be resolved")
		}
	}
	review := c.add(&c.reviews, pull.Number, Bot, Comment{Body: in.Body, State: "COMMENTED"})
	for _, comment := range in.Comments {
		comment.ReviewID = review.ID
		c.add(&c.inline, pull.Number, Bot, comment)
	}
	return review, nil
}

type graphQuery struct {
	Query     string
	Variables struct {
		ID     string
		Number int
	}
}

// graphQL goes by the words of a query, and does not parse it.
func graphQL(c call, in graphQuery) (json.RawMessage, error) {
	var threads []string
	for _, first := range c.inline {
		id := fmt.Sprint("thread", first.ID)
		first.Resolved = first.Resolved || id == in.Variables.ID && strings.Contains(in.Query, "resolveReviewThread")
		body, _ := json.Marshal(first.Body)
		if first.Number == in.Variables.Number && first.InReplyTo == 0 {
			threads = append(
				threads,
				fmt.Sprintf(`{"id":%q,"isResolved":%t,"comments":{"nodes":[{"body":%s,"author":{"login":%q}}]}}`,
					id, first.Resolved, body, strings.TrimSuffix(first.User.Login, "[bot]")),
			)
		}
	}
	for _, pull := range c.issues {
		if pull.NodeID == in.Variables.ID {
			pull.Draft = strings.Contains(in.Query, "convertPullRequestToDraft")
		}
	}
	if strings.HasPrefix(in.Query, "mutation") {
		return json.RawMessage(`{"data":{}}`), nil
	}
	return fmt.Appendf(
		nil,
		`{"data":{"repository":{"pullRequest":{"reviewThreads":{"nodes":[%s]}}}}}`,
		strings.Join(threads, ","),
	), nil
}
