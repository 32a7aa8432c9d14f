package run

import (
	"maps"
	"slices"
	"testing"
)

func TestAChatFoldsTurnByTurn(t *testing.T) {
	var r Run
	var states []State
	for _, record := range stored(t, "journal-chat.jsonl") {
		must(t, r.Apply(record))
		states = append(states, r.State())
		switch r.Seq {
		case 7:
			want := map[string]bool{"a.txt": true, "b.txt": false}
			if !maps.Equal(r.Entry.Verdicts, want) || !r.Entry.Rest.Approved {
				t.Errorf("the verdicts are %v", r.Entry.Verdicts)
			}
		case 11:
			made := r.Chat.Made
			if len(made) != 1 || len(made[0].Steps[0].Files) != 1 || made[0].Steps[0].Files[0].Permissions != 0o600 {
				t.Errorf("it made %+v", made)
			}
		}
	}
	want := []State{Queued, Running, Waiting, Running, Done, Running, Done, Running}
	if !slices.Equal(slices.Compact(states), want) {
		t.Errorf("the states are %v", states)
	}
	if len(r.Chat.Made) != 0 || !slices.Equal(r.Chat.Undone, []string{"count on"}) || r.Chat.CutShort || r.Step != "chat" {
		t.Errorf("it ends with %+v", r.Chat)
	}
}

func TestOnlyAChatTakesTurns(t *testing.T) {
	r := Run{Task: Task{Loop: "fix"}, Closure: Closure{Conclusion: &Concluded{State: Done}}}
	(Heard{Input{Turn: &Turn{Words: "again"}}}).apply(&r)
	if r.Conclusion == nil {
		t.Error("a fix was taken up again")
	}
}

func TestAClearedChatKeepsItsInstructionsAndForgetsItsMessages(t *testing.T) {
	var r Run
	for _, record := range stored(t, "journal-cleared.jsonl") {
		must(t, r.Apply(record))
	}
	if r.Context.Guidance != "Use tabs." || len(r.Entry.Messages) > 0 || !slices.Equal(r.Chat.Requests, []string{"why?"}) {
		t.Errorf("it ends with %q, %v and %+v", r.Context.Guidance, r.Entry.Messages, r.Chat)
	}
	if r.Chat.Turn.Model != "large" || !slices.Equal(r.Chat.Turn.Shown, []Excerpt{{"a command", "2"}}) {
		t.Errorf("the turn is %+v", r.Chat.Turn)
	}
}
