package story_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/ui/story"
)

func TestARunWithAHelperAndAWait(t *testing.T) {
	stages := loop.Loop{Stages: []loop.Stage{{ID: "work", Title: "Working"}}}
	calls := []agent.Call{{ID: "a", Tool: "read_file", Arguments: `{"path": "a.go"}`}, {ID: "b", Tool: "search", Arguments: `{"pattern`}}
	s := story.New("id")
	for i, event := range []run.Event{
		run.Started{Task: run.Task{Loop: "fix", Request: run.Post{Author: "ann"}}},
		run.Prepared{Loop: stages},
		run.Entered{Stage: "work"},
		run.Said{Message: agent.Message{Role: agent.RoleAssistant, Calls: calls, Usage: agent.Usage{Prompt: 7}}},
		run.Said{Message: agent.Message{Role: agent.RoleTool, CallID: "b", Text: "not JSON", Refused: true}},
		run.Spawned{Key: "helpers", Children: []run.Child{{Name: "scout", Loop: stages}}},
		run.Nested{Child: "scout", Event: run.Entered{Stage: "work"}},
		run.Nested{Child: "scout", Event: run.Said{Message: agent.Message{Role: agent.RoleAssistant, Text: "here"}}},
		run.ApprovalRequest{Command: "make", Approvals: 1},
		run.Heard{Input: run.Input{Decision: &run.Decision{Wait: 9, Author: "bob"}}},
		run.Concluded{State: run.Failed},
	} {
		record, err := run.Encode(i+1, event)
		if err == nil {
			err = s.Add(record)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var got []string
	for _, m := range s.Timeline {
		got = append(got, fmt.Sprintf("%d %s|%s|%s", m.Seq, m.Tone, m.Child, m.Title))
	}
	for _, l := range s.Transcript {
		got = append(got, fmt.Sprintf("%d %s|%s|%s|%s|%d|%t", l.Seq, l.Kind, l.Child, l.Title, l.Call, l.Tokens, l.Refused))
	}
	want := []string{
		"1 plain||ann asked for fix", "3 stage||Working", "6 plain||Began scout", "7 stage|scout|Working",
		"9 person||Held back for approval", "10 person||bob rejected what was held back", "11 bad||The run ended: failed",
		"3 heading||Working||0|false", "4 call||a.go|a|7|false", "4 call|||b|0|false", "5 result|||b|0|true", "7 heading|scout|Working||0|false", "8 reply|scout|||0|false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if s.Add(run.Record{Seq: 12, Kind: "later.v9"}) == nil {
		t.Error("an event of a newer Huginn was read without an error")
	}
}
