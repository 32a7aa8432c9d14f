// Package page writes what Huginn shows on GitHub, from a run's record alone.
//
// Whatever a model, a repository or a person wrote goes through package markdown, so that it stays text.
package page

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// limit leaves room for a marker.
const limit = markdown.Limit - 200

// Page writes about one run.
type Page struct {
	*run.Run
	// Handle is what follows the @ in a command.
	Handle string
	// Console is the console's public address, with a slash at its end. It is empty if there is none.
	Console string
	// MissingLabel is set while the run needs a worker, and none has its label.
	MissingLabel string
}

func (p Page) command(verb string) string { return "`@" + p.Handle + " " + verb + "`" }

// commit is shown by its id, of which GitHub makes a link.
func commit(id string) string { return fmt.Sprintf("%.7s", id) }

// when is section, or empty if what it is about is.
func when(about, section string) string { return onlyIf(strings.TrimSpace(about) != "", section) }

func onlyIf(holds bool, section string) string {
	if !holds {
		return ""
	}
	return section
}

// shortened masks credentials before it cuts, since half of one has no shape by which package markdown could know it.
func shortened(s string, limit int) string { return text.Cut(credential.Mask(s), limit) }

// oneLine is shortened for a single line.
func oneLine(s string, limit int) string { return text.Line(credential.Mask(s), limit) }

func block(language, content string) string { return when(content, markdown.Block(language, content)) }

// folded hides a section behind a line of Huginn's own.
func folded(summary string, sections ...string) string {
	body := paragraphs(sections...)
	return when(body, "<details><summary>"+summary+"</summary>\n\n"+body+"\n\n</details>")
}

func paragraphs(sections ...string) string { return joined("\n\n", sections...) }

func joined(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// list writes at most so many items, each as show has it.
func list[T any](items []T, most int, show func(T) string) string {
	var lines []string
	for _, item := range items[:min(len(items), most)] {
		lines = append(lines, "- "+strings.ReplaceAll(show(item), "\n", "\n  "))
	}
	if len(items) > most {
		lines = append(lines, "- and "+text.Number(len(items)-most)+" more")
	}
	return strings.Join(lines, "\n")
}

func quoted(words string) string {
	return when(words, "> "+strings.ReplaceAll(markdown.Prose(words), "\n", "\n> "))
}

// name is the run's id, which links to its page in the console if there is one.
func (p Page) name() string {
	if p.Console == "" {
		return "`" + p.ID + "`"
	}
	return "[`" + p.ID + "`](" + p.Console + "#/runs/" + p.ID + ")"
}

// footer ends a post with what the model did not get, and with what the run has used.
func (p Page) footer(spend run.Spend) string {
	parts := []string{"Run " + p.name()}
	if spend.Steps > 0 {
		parts = append(
			parts,
			markdown.Code(p.Model),
			text.Plural(spend.Steps, "step"),
			spend.TokensText(),
		)
	}
	if spend.Cost > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", spend.Cost))
	}
	return paragraphs(p.unread(), "<sub>"+joined(" · ", parts...)+"</sub>")
}

// setback tells why a run ended as it did.
func setback(s run.Setback) string {
	question := when(s.Question, "**One question:** "+markdown.Prose(s.Question))
	return paragraphs(markdown.Inline(s.Reason), quoted(s.Words), block("text", shortened(s.Output, 4000)), question)
}

// phases is the plan's progress, with the commit of each phase that is done.
func (p Page) phases() string {
	if p.Work.Plan == nil {
		return ""
	}
	var lines []string
	for i, phase := range p.Work.Plan.Phases {
		line := "- [" + cmp.Or(onlyIf(phase.Done, "x"), " ") + "] " + markdown.Inline(phase.Title)
		for _, made := range p.Work.Commits {
			if made.Phase == i+1 {
				line += " " + commit(made.ID)
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Plan answers the command of that name.
func (p Page) Plan() string {
	plan := p.Work.Plan
	if plan == nil {
		return "There is no plan yet."
	}
	details := list(plan.Phases, len(plan.Phases), func(phase run.Phase) string {
		work := joined(" Done: ", phase.Goal, phase.Summary)
		return "**" + markdown.Inline(phase.Title) + "**: " + markdown.Inline(work)
	})
	return markdown.Fit(limit, markdown.Prose(plan.Summary), p.phases(), folded("Each phase", details))
}
