package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// Title is a new pull request's.
func (p Page) Title() string {
	title := p.Work.Title
	plan := p.Work.Plan
	if plan != nil && len(plan.Phases) == 1 {
		title = cmp.Or(plan.Title, plan.Phases[0].Title)
	} else if plan != nil {
		title = cmp.Or(plan.Title, title)
	} else if p.Work.Routine { // its issue's title says nothing of the change
		title = p.Work.Commits[len(p.Work.Commits)-1].Subject
	}
	return text.Line(markdown.Plain(cmp.Or(strings.TrimSpace(title), p.Work.Branch)), 200)
}

// Pull is Huginn's part of its pull request's description, without the topics that are answered elsewhere.
func (p Page) Pull(elsewhere ...Topic) string {
	here := func(topic Topic, section string) string { return onlyIf(!slices.Contains(elsewhere, topic), section) }
	report := p.proof()
	return markdown.Fit(limit, report.verdict(), report.expectations(), here(Issue, p.About(Issue)),
		report.objections(), here(Summary, p.About(Summary)), history(p.Work.History), p.criteria(),
		here(Testing, report.failure()), p.findings(), p.choice(), here(Testing, report.table()), commitList(p.Work),
		leftOut(p.Work), p.recipe(), report.notes(), p.remembered(), p.documents(), report.rerun(),
		p.footer(p.Work.Spend))
}

// About is what the pull request's description says about a topic.
func (p Page) About(topic Topic) string {
	switch {
	case topic == Testing:
		return cmp.Or(paragraphs(p.proof().failure(), p.proof().table()), "This commit has no test results.")
	case topic == Issue && p.Work.Ready() && p.Work.Proof.Fixes() && !p.Work.Offered && !p.Work.Routine:
		return fmt.Sprintf("Fixes #%d", p.Work.Issue)
	case topic == Issue:
		return fmt.Sprintf("Refs #%d", p.Work.Issue)
	case p.Work.Plan != nil:
		return markdown.Prose(p.Work.Plan.Summary)
	}
	return markdown.Prose(cmp.Or(p.Work.NoTest, p.Work.Commits[len(p.Work.Commits)-1].Summary))
}

// Check is what a check run shows. Without a conclusion it is still at work.
type Check struct{ Name, Conclusion, Title, Summary string }

// ProofName is the name of the proof's check.
const ProofName = "huginn/proof"

func (p Page) findings() string { return Review{p}.ofOwnChange() }

// ProofCheck is the check on the run's head.
func (p Page) ProofCheck() Check {
	if p.Conclusion == nil {
		return Check{ProofName, "", "Running the proof", p.footer(run.Spend{})}
	}
	headline := p.Headline()
	check := Check{Name: ProofName, Conclusion: string(headline.Standing), Title: headline.Word}
	if headline.Standing == run.Failure && p.Conclusion.State == run.Cancelled && !p.HasCommits() {
		check.Conclusion = "cancelled"
	}
	report := p.proof()
	check.Summary = markdown.Fit(limit, report.verdict(), report.expectations(), report.objections(), report.failure(),
		report.table(), report.notes(), report.rerun(), p.footer(run.Spend{}))
	return check
}
