package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text/credential"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// Status tells where a run stands. Pull is its pull request, and trouble is why it has none.
func (p Page) Status(pull int, trouble string) string {
	return markdown.Fit(limit, append(p.standing(pull, trouble), p.footer(p.Spend))...)
}

// StatusComment is the comment that follows a run. It does not repeat what a notice says at length.
func (p Page) StatusComment(pull int, trouble string) string {
	sections := p.standing(pull, trouble)
	switch {
	case p.Conclusion != nil && trouble == "" && p.endsWithNotice(""):
		sections = []string{joined(" ", "**"+p.outcome()+".**", markdown.Inline(p.Conclusion.Reason))}
	case p.AwaitsAnswer():
		sections = []string{"**Waiting for an answer** to the comment below.", p.phases()}
	case p.Wait != nil && p.Wait.Approval != nil:
		sections = []string{"**Waiting for approval**, in a comment below.", p.phases()}
	}
	return markdown.Fit(limit, slices.Concat([]string{p.understood()}, sections, []string{p.footer(p.Spend)})...)
}

func (p Page) standing(pull int, trouble string) []string {
	switch {
	case trouble != "":
		return []string{"**The result could not be shown.** " + markdown.Inline(trouble), p.keptOn()}
	case p.Conclusion != nil:
		return p.ended(pull)
	case p.MissingLabel != "":
		return []string{p.noWorker(), p.phases()}
	case p.AwaitsStageApproval():
		return []string{
			"**Waiting for approval.** " + resultName(p.Stage()) + " is in a comment of its own.",
			p.phases(),
		}
	case p.AwaitsRelease():
		return []string{"**Waiting for approval** of the change. It has not been pushed.", p.phases()}
	case p.Wait != nil && p.Wait.Round != nil:
		return []string{"**Waiting for answers** to my questions."}
	case p.Wait != nil && p.Wait.Approval != nil:
		return p.approvalRequest(*p.Wait.Approval)
	case p.Wait != nil:
		return []string{
			"**I need an answer to go on.**",
			list(p.Wait.Questions, len(p.Wait.Questions), markdown.Prose),
			"Reply in a comment, if you have write access" + onlyIf(p.Task.Pull == nil, " or opened this issue") + ".",
		}
	}
	return []string{"**" + p.Doing() + "…** " + p.command("stop") + " ends the run.", p.phases()}
}

func (p Page) noWorker() string {
	return "**Waiting for a worker** with the label " + markdown.Code(p.MissingLabel) + ". None is running, and " +
		"Huginn's operator has to start one. " + p.command("stop") + " ends the run."
}

// Doing says in a few words what the run is at.
func (p Page) Doing() string {
	doing := p.Stage().Title
	if p.Entry == nil && len(p.Visits) > 0 {
		doing = p.Loop.Stage(p.Visits[len(p.Visits)-1].Stage).Title
	}
	return markdown.Inline(cmp.Or(doing, "Getting ready"))
}

// howToDecide tells writers what to say about something that is held back.
func (p Page) howToDecide(approval run.ApprovalRequest) string {
	if approval.Approvals > 1 {
		return fmt.Sprintf(
			"It needs %s from %d writers, and has it from %d. %s ends the run.",
			p.command("approve"),
			approval.Approvals,
			len(p.Wait.Approvers),
			p.command("reject"),
		)
	}
	return "A writer can say " + p.command("approve") + " or " + p.command("reject") + "."
}

func (p Page) approvalRequest(approval run.ApprovalRequest) []string {
	unpushed := when(approval.Tree, " It has not been pushed.")
	return []string{
		"**Waiting for approval.** " + markdown.Inline(approval.Reason) + unpushed,
		block("sh", approval.Command),
		p.howToDecide(approval),
		folded("The files", list(approval.Files, 200, markdown.Code)),
		folded("The diff", block("diff", approval.Diff)),
	}
}

