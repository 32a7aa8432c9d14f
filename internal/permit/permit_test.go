package permit

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/store"
)

// rows makes a thread with one run.
func rows(loop string, state run.State) []store.Row {
	row := store.Row{ID: "r1", Loop: loop, State: state}
	if state.Over() {
		row.Ended = new(time.Now())
	}
	return []store.Row{row}
}

// after is a run on an issue that has gone through some events.
func after(t *testing.T, events ...run.Event) *run.Run {
	t.Helper()
	r := &run.Run{ID: "r1"}
	start := []run.Event{run.Started{Task: run.Task{Loop: "fix", Number: 1, Repo: run.Repo{ID: 1, Installation: 1}}}, run.Entered{Stage: "work"}}
	for i, event := range append(start, events...) {
		record, err := run.Encode(i+1, event)
		if err == nil {
			err = r.Apply(record)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return r
}

// says checks that a reason holds some words, or is empty if they are.
func says(t *testing.T, name, reason, want string) {
	t.Helper()
	if !strings.Contains(reason, want) || want == "" && reason != "" {
		t.Errorf("%s: the reason is %q, want %q", name, reason, want)
	}
}

func TestForWork(t *testing.T) {
	for name, test := range map[string]struct {
		runs       []store.Row
		loop       string
		fromReview bool
		want       Action
	}{
		"no run yet":                    {nil, "fix", false, StartRun},
		"after a run":                   {rows("fix", run.Done), "fix", false, StartRun},
		"during a run that only reads":  {rows("review", run.Running), "fix", false, StartRun},
		"during another built-in loop":  {rows("spec", run.Running), "fix", false, Instruct},
		"during the same custom loop":   {rows("audit", run.Waiting), "audit", false, Instruct},
		"a fix during a custom loop":    {rows("audit", run.Running), "fix", false, Decline},
		"a custom loop during a fix":    {rows("fix", run.Running), "audit", false, Decline},
		"a review during a run":         {rows("revise", run.Running), "fix", true, StartRun},
		"a review while that run waits": {rows("revise", run.Waiting), "fix", true, Postpone},
	} {
		action, id := ForWork(test.runs, test.loop, test.fromReview)
		if action != test.want || (id == "r1") != (action == Instruct) {
			t.Errorf("%s: got %d for %q, want %d", name, action, id, test.want)
		}
	}
}

func TestARequestNeedsAThreadToItself(t *testing.T) {
	for name, test := range map[string]struct {
		runs []store.Row
		want string
		busy bool
	}{
		"ended":            {rows("fix", run.Failed), "", false},
		"queued":           {rows("review", run.Queued), "under way", true},
		"a waiting fix":    {rows("fix", run.Waiting), "waits for a person", false},
		"a waiting review": {rows("review", run.Waiting), "", false},
	} {
		refusal, _ := errors.AsType[Refusal](checkVacant(test.runs))
		says(t, name, refusal.Reason, test.want)
		if refusal.Busy != test.busy {
			t.Errorf("%s: busy is %t", name, refusal.Busy)
		}
	}
}

func TestBlocksSchedule(t *testing.T) {
	ended := new(time.Now())
	for name, test := range map[string]struct {
		last          store.Row
		routine, want bool
	}{
		"unfinished":                      {store.Row{}, false, true},
		"a routine's open pull request":   {store.Row{Ended: ended, Pull: 2}, true, true},
		"a routine's merged pull request": {store.Row{Ended: ended, Pull: 2, Merged: true}, true, false},
		"another issue's pull request":    {store.Row{Ended: ended, Pull: 2}, false, false},
	} {
		if BlocksSchedule(test.last, test.routine) != test.want {
			t.Errorf("%s: want %t", name, test.want)
		}
	}
}

func TestALateStopSparesANewerRun(t *testing.T) {
	written := time.Now()
	for askedAfter, want := range map[time.Duration]bool{-time.Minute: true, time.Second: true, time.Minute: false} {
		r := &run.Run{Task: run.Task{At: written.Add(askedAfter)}}
		if StopApplies(written, r) != want {
			t.Errorf("for a run asked for %v after the stop, want %t", askedAfter, want)
		}
	}
}

func TestWhyNoRetry(t *testing.T) {
	failed := after(t, run.Concluded{State: run.Failed})
	for name, test := range map[string]struct {
		row  store.Row
		r    *run.Run
		want string
	}{
		"failed":       {store.Row{}, failed, ""},
		"running":      {store.Row{}, after(t), "not ended badly"},
		"done":         {store.Row{}, after(t, run.Concluded{State: run.Done}), "not ended badly"},
		"pruned":       {store.Row{Pruned: true}, failed, "has been removed"},
		"closed":       {store.Row{Closed: true}, failed, "is closed"},
		"a terminal's": {store.Row{}, &run.Run{}, "in a terminal"},
	} {
		says(t, name, WhyNoRetry(test.row, test.r), test.want)
	}
}

func TestWhyNoStep(t *testing.T) {
	ended := after(t, run.Concluded{State: run.Done})
	ended.Work.Branch = "huginn/issue-1"
	ended.Pull = 2
	own := store.Row{ID: "r1", Branch: ended.Work.Branch}
	for name, test := range map[string]struct {
		r      *run.Run
		onPull []store.Row
		want   string
	}{
		"ended":               {ended, []store.Row{own}, ""},
		"reviewed since":      {ended, []store.Row{{ID: "r2"}, own}, ""},
		"revised since":       {ended, []store.Row{{ID: "r2", Branch: own.Branch}, own}, "gone on in #2"},
		"merged":              {ended, []store.Row{{ID: "r1", Merged: true}}, "is closed"},
		"running":             {after(t), nil, "can only be run again"},
		"waiting for a stage": {after(t, run.ApprovalRequest{Stage: "work"}), nil, ""},
	} {
		says(t, name, whyNoStep(test.r, test.onPull), test.want)
	}
}

func TestDecisions(t *testing.T) {
	const wait = 3 // the request for approval is each run's third event
	files := after(t, run.ApprovalRequest{Approvals: 1, Writes: []run.Write{{Path: "a"}}})
	two := after(t, run.ApprovalRequest{Approvals: 2, Tree: "tree"})
	question := after(t, run.Asked{Questions: []string{"Which?"}})
	for name, test := range map[string]struct {
		r        *run.Run
		decision run.Decision
		want     string
	}{
		"a file":            {files, run.Decision{Wait: wait, Path: "a", Approved: true}, ""},
		"another file":      {files, run.Decision{Wait: wait, Path: "b"}, "not a file"},
		"an earlier wait":   {files, run.Decision{Wait: wait - 1}, "something else"},
		"one yes of two":    {two, run.Decision{Wait: wait, Approved: true}, "2 different writers"},
		"a no where two do": {two, run.Decision{Wait: wait}, ""},
		"a question":        {question, run.Decision{Wait: wait}, "nothing back"},
	} {
		says(t, name, Operator("The console").WhyNoDecision(store.Row{State: run.Waiting}, test.r, test.decision), test.want)
	}
	says(t, "a writer, as one of two", WhyNoWritersDecision(two, false), "")
	says(t, "a writer, too early", WhyNoWritersDecision(two, true), "written before")
	says(t, "a writer, with no run", WhyNoWritersDecision(nil, false), "Nothing here is waiting")
	says(t, "in time", whyTooLate(two, run.Decision{Wait: wait}), "")
	says(t, "after the wait", whyTooLate(after(t), run.Decision{Wait: wait}), "decided already")
	says(t, "after the end", whyTooLate(after(t, run.Concluded{State: run.Failed}), run.Decision{}), "ended already")
}
