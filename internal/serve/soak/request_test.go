//go:build soak

package soak_test

import (
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
	"github.com/huginn-bot/huginn/internal/standin"
	"github.com/huginn-bot/huginn/internal/store"
)

// request is something that a person asked for, on a thread of its own.
type request struct {
	repo   *standin.Repo
	loop   string
	number int
}

// mix has a length that shares no factor with the number of repositories, so that each gets every kind.
var mix = []string{"fix", "review", "fix", "ask", "fix", "review", "fix"}

func script() standin.Script {
	return servetest.Honest(standin.Script{"implement": {servetest.Write("ranges.py", servetest.Fixed()), servetest.Shell("wc -l ranges.py"), servetest.Finish()}})
}

// play finds fault with people's pull requests, and with nothing else.
func play(turn standin.Turn) standin.Reply {
	if strings.HasPrefix(turn.Stage, "review/") && strings.Contains(turn.Text(), "limits.py") {
		return servetest.Findings(`{"severity": "P2", "path": "limits.py", "line": 1, "title": "The limit is negative", "body": "Nothing fits below it."}`)
	}
	return script().Play(turn)
}

func (s *soak) ask() {
	n := len(s.asked)
	r := request{repo: s.repos[n%len(s.repos)], loop: mix[n%len(mix)]}
	event := "issue_comment"
	if r.loop == "review" {
		event = "pull_request"
		r.number = r.repo.OpenPull(standin.Colleague, standin.Proposal{Branch: fmt.Sprint("limit-", n), Files: standin.Files{"limits.py": fmt.Sprintf("LIMIT = -%d\n", n)}})
	} else {
		r.number = r.repo.OpenIssue(standin.Stranger, "clamp lets large values through", "clamp(9, 0, 5) gives 9, and should give 5.")
		r.repo.Comment(r.number, standin.Maintainer, "@huginn "+r.loop+" the upper bound")
	}
	if n%3 == 0 {
		s.Hub.Redeliver(event)
	}
	s.asked = append(s.asked, r)
}

// audit checks that each request made one run, and that GitHub shows its result once.
func (s *soak) audit() {
	rows, err := s.DB.Ledger.Runs(s.t.Context(), 2*len(s.asked))
	servetest.Must(s.t, err)
	threads, done := map[string][]store.Row{}, map[string]int{}
	for _, row := range rows {
		thread := fmt.Sprint(row.Repo, "#", row.Number)
		threads[thread] = append(threads[thread], row)
	}
	for _, r := range s.asked {
		thread := fmt.Sprint("example/", r.repo.Name, "#", r.number)
		own := threads[thread]
		if len(own) != 1 {
			s.t.Errorf("%s on %s made %d runs", r.loop, thread, len(own))
		} else if own[0].State != run.Done {
			ended, err := s.DB.Journals.Load(s.t.Context(), own[0].ID)
			servetest.Must(s.t, err)
			s.t.Errorf("%s on %s (run %s) is %s in %s: %+v", r.loop, thread, ended.ID, own[0].State, own[0].Stage, ended.Conclusion)
		} else if r.shown() != wanted[r.loop] {
			s.t.Errorf("%s on %s (run %s): GitHub shows %+v, want %+v", r.loop, thread, own[0].ID, r.shown(), wanted[r.loop])
		} else {
			done[r.loop]++
		}
	}
	s.t.Logf("%d requests made %d runs; done and shown once: %d fixes, %d reviews, %d answers", len(s.asked), len(rows), done["fix"], done["review"], done["ask"])
	s.t.Logf("%d runs were taken up more than once; %d missed deliveries were recovered",
		s.Count(`SELECT count(*) FROM (SELECT FROM events WHERE kind = 'taken_up.v1' GROUP BY run_id HAVING count(*) > 1) again`),
		strings.Count(s.Log(), "recovered a missed delivery"))
}

// shown counts what GitHub holds for a request.
type shown struct{ comments, reviews, inline, branches, pulls, commits, checks, successes int }

var wanted = map[string]shown{
	"fix":    {comments: 1, branches: 1, pulls: 1, commits: 2, checks: 1, successes: 1},
	"review": {reviews: 1, inline: 1, checks: 1, successes: 1},
	"ask":    {comments: 1},
}

func (r request) shown() shown {
	thread, branch := r.repo.Shown(r.number), fmt.Sprint("huginn/issue-", r.number)
	got := shown{comments: len(thread.Comments), reviews: len(thread.Reviews), inline: len(thread.Inline)}
	got.branches = len(strings.Fields(r.repo.Git("for-each-ref", "--format=%(refname)", "refs/heads/"+branch, "refs/heads/"+branch+"-*")))
	checks := r.repo.Checks(thread.Head.SHA, "huginn/review")
	for _, pull := range r.repo.Pulls() {
		if pull.Head.Ref == branch {
			got.pulls++
			got.commits += len(strings.Fields(r.repo.Git("rev-list", r.repo.DefaultBranch+".."+branch)))
			checks = append(checks, r.repo.Checks(r.repo.Tip(branch), "huginn/proof")...)
		}
	}
	got.checks = len(checks)
	for _, check := range checks {
		if check.Conclusion == "success" {
			got.successes++
		}
	}
	return got
}
