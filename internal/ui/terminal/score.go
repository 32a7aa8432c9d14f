package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// maxRows bounds each table of a scorecard. The JSON has all rows.
const maxRows = 12

// Scorecard prints the headline, its tables, and what stands out last, where it stays in sight.
func (p Printer) Scorecard(card score.Card) {
	if card.Runs == 0 {
		p.line("No such run has ended yet.")
		return
	}
	var states []string
	for _, state := range score.Ranked(card.States, func(count int) int { return count }) {
		states = append(states, text.Number(card.States[state])+" "+string(state))
	}
	p.line("%s: %s", text.Plural(card.Runs, "run"), strings.Join(states, ", "))
	p.table("", [][]string{
		{"Proven", card.Proven.String()},
		{
			"Merged",
			card.Merged.String() + map[bool]string{true: ", and " + text.Number(card.Open) + " still open"}[card.Open > 0],
		},
		{"Reverted", card.Reverted.String()},
		{"Spent", spend(card.Tokens, card.Cost)},
		{"Per merged pull request", spend(card.TokensPerMerged, card.CostPerMerged)},
	})
	p.groups("REPOSITORY", card.Repos)
	p.groups("MODEL", card.Models)
	p.groups("LOOP", card.Loops)
	p.stages(card.Stages)
	p.refusals(card.Tools)
	p.causes(card)
	if len(card.Observations) > 0 {
		p.line("")
	}
	for _, observation := range card.Observations {
		p.line("- %s", text.Line(observation, 500))
	}
}

func spend(tokens int, cost float64) string {
	switch {
	case tokens == 0:
		return "-"
	case cost == 0:
		return text.Plural(tokens, "token")
	}
	return fmt.Sprintf("$%.2f, %s", cost, text.Plural(tokens, "token"))
}

func (p Printer) groups(kind string, groups []score.Group) {
	var rows [][]string
	for _, g := range groups {
		rows = append(
			rows,
			[]string{
				g.Name,
				text.Number(g.Runs),
				g.Proven.String(),
				g.Merged.String(),
				g.Reverted.String(),
				spend(g.TokensPerMerged, g.CostPerMerged),
			},
		)
	}
	p.table(kind+"\tRUNS\tPROVEN\tMERGED\tREVERTED\tPER MERGED", rows)
}

func (p Printer) stages(stages map[string]score.Stage) {
	var rows [][]string
	for _, id := range score.Ranked(stages, func(s score.Stage) int { return s.LoopBacks<<32 + s.Entries }) {
		s := stages[id]
		rows = append(
			rows,
			[]string{
				id,
				text.Number(s.Entries),
				text.Number(s.LoopBacks),
				text.Number(s.Halted),
				spend(s.Tokens, s.Cost),
			},
		)
	}
	p.table("STAGE\tENTRIES\tLOOP-BACKS\tHALTED\tSPENT", rows)
}

func (p Printer) refusals(tools map[string]score.Rate) {
	var rows [][]string
	for _, name := range score.Ranked(tools, func(r score.Rate) int { return r.Count }) {
		if tools[name].Count > 0 {
			rows = append(rows, []string{name, tools[name].String()})
		}
	}
	p.table("TOOL\tCALLS REFUSED", rows)
}

func (p Printer) causes(card score.Card) {
	var causes, latest [][]string
	for _, cause := range score.Ranked(card.Causes, func(count int) int { return count }) {
		causes = append(causes, []string{string(cause), text.Number(card.Causes[cause]), cause.Words()})
	}
	for _, f := range card.Latest {
		latest = append(
			latest,
			[]string{
				f.ID,
				where(store.Row{Repo: f.Repo, Number: f.Number}),
				f.Loop,
				cmp.Or(f.Stage, "-"),
				string(f.Cause),
			},
		)
	}
	p.table("CAUSE\tRUNS\tWHAT HAPPENED", causes)
	p.table("LATEST FAILURES\tWHERE\tLOOP\tSTAGE\tCAUSE", latest)
}

// table prints nothing without rows.
func (p Printer) table(heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.TrimSuffix("\n"+heading, "\n"))
	for _, row := range rows[:min(len(rows), maxRows)] {
		for i := range row {
			row[i] = text.Line(row[i], 70)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
	if len(rows) > maxRows {
		p.line("and %d more, which --json has", len(rows)-maxRows)
	}
}
