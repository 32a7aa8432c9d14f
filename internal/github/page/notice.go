package page

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// Notice is a comment of its own for whatever needs a person, since GitHub tells nobody of an edit.
type Notice struct{ Key, Body string }

// Notices are those that the run calls for as it stands, in the order in which they are to be posted. Trouble is why
// GitHub does not show its result.
func (p Page) Notices(trouble string) []Notice {
	key := fmt.Sprintf("%s-%d", p.ID, p.Rested())
	var sections []string
	switch {
	case p.Conclusion != nil && p.endsWithNotice(trouble):
		// A reproduction has no status comment, which would say this.
		understood := onlyIf(p.Task.Kind() == loop.KindReproduce, p.understood())
		sections = append(p.standing(p.Run.Pull, trouble), understood, p.footer(p.Spend))
	case p.Wait == nil:
		return nil
	case p.AwaitsRelease():
		return p.release(key, *p.Wait.Approval)
	case p.AwaitsStageApproval():
		sections = p.stageApproval(*p.Wait.Approval)
	case p.Wait.Round != nil:
		sections = p.questions(*p.Wait.Round)
	default:
		sections = p.standing(p.Run.Pull, "")
	}
	return []Notice{{key, p.toAsker(sections...)}}
}

// NoWorkerNotice is for a run that no worker can take, and that has no status comment to say so.
func (p Page) NoWorkerNotice() Notice { return Notice{p.ID + "-worker", p.toAsker(p.noWorker())} }

// endsWithNotice reports whether a run's end would otherwise reach nobody. A new pull request, a review, an answer and
// a reply in a thread all tell people by themselves.
func (p Page) endsWithNotice(trouble string) bool {
	end, kind := p.Conclusion, p.Task.Kind()
	pushed := p.HasCommits() && p.Withheld == nil && !p.Task.Patches()
	switch {
	case kind == loop.KindAsk, kind == loop.KindRoute, end.State == run.Cancelled:
		return false
	case end.Cause == run.Expired:
		return true
	case kind == loop.KindReproduce:
		return !p.Task.Automatic && !p.Task.Scheduled || report{p}.hasNews()
	case p.Task.Automatic, p.Task.Scheduled:
		return false
	case trouble != "":
		return true
	case kind == loop.KindReview:
		return end.State != run.Done
	case kind == loop.KindVerify:
		return p.Work.CurrentProof() == nil
	case pushed:
		return end.State != run.Done && p.Task.Continues != nil // its pull request has become a draft
	}
	return end.State != run.Done || len(p.Task.Threads) == 0 || p.Task.Patches()
}

var login = regexp.MustCompile(`^[\w-]{1,39}$`)

// mention names whoever asked for the run, or for its retry. It is empty if nobody on GitHub did.
func (p Page) mention() string {
	asker := cmp.Or(p.RetriedBy, p.Task.Request.Author)
	return onlyIf(login.MatchString(asker), "@"+asker)
}

// toAsker makes a comment that starts with that mention.
func (p Page) toAsker(sections ...string) string {
	return markdown.Fit(limit, append([]string{p.mention()}, sections...)...)
}

// Answer is the reply to a question, once its run has ended.
func (p Page) Answer() string {
	return p.toAsker(append(p.ended(0), p.understood(), p.footer(p.Spend))...)
}

// understood says what a model took the request for, so that a wrong guess shows at once.
func (p Page) understood() string {
	wish := ""
	switch p.Task.Request.ReadAs {
	case "":
		return ""
	case run.ActionAsk:
		return "_I read your comment as asking for no change to the code._"
	case run.ActionChange:
		wish = "make a change that fixes no bug"
	case run.ActionImplement:
		wish = "build a feature"
	case run.ActionReview:
		wish = "review this pull request"
	case run.ActionVerify:
		wish = "run the proof"
	case run.ActionUpdate:
		wish = "merge the base branch in"
	default:
		wish = markdown.Inline(string(p.Task.Request.ReadAs)) + " this"
	}
	if p.Task.Kind() == loop.KindRevise {
		wish = "revise this pull request"
	}
	return "_I read your comment as a request to " + wish + "._"
}
