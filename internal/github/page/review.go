package page

import (
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/review"
)

// Review writes a run's review, and its check.
type Review struct{ Page }

// With returns the findings that have a status, the gravest first. Nits are left out.
func (r Review) With(status review.Status) []review.Finding {
	return r.where(func(f review.Finding) bool { return f.Status == status && f.Severity != review.P3 })
}

func (r Review) nits() []review.Finding {
	return r.where(func(f review.Finding) bool { return f.Status.Stands() && f.Severity == review.P3 })
}

func (r Review) where(keep func(review.Finding) bool) []review.Finding {
	if r.Work.Review == nil {
		return nil
	}
	findings := slices.DeleteFunc(slices.Clone(r.Work.Review.Findings), func(f review.Finding) bool { return !keep(f) })
	review.Sort(findings)
	return findings
}

// Placed splits the new findings into those that get a comment on their lines, and the rest.
func (r Review) Placed(most int) (inline, rest []review.Finding) {
	for _, finding := range r.With(review.New) {
		if finding.OnDiff && len(inline) < most {
			inline = append(inline, finding)
		} else {
			rest = append(rest, finding)
		}
	}
	return inline, rest
}

func (r Review) tally() string {
	fresh, open, fixed := len(r.With(review.New)), len(r.With(review.Open)), len(r.With(review.Fixed))
	first := text.Plural(fresh, "new finding")
	if fresh == 0 {
		first = onlyIf(r.Work.Review == nil || !r.Work.Review.NothingRead, "No new findings")
	}
	found := joined(
		", ",
		first,
		onlyIf(open > 0, fmt.Sprintf("%d still open", open)),
		onlyIf(fixed > 0, fmt.Sprintf("%d fixed", fixed)),
		onlyIf(len(r.nits()) > 0, text.Plural(len(r.nits()), "nit")),
	)
	return joined(". ", r.Work.Review.Shortfall(), found)
}

// Body is the review's, with the findings that have no comment of their own.
func (r Review) Body(unplaced []review.Finding) string {
	whole := r.Work.Review
	open := list(r.With(review.Open), 30, func(f review.Finding) string { return headingAt(f) + " " + r.ways(f.ID) })
	skipped := list(whole.UnreadFirst(), 100, func(s run.Skipped) string {
		return markdown.Code(s.Path) + ": " + s.Reason
	})
	return markdown.Fit(
		limit,
		markdown.Inline(oneLine(whole.Summary, 1000)),
		when(whole.LookFirst, "**Look first:** "+markdown.Inline(whole.LookFirst)),
		joined(" ", "**"+r.tally()+".**", r.whatRan()),
		r.listed(unplaced, limit/2),
		when(open, "Still open:\n\n"+open),
		folded(text.Plural(len(r.nits()), "nit"), r.listed(r.nits(), limit/4)),
		r.unexecuted(),
		folded(text.Plural(len(whole.Skipped), "file")+" not reviewed", skipped),
		r.understood(),
		r.footer(r.Spend),
	)
}

// whatRan says how far the project's own checks got, so that their silence is not taken for a pass.
func (r Review) whatRan() string {
	found := r.CurrentInspection()
	tests := when(found.Tests, "The project's tests: "+markdown.Inline(found.Tests)+".")
	unchecked := markdown.Inline(oneLine(found.Unchecked, 400))
	conflicts := slices.ContainsFunc(found.Remarks, func(r proof.Remark) bool { return r.Kind == proof.ConflictKind })
	const unmerged = "The pull request conflicts with its base, so it was run as it stands and not merged."
	return joined(" ", onlyIf(conflicts, unmerged), tests, when(unchecked, "The project's checks could not all be run. "+unchecked))
}

func (r Review) unexecuted() string {
	return folded("Changed lines that no test executes", list(r.CurrentInspection().Unexecuted, 50, markdown.Code))
}

// Check is the one on the reviewed commit.
func (r Review) Check() Check {
	const name = ReviewName
	end := r.Conclusion
	switch {
	case end == nil:
		return Check{name, "", "Reviewing", r.footer(run.Spend{})}
	case end.State == run.Cancelled:
		return Check{name, "cancelled", "The review was stopped", setback(end.Setback)}
	case end.State != run.Done:
		// These needed no model.
		failures := r.where(func(f review.Finding) bool { return f.Check != "" && f.Status.Stands() })
		again := r.command("review") + " starts it again."
		summary := markdown.Fit(limit, setback(end.Setback), again, r.listed(failures, limit/2))
		return Check{name, "failure", "The review did not run", summary}
	}
	check := Check{name, "success", r.tally(), r.Body(r.With(review.New))}
	unread := r.Work.Review.Shortfall() != ""
	blocking := len(r.Work.Blocking()) > 0
	// GitHub lets a neutral check pass, so that is not enough for source that went unread.
	lacksSource := unread && len(r.Work.Review.Unread()) > 0
	if (blocking || lacksSource) && r.Settings.Review.Block {
		check.Conclusion = "failure"
	} else if blocking || unread {
		check.Conclusion = "neutral"
	}
	return check
}

// ofOwnChange is the part of a pull request's description with what Huginn's own critic left open.
func (r Review) ofOwnChange() string {
	whole := r.Work.Review
	if whole == nil {
		const off = "**No self-review**: `huginn improve` has turned it off for this repository."
		return onlyIf(r.Tuning.NoReview && r.Work.NoCritic, off)
	}
	serious := r.where(func(f review.Finding) bool { return f.Status.Stands() && f.Severity != review.P3 })
	outcome := text.Plural(len(serious), "finding") + " left open."
	if len(serious) == 0 {
		outcome = joined(" ", "no findings.", markdown.Inline(oneLine(whole.Summary, 600)))
	}
	title := "**Review**"
	if len(r.Work.Commits) > 0 {
		title = "**Self-review**"
	}
	wrong := markdown.Inline(oneLine(whole.BlindTestIsWrong, 600))
	return paragraphs(
		title+" of "+commit(whole.Commit)+": "+outcome,
		when(whole.LookFirst, "**Look first:** "+markdown.Inline(whole.LookFirst)),
		when(wrong, "It holds the failing blind test to be wrong: "+wrong),
		r.listed(serious, limit/4),
		folded(text.Plural(len(r.nits()), "nit"), r.listed(r.nits(), limit/8)),
		r.unexecuted(),
	)
}
