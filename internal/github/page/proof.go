package page

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// proofReport writes the sections that tell of a run's proof.
type proofReport struct{ *run.Run }

func (p Page) proof() proofReport { return proofReport{p.Run} }

// Proof writes one that belongs to no stored run, with the command that repeats it.
func Proof(result proof.Proof, again string) string {
	p := proofReport{&run.Run{Work: run.Work{Base: result.Base, Head: result.Head, Proof: &result}}}
	verdict := "**" + result.Verdict.Words() + ".** " + markdown.Inline(result.Reason+" "+result.Next)
	rerun := "To see for yourself: " + markdown.Code(again)
	return markdown.Fit(limit, verdict, p.expectations(), p.objections(), p.failure(), p.table(), p.notes(), rerun)
}

func (p proofReport) verdict() string {
	headline := p.Headline()
	written := "**" + headline.Word + ".** " + markdown.Inline(headline.Reason)
	if headline.CutShort && p.Conclusion != nil {
		written += " " + setback(p.Conclusion.Setback)
	}
	return written
}

// expectations shows, unfolded, what old tests expected and what they expect now.
func (p proofReport) expectations() string {
	current := p.Work.CurrentProof()
	if current == nil || current.Expectations() == nil {
		return ""
	}
	changed := current.Expectations()
	return paragraphs(
		markdown.Inline(changed.Summary),
		list(changed.Items, 15, markdown.Code),
		block("diff", changed.Detail),
	)
}

func (p proofReport) failure() string {
	var tests []string
	var output string
	current := p.Work.CurrentProof()
	if current != nil {
		tests = current.Tests
		output = current.Failure
	} else if p.Work.Red != nil {
		tests = p.Work.Red.Tests
		output = p.Work.Red.Failure
	}
	if len(tests) == 0 {
		return ""
	}
	const maxNames, maxLines = 5, 24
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
	output = credential.Mask(output)
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if len(lines) > maxLines {
		output = strings.Join(lines[:maxLines], "\n") + fmt.Sprintf("\n[%d more lines]", len(lines)-maxLines)
	}
	return paragraphs(
		"Without the change, "+strings.Join(names, ", ")+" failed:",
		block("text", text.Cut(output, 2500)),
	)
}

func remark(r proof.Remark) string {
	return paragraphs(
		markdown.Inline(r.Summary),
		list(r.Items, 15, markdown.Code),
		folded("Details", block("text", r.Detail)),
	)
}

// remarks writes those of the head's proof that a filter keeps.
func (p proofReport) remarks(keep func(proof.Remark) bool) (written []string) {
	current := p.Work.CurrentProof()
	if current != nil {
		for _, r := range slices.Concat(current.Remarks, p.Work.Doubts) {
			if keep(r) && r.Kind != proof.ExpectationsKind {
				written = append(written, remark(r))
			}
		}
	}
	return written
}

// weighty remarks are shown unfolded: they block, or a reader should weigh them before merging.
func weighty(r proof.Remark) bool { return r.Blocks || r.Warns }

func (p proofReport) objections() string { return paragraphs(p.remarks(weighty)...) }

func (p proofReport) notes() string {
	notes := p.remarks(func(r proof.Remark) bool { return !weighty(r) })
	return folded(text.Plural(len(notes), "note")+" from the proof", notes...)
}

func (p proofReport) table() string {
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
		if r.Command != "" && len(r.Command) <= maxCommand &&
			!strings.Contains(r.Command, "|") { // half a command helps nobody
			what += ": " + markdown.Code(r.Command)
		}
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", what, current.At(r), result))
	}
	const legend = "The new tests are meant to fail without the change, and wherever Huginn has put in traps, " +
		"other expected values or mistakes. That shows that they really check the change."
	return paragraphs(strings.Join(rows, "\n"), onlyIf(current.Verdict == proof.Proven, legend))
}

func (p proofReport) rerun() string {
	current := p.Work.CurrentProof()
	if current == nil {
		return ""
	}
	work := p.Work
	if work.Scaffold != "" && current.Base != work.Scaffold && current.Base != work.Base {
		return fmt.Sprintf(
			"The proof's base is %.12s with the project's first commit, %.12s, merged in.",
			work.Base,
			work.Scaffold,
		)
	}
	command := current.Command(work.Harmless, work.Repeat)
	if work.BaseBranch != p.Task.Repo.DefaultBranch { // that is where the proof's settings came from
		command += fmt.Sprintf(" --settings-from %.12s", p.Trusted)
	}
	if work.Recipe != nil {
		const advice = "To see for yourself, add the settings above to a copy of `.huginn/config.yml`, and run "
		return advice + markdown.Code(command+" --settings COPY")
	}
	return "To see for yourself: " + markdown.Code(command)
}
