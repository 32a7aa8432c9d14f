package terminal

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/text"
)

// Bisection is what `huginn bisect` prints.
type Bisection struct {
	// Summary says in words what the other fields hold.
	Summary string `json:"summary"`
	Trace
	// Unexplained are further changed tests that fail, and that were not seen to pass at any earlier commit.
	Unexplained []string `json:"unexplained,omitempty"`
	// Causes is set, and Commit is not, if the changed tests began to fail at different commits.
	Causes []Trace `json:"causes,omitempty"`
}

// Trace is the result of one search.
type Trace struct {
	Tests []string `json:"tests"`
	proof.History
}

// severalCauses is the limit of a Bisection that has Causes.
const severalCauses proof.Limit = "several_causes"

// joined is the result of searches for tests that began to fail at different commits. If one merge brought all of
// those, it is the answer.
func joined(causes []Trace, unexplained []string) Bisection {
	found := Bisection{Unexplained: unexplained}
	first := causes[0]
	cameApart := slices.ContainsFunc(causes, func(cause Trace) bool {
		return cause.Commit == nil || cause.Oldest.ID != first.Oldest.ID
	})
	if cameApart {
		found.Causes = causes
		found.Limit = severalCauses
	} else {
		found.History = proof.History{Commit: first.Oldest, Oldest: first.Oldest, Before: first.Before, Depth: first.Depth}
	}
	found.Failure = first.Failure
	for _, cause := range causes {
		found.Tests = append(found.Tests, cause.Tests...)
		found.Tried += cause.Tried
		found.Skipped += cause.Skipped
	}
	return found
}

// isAnswer reports whether no other way of searching would add to it.
func (b Bisection) isAnswer() bool { return b.Commit != nil || b.Causes != nil }

func (b Bisection) summarize() string {
	if b.Causes != nil {
		summary := "The changed tests began to fail at different commits."
		for _, cause := range b.Causes {
			summary += "\n" + listTests(cause.Tests) + ": " + cause.Words(strconv.Quote)
		}
		return summary
	}
	summary := b.Words(strconv.Quote)
	if summary == "" && b.Limit == proof.FirstCommit {
		return "There is no earlier commit to try."
	}
	if b.Commit != nil && len(b.Unexplained) > 0 {
		summary += fmt.Sprintf(" That holds only for %s. Other changed tests fail at an earlier commit too: %s. "+
			"If one of those shows the bug, search again with its name.", listTests(b.Tests), listTests(b.Unexplained))
	}
	return cmp.Or(summary, "The time ran out before an earlier commit was tried.")
}

func listTests(names []string) string { return text.Line(strings.Join(names, ", "), 300) }

// Bisection prints the result of a search, its answer last.
func (p Printer) Bisection(found Bisection) {
	p.line("")
	p.indented(text.Cut(found.Failure, 2500))
	p.line("\nThe search followed %s.", listTests(found.Tests))
	p.line("The test was tried at %s, and gave no answer at %d.", text.Plural(found.Tried, "commit"), found.Skipped)
	if found.Obstacle != "" {
		p.line("At the newest commit that stopped the search, it gave this:")
		p.indented(text.Cut(found.Obstacle, 1500))
	}
	p.line("%s", found.Summary)
}
