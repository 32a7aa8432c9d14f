//go:build live

package model

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
)

// render puts each request of its input through a chat template, as vLLM does.
const render = `
import json, sys, time
from jinja2.sandbox import ImmutableSandboxedEnvironment

def refuse(why):
    raise ValueError(why)

env = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
env.filters["tojson"] = lambda value, **options: json.dumps(value, **options)
env.globals.update(raise_exception=refuse, strftime_now=time.strftime, bos_token="<s>", eos_token="</s>")
template = env.from_string(open(sys.argv[1]).read())
for number, line in enumerate(sys.stdin):
    request = json.loads(line)
    calls = [call["function"] for message in request["messages"] for call in message.get("tool_calls", [])]
    for call in calls:
        call["arguments"] = json.loads(call["arguments"])
    prompt = template.render(messages=request["messages"], tools=request.get("tools"), add_generation_prompt=True)
    said = [message["content"].strip() for message in request["messages"] if message["role"] == "user"]
    for part in said + [call["arguments"]["path"] for call in calls]:
        assert part in prompt, f"request {number} has lost {part[:80]!r}"
`

// Each template's file name serves as the model's name, so that its profile applies.
func TestChatTemplatesTakeALongRun(t *testing.T) {
	templates, _ := filepath.Glob(filepath.Join(os.Getenv("CHAT_TEMPLATES"), "*.jinja"))
	if len(templates) == 0 {
		t.Fatal("set CHAT_TEMPLATES to a folder of .jinja files: see docs/models.md")
	}
	for _, template := range templates {
		t.Run(filepath.Base(template), func(t *testing.T) {
			requests := longRun(t, filepath.Base(template))
			python := exec.CommandContext(t.Context(), "python3", "-c", render, template)
			python.Stdin = strings.NewReader(strings.Join(requests, "\n"))
			said, err := python.CombinedOutput()
			if err != nil {
				t.Fatalf("%v\n%s", err, said)
			}
			t.Log(len(requests), "requests")
		})
	}
}

// longRun gives the requests of a conversation with nudges, comments, parallel calls and compactions.
func longRun(t *testing.T, name string) (requests []string) {
	step := 0
	read := func(n int) string {
		return fmt.Sprintf(`{"id":"c%08d","function":{"name":"read","arguments":"{\"path\":\"file%d.go\"}"}}`, n, n)
	}
	s := routes{completions: func(body string) canned {
		requests = append(requests, body)
		if !strings.Contains(body, `"tools"`) {
			return canned{body: says("Notes.")}
		}
		step++
		switch {
		case step%9 == 0:
			return canned{body: says("Thinking aloud.")}
		case step%4 == 0:
			return canned{body: whole(`"tool_calls":[` + read(step) + "," + read(step+1000) + "]")}
		}
		return canned{body: whole(`"content":"` + strings.Repeat("So. ", 100) + `","tool_calls":[` + read(step) + "]")}
	}}.serve(t)
	type arguments struct {
		Path string `json:"path" jsonschema:"The file."`
	}
	tools := []agent.Tool{
		agent.NewTool("read", "Read a file.", func(_ context.Context, a arguments) (agent.Result, error) {
			return agent.Result{Text: strings.Repeat(a.Path+" ", 100), Final: step >= 40}, nil
		}),
		agent.NewTool(
			"wait",
			"Wait.",
			func(context.Context, struct{}) (agent.Result, error) { return agent.Result{}, nil },
		),
	}
	comment := func(context.Context) ([]agent.Message, error) {
		if step%6 != 0 {
			return nil, nil
		}
		return []agent.Message{user(fmt.Sprint("A comment at step ", step))}, nil
	}
	speaker := client(t, config.Model{URL: s.url, Name: name}).For(t.Context(), "", "run", "implement/1")
	a := agent.Agent{
		Model:    speaker,
		Tools:    tools,
		Window:   4000,
		MaxSteps: 45,
		Reminder: "Call a tool.",
		Focus:    "Mind the task.",
		News:     comment,
	}
	said, err := a.Run(
		t.Context(),
		nil,
		agent.Message{Role: agent.RoleSystem, Text: "Fix bugs."},
		user("The repository."),
		user("The task."),
	)
	summed := slices.ContainsFunc(
		said,
		func(m agent.Message) bool { return m.Role == agent.RoleCompaction && m.Text != "" },
	)
	nudged := slices.ContainsFunc(said, func(m agent.Message) bool { return m.Nudge == "focus" })
	if err != nil || !summed || !nudged {
		t.Fatalf("summed up: %v, nudged: %v: %v", summed, nudged, err)
	}
	return requests
}
