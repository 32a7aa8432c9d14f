package improve

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/check/proof"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/bench"
	"github.com/huginn-bot/huginn/internal/learn/score"
	"github.com/huginn-bot/huginn/internal/model"
)

// sixTasks has three of the tuning split, and then three that are held out.
func sixTasks() (tasks []bench.Task) {
	for i := 0; len(tasks) < 6; i++ {
		id := fmt.Sprint("task-", i)
		if HeldOut(id) == (len(tasks) >= 3) {
			tasks = append(tasks, bench.Task{ID: id})
		}
	}
	return tasks
}

// marks has a sign for each of the six: + resolved, - not, ! not yet "proven", ? ungraded, x unfinished.
type marks map[string]string

func (m marks) measure(asked map[string]int) measure {
	return func(_ context.Context, name string, _ run.Tuning, tasks []bench.Task) (results []bench.Result, _ error) {
		for _, task := range tasks {
			r := bench.Result{Prediction: bench.Prediction{ID: task.ID}, Attempt: &bench.Attempt{}, Grade: bench.Grade{Status: bench.Unresolved}}
			switch strings.ReplaceAll(m[name], " ", "")[slices.IndexFunc(sixTasks(), func(t bench.Task) bool { return t.ID == task.ID })] {
			case '+':
				r.Grade.Status = bench.Resolved
			case '!':
				r.Attempt.Verdict = proof.Proven
			case '?':
				r.Grade.Status = bench.Ungraded
			case 'x':
				r.Trouble = "The server is down."
			}
			results, asked[name] = append(results, r), asked[name]+1
		}
		return results, nil
	}
}

func TestOnlyATrulyBetterCandidateWins(t *testing.T) {
	for name, c := range map[string]struct{ baseline, candidate, want string }{
		"better on both splits":        {"+-- +--", "++- ++-", "true It resolves 2 against 1 of 3 tuning tasks, and 2 against 1 of 3 held out."},
		"a tie":                        {"+-- +--", "+-- +--", "false It is no better on the tuning split"},
		"a tie with other tasks":       {"+-- +--", "-+- +++", "false It is no better on the tuning split"},
		"only wins on the tuning":      {"+-- +--", "+++ +--", "false It is no better on the held-out split"},
		"loses one held out":           {"+-- +--", "+++ -++", "false It loses on the held-out split"},
		"a false proven in tuning":     {"+-- +--", "++! +++", "false It calls a patch proven"},
		"a false proven held out":      {"+-- +--", "+++ ++!", "false It calls a patch proven"},
		"a loss without a grade":       {"+-- +--", "+++ ?++", "false It has no grade for 1 task"},
		"tasks that cannot be graded":  {"?-- +-?", "?+- ++?", "true It resolves 1 against 0 of 2"},
		"none held out can be graded":  {"--- ???", "+++ ???", "needs tasks that can be graded"},
		"an outage under the baseline": {"+x- +x-", "++- ++-", "the baseline did not finish"},
		"an outage under it":           {"+-- +--", "++- ++x", "new did not finish"},
	} {
		measure := marks{"baseline": c.baseline, "new": c.candidate}.measure(map[string]int{})
		rulings := []Ruling{{Candidate: Candidate{Name: "new"}}}
		winner, err := try(t.Context(), measure, run.Tuning{}, rulings, sixTasks())
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(winner != nil, " ", rulings[0].Reason)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheHeldOutSplitChoosesNothing(t *testing.T) {
	asked := map[string]int{}
	measure := marks{"baseline": "--- +--", "good": "++- +++", "overfit": "+++ ---"}.measure(asked)
	rulings := []Ruling{{Candidate: Candidate{Name: "good"}}, {Candidate: Candidate{Name: "overfit"}}}
	winner, err := try(t.Context(), measure, run.Tuning{}, rulings, sixTasks())
	if err != nil || winner != nil || asked["good"] != 3 || asked["overfit"] != 6 {
		t.Fatalf("%v: %+v after %v", err, rulings, asked)
	}
}

func TestEachCandidateChangesOneThingThatTheFiguresSpeakFor(t *testing.T) {
	type endings = map[run.Cause]int
	spent := func(times int) score.Figures {
		return score.Figures{Stages: map[string]score.Stage{"plan": {OutOfSteps: 1}, "implement": {OutOfSteps: times - 1}}}
	}
	refused := score.Figures{Tools: map[string]score.Rate{"edit_file": {Count: 5, Of: 20}, "replace_text": {Count: 5, Of: 100}}}
	reverted := score.Summary{Reverted: score.Rate{Count: 1, Of: 9}}
	for _, c := range []struct {
		figures score.Figures
		now     bench.Setup
		want    string
	}{
		{spent(1), bench.Setup{}, ``},
		{spent(2), bench.Setup{Tuning: run.Tuning{Edit: "replace"}}, `{"max_steps":160,"edit":"replace"}`},
		{spent(9), bench.Setup{Tuning: run.Tuning{MaxSteps: 320}}, ``},
		{score.Figures{Endings: endings{run.Stuck: 5}}, bench.Setup{}, `{"temperature":0.3}{"prompt":"guided"}`},
		{score.Figures{Endings: endings{run.Stuck: 5}}, bench.Setup{Profile: model.Profile{API: "responses"}}, `{"prompt":"guided"}`},
		{score.Figures{Causes: map[score.Cause]int{score.ToolUse: 5}}, bench.Setup{}, `{"prompt":"guided"}`},
		{score.Figures{Endings: endings{run.Stuck: 5, run.GaveUp: 5}}, bench.Setup{Profile: model.Profile{Prompt: "guided", Temperature: new(0.0)}}, `{"prompt":"standard"}`},
		{refused, bench.Setup{}, `{"edit":"replace"}`},
		{refused, bench.Setup{Profile: model.Profile{Edit: "replace"}}, ``},
		{score.Figures{Endings: endings{run.Blocked: 5}}, bench.Setup{}, `{"no_review":true}`},
		{score.Figures{Endings: endings{run.Blocked: 5}, Summary: reverted}, bench.Setup{}, ``},
		{score.Figures{Summary: reverted}, bench.Setup{Tuning: run.Tuning{NoReview: true}}, `{}`},
	} {
		got := ""
		c.figures.Runs, c.now.Limits.MaxSteps = 20, 80
		for _, candidate := range propose(c.figures, c.now) {
			got += candidate.Tuning.String()
			read, err := run.ParseTuning(candidate.Tuning.String())
			if err != nil || read.String() != candidate.Tuning.String() {
				t.Errorf("%v was read as %v: %v", candidate.Tuning, read, err)
			}
		}
		if got != c.want {
			t.Errorf("%+v gave %s, want %s", c.figures, got, c.want)
		}
	}
	for _, written := range []string{`{"proof": {"repeat": 1}}`, `{"sandbox": {"tier": "none"}}`, `{"temperature": .nan}`, `{"edit": "sed"}`, `{"max_steps": -1}`} {
		_, err := run.ParseTuning(written)
		if err == nil {
			t.Errorf("%s was taken for a tuning", written)
		}
	}
}
