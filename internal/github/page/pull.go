package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/review"
)

// Title is a new pull request's.
func (p Page) Title() string {
	title := p.Work.Title
	if plan := p.Work.Plan; plan != nil && len(plan.Phases) == 1 {
		title = cmp.Or(plan.Title, plan.Phases[0].Title)
	} else if plan != nil {
		title = cmp.Or(plan.Title, title)
	} else if p.Work.Routine { // its issue's title says nothing of the change
		title = p.Work.Commits[len(p.Work.Commits)-1].Subject
	}
	return text.Line(markdown.Plain(cmp.Or(strings.TrimSpace(title), p.Work.Branch)), 200)
}

// Pull is the body of Huginn's pull request.
func (p Page) Pull() string {
	link, summary := "Refs", cmp.Or(p.Work.NoTest, p.Work.Commits[len(p.Work.Commits)-1].Summary)
	if p.Work.Ready() && p.Work.Proof.Verdict == proof.Proven && !p.Work.Offered && !p.Work.Routine {
		link = "Fixes"
	}
	if p.Work.Plan != nil {
		summary = p.Work.Plan.Summary
	}
	return markdown.Fit(limit, p.verdict(), fmt.Sprintf("%s #%d", link, p.Work.Issue), markdown.Prose(summary), p.criteria(), p.failure(), p.objections(), p.findings(),
		p.choice(), p.table(), p.commits(), p.leftOut(), p.recipe(), p.notes(),
		p.remembered(), p.documents(), p.rerun(), p.footer(p.Work.Spend))
}

// Check is what a check run shows. Without a conclusion it is still at work.
type Check struct{ Name, Conclusion, Title, Summary string }

// ProofName is the name of the proof's check.
const ProofName = "huginn/proof"

// ProofCheck is the check on the run's head.
func (p Page) ProofCheck() Check {
	if p.Conclusion == nil {
		return Check{ProofName, "", "Running the proof", p.footer(run.Spend{})}
	}
	check := Check{Name: ProofName, Conclusion: "failure"}
	check.Title, _ = p.headline()
	switch stands := p.stands(); {
	case stands && p.Work.Proof.Verdict == proof.Proven:
		check.Conclusion = "success"
	case stands:
		check.Conclusion = "neutral"
	case p.Conclusion.State == run.Cancelled && !p.Pushed():
		check.Conclusion = "cancelled"
	}
	check.Summary = markdown.Fit(limit, p.verdict(), p.failure(), p.objections(), p.table(), p.notes(), p.rerun(), p.footer(run.Spend{}))
	return check
}

// stands reports whether nothing speaks against the change. A verify has only the proof to go by.
func (p Page) stands() bool { return p.Work.Ready() || p.Task.Loop == "verify" && p.Work.Holds() }

func (p Page) headline() (word, why string) {
	var end run.Setback
	if p.Conclusion != nil {
		end = p.Conclusion.Setback
	}
	current := p.Work.CurrentProof()
	switch {
	case p.stands():
		return current.Verdict.Words(), markdown.Inline(current.Reason)
	case current == nil:
		return "Unproven", "The run ended before the proof. " + setback(end)
	case !p.Work.Holds():
		return current.Verdict.Words(), markdown.Inline(current.Reason + " " + current.Next)
	case len(p.Work.Blocking()) > 0:
		return "Not ready", "The tests hold, but the review left " + text.Plural(len(p.Work.Blocking()), "blocking finding") + "."
	case p.Work.Reviewed || p.Work.NoCritic:
		return "Not ready", "The tests hold, but the run did not get to its end. " + setback(end)
	}
	return "Not ready", "The tests hold, but the change has not been reviewed. " + setback(end)
}

func (p Page) verdict() string {
	word, why := p.headline()
	return "**" + word + ".** " + why
}

func (p Page) failure() string {
	var tests []string
	var output string
	if current := p.Work.CurrentProof(); current != nil {
		tests, output = current.Tests, current.Failure
	} else if red := p.Work.Red; red != nil {
		tests, output = red.Tests, red.Failure
	}
	if len(tests) == 0 {
		return ""
	}
	const maxNames, maxLines = 5, 16
	var names []string
	for _, name := range tests[:min(len(tests), maxNames)] {
		names = append(names, markdown.Code(name))
	}
	if len(tests) > maxNames {
		names = append(names, fmt.Sprintf("and %d more", len(tests)-maxNames))
	}
	if p.Work.Criteria != nil { // they are listed with those
		names = []string{"the criteria's tests"}
	}
	if lines := strings.Split(strings.TrimSpace(output), "\n"); len(lines) > maxLines {
		output = strings.Join(lines[:maxLines], "\n") + fmt.Sprintf("\n[%d more lines]", len(lines)-maxLines)
	}
	return paragraphs("Without the change, "+strings.Join(names, ", ")+" failed:", block("text", text.Cut(output, 1500)))
}

