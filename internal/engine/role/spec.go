package role

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text"
)

// Spec writes spec.md. Its criteria are numbered, so that tests can name them.
func Spec(goal string, criteria, constraints, assumptions []string) string {
	var numbered []string
	for i, criterion := range criteria {
		numbered = append(numbered, fmt.Sprintf("%d. %s", i+1, criterion))
	}
	part := func(title, body string) string { return optional(body, "**"+title+"**\n\n"+body) }
	return join(
		"\n\n",
		goal,
		part("Acceptance criteria", strings.Join(numbered, "\n")),
		part("Constraints", bullets(constraints)),
		part("Assumptions", bullets(assumptions)),
	)
}

func bullets(items []string) string {
	return optional(strings.Join(items, ""), "- "+strings.Join(items, "\n- "))
}

// InterviewLog writes interview.md.
func InterviewLog(interview run.Interview) string {
	var parts []string
	for i, round := range interview.Rounds {
		var scores, questions, answers []string
		for _, c := range round.Components {
			scores = append(
				scores,
				fmt.Sprintf(
					"%s: goal %.2g, constraints %.2g, criteria %.2g, context %.2g",
					c.Name,
					c.Goal,
					c.Constraints,
					c.Criteria,
					c.Context,
				),
			)
		}
		for j, question := range round.Questions {
			questions = append(questions, fmt.Sprintf("%d. %s", j+1, question.Line()))
		}
		for _, answer := range round.Answers {
			who := cmp.Or(answer.Author, "A maintainer")
			who += onlyIf(!answer.Writer, ", who reported it and is no maintainer")
			answers = append(
				answers,
				who+":\n\n> "+strings.ReplaceAll(
					text.Cut(strings.TrimSpace(text.Report(answer.Text)), 2000),
					"\n",
					"\n> ",
				),
			)
		}
		parts = append(
			parts,
			fmt.Sprintf("**Round %d**, ambiguity %.2f", i+1, round.Ambiguity),
			bullets(scores),
			strings.Join(questions, "\n"),
			strings.Join(answers, "\n\n"),
		)
	}
	return join("\n\n", append(parts, interview.Over)...)
}

// Review writes a helper's review out.
func Review(review run.Review) string {
	parts := []string{review.Summary}
	for _, finding := range review.Findings {
		parts = append(parts, describe(finding))
	}
	return join("\n\n", parts...)
}

// Answer is what a loop that commits nothing has to say beside its documents and findings.
func Answer(r *run.Run) string {
	for _, visit := range slices.Backward(r.Visits) {
		made := r.Loop.Stage(visit.Stage).Produces
		switch {
		case made == "", visit.Ending != loop.Passed:
		case (made == loop.Plan || made == loop.Leads) && !r.Loop.Commits():
			return product(r, made)
		default:
			return r.Answer
		}
	}
	return r.Answer
}

// Product is what the stage under way has made, as far as that is text for people to read.
func Product(r *run.Run) string { return product(r, r.Stage().Produces) }

func product(r *run.Run, made loop.Artifact) string {
	switch {
	case made == loop.Plan, made == loop.Project:
		return Plan(*r.Work.Plan)
	case made == loop.Answer:
		return r.Answer
	case made == loop.Leads:
		return Found(*r.Leads)
	case made == loop.Change:
		return r.Summary
	case made == loop.Repro && r.Work.Red == nil:
		return r.Work.NoTest
	default:
		return r.Work.Documents[made]
	}
}
