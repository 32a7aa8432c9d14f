package page

import (
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// Notice is a comment of its own for a turn in the conversation, since an edit tells nobody.
type Notice struct{ Key, Body string }

// Notices are those that the run calls for as it stands, in the order in which they are to be posted.
func (p Page) Notices() []Notice {
	key := fmt.Sprintf("%s-%d", p.ID, p.Rested())
	switch {
	case p.Conclusion != nil && p.Conclusion.Cause == run.Expired:
		return []Notice{
			{
				key,
				fmt.Sprintf(
					"**I have stopped waiting**, since nobody answered. Nothing is lost: %s takes the run up where it stood.",
					p.command("retry"),
				),
			},
		}
	case p.AwaitsStageApproval():
		return []Notice{{key, markdown.Fit(limit, p.stageApproval(*p.Wait.Approval)...)}}
	case p.AwaitsRelease():
		return p.release(key, *p.Wait.Approval)
	case p.Wait != nil && p.Wait.Round != nil:
		return []Notice{{key, markdown.Fit(limit, p.questions(*p.Wait.Round)...)}}
	}
	return nil
}

// stageApproval puts what to do first, so that a long artifact cannot push it out.
func (p Page) stageApproval(approval run.ApprovalRequest) []string {
	stage, ask := p.Stage(), p.command("approve")+" goes on"
	if approval.Approvals > 1 {
		ask += fmt.Sprintf(" once %d writers have said it (%d so far)", approval.Approvals, len(p.Wait.Approvers))
	}
	sections := []string{
		fmt.Sprintf(
			"**The stage %s is ready for you.** %s. Anything else that you write to %s revises it, and %s ends the run.",
			markdown.Code(stage.ID),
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
		sections = append(sections, p.criteria(), p.failure())
	case stage.Produces == loop.Findings:
		sections = append(sections, p.findings())
	case stage.Role == "" && p.Work.CurrentProof() != nil:
		current := p.Work.CurrentProof()
		sections = append(
			sections,
			"**"+current.Verdict.Words()+".** "+markdown.Inline(current.Reason),
			p.expectations(),
			p.criteria(),
			p.objections(),
			p.findings(),
			p.notes(),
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