func remark(r proof.Remark) string {
	return paragraphs(markdown.Inline(r.Summary), list(r.Items, 15, markdown.Code), folded("Details", block("text", r.Detail)))
}

// remarks writes those of the head's proof that a filter keeps.
func (p Page) remarks(keep func(proof.Remark) bool) (written []string) {
	if current := p.Work.CurrentProof(); current != nil {
		for _, r := range slices.Concat(current.Remarks, p.Work.Doubts) {
			if keep(r) {
				written = append(written, remark(r))
			}
		}
	}
	return written
}

// weighty remarks are shown unfolded: they block, or a reader should weigh them before merging.
func weighty(r proof.Remark) bool {
	return r.Blocks || slices.Contains([]string{"doubt", "test_setup", "expectations_changed"}, r.Kind)
}

func (p Page) objections() string { return paragraphs(p.remarks(weighty)...) }

func (p Page) notes() string {
	notes := p.remarks(func(r proof.Remark) bool { return !weighty(r) })
	return folded(text.Plural(len(notes), "note")+" from the proof", notes...)
}

func (p Page) table() string {
	current := p.Work.CurrentProof()
	if current == nil || len(current.Runs) == 0 {
		return ""
	}
	const maxCommand = 90
	rows := []string{"| What ran | At | Result |", "|---|---|---|"}
	for _, r := range current.Runs {
		result := markdown.Inline(r.Outcome)
		if r.Times > 1 {
			result += fmt.Sprintf(", in each of %d runs", r.Times)
		}
		what := markdown.Inline(r.What)
		if r.Command != "" && len(r.Command) <= maxCommand && !strings.Contains(r.Command, "|") { // half a command helps nobody
			what += ": " + markdown.Code(r.Command)
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", what, current.At(r), result))
	}
	return strings.Join(rows, "\n")
}

func (p Page) commits() string {
	lines := list(p.Work.Commits, 30, func(c run.Commit) string {
		if c.Phase > 0 {
			return fmt.Sprintf("%s %s (phase %d)", commit(c.ID), markdown.Inline(c.Subject), c.Phase)
		}
		return commit(c.ID) + " " + markdown.Inline(c.Subject)
	})
	for i := 0; p.Work.Plan != nil && i < len(p.Work.Plan.Phases); i++ {
		if phase := p.Work.Plan.Phases[i]; !phase.Done && !p.Work.Ready() {
			lines += fmt.Sprintf("\n- Not done: phase %d, %s", i+1, markdown.Inline(phase.Title))
		}
	}
	return "**Commits**\n\n" + lines
}

func (p Page) leftOut() string {
	var paths, proposals []string
	for _, c := range p.Work.Commits {
		paths, proposals = append(paths, c.LeftOut...), append(proposals, block("diff", c.Proposal))
	}
	names := list(slices.Compact(slices.Sorted(slices.Values(paths))), 15, markdown.Code)
	return when(names, paragraphs("The model's changes to these files were left out, since it may not change workflows, settings or frozen tests:", names,
		folded("What it proposed", proposals...)))
}

// findings are those that Huginn's own critic left open.
func (p Page) findings() string {
	if p.Work.Review == nil && p.Tuning.NoReview && p.Work.NoCritic {
		return "**No self-review**: `huginn improve` has turned it off for this repository."
	} else if p.Work.Review == nil {
		return ""
	}
	var serious, nits []review.Finding
	for _, finding := range p.Work.Review.Findings {
		if finding.Status.Stands() && finding.Severity == review.P3 {
			nits = append(nits, finding)
		} else if finding.Status.Stands() {
			serious = append(serious, finding)
		}
	}
	outcome := text.Plural(len(serious), "finding") + " left open."
	if len(serious) == 0 {
		outcome = joined(" ", "no findings.", markdown.Inline(text.Line(p.Work.Review.Summary, 300)))
	}
	title := "**Review**"
	if len(p.Work.Commits) > 0 {
		title = "**Self-review**"
	}
	return paragraphs(title+" of "+commit(p.Work.Review.Commit)+": "+outcome, list(serious, 20, listedFinding), folded(text.Plural(len(nits), "nit"), list(nits, 20, listedFinding)))
}

func (p Page) rerun() string {
	current := p.Work.CurrentProof()
	if current == nil {
		return ""
	}
	if work := p.Work; work.Scaffold != "" && current.Base != work.Scaffold && current.Base != work.Base {
		return fmt.Sprintf("The proof's base is %.12s with the project's first commit, %.12s, merged in.", work.Base, work.Scaffold)
	}
	flags := ""
	if p.Work.Harmless {
		flags = " --no-harm"
	} else if p.Work.Repeat > 0 {
		flags = fmt.Sprintf(" --repeat %d", p.Work.Repeat)
	}
	return fmt.Sprintf("To see for yourself: `huginn verify --base %.12s --head %.12s%s`", current.Base, current.Head, flags)
}