func (p Page) ended(pull int) []string {
	end := p.Conclusion
	evidence := p.proof()
	where := ""
	if pull != 0 && pull != p.Task.Number {
		where = fmt.Sprintf("See #%d.", pull)
	}
	switch {
	case end.State == run.Done && p.Task.Kind() == loop.KindAsk:
		return []string{markdown.Prose(cmp.Or(p.Run.Answer, "I found no answer."))}
	case end.State == run.Done && p.Task.Kind() == loop.KindReview && p.Work.Review.Shortfall() != "":
		return []string{"**" + Review{p}.tally() + ".**"}
	case end.State == run.Done && p.Task.Kind() == loop.KindReview:
		return []string{"**Reviewed.** " + Review{p}.tally() + "."}
	case end.State == run.Done && p.Task.Kind() == loop.KindReproduce && p.Work.Red != nil:
		return report{p}.reproduced()
	case end.Cause == run.NotReproduced && p.Work.AlreadyFixed():
		return report{p}.alreadyFixed()
	case p.Task.Patches() && p.HasCommits():
		return []string{evidence.verdict(), evidence.failure(), history(p.Work.History), p.patch(), p.choice(),
			evidence.objections(), p.findings(), p.recipe(), folded("What ran", evidence.table())}
	case p.Task.Kind() == loop.KindVerify && p.Work.CurrentProof() != nil:
		return []string{evidence.verdict(), evidence.objections(),
			folded("What ran", evidence.failure(), evidence.table(), p.recipe(), evidence.notes(), evidence.rerun())}
	case end.State == run.Done && !p.HasCommits() && (p.Task.Continues == nil || !p.Loop.Commits()):
		return p.results()
	case end.State == run.Done:
		cause := onlyIf(p.Task.Continues == nil, history(p.Work.History))
		return []string{joined(" ", p.whatChanged(), evidence.verdict(), where), cause, quoted(p.answerTo())}
	case end.State == run.Cancelled:
		return []string{"**Stopped.** " + markdown.Inline(end.Reason), p.keptOn()}
	}
	again := p.command("retry") + " goes on from here, and takes further words."
	return []string{
		"**" + p.outcome() + ".** " + setback(end.Setback),
		onlyIf(pull == 0 && p.Work.Red != nil, history(p.Work.History)),
		joined(" ", where, again, p.featureOffer()),
		onlyIf(pull == 0, p.documents()),
	}
}

// whatChanged says what a run that is done did to the branch. A new pull request shows that by itself.
func (p Page) whatChanged() string {
	switch {
	case !p.HasCommits():
		return "I changed nothing."
	case p.Task.Continues == nil, p.Withheld != nil:
		return ""
	}
	return "Pushed " + commit(p.Work.Head) + "."
}

// outcome heads the end of a run that was not stopped.
func (p Page) outcome() string {
	end := p.Conclusion
	switch {
	case end.State == run.Done:
		return "Done"
	case p.Task.Kind() == loop.KindReview:
		return "The review did not run to its end"
	case p.Task.Kind() == loop.KindAsk:
		return "I could not answer"
	case end.Cause == run.Expired:
		return "Stopped waiting"
	case p.Withheld != nil:
		return "Not pushed"
	case end.Cause == run.Environment:
		return "Unverified: environment"
	case end.Cause == run.NotReproduced && p.Work.AlreadyFixed():
		return "Already fixed"
	case end.Cause == run.NotReproduced, end.Cause == run.GaveUp && p.Task.Kind() == loop.KindReproduce:
		return "Not reproduced"
	case end.Cause == run.Budget:
		return "Out of budget"
	case end.State == run.Partial:
		return "Not finished"
	}
	return "No change made"
}

// featureOffer follows a fix that found no bug, since its issue may never have reported one.
func (p Page) featureOffer() string {
	cause := p.Conclusion.Cause
	foundNoBug := (cause == run.GaveUp || cause == run.NotReproduced) && len(p.Work.Commits) == 0
	if p.Task.Kind() != loop.KindFix || p.Work.Harmless || p.Work.Red != nil || !foundNoBug {
		return ""
	}
	return "If this asks for a new feature, " + p.command("implement") + " builds it."
}

// answerTo is what the model said to a request on its own pull request.
func (p Page) answerTo() string {
	if p.Task.Continues == nil || p.Revision == nil {
		return ""
	}
	return p.Revision.Summary
}

func (p Page) keptOn() string {
	if !p.HasCommits() || p.Task.Patches() {
		return ""
	} else if p.Withheld != nil {
		return "The latest commits have not been pushed."
	}
	return "The work so far is on " + markdown.Code(p.Work.Branch) + "."
}

func (p Page) patch() string {
	if p.Patch == "" {
		return "I cannot push to a fork, and the patch does not fit a comment: it is too large, or is not plain text."
	}
	if credential.Find(p.Patch) != nil { // masked, it would not apply, or would break the code
		return "I cannot push to a fork, and I do not post the patch, since it shows what looks like a credential. The console has it."
	}
	const advice = "I cannot push to a fork. Save this patch, and use `git apply` on "
	return paragraphs(advice+commit(p.Work.Base)+":", markdown.Block("diff", p.Patch))
}

// Reply answers the run's review comment at a position.
func (p Page) Reply(position int) string {
	if p.Revision == nil {
		return "I did not get to this. " + markdown.Inline(p.Conclusion.Reason)
	}
	said, outcome := p.Revision.Summary, "I changed nothing."
	if position < len(p.Revision.Replies) && strings.TrimSpace(p.Revision.Replies[position]) != "" {
		said = p.Revision.Replies[position]
	}
	if p.Withheld != nil {
		outcome = "My change has not been pushed."
	} else if p.HasCommits() && p.Conclusion.State == run.Done { // the description has the details
		outcome = "Pushed " + commit(p.Work.Head) + ". **" + p.Headline().Word + ".**"
	} else if p.HasCommits() {
		outcome = "Pushed " + commit(p.Work.Head) + ". " + p.proof().verdict()
	}
	return markdown.Fit(limit, markdown.Prose(shortened(said, 4000)), outcome)
}
