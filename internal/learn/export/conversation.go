package export

import (
	"slices"

	"github.com/huginn-bot/huginn/internal/engine/run"
)

// conversation is one entry into a stage, a run's own or a child's.
type conversation struct {
	*run.Entry
	stage, child string
	// good is set if its role handed in a result, and no other candidate was chosen over it.
	good bool
}

// conversations lists a journal's, in the order in which they began.
func conversations(records []run.Record) (all []conversation, readable bool) {
	r := new(run.Run)
	// A child's entry lies within those of its parents.
	parents := map[*run.Entry][]*run.Run{}
	for _, record := range records {
		event, err := r.Read(record)
		if err != nil {
			return nil, false
		}
		line := []*run.Run{r}
		for nested, ok := event.(run.Nested); ok; nested, ok = event.(run.Nested) {
			line = append(line, line[len(line)-1].Child(nested.Child))
			event = nested.Event
		}
		entered, ok := event.(run.Entered)
		if ok {
			who := line[len(line)-1]
			all = append(all, conversation{Entry: who.Entry, stage: entered.Stage, child: who.Name})
			parents[who.Entry] = line
		}
	}
	lost := losers(all)
	for i, c := range all {
		_, abandoned := c.Result.(run.Abandoned)
		all[i].good = c.Result != nil && !abandoned &&
			!slices.ContainsFunc(parents[c.Entry], func(r *run.Run) bool { return lost[r] })
	}
	return all, true
}

// losers are the candidates that were not chosen.
func losers(all []conversation) map[*run.Run]bool {
	lost := map[*run.Run]bool{}
	for _, c := range all {
		chose, _ := c.Result.(run.Chose)
		for i, candidate := range c.Children[run.Candidates] {
			lost[candidate] = i+1 != chose.Choice.Winner
		}
	}
	return lost
}
