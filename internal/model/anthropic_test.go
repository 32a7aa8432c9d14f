package model

import (
	"math"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

var claudeStream = "data: " + strings.Join([]string{
	`{"type":"message_start","message":{"model":"claude-x-20260101","content":[],"usage":{"input_tokens":10000,"cache_read_input_tokens":100000,"cache_creation_input_tokens":20000,"output_tokens":1}}}`,
	`{"type":"ping"}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Let"}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":" me."}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s1"}}`,
	`{"type":"content_block_stop","index":0}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_1","name":"read","input":{}}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"path\""}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":":\"x\"}"}}`,
	`{"type":"content_block_stop","index":1}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":1000}}`,
	`{"type":"message_stop"}`,
}, "\n\ndata: ") + "\n\n"

func claude(t *testing.T, name, reply string) (Model, *server) {
	s := routes{
		"/anthropic/v1/models/claude-x": always(`{"max_input_tokens":1000000,"max_tokens":20000}`),
		"/anthropic/v1/messages":        always(reply),
	}.serve(t)
	settings := config.Model{
		URL:         strings.TrimSuffix(s.url, "v1") + "anthropic",
		Name:        name,
		APIKey:      "key",
		InputPrice:  10,
		OutputPrice: 50,
	}
	return client(t, settings).For(t.Context(), "", "run", "plan/1"), s
}

func TestAnthropicThinksAndCaches(t *testing.T) {
	t.Parallel()
	m, s := claude(t, "claude-x", claudeStream)
	m.Profile.Temperature = new(0.5)
	request := agent.Request{
		Messages: []agent.Message{{Role: agent.RoleSystem, Text: "Be brief."}, user("Shared."), user("Own.")},
		Tools:    tools,
	}
	reply, err := m.Reply(t.Context(), request)
	used := reply.Usage
	if err != nil || m.Profile.Window != 1_000_000 || reply.Author.Identity != "claude-x-20260101" ||
		used.Prompt != 130_000 || used.Cached != 100_000 || math.Abs(used.Cost-0.5) > 1e-9 {
		t.Fatalf("got %+v, %v", reply, err)
	}
	request.Messages = append(
		request.Messages,
		reply,
		agent.Message{Role: agent.RoleTool, CallID: "toolu_1", Text: "1"},
		user("Hurry."),
	)
	_, err = m.Reply(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	holds(
		t,
		s.last(),
		"messages key ",
		`"stream":true`,
		`"max_tokens":20000`,
		`"thinking":{"type":"adaptive"}`,
		`"input_schema":`+string(
			tools[0].Parameters,
		),
		`"text":"Hurry.","cache_control"`,
		`"text":"Be brief.","cache_control"`,
		`[{"signature":"s1","thinking":"Let me.","type":"thinking"},{"id":"toolu_1","input":{"path":"x"},"name":"read","type":"tool_use"}]`,
	)
	if strings.Count(s.last(), "cache_control") != 4 || strings.Count(s.last(), `"role"`) != 3 ||
		strings.Contains(s.last(), "temperature") {
		t.Errorf("sent %s", s.last())
	}
}

func TestAnthropicsOtherReplies(t *testing.T) {
	t.Parallel()
	start, _, _ := strings.Cut(claudeStream, `data: {"type":"message_delta"`)
	for want, body := range map[string]string{
		"Whole.":          `{"type":"message","content":[{"type":"text","text":"Whole."}],"stop_reason":"end_turn"}`,
		"limit on output": strings.NewReplacer(`"stop_reason":"tool_use"`, `"stop_reason":"max_tokens"`, `x\"}`, "").Replace(claudeStream),
		"filtered":        strings.Replace(claudeStream, `"stop_reason":"tool_use"`, `"stop_reason":"refusal"`, 1),
		"broke off":       start,
		"429 Overloaded":  start + "event: error\n" + `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}` + "\n\n",
	} {
		m, s := claude(t, "claude-haiku-4-5", body)
		reply, err := m.Reply(t.Context(), after(1))
		if err != nil {
			reply.Text = err.Error()
		}
		holds(t, reply.Text, want)
		holds(t, s.last(), `"budget_tokens":16000`)
		if reply.Calls != nil {
			t.Errorf("%s: got %+v", want, reply.Calls)
		}
	}
}
