package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/huginn-bot/huginn/agent"
)

// Trial is the outcome of asking one model on one host for a tool call.
type Trial struct {
	Host, Model string
	Window      int
	Took        time.Duration
	Err         error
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
			if host.model != "" {
				m.Name = host.model
			}
			if !slices.Contains(tried, m.Name) {
				began := time.Now()
				err := m.try(ctx, host)
				tried, trials = append(
					tried,
					m.Name,
				), append(
					trials,
					Trial{host.label, m.Name, m.Profile.Window, time.Since(began), err},
				)
			}
		}
	}
	return trials
}

func (m Model) try(ctx context.Context, host *host) error {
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
	reply, err := m.attempt(ctx, host, request)
	if err != nil {
		return err
	} else if len(reply.Calls) == 0 || reply.Calls[0].Tool != "read_file" {
		return ErrNoCall
	}
	request.Messages = append(request.Messages, reply)
	for _, call := range reply.Calls {
		request.Messages = append(
			request.Messages,
			agent.Message{Role: agent.RoleTool, CallID: call.ID, Text: "Hello."},
		)
	}
	if _, err := m.attempt(ctx, host, request); err != nil {
		return fmt.Errorf("it called the tool, but refused its result: %w", err)
	}
	return nil
}

// Remedy says what to do about a trial that failed.
func (t Trial) Remedy() string {
	if errors.Is(t.Err, ErrNoCall) {
		return "Use a model that can call tools, and turn that on in its server: --jinja and a chat template with tools for llama.cpp, --enable-auto-tool-choice for vLLM."
	}
	return "Check that the server is running, and that its URL, the model's name and the key are right."
}
