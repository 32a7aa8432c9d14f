package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
)

// scripted answers by the number of requests so far.
type scripted struct {
	answer   func(n int, request agent.Request) (agent.Message, error)
	requests []agent.Request
}

func (s *scripted) Reply(_ context.Context, request agent.Request) (agent.Message, error) {
	s.requests = append(s.requests, request)
	return s.answer(len(s.requests)-1, request)
}

func (s *scripted) last() string {
	var all strings.Builder
	for _, message := range s.requests[len(s.requests)-1].Messages {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
}

func call(tool, arguments string) agent.Message {
	return agent.Message{Role: agent.RoleAssistant, Calls: []agent.Call{{ID: "id", Tool: tool, Arguments: arguments}}}
}

func say(text string) agent.Message { return call("echo", fmt.Sprintf(`{"text": %q}`, text)) }

func playing(replies ...agent.Message) *scripted {
	return &scripted{answer: func(n int, _ agent.Request) (agent.Message, error) { return replies[min(n, len(replies)-1)], nil }}
}

// word is different for each number, in more than its digits.
func word(n int) string {
	return strings.Map(func(r rune) rune { return r - '0' + 'g' }, fmt.Sprint(n))
}

func newAgent(model agent.Model) agent.Agent {
	type arguments struct {
		Text string `json:"text"`
	}
	calls := 0
	return agent.Agent{Model: model, Reminder: "Call a tool.", Tools: []agent.Tool{
		agent.NewTool("echo", "", func(_ context.Context, a arguments) (agent.Result, error) {
			calls++
			return agent.Result{Text: fmt.Sprintf("%s at 12:00:%02d.%03d", a.Text, calls%60, calls*37%1000), Final: a.Text == "done"}, nil
		}),
	}}
}

var task = agent.Message{Role: agent.RoleUser, Text: "The task."}

func TestMistakesAreExplainedAndTheLoopGoesOn(t *testing.T) {
	model := playing(call("patch", "{}"), call("echo", `{"text": "cu`), call("echo", `{"text": 1}`), call("echo", ""), agent.Message{Text: "Hm."}, say("done"))
	_, err := newAgent(model).Run(t.Context(), nil, task)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"The tools are: echo", "not a valid JSON object", "cannot be a JSON number", `"text" is missing`, "Call a tool."} {
		if !strings.Contains(model.last(), want) {
			t.Errorf("%q is not in %s", want, model.last())
		}
	}
}

func TestNewWordsGiveAStuckModelAFreshStart(t *testing.T) {
	model := playing(say("again"))
	stuck, err := newAgent(model).Run(t.Context(), nil, task)
	first := len(model.requests)
	_, again := newAgent(model).Run(t.Context(), stuck, task)
	if !errors.Is(err, agent.ErrStuck) || !errors.Is(again, agent.ErrStuck) || len(model.requests) != 2*first {
		t.Errorf("%v after %d requests, and %v after %d", err, first, again, len(model.requests))
	}
}

func TestEveryEndlessConversationEnds(t *testing.T) {
	for want, c := range map[error]struct {
		reply    func(n int) agent.Message
		requests int
	}{
		agent.ErrStuck:      {func(n int) agent.Message { return say([]string{"install", "build"}[n%2]) }, 16},
		agent.ErrNoToolCall: {func(int) agent.Message { return agent.Message{Text: "Sure."} }, 4},
		agent.ErrStepLimit:  {func(n int) agent.Message { return say(word(n)) }, 30},
		agent.ErrTokenLimit: {func(n int) agent.Message {
			reply := say(word(n))
			reply.Usage.Prompt = 49_990
			return reply
		}, 2},
	} {
		model := &scripted{answer: func(n int, _ agent.Request) (agent.Message, error) { return c.reply(n), nil }}
		a := newAgent(model)
		a.MaxSteps = 30
		a.MaxTokens = 100_000
		a.Focus = "Mind the task."
		_, err := a.Run(t.Context(), nil, task)
		if !errors.Is(err, want) || len(model.requests) > c.requests {
			t.Errorf("want %v, got %v after %d requests", want, err, len(model.requests))
		}
		if errors.Is(want, agent.ErrStepLimit) && !regexp.MustCompile(`(?s)used 21 of 30 steps.*Mind the task`).MatchString(model.last()) {
			t.Errorf("no nudges in %s", model.last())
		}
	}
}

func TestARuleCostsNothingUntilItFiresAndThenOnlyOnce(t *testing.T) {
	model := playing(say("one"), say("skip it"), say("skip it"), say("done"))
	a := newAgent(model)
	a.Rules = []agent.Rule{{Name: "skip", Pattern: regexp.MustCompile("skip"), Reminder: "Never that."}}
	_, err := a.Run(t.Context(), nil, task)
	if err != nil || strings.Count(model.last(), "Never that.") != 1 || strings.Count(model.last(), "skip it") != 1 || len(model.requests[1].Messages) != 3 {
		t.Errorf("got %v after %s", err, model.last())
	}
}

func TestCompactionKeepsTheTaskAndOtherwiseRequestsOnlyGrow(t *testing.T) {
	for _, known := range []int{2000, 0} { // without a window, the server's overflow tells
		model := &scripted{answer: func(n int, request agent.Request) (agent.Message, error) {
			encoded, _ := json.Marshal(request.Messages)
			if len(encoded)/5 > 2000 {
				return agent.Message{}, agent.ErrOverflow
			} else if n > 60 {
				return say("done"), nil
			}
			return say(strings.Repeat(word(n)+" ", 150)), nil
		}}
		a := newAgent(model)
		a.Window, a.Summarizer = known, playing(agent.Message{Text: "My notes."})
		a.Restate = func(context.Context) (string, error) { return "The diff.", nil }
		history, err := a.Run(t.Context(), nil, task)
		if err != nil || !regexp.MustCompile(`(?s)^The task.*My notes.*The diff`).MatchString(model.last()) {
			t.Fatalf("got %v after %.300s", err, model.last())
		}
		rewrites := 0
		for i := 1; i < len(model.requests); i++ {
			before, after := model.requests[i-1].Messages, model.requests[i].Messages
			if len(after) < len(before) || !slices.EqualFunc(before, after[:len(before)], func(a, b agent.Message) bool { return a.Text == b.Text }) {
				rewrites++
			}
		}
		compactions := len(slices.DeleteFunc(history, func(m agent.Message) bool { return m.Role != agent.RoleCompaction }))
		if rewrites > compactions {
			t.Errorf("%d requests rewrote the last, with %d compactions", rewrites, compactions)
		}
	}
}

func TestAnOpenCallIsOnlyRepeatedIfItMayBe(t *testing.T) {
	for repeatable, want := range map[bool]string{true: "first at", false: "This call was interrupted"} {
		open := say("first")
		open.Calls = append(open.Calls, say("second").Calls...)
		model := playing(say("done"))
		a := newAgent(model)
		a.Repeatable = func(agent.Call) bool { return repeatable }
		_, err := a.Run(t.Context(), []agent.Message{task, open})
		if err != nil || !strings.Contains(model.last(), want) || !strings.Contains(model.last(), "second at") {
			t.Errorf("got %v after %s", err, model.last())
		}
	}
}

func TestASavedAnswerIsNotAskedForAgain(t *testing.T) {
	history := []agent.Message{{Role: agent.RoleUser, Text: "Well?"}, {Role: agent.RoleAssistant, Text: "Yes."}}
	said, err := (agent.Agent{}).Run(t.Context(), history)
	if err != nil || len(said) != len(history) { // it has no model to ask
		t.Errorf("got %v, %v", said, err)
	}
}
