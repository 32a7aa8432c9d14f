package standin

import (
	"cmp"
	"encoding/json"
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
)

func (g *GitHub) pullRoutes(mux *http.ServeMux) {
	route(g, mux, "GET ~/pulls", func(c call, _ none) ([]pullView, error) {
		head, state := c.request.FormValue("head"), cmp.Or(c.request.FormValue("state"), "open")
		base := c.request.FormValue("base")
		return page(c, c.listPulls(func(i *Issue) bool {
			return (head == "" || head == "example:"+i.Head.Ref) && (base == "" || base == i.Base.Ref) &&
				(state == "all" || state == i.State)
		}))
	})
	route(g, mux, "POST ~/pulls", openPull)
	route(g, mux, "GET ~/pulls/{number}", func(c call, _ none) (pullView, error) {
		pull, err := c.pull()
		if err != nil {
			return pullView{}, err
		}
		pull.Mergeable = new(c.merges(pull))
		return pull.whole(), nil
	})
	route(g, mux, "PATCH ~/pulls/{number}", func(c call, in newPull) (pullView, error) {
		pull, err := c.pull()
		err = cmp.Or(err, fits(in.Body))
		if err != nil {
			return pullView{}, err
		}
		pull.Title, pull.Body = cmp.Or(in.Title, pull.Title), cmp.Or(in.Body, pull.Body)
		return pull.whole(), nil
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
	route(g, mux, "POST ~/pulls/{number}/comments/{id}/replies", func(c call, in Comment) (*Comment, error) {
		first, err := c.comment(c.inline)
		err = cmp.Or(err, fits(in.Body))
		if err != nil {
			return nil, err
		}
		if first.InReplyTo != 0 {
			return nil, invalid("Replies to replies are not supported")
		}
		return c.add(&c.inline, first.Number, c.by, Comment{Body: in.Body, InReplyTo: first.ID}), nil
	})
}

func openPull(c call, in newPull) (pullView, error) {
	switch {
	case c.Tip(in.Head) == "" || c.Tip(in.Base) == "" || c.Tip(in.Head) == c.Tip(in.Base):
		return pullView{}, invalid("No commits between the branches")
	case slices.ContainsFunc(c.issues, func(i *Issue) bool { return i.State == "open" && i.Head.Ref == in.Head }):
		return pullView{}, invalid("A pull request already exists")
	case fits(in.Body) != nil:
		return pullView{}, fits(in.Body)
	}
	pull := c.addPull(c.by, in.Title, in.Body, in.Head, in.Base, c.Tip(in.Head))
	pull.Draft = in.Draft
	c.hub.echo(c.event("pull_request", c.by, event{Action: "opened", Pull: pull}))
	return pull.whole(), nil
}

func postReview(c call, in newReview) (*Comment, error) {
	pull, err := c.pull()
	err = cmp.Or(err, fits(in.Body))
	if err != nil {
		return nil, err
	} else if in.Event != "COMMENT" {
		return nil, invalid("The stand-in only takes reviews that are comments.")
	}
	for _, comment := range in.Comments {
		comment.Commit = cmp.Or(in.Commit, pull.Head.SHA)
		if c.hunk(pull, comment) == "" || comment.StartLine >= comment.Line {
			return nil, invalid("Line could not be resolved")
		}
	}
	review := c.add(&c.reviews, pull.Number, Bot, Comment{Body: in.Body, State: "COMMENTED", Commit: in.Commit})
	for _, comment := range in.Comments {
		comment.ReviewID = review.ID
		comment.Commit = review.Commit
		c.add(&c.inline, pull.Number, Bot, comment)
	}
	return review, nil
}

// place fills in where an inline comment is. A reply is where its thread is.
func (r *Repo) place(c *Comment) {
	pull := r.issues[c.Number-1]
	for _, first := range r.inline {
		if first.ID == c.InReplyTo {
			c.Path = first.Path
			c.Line = first.Line
			c.StartLine = first.StartLine
			c.Commit = first.Commit
			c.Side = first.Side
			c.Hunk = first.Hunk
		}
	}
	c.Commit, c.Side = cmp.Or(c.Commit, pull.Head.SHA), cmp.Or(c.Side, "RIGHT")
	c.OriginalCommit = cmp.Or(c.OriginalCommit, c.Commit)
	c.OriginalLine, c.OriginalStartLine = cmp.Or(c.OriginalLine, c.Line), cmp.Or(c.OriginalStartLine, c.StartLine)
	if c.Hunk == "" {
		c.Hunk = r.hunk(pull, *c)
	}
}

var hunkHeader = regexp.MustCompile(`^@@ \S+ \+(\d+)`)

// hunk is the part of the diff that ends with a comment's last line. It is empty unless one hunk has all of its lines.
func (r *Repo) hunk(pull *Issue, c Comment) string {
	diff, _ := r.git("", "diff", "refs/heads/"+pull.Base.Ref+"..."+c.Commit, "--", c.Path) // no path gives no diff
	var hunk string
	var first, next int
	for line := range strings.Lines(diff) {
		header := hunkHeader.FindStringSubmatch(line)
		if header != nil {
			first, _ = strconv.Atoi(header[1])
			hunk = line
			next = first
			continue
		}
		hunk += line
		if first == 0 || line[0] != ' ' && line[0] != '+' {
			continue
		}
		if next == c.Line && first <= cmp.Or(c.StartLine, c.Line) {
			return strings.TrimSuffix(hunk, "\n")
		}
		next++
	}
	return ""
}
