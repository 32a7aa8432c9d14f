package page

import (
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// resultName names what a stage hands in, for a sentence's start.
func resultName(stage loop.Stage) string {
	switch made := stage.Produces; {
	case made == loop.Spec:
		return "The spec"
	case made == loop.Plan:
		return "The plan"
	case made == loop.Repro:
		return "The failing test"
	case made == loop.Findings:
		return "The review"
	case made.Document():
		return markdown.Code(string(made))
	}
	return "The work"
}

// stageApproval puts what to do first, so that a long artifact cannot push it out.
func (p Page) stageApproval(approval run.ApprovalRequest) []string {
	stage, ask := p.Stage(), p.command("approve")+" goes on"
	if approval.Approvals > 1 {
		ask += fmt.Sprintf(" once %d writers have said it (%d so far)", approval.Approvals, len(p.Wait.Approvers))
	}
	sections := []string{
		fmt.Sprintf(
			"**%s is ready for you.** %s. Tell %s what to change to have it revised, and %s ends the run.",
			resultName(stage),
			ask,
			markdown.Code("@"+p.Handle),
			p.command("reject"),
		),
	}
	product := role.Product(p.Run)
	if product != "" {
		sections = append(sections, "---", markdown.Prose(product))
	}
	switch {
	case stage.Produces == loop.Spec:
		sections = append(sections, p.document(loop.InterviewLog))
	case stage.Produces == loop.Repro:
		sections = append(sections, p.criteria(), p.proof().failure())
	case stage.Produces == loop.Findings:
		sections = append(sections, p.findings())
	case stage.Role == "" && p.Work.CurrentProof() != nil:
		current := p.Work.CurrentProof()
		sections = append(
			sections,
			"**"+current.Verdict.Words()+".** "+markdown.Inline(current.Reason),
			p.proof().expectations(),
			p.criteria(),
			p.proof().objections(),
			p.findings(),
			p.proof().notes(),
		)
	}
	return append(sections, when(approval.Diff, p.keptOn()), folded("The diff", block("diff", approval.Diff)))
}

func (p Page) questions(round run.Round) []string {
	var asked []string
	for i, question := range round.Questions {
		item := fmt.Sprintf(
			"%d. %s%s",
			i+1,
			onlyIf(question.Contrary, "To argue the other side: "),
			markdown.Inline(question.Text),
		)
		for j, suggestion := range question.Suggestions {
			item += fmt.Sprintf("\n   - **%c** %s", 'a'+j, markdown.Inline(suggestion))
		}
		asked = append(asked, item)
	}
	scores := []string{"| How clear is | Goal | Constraints | Criteria | Context |", "|---|---|---|---|---|"}
	for _, c := range round.Components {
		scores = append(
			scores,
			fmt.Sprintf(
				"| %s | %.2g | %.2g | %.2g | %.2g |",
				markdown.Inline(c.Name),
				c.Goal,
				c.Constraints,
				c.Criteria,
				c.Context,
			),
		)
	}
	return []string{
		fmt.Sprintf("**Before I build this** (round %d):", len(p.Interview.Rounds)),
		strings.Join(asked, "\n"),
		"Answer in one comment, in your own words or as in `1a`. If a writer says " + p.command(
			"go",
		) + ", I decide the rest.",
		folded(
			fmt.Sprintf("Ambiguity is %.2f, and I stop asking at %.2f", round.Ambiguity, p.Stage().Interview.Threshold),
			strings.Join(scores, "\n"),
		),
	}
}
