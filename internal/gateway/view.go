package gateway

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/gateway/adapter"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

// statusOf says in a line where a run stands.
func statusOf(r *run.Run) notice {
	status := notice{runID: r.ID, actions: []action{stopAction}}
	var standing string
	switch state := r.State(); {
	case state.Over():
		standing = outcome(r) + "."
		status.actions = nil
	case state == run.Waiting && r.AwaitsAnswer():
		standing = "Waiting for an answer."
	case state == run.Waiting:
		standing = "Waiting for approval."
	case r.Entry == nil && len(r.Visits) > 0:
		standing = r.Loop.Stage(r.Visits[len(r.Visits)-1].Stage).Title + "…"
	default:
		standing = cmp.Or(r.Stage().Title, "Getting ready") + "…"
	}
	status.text = join(span(adapter.Bold, text.Line(standing, 200)), where(r))
	return status
}

// where links to a run's issue and its pull request.
func where(r *run.Run) adapter.Text {
	if r.Task.Number == 0 {
		return nil
	}
	link := func(label, kind string, number int) adapter.Text {
		target := fmt.Sprintf("%s/%s/%d", r.Task.Repo.URL, kind, number)
		return adapter.Text{{Text: " "}, {Style: adapter.Link, Text: fmt.Sprint(label, number), Target: target}}
	}
	links := link(r.Task.Repo.Name+"#", "issues", r.Task.Number)
	if r.Pull != 0 && r.Pull != r.Task.Number {
		links = join(links, plain(" ·"), link("pull request #", "pull", r.Pull))
	}
	return links
}

// hasHeadline reports whether the run leaves a change that its proof speaks for.
func hasHeadline(r *run.Run) bool {
	pushed := r.HasCommits() && r.Withheld == nil
	return r.Conclusion.State != run.Cancelled && (pushed || r.Task.Kind() == loop.KindVerify)
}

func outcome(r *run.Run) string {
	switch {
	case r.Conclusion.State == run.Cancelled:
		return "Stopped"
	case hasHeadline(r) && (r.Conclusion.State == run.Done || r.Headline().Standing == run.Failure):
		return r.Headline().Word
	case r.Conclusion.State == run.Done:
		return "Done"
	case r.Task.Kind() == loop.KindAsk:
		return "I could not answer"
	}
	return "Not finished"
}

// noticeOf is the new message for a run that needs a person or has ended. It reports false for any other. A run only
// counts as either once GitHub shows it so.
func noticeOf(r *run.Run) (notice, bool) {
	switch state := r.State(); {
	case state.Over():
		return notice{runID: r.ID, text: ending(r)}, true
	case state != run.Waiting:
		return notice{}, false
	case r.AwaitsAnswer():
		return notice{runID: r.ID, wait: r.Wait.Seq, text: questions(r), actions: []action{stopAction}}, true
	}
	return notice{runID: r.ID, wait: r.Wait.Seq, text: held(r), actions: []action{approveAction, rejectAction}}, true
}

func ending(r *run.Run) adapter.Text {
	end := r.Conclusion
	if end.State == run.Done && r.Task.Kind() == loop.KindAsk {
		return fromMarkdown(cmp.Or(r.Answer, "I found no answer."))
	}
	said := join(span(adapter.Bold, outcome(r)+"."), where(r))
	if hasHeadline(r) {
		said = join(said, line(r.Headline().Reason))
	}
	said = join(said, line(end.Reason), line(end.Words), line(end.Question))
	if end.State == run.Done && r.HasCommits() && r.Pull != 0 {
		said = join(said, line("Merging the pull request is up to you."))
	}
	return said
}

func questions(r *run.Run) adapter.Text {
	said := join(span(adapter.Bold, "I need an answer to go on."), where(r))
	if r.Wait.Round == nil {
		for _, question := range r.Wait.Questions {
			said = join(said, line(question))
		}
		return join(said, line("Reply to this message."))
	}
	for i, question := range r.Wait.Round.Questions {
		said = join(said, line(fmt.Sprintf("%d. %s", i+1, question.Text)))
		for j, suggestion := range question.Suggestions {
			said = join(said, line(fmt.Sprintf("    %c) %s", 'a'+j, suggestion)))
		}
	}
	return join(said, line("Reply to this, in your own words or as in `1a`. If you say `go`, I decide the rest."))
}

// held shows what waits for approval, with the longest part last.
func held(r *run.Run) adapter.Text {
	approval := r.Wait.Approval
	said := join(span(adapter.Bold, "Waiting for approval."), where(r), line(approval.Reason))
	if approval.Approvals > 1 {
		said = join(said, line(fmt.Sprintf("It needs %d different writers.", approval.Approvals)))
	}
	if approval.Tree != "" {
		said = join(said, line("Nothing of this has been pushed."))
	}
	if r.AwaitsRelease() {
		headline := r.Headline()
		said = join(said, plain("\n"), span(adapter.Bold, headline.Word+"."), plain(" "), fromMarkdown(headline.Reason))
	}
	if r.AwaitsStageApproval() {
		said = join(said, line("To have it revised, mention me and say what to change."), line(role.Product(r)))
	}
	exact := approval.Command + approval.Diff
	if credential.Mask(exact) != exact {
		said = join(said, line("What looks like a credential is shown as `[secret]`. The console shows it as it is."))
	}
	if approval.Diff == "" {
		said = join(said, span(adapter.Block, strings.Join(approval.Files, "\n")))
	}
	return join(said, span(adapter.Block, approval.Command), span(adapter.Block, approval.Diff))
}
