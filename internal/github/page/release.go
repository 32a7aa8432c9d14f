package page

import (
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// release asks for approval of the withheld commits, with their proof and their whole diff.
// A diff that does not fit beside the proof follows in further comments.
func (p Page) release(key string, approval run.ApprovalRequest) []Notice {
	const maxPart = limit - 2000
	unfinished := onlyIf(
		p.Release.Ending.Cause != run.Completed,
		"The run did not finish, so its pull request would be a draft. "+setback(p.Release.Ending),
	)
	masked := credential.Mask(approval.Diff)
	hidden := onlyIf(
		masked != approval.Diff,
		"What looks like a credential is shown as `[secret]`. The console shows it as it is.",
	)
	request := markdown.Fit(
		limit,
		joined(
			" ",
			p.mention(),
			"**Please read this change before it is pushed.**",
			markdown.Inline(approval.Reason),
		),
		p.howToDecide(approval),
		p.proof().verdict(),
		unfinished,
		p.proof().expectations(),
		p.proof().objections(),
		p.proof().failure(),
		p.findings(),
		folded("What ran", p.proof().table()),
		commitList(p.Work),
		hidden,
	)

	// A reader has to see what a terminal or a browser would hide.
	diff := text.Reveal(masked)
	whole := paragraphs(request, block("diff", diff))
	if len(whole) <= limit {
		return []Notice{{key, whole}}
	}
	notices := []Notice{{key, request}}
	parts := split(diff, maxPart)
	for i, part := range parts {
		heading := fmt.Sprintf("The diff, part %d of %d:", i+1, len(parts))
		notices = append(
			notices,
			Notice{fmt.Sprintf("%s-%d", key, i+1), markdown.Fit(limit, heading, block("diff", part))},
		)
	}
	return notices
}

// split cuts a text into parts of at most so many bytes, at the ends of lines where it can.
func split(s string, most int) (parts []string) {
	for len(s) > most {
		part := text.Head(s, most)
		lineEnd := strings.LastIndexByte(part, '\n')
		if lineEnd > most/2 {
			part = part[:lineEnd+1]
		}
		parts = append(parts, part)
		s = s[len(part):]
	}
	return append(parts, s)
}
