package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

// Trial is the outcome of asking one model on one host for a tool call.
type Trial struct {
	Host, Model string
	// Window is in tokens. It is only assumed if neither the server nor the settings give one.
	Window   int
	Assumed  bool
	Identity string
	Took     time.Duration
	Err      error
}

// ErrNoCall is the error of a trial in which the server answered, but not with a tool call.
var ErrNoCall = errors.New("it answered without calling the tool")

// Try asks each model on each host, once, to call a tool and then to go on from its result.
func (c *Client) Try(ctx context.Context) (trials []Trial) {
	hosts := slices.Clone(c.hosts.peers)
	if c.hosts.fallback != nil {
		hosts = append(hosts, c.hosts.fallback)
	}
	for _, host := range hosts {
		var tried []string
		for _, role := range []string{"executor", "planner", "tester", "critic", "summary"} {
			m := c.For(ctx, role, "trial", "trial/1")
			name := cmp.Or(host.model, m.Name)
			if !slices.Contains(tried, name) {
				tried = append(tried, name)
				trials = append(trials, m.trial(ctx, host))
			}
		}
	}
	return trials
}

func (m Model) trial(ctx context.Context, host *host) Trial {
	trial := Trial{Host: host.label}
	began := time.Now()
	trial.Identity, trial.Err = m.try(ctx, host)
	trial.Took = time.Since(began)

	to := m.target(ctx, host) // some servers only know the window once they have loaded the model
	window := m.client.window(to.name, to.told)
	trial.Model = to.name
	trial.Assumed = window == 0
	trial.Window = cmp.Or(window, assumedWindow)
	if trial.Err != nil || !trial.Assumed {
		return trial
	}
	cutAt := m.measure(ctx, to, agent.Request{}, smallestWindow)
	if cutAt > 0 {
		trial.Window = cutAt
		trial.Assumed = false
		trial.Err = tooSmall(to.name, cutAt)
	}
	return trial
}

// WindowText says what was found out about the window.
func (t Trial) WindowText() string {
	if t.Assumed {
		return "its server does not tell its window, so " + text.Plural(t.Window, "token") + " are assumed until HUGINN_MODEL_CONTEXT is set"
	}
	return "its window is " + text.Plural(t.Window, "token")
}

func (m Model) try(ctx context.Context, host *host) (identity string, err error) {
	request := agent.Request{
		Messages: []agent.Message{{Role: agent.RoleUser, Text: "Call read_file on README.md."}},
		Tools: []agent.ToolSpec{
			{
				Name:        "read_file",
				Description: "Read a file.",
				Parameters:  []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`),
			},
		},
	}
	reply, err := m.attempt(ctx, host, request, form{})
	if err != nil {
		return "", err
	} else if len(reply.Calls) == 0 || reply.Calls[0].Tool != "read_file" {
		return "", ErrNoCall
	}
	request.Messages = append(request.Messages, reply)
	for _, call := range reply.Calls {
		request.Messages = append(
			request.Messages,
			agent.Message{Role: agent.RoleTool, CallID: call.ID, Text: "Hello."},
		)
	}
	_, err = m.attempt(ctx, host, request, form{})
	if err != nil {
		return "", fmt.Errorf("it called the tool, but refused its result: %w", err)
	}
	return reply.Author.Identity, nil
}

// Remedy says what to do about a trial that failed.
func (t Trial) Remedy() string {
	if errors.Is(t.Err, ErrNoCall) {
		return "Use a model that can call tools, and turn that on in its server: --jinja and a chat template with tools for llama.cpp, --enable-auto-tool-choice for vLLM."
	}
	if errors.Is(t.Err, errTooSmall) {
		return "Give it 32,000 tokens or more in its server, or choose a model with a larger window."
	}
	return "Check that the server is running, and that its URL, the model's name and the key are right."
}
