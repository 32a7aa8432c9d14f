package console

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

func TestStagesHaveTitlesDurationsAndSuccessors(t *testing.T) {
	enter := func(stage string) scoretest.Events { return scoretest.Events{run.Entered{Stage: stage, Count: 1}} }
	asked := scoretest.Events{run.Asked{Questions: []string{"Which?"}}, run.Heard{Input: run.Input{Words: &run.Post{Text: "That."}}}}
	for name, test := range map[string]struct {
		events         []scoretest.Events
		past, upcoming string
	}{
		"before the first stage": {nil, "", "reproduce plan implement prove review"},
		"a wait does not count": {
			[]scoretest.Events{scoretest.Stage("reproduce", "", asked), enter("plan")},
			"Writing a test that fails passed 1 2; Planning current 1 0", "implement prove review",
		},
		"a repair leads back": {
			[]scoretest.Events{scoretest.Prove("broken"), enter("repair")}, "Running the proof failed 1 2; Repairing current 1 0", "prove review",
		},
		"the last stage is the last entered": {
			[]scoretest.Events{scoretest.Prove("broken"), scoretest.Stage("repair", ""), scoretest.Prove("broken"), scoretest.End(run.Unproven)},
			"Repairing passed 1 1; Running the proof failed 2 4", "",
		},
	} {
		s, row := story.New("id"), store.Row{State: run.Queued}
		for i, record := range scoretest.Records(t, test.events...) {
			record.Time = time.Unix(int64(i), 0) // each event takes a second
			must(t, s.Add(record))
		}
		var past, upcoming []string
		for _, stage := range stagesOf(row, s) {
			past = append(past, fmt.Sprintf("%s %s %d %g", stage.Title, stage.State, stage.Entries, stage.Worked))
		}
		for _, stage := range upcomingOf(row, s.Run) {
			upcoming = append(upcoming, stage.ID)
		}
		if strings.Join(past, "; ") != test.past || strings.Join(upcoming, " ") != test.upcoming {
			t.Errorf("%s: the stages are %q, and then %q", name, past, upcoming)
		}
	}
}

func TestARunIsOnlyRunningWhileAWorkerHasIt(t *testing.T) {
	r := newRig(t)
	id, err := r.Store.Journals.Start(t.Context(), run.NewID(), scoretest.Task(1), nil)
	must(t, err)
	is := func(when string, want run.State) {
		t.Helper()
		got := []run.State{get[Detail](r, "/runs/"+id).Run.State}
		for _, state := range []run.State{run.Queued, run.Running} {
			for _, row := range get[RunList](r, "/runs?state="+string(state)).Runs {
				got = append(got, state, row.State)
			}
		}
		if !slices.Equal(got, []run.State{want, want, want}) {
			t.Errorf("%s, the page, the filter and the row say %v", when, got)
		}
	}
	is("at first", run.Queued)
	r.play(id, append(scoretest.Prepared(t, "small"), run.Entered{Stage: "plan", Count: 1})...)
	is("after its worker has let go", run.Queued)
	must(t, r.Store.Leases.Drive(t.Context(), id, config.Caps{}, func(context.Context, store.Lease) error {
		is("while a worker has it", run.Running)
		return nil
	}))
	r.play(id, scoretest.End(run.GaveUp)...)
	is("with no worker to show its end on GitHub", run.Queued)
}
