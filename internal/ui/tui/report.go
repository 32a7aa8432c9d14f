package tui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/ui/story"
	"github.com/huginn-bot/huginn/review"
)

func planPage(r *run.Run, live bool) (p page) {
	work := r.Work
	if work.Plan == nil {
		p.prose("", faint, "There is no plan.")
	} else {
		p.heading(cmp.Or(work.Plan.Title, "Plan"))
		p.prose("", plain, work.Plan.Summary)
		for i, phase := range work.Plan.Phases {
			m := pending
			if phase.Done {
				m = passed
			} else if live && r.Phase() == i+1 {
				m = active
			}
			p.gap()
			p.prose(m.String()+" ", bold, fmt.Sprintf("%d. %s", i+1, phase.Title))
			p.prose("  ", faint, cmp.Or(phase.Summary, phase.Goal))
		}
	}
	if len(work.Criteria) > 0 {
		p.heading("Criteria")
	}
	for _, criterion := range work.Criteria {
		p.prose("· ", plain, criterion.Text)
		p.prose("  ", faint, strings.Join(criterion.Tests, ", "))
	}
	if len(work.Commits) > 0 {
		p.heading(dotted("Commits", work.Branch))
	}
	for _, commit := range work.Commits {
		p.prose(amber.paint(proof.Short(commit.ID))+" ", plain, commit.Subject)
	}
	for _, name := range slices.Sorted(maps.Keys(work.Documents)) {
		p.heading("The " + string(name))
		p.prose("", plain, work.Documents[name])
	}
	for _, post := range append(slices.Clip(r.Task.Posts), r.Task.Request) {
		if post.Text != "" {
			p.heading("From " + cmp.Or(post.Author, "the terminal"))
			p.prose("", plain, post.Text)
		}
	}
	return p
}

func proofPage(r *run.Run) (p page) {
	work := r.Work
	current := work.CurrentProof()
	switch {
	case current != nil:
		headline := r.Headline()
		m := map[run.Standing]mark{run.Success: passed, run.Neutral: needed, run.Failure: failed}[headline.Standing]
		p.row(
			m.bold().
				reversed().
				paint(" "+m.sign+" "+headline.Word+" ") +
				"  " + faint.paint(
				proof.Short(current.Base)+".."+proof.Short(current.Head),
			),
		)
		p.prose("", plain, headline.Reason)
		p.runs(*current)
		p.red(current.Tests, current.Failure)
		p.remarks("Remarks", current.Remarks)
		p.remarks("Doubts from the blind tests", work.Doubts)
	case work.Proof != nil:
		p.prose(pending.String()+" ", plain, "Not proven: the branch has moved since its last proof.")
	default:
		p.prose(pending.String()+" ", plain, "Nothing has been proven.")
	}
	if current == nil && work.Red != nil {
		p.red(work.Red.Tests, work.Red.Failure)
	}
	if work.Review != nil {
		p.review(*work.Review)
	}
	return p
}

func (p *page) runs(of proof.Proof) {
	if len(of.Runs) == 0 {
		return
	}
	p.heading("What ran")
	var what, commit, outcome int
	for _, r := range of.Runs {
		what = max(what, len(r.What))
		commit = max(commit, len(of.At(r)))
		outcome = max(outcome, len(r.Outcome))
	}
	for _, r := range of.Runs {
		took := faint.paint(fmt.Sprintf("×%d %6.1fs", r.Times, r.Took.Seconds()))
		*p = append(*p, block{rows: func(width int) []string {
			lead := pad(plain.paint(r.What), what) + "  " + pad(amber.paint(of.At(r)), commit) + "  "
			room := min(width-ansi.StringWidth(lead+took)-2, outcome)
			if room >= min(outcome, 16) && room > 0 {
				rows := beside(lead, spaces(what+commit+4), plain, wrap(r.Outcome, room))
				rows[0] = pad(rows[0], what+commit+6+room) + took
				return rows
			}
			return append([]string{lead + took}, beside("  ", "  ", plain, wrap(r.Outcome, width-2))...)
		}})
	}
}

func (p *page) red(tests []string, failure string) {
	if len(tests) > 0 {
		p.heading("Without the change")
		p.prose(failed.String()+" ", plain, strings.Join(tests, "\n"))
		p.code(2, plain, failure)
	}
}

func (p *page) remarks(title string, remarks []proof.Remark) {
	if len(remarks) > 0 {
		p.heading(title)
	}
	for _, remark := range remarks {
		lead := "· "
		if remark.Blocks {
			lead = failed.label("Blocking: ")
		} else if remark.Warns {
			lead = needed.label("Warning: ")
		}
		p.prose(lead, plain, remark.Summary)
		p.prose("  ", faint, strings.Join(remark.Items, "\n"))
		p.code(2, plain, remark.Detail)
	}
}

