package tool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxServers = 4
	// serverLifetime ends a server in a chat that was forgotten.
	serverLifetime  = 12 * time.Hour
	maxServerOutput = 3000
	// The ports that an ordinary user may listen on.
	firstPort, lastPort = 1024, 65535
)

// backgroundTools run servers that last from one command to the next.
type backgroundTools struct{ *Kit }

func canServe(box *sandbox.Box, _ string) bool { return box.CanServe() }

func (t backgroundTools) startServer() agent.Tool {
	type arguments struct {
		Command string `json:"command"`
		Port    int    `json:"port" jsonschema:"The TCP port that it listens on."`
	}
	const description = "Start a server in the foreground of a shell of its own, and wait until it listens. " +
		"Later commands reach it at localhost:PORT, until you stop it or the chat ends. " +
		"It replaces one on the same port. It sees your edits, but can only write in its own $TMPDIR, " +
		"and reaches no other server."
	return agent.NewTool("start_server", description, func(ctx context.Context, a arguments) (agent.Result, error) {
		if a.Port < firstPort || a.Port > lastPort {
			return agent.Result{}, agent.Refuse("start_server refused: give a port from %d to %d.", firstPort, lastPort)
		}
		err := t.admit(ctx, "start_server", a.Command)
		if err != nil {
			return agent.Result{}, err
		}
		t.stop(a.Port)
		if len(t.running) == maxServers {
			return agent.Result{}, agent.Refuse("start_server refused: %d servers run. Stop one first.", maxServers)
		}
		said, err := t.start(ctx, a.Command, a.Port)
		return agent.Result{Text: said}, err
	})
}

func (t backgroundTools) start(ctx context.Context, command string, port int) (string, error) {
	server, err := t.options.Box.Serve(t.shell(command), port, serverLifetime)
	if err != nil {
		return "", err
	}
	if server.AwaitListening(ctx, t.commandTimeout()) {
		t.running = append(t.running, server)
		return fmt.Sprintf("The server listens on port %d.\n%s", port, printed(server)), nil
	}
	ending := server.Ending()
	server.Stop()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	ending = cmp.Or(ending, "it was stopped after "+t.commandTimeout().String())
	return "", agent.Refuse("The command ended (%s) before it listened on port %d.\n%s", ending, port, printed(server))
}

func (t backgroundTools) stopServer() agent.Tool {
	type arguments struct {
		Port int `json:"port"`
	}
	return newTool("stop_server", "Stop the server on a port.", func(_ context.Context, a arguments) (string, error) {
		server := t.stop(a.Port)
		if server == nil {
			return "", fmt.Errorf("no server runs on port %d", a.Port)
		}
		return "Stopped.\n" + printed(server), nil
	})
}

// stop returns nil if there is no server on the port.
func (t backgroundTools) stop(port int) *sandbox.Server {
	at := slices.IndexFunc(t.running, func(server *sandbox.Server) bool { return server.Port == port })
	if at < 0 {
		return nil
	}
	server := t.running[at]
	server.Stop()
	t.running = slices.Delete(t.running, at, at+1)
	return server
}

// news says what the servers have printed since the last command, and forgets those that have ended.
func (t backgroundTools) news() string {
	var said strings.Builder
	for _, server := range slices.Clone(t.running) {
		ending := server.Ending()
		said.WriteString(printed(server))
		if ending != "" {
			fmt.Fprintf(&said, "The server on port %d has ended (%s).\n", server.Port, ending)
			t.stop(server.Port)
		}
	}
	return said.String()
}

func printed(server *sandbox.Server) string {
	output := server.Output()
	if output == "" {
		return ""
	}
	return fmt.Sprintf("The server on port %d printed:\n%s\n", server.Port, text.Cut(output, maxServerOutput))
}
