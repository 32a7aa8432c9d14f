package story

import (
	"cmp"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
)

// Total adds up a run's entries into one stage.
type Total struct {
	Title   string
	Entries int
	// Worked leaves out the time in queues and in waiting for people.
	Worked time.Duration
}

// count adds what an event has changed. The run had worked for so long before it, in a stage that may be empty.
func (s *Story) count(event run.Event, stage string, worked time.Duration) {
	if stage != "" {
		total := s.Totals[stage]
		total.Worked += s.Run.Worked - worked
		s.Totals[stage] = total
	}
	entered, isEntry := event.(run.Entered)
	if isEntry {
		total := s.Totals[entered.Stage]
		total.Title = cmp.Or(s.Run.Stage().Title, entered.Stage)
		total.Entries++
		s.Totals[entered.Stage] = total
	}
}

// Upcoming lists the stages that follow the one under way if all goes well, as far as the run knows now.
func Upcoming(r *run.Run) (stages []loop.Stage) {
	if len(r.Loop.Stages) == 0 || r.Conclusion != nil {
		return nil
	}
	progress := r.Progress()
	progress.Visits = slices.Clone(progress.Visits)
	for _, stage := range r.Loop.Stages {
		// Phases and parts that have yet to be listed will be some, while blocking findings may well be none.
		_, listed := r.Through(stage)
		if listed == 0 && (stage.Each == loop.Phases || stage.Each == loop.Parts) {
			progress.Left[stage.ID] = 1
		}
	}
	pass := func(id string) {
		progress.Visits = append(progress.Visits, loop.Visit{Stage: id, Ending: loop.Passed})
		progress.Left[id] = 0
	}
	if r.Entry != nil && !r.Searching() {
		pass(r.Entry.Stage)
	}
	for {
		next, _ := r.Loop.Next(progress)
		if next == "" || slices.ContainsFunc(stages, func(stage loop.Stage) bool { return stage.ID == next }) {
			return stages
		}
		stages = append(stages, r.Loop.Stage(next))
		pass(next)
	}
}