func (p *page) review(whole run.Review) {
	findings := slices.Clone(whole.Findings)
	review.Sort(findings)
	p.heading(
		fmt.Sprintf("Review: %s, %d blocking", text.Plural(len(findings), "finding"), len(review.Blocking(findings))),
	)
	shortfall := whole.Shortfall()
	if shortfall != "" {
		p.prose("", amber, shortfall+".")
	}
	p.prose("", plain, whole.Summary)
	for _, f := range findings {
		p.gap()
		if !f.Status.Stands() {
			p.prose("", faint, fmt.Sprintf("%s %s (%s)", f.Severity, f.Title, f.Status))
			continue
		}
		p.prose(
			map[bool]style{true: red, false: amber}[f.Severity.Blocks()].bold().paint(fmt.Sprint(f.Severity))+" ",
			bold,
			f.Title,
		)
		p.prose("   ", blue, f.Place())
		p.prose("   ", plain, f.Body)
		p.code(3, green, text.Reveal(f.Suggestion))
	}
}

// gauge adds a row with a bar that is filled to a share. Without a whole, there is no bar.
func (p *page) gauge(name, amount string, part, whole float64, s style, after string) {
	*p = append(*p, block{rows: func(width int) []string {
		row := pad(plain.paint(name), min(width/3, 48)) + padLeft(bold.paint(amount), 11) + "  "
		room := min(width-ansi.StringWidth(row)-16, 40)
		if whole > 0 && room >= 5 {
			full := int(min(max(part/whole, 0), 1)*float64(room) + 0.5)
			row += s.paint(strings.Repeat("━", full)) + faint.paint(strings.Repeat("┄", room-full)) + "  "
		}
		return []string{row + faint.paint(after)}
	}})
}

// limit adds a gauge of what has been used since the limit began to count.
func (p *page) limit(name, amount string, used, limit float64, most string) {
	s := green
	if limit <= 0 {
		most = ""
	} else {
		most = "of " + most
		if used >= 0.8*limit {
			s = red
		}
	}
	p.gauge(name, amount, used, limit, s, most)
}

func spendPage(row store.Row, s *story.Story) (p page) {
	r := s.Run
	limits, granted := r.Settings.Run, r.Granted
	if r.Seq > 0 {
		p.heading(map[bool]string{true: "Budget", false: "Budget, since it was renewed"}[granted.Spend == run.Spend{}])
		tokens, cost, worked := r.Spend.Tokens()-granted.Spend.Tokens(), r.Spend.Cost-granted.Spend.Cost, r.Worked-granted.Worked
		p.limit(
			"Tokens",
			text.Number(tokens),
			float64(tokens),
			float64(limits.MaxTokens),
			text.Number(limits.MaxTokens),
		)
		if cost > 0 {
			p.limit("Cost", dollars(cost), cost, limits.MaxCost, dollars(limits.MaxCost))
		}
		p.limit("Time at work", span(worked), worked.Seconds(), limits.MaxTime.Seconds(), span(limits.MaxTime))
	}
	shares := sharesOf(s)
	if len(shares) > 0 {
		p.heading("Tokens by stage")
		for _, share := range shares {
			part, whole := float64(share.tokens), float64(r.Spend.Tokens())
			p.gauge(share.title, text.Number(share.tokens), part, whole, violet, fmt.Sprintf("%.0f%%", 100*part/whole))
		}
	}
	p.heading(dotted("In all", row.Model))
	p.gauge("Prompt tokens", text.Number(row.Prompt), 0, 0, plain, "")
	if row.Cached > 0 && row.Prompt > 0 {
		p.gauge("From the cache", text.Number(row.Cached), 0, 0, plain, fmt.Sprintf("%d%%", 100*row.Cached/row.Prompt))
	}
	p.gauge("Completion tokens", text.Number(row.Completion), 0, 0, plain, "")
	p.gauge("Steps", text.Number(row.Steps), 0, 0, plain, "")
	p.gauge("Tool calls", text.Number(row.ToolCalls), 0, 0, plain, text.Number(row.ToolFailures)+" refused")
	p.gauge(
		"Cost",
		cmp.Or(dollars(row.Cost), "–"),
		0,
		0,
		plain,
		map[bool]string{true: "no prices are set"}[row.Cost == 0 && row.Tokens() > 0],
	)
	return p
}

type share struct {
	title  string
	tokens int
}

// sharesOf divides a run's tokens among its stages. A helper's count for the stage that began it.
func sharesOf(s *story.Story) (shares []share) {
	at, rest := -1, s.Run.Spend.Tokens()
	for i := range s.Transcript {
		line := &s.Transcript[i]
		if line.Kind == story.Heading && line.Child == "" {
			at = slices.IndexFunc(shares, func(s share) bool { return s.title == line.Title })
			if at < 0 {
				at = len(shares)
				shares = append(shares, share{title: line.Title})
			}
		} else if at >= 0 {
			shares[at].tokens += line.Tokens
			rest -= line.Tokens
		}
	}
	return slices.DeleteFunc(append(shares, share{"Other calls", rest}), func(s share) bool { return s.tokens <= 0 })
}
