package score_test

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/score"
	st "github.com/huginn-bot/huginn/internal/learn/score/scoretest"
	"github.com/huginn-bot/huginn/review"
)

func count(t *testing.T, records []run.Record) score.Tally {
	t.Helper()
	tally, err := score.Count(records)
	if err != nil {
		t.Fatal(err)
	}
	return tally
}

func TestAFailedRunGetsItsRealCause(t *testing.T) {
	type parts = []st.Events
	reads, blocking := st.Calls(4, "read_file", "{}", false), st.Events{run.Reviewed{Review: run.Review{Findings: []review.Finding{{Severity: review.P1}}}}}
	summary := st.Say(agent.RoleCompaction, "Notes.")
	chatter := slices.Repeat(st.Say(agent.RoleAssistant, "I would call a tool."), 4)
	halts := func(stage string, cause run.Cause, within ...st.Events) st.Events {
		return slices.Concat(st.Stage(stage, cause, within...), st.End(cause))
	}
	asks := st.Events{run.Entered{Stage: "plan"}, run.Asked{Questions: []string{"Which?"}}}
	seen := map[score.Cause]bool{}
	for name, c := range map[string]struct {
		journal parts
		want    string
	}{
		"a broken set-up":                 {parts{st.End(run.Environment)}, "environment in "},
		"a server that is down":           {parts{halts("plan", run.ModelError, reads)}, "model_server in plan"},
		"a brief that is too long":        {parts{st.Stage("plan", run.ModelError), {run.Concluded{State: run.Failed, Setback: run.Setback{Cause: run.ModelError, Reason: "The task does not fit the model's window in the stage plan."}}}}, "window in plan"},
		"steps lost to summaries":         {parts{halts("plan", run.StepLimit, reads, summary, reads, summary)}, "window in plan"},
		"steps lost to refused edits":     {parts{halts("implement", run.StepLimit, reads, reads, st.Calls(3, "edit_file", "{}", true))}, "tool_use in implement"},
		"a model that calls nothing":      {parts{halts("plan", run.Stuck, reads, chatter)}, "tool_use in plan"},
		"refusals in an earlier stage":    {parts{st.Stage("plan", "", st.Calls(5, "search", "{}", true)), halts("implement", run.StepLimit, reads)}, "lost in implement"},
		"a spent budget":                  {parts{halts("plan", run.Budget, reads)}, "budget in plan"},
		"giving up on the plan":           {parts{halts("plan", run.GaveUp)}, "gave_up in plan"},
		"giving up on the test":           {parts{halts("reproduce", run.GaveUp, reads)}, "not_reproduced in reproduce"},
		"a test that stays red":           {parts{st.Prove("not_green", "newly_failing"), st.End(run.Unproven)}, "wrong_fix in prove"},
		"steps lost on a regression":      {parts{st.Prove("newly_failing"), halts("repair", run.StepLimit, reads)}, "regression in repair"},
		"an outage during a repair":       {parts{st.Prove("newly_failing"), halts("repair", run.ModelError)}, "model_server in repair"},
		"a loosened test":                 {parts{st.Prove("loosened", "newly_skipped"), st.End(run.Unproven)}, "unsound in prove"},
		"a budget spent on a finding":     {parts{st.Prove("not_green"), st.Prove(), st.Stage("review", run.Blocked, blocking), halts("repair", run.Budget)}, "rejected in repair"},
		"candidates that do no better":    {parts{st.Stage("implement", run.Stuck, chatter), halts("candidates", run.Stuck, st.Candidates(t))}, "tool_use in implement"},
		"candidates from the start":       {parts{st.Stage("scout", ""), halts("candidates", run.Unproven, st.Candidates(t), st.Within("a", st.Prove("broken")))}, "regression in candidates"},
		"a question that expires":         {parts{asks, st.End(run.Expired)}, "unanswered in plan"},
		"nobody at the terminal":          {parts{asks, st.End(run.GaveUp)}, "unanswered in plan"},
		"a push that is refused":          {parts{st.Prove("not_green"), st.End(run.Refused)}, "outside in prove"},
		"a stop is no failure":            {parts{st.Prove("not_green"), st.End(run.Stopped)}, " in "},
		"nor is a failure that is mended": {parts{halts("plan", run.GaveUp), {run.Heard{Input: run.Input{Retry: &run.Post{}}}}, st.Prove(), st.End(run.Completed)}, " in "},
	} {
		tally := count(t, st.Records(t, c.journal...))
		seen[tally.Cause] = true
		if string(tally.Cause)+" in "+tally.Stage != c.want {
			t.Errorf("%s: got %s in %s, want %s", name, tally.Cause, tally.Stage, c.want)
		}
	}
	page, _ := os.ReadFile("../../../docs/scorecard.md")
	_, table, _ := strings.Cut(string(page), "| Diagnosis |")
	table, _, _ = strings.Cut(table, "\n\n")
	documented := map[score.Cause]bool{"": true}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)`").FindAllStringSubmatch(table, -1) {
		documented[score.Cause(row[1])] = true
	}
	if !maps.Equal(seen, documented) {
		t.Errorf("the journals gave %v, and the docs list %v", seen, documented)
	}
}

func encoded[T any](t *testing.T, value T) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestATallyCountsChildrenAndHoldsNoText(t *testing.T) {
	offered := st.Events{run.Said{Message: agent.Message{Role: agent.RoleUser, Text: "Private words."}, Tools: []run.Tool{{Name: "search"}}}}
	a := st.Within("a", st.Stage("plan", "", st.Calls(1, "search", "{}", true)))
	b := st.Within("b", st.Stage("plan", "", st.Calls(1, "read_file", "{}", false)))
	found := run.Review{Findings: []review.Finding{{Severity: review.P0, Title: "Private words."}, {Severity: review.P3}, {Severity: review.P1, Status: review.Open}}}
	got := encoded(t, count(t, st.Records(t,
		st.Stage("candidates", "", st.Candidates(t), a[:2], b, a[2:]),
		st.Prove("not_green"),
		st.Stage("repair", "", offered, st.Calls(1, "private_words", "{}", true)),
		st.Prove(),
		st.Stage("review", run.Blocked, st.Calls(1, "Private words.", "{}", true), st.Events{run.Reviewed{Review: found}}),
		st.End(run.Blocked),
	)))
	want := `"changes":true,"attempt":true,"cause":"rejected","stage":"review","stages":{"candidates":{"entries":1,"tokens":200,"cost":0.5},` +
		`"prove":{"entries":2,"failed":1,"loop_backs":1},"repair":{"entries":1,"tokens":100,"cost":0.25},"review":{"entries":1,"failed":1,"tokens":100,"cost":0.25}},` +
		`"tools":{"(no such tool)":{"count":2,"of":2},"read_file":{"count":0,"of":1},"search":{"count":1,"of":1}},` +
		`"review":{"reviews":1,"findings":2,"blocking":1,"tokens":100,"cost":0.25}}`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
