package page

import (
	"fmt"
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// commitLines describes the branch's commits in their order, people's among Huginn's own.
func commitLines(work run.Work) (lines []string) {
	severalPhases := work.Plan != nil && len(work.Plan.Phases) > 1
	for i := 0; i <= len(work.Commits); i++ {
		for _, c := range work.PeoplesCommits {
			if c.After == i {
				by := " (by " + markdown.Inline(c.Author) + ")"
				lines = append(lines, commit(c.ID)+" "+markdown.Inline(c.Subject)+by)
			}
		}
		if i < len(work.Commits) {
			c := work.Commits[i]
			phase := onlyIf(c.Phase > 0 && severalPhases, fmt.Sprintf(" (phase %d)", c.Phase))
			lines = append(lines, commit(c.ID)+" "+markdown.Inline(c.Subject)+phase)
		}
	}
	return lines
}

// commitList also names the phases that are not done.
func commitList(work run.Work) string {
	lines := list(commitLines(work), 30, func(line string) string { return line })
	for i := 0; work.Plan != nil && i < len(work.Plan.Phases); i++ {
		phase := work.Plan.Phases[i]
		if !phase.Done && !work.Ready() {
			lines += fmt.Sprintf("\n- Not done: phase %d, %s", i+1, markdown.Inline(phase.Title))
		}
	}
	return "**Commits**\n\n" + lines
}

// leftOut tells of the model's changes that it may not make.
func leftOut(work run.Work) string {
	var paths, proposals []string
	for _, c := range work.Commits {
		paths = append(paths, c.LeftOut...)
		proposals = append(proposals, block("diff", c.Proposal))
	}
	names := list(slices.Compact(slices.Sorted(slices.Values(paths))), 15, markdown.Code)
	const why = "The model's changes to these files were left out, since it may not change workflows, settings or " +
		"frozen tests:"
	return when(names, paragraphs(why, names, folded("What it proposed", proposals...)))
}
