package standin

import (
	"crypto/rand"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// PersonalPrefix starts a person's token.
const PersonalPrefix = "ghp_"

// PersonalToken makes one with which a person uses the API and git, as they would on GitHub.
func (r *Repo) PersonalToken(login string) string {
	made := PersonalPrefix + rand.Text()
	r.hub.With(func() { r.hub.tokens[made], r.hub.people[made] = r.ID, login })
	return made
}

// personalRoutes are those that Huginn never calls.
func (g *GitHub) personalRoutes(mux *http.ServeMux) {
	route(g, mux, "PUT ~/pulls/{number}/merge", merge)
}

type mergeResult struct {
	SHA    string `json:"sha"`
	Merged bool   `json:"merged"`
}

var closingWords = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?) #(\d+)`)

// merge makes a merge commit, and closes the issues that the pull request says it fixes.
func merge(c call, _ none) (mergeResult, error) {
	pull, err := c.pull()
	if err != nil {
		return mergeResult{}, err
	}
	pushed := event{Ref: "refs/heads/" + pull.Base.Ref, Before: c.Tip(pull.Base.Ref)}
	tree, err := c.git("", "merge-tree", "--write-tree", pushed.Before, pull.Head.SHA)
	if err != nil || pull.Draft || pull.State != "open" {
		return mergeResult{}, refusal{http.StatusMethodNotAllowed, "Pull Request is not mergeable"}
	}
	pushed.After = c.feed(
		"Merge "+pull.Head.Ref,
		"commit-tree",
		strings.TrimSpace(tree),
		"-p",
		pushed.Before,
		"-p",
		pull.Head.SHA,
	)
	c.Git("update-ref", pushed.Ref, pushed.After)
	pull.merge(pushed.After)
	c.hub.echo(c.event("pull_request", c.by, event{Action: "closed", Pull: pull}))
	c.hub.echo(c.event("push", c.by, pushed))
	for _, match := range closingWords.FindAllStringSubmatch(pull.Body, -1) {
		number, _ := strconv.Atoi(match[1])
		if number >= 1 && number <= len(c.issues) {
			c.issues[number-1].State = "closed"
			c.hub.echo(c.event("issues", c.by, event{Action: "closed", Issue: c.issues[number-1]}))
		}
	}
	return mergeResult{pushed.After, true}, nil
}

// merge records that a commit has merged a pull request.
func (i *Issue) merge(commit string) {
	i.State = "closed"
	i.Merged = true
	i.mergedAt = new(time.Now())
	i.mergeCommit = commit
}
