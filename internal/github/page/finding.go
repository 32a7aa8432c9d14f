package page

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/huginn-bot/huginn/internal/text/markdown"
	"github.com/huginn-bot/huginn/review"
)

// Inline is the comment on a finding's lines.
func (r Review) Inline(f review.Finding) string {
	ways := "<sub>Reply " + r.command("fix") + " to have this fixed, or " + r.command("dismiss") + " to drop it.</sub>"
	return markdown.Fit(limit, heading(f), markdown.Prose(f.Body), block("suggestion", f.Suggestion), evidence(f), ways)
}

// ways tells how to act on a finding that has no thread to reply in.
func (r Review) ways(id string) string {
	return "<sub>" + r.command("fix "+id) + " fixes it, and " + r.command("dismiss "+id) + " drops it.</sub>"
}

// listed writes findings that have no place on the diff, where a suggestion could not be applied. Each gets its share
// of the room, so that none is lost.
func (r Review) listed(findings []review.Finding, room int) string {
	return list(findings, len(findings), func(f review.Finding) string {
		share := room / len(findings)
		body := markdown.Prose(shortened(f.Body, share/2))
		whole := paragraphs(headingAt(f), body, block("", f.Suggestion), evidence(f), r.ways(f.ID))
		if len(whole) > share {
			return paragraphs(headingAt(f), body, r.ways(f.ID))
		}
		return whole
	})
}

func heading(f review.Finding) string {
	return "**" + string(f.Severity) + "** " + markdown.Inline(f.Title)
}

// headingAt leaves out the place of a failed check that names none.
func headingAt(f review.Finding) string {
	return heading(f) + onlyIf(f.Check == "" || f.Line > 0, " at "+markdown.Code(f.Place()))
}

var evidenceOpenings = map[review.Outcome]string{
	review.Passes: "**Reproduced.** This test passes without the change, and fails with it:",
	review.Fails:  "This test fails with the change, and also without it:",
	review.NotRun: "**Reproduced.** This test fails with the change, and cannot run without it:",
	"":            "**Reproduced.** This test fails with the change:",
}

func evidence(f review.Finding) string {
	e := f.Evidence
	if e == nil {
		return ""
	}
	failure := block("text", shortened(e.Failure, 2500))
	if f.Check != "" {
		return failure
	}
	source := folded("The test", markdown.Code(e.Path), block(strings.TrimPrefix(path.Ext(e.Path), "."), e.Test))
	return paragraphs(difference(*e), evidenceOpenings[e.AtBase], failure, when(e.Test, source))
}

// difference is only shown where the harness has seen one.
func difference(e review.Evidence) string {
	if e.Input == "" || e.AtBase != review.Passes {
		return ""
	}
	const form = "As the reviewer describes it:\n\n- Input: %s\n- Without the change: %s\n- With the change: %s"
	value := func(s string) string { return cmp.Or(when(s, markdown.Code(s)), "nothing") }
	return fmt.Sprintf(form, value(e.Input), value(e.Old), value(e.New))
}
