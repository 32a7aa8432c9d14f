package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/role"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// document folds one away. Its name is a plain file name.
func (p Page) document(name loop.Artifact) string {
	return folded(string(name), markdown.Prose(shortened(p.Work.Documents[name], 12_000)))
}

func (p Page) documents() string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(p.Work.Documents)) {
		if name != loop.InterviewLog {
			all = append(all, p.document(name))
		}
	}
	return paragraphs(append(all, p.document(loop.InterviewLog))...)
}

// results is what a loop that commits nothing has to show: its last document in full, and the others folded.
func (p Page) results() []string {
	var last loop.Artifact
	for _, visit := range p.Visits {
		made := p.Loop.Stage(visit.Stage).Produces
		if p.Work.Documents[made] != "" {
			last = made
		}
	}
	sections := []string{
		"**The loop " + markdown.Code(p.Loop.Name) + " is done**, and changed nothing.",
		markdown.Prose(role.Answer(p.Run)),
		markdown.Prose(p.Work.Documents[last]),
	}
	current := p.Work.CurrentProof()
	if current != nil && p.Loop.Prover() != "" {
		sections = append(sections, p.proof().verdict(), p.proof().expectations(), p.proof().objections())
	}
	if p.Loop.Producer(loop.Findings) != "" {
		sections = append(sections, p.findings())
	}
	for _, name := range slices.Sorted(maps.Keys(p.Work.Documents)) {
		if name != last {
			sections = append(sections, p.document(name))
		}
	}
	return sections
}

func codes(names []string) string {
	var coded []string
	for _, name := range names {
		coded = append(coded, markdown.Code(name))
	}
	return strings.Join(coded, ", ")
}

// criteria maps each of the spec's to its tests, and each blocking finding to the test that was added for it.
func (p Page) criteria() string {
	var lines []string
	for i, criterion := range p.Work.Criteria {
		lines = append(
			lines,
			fmt.Sprintf(
				"%d. %s\n   %s",
				i+1,
				markdown.Inline(criterion.Text),
				cmp.Or(codes(criterion.Tests), "No test."),
			),
		)
	}
	stub := onlyIf(p.Work.CaughtStub, "A test of each also failed against an implementation that was wrong on purpose.")
	regressions := list(
		p.Work.Regressions,
		20,
		func(r run.Regression) string { return markdown.Inline(r.Finding) + ": " + codes(r.Tests) },
	)
	criteria := strings.Join(lines, "\n")
	return paragraphs(
		when(criteria, paragraphs("**Acceptance criteria, and their tests**", criteria, stub)),
		when(regressions, "**Tests added for the review's findings**\n\n"+regressions),
	)
}

// choice says how the change was chosen from several.
func (p Page) choice() string {
	choice := p.Work.Choice
	if choice == nil {
		return ""
	}
	rows := []string{"| Candidate | Its own proof | Passes the tests of | Group | Lines |", "|---|---|---|---|---|"}
	for i, c := range choice.Candidates {
		passes := strings.ReplaceAll(strings.Trim(fmt.Sprint(c.Passes), "[]"), " ", ", ")
		rows = append(
			rows,
			fmt.Sprintf(
				"| %d | %s | %s | %d | %d |",
				i+1,
				markdown.Inline(c.Outcome),
				cmp.Or(passes, "none"),
				c.Group,
				c.Lines,
			),
		)
	}
	return paragraphs(
		fmt.Sprintf("**Candidate %d of %d** was chosen. %s", choice.Winner, len(choice.Candidates), choice.Reason),
		folded("The candidates", strings.Join(rows, "\n")),
	)
}
