package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/permit"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

// Stage is one of a run's loop.
type Stage struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// State is how its last entry ended, "current" or "upcoming".
	State   string `json:"state"`
	Entries int    `json:"entries"`
	// Worked is in seconds, for all its entries, without the time in queues and in waiting for people.
	Worked float64 `json:"worked"`
}

// stagesOf goes by each stage's last entry, so that a run which failed its proof after a repair does not end on the
// repair's tick.
func stagesOf(row store.Row, s *story.Story) (stages []Stage) {
	r := s.Run
	visits := slices.Clip(r.Visits)
	if r.Entry != nil && permit.Live(row, r) {
		visits = append(visits, loop.Visit{Stage: r.Entry.Stage, Ending: "current"})
	} else if r.Entry != nil {
		visits = append(visits, loop.Visit{Stage: r.Entry.Stage, Ending: loop.Halted})
	}
	for _, visit := range visits {
		total := s.Totals[visit.Stage]
		if visit.Ending == "current" && row.State == run.Running && !r.Resting() {
			total.Worked += max(time.Since(r.Updated), 0)
		}
		stages = slices.DeleteFunc(stages, func(earlier Stage) bool { return earlier.ID == visit.Stage })
		stages = append(stages, Stage{
			ID:      visit.Stage,
			Title:   cmp.Or(total.Title, visit.Stage),
			State:   string(visit.Ending),
			Entries: total.Entries,
			Worked:  total.Worked.Seconds(),
		})
	}
	return stages
}

func upcomingOf(row store.Row, r *run.Run) (stages []Stage) {
	if !permit.Live(row, r) {
		return nil
	}
	for _, stage := range story.Upcoming(r) {
		stages = append(stages, Stage{ID: stage.ID, Title: cmp.Or(stage.Title, stage.ID), State: "upcoming"})
	}
	return stages
}
