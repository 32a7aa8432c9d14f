// Package mcp offers the tools of the operator's servers of the Model Context Protocol.
//
// A server is the operator's own program, and runs outside the sandbox. Whatever becomes of one costs only its tools.
package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	defaultTimeout = time.Minute
	// What one server may add to each request.
	maxTools       = 40
	maxDescription = 1000
	maxSchema      = 8000
	// maxName is what model servers allow.
	maxName = 64

	separator = "__"
)

// Named reports whether a tool's name is that of some server's.
func Named(tool string) bool { return strings.Contains(tool, separator) }

// Servers are one run's connections, each made when it is first needed. They are safe for concurrent use.
type Servers struct {
	Settings   []config.MCPServer
	Repository string
	// Wrap marks a server's output as data. Warn is told of a server that cannot be used.
	Wrap func(source, output string) string
	Warn func(server string, err error)

	mu sync.Mutex
	// connections holds nil for a server that has failed to start, which is not tried again.
	connections map[string]*Connection
}

// Tools gives a role its tools, from the servers that answer.
func (s *Servers) Tools(ctx context.Context, role string) (tools []agent.Tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.connections == nil {
		s.connections = map[string]*Connection{}
	}
	for _, server := range s.Settings {
		if !server.Serves(s.Repository, role) {
			continue
		}
		c, tried := s.connections[server.Name]
		if tried && c != nil && !c.alive(ctx) {
			c.Close()
			tried = false
		}
		if !tried {
			var err error
			c, err = Connect(ctx, server)
			if ctx.Err() != nil {
				return nil
			}
			s.connections[server.Name] = c
			if err != nil {
				s.Warn(server.Name, err)
			} else if len(c.offered) == 0 && len(c.unlisted) > 0 {
				s.Warn(server.Name, errors.New("it marks no tool as read-only; list the ones to offer under tools"))
			}
		}
		for i := 0; c != nil && i < len(c.offered); i++ {
			tools = append(tools, tool{c.offered[i], c, s.Wrap})
		}
	}
	return tools
}

// Close ends all connections, and the programs behind them.
func (s *Servers) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.connections {
		if c != nil {
			c.Close()
		}
	}
	s.connections = nil
}

// Connection is to one server.
type Connection struct {
	name    string
	session *sdk.ClientSession
	timeout time.Duration
	offered []offer
	// unlisted are the tools that may change something, where the operator has listed none.
	unlisted []string
}

// offer is a tool by the name that its server has for it.
type offer struct {
	name string
	spec agent.ToolSpec
}

// Connect starts or reaches a server, and lists its tools.
func Connect(ctx context.Context, server config.MCPServer) (*Connection, error) {
	c := &Connection{name: server.Name, timeout: cmp.Or(server.Timeout, defaultTimeout)}
	ctx, cancel := context.WithTimeout(
		ctx,
		max(c.timeout, 30*time.Second),
	) // a short limit on calls leaves no time to start
	defer cancel()
	var err error
	c.session, err = sdk.NewClient(&sdk.Implementation{Name: "huginn", Version: "1"}, nil).
		Connect(ctx, transport(server), nil)
	if err != nil {
		return nil, fmt.Errorf("connect: %w", err)
	}
	const maxListed = 2000
	listed := 0
	for found, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			c.Close()
			return nil, fmt.Errorf("list its tools: %w", err)
		}
		onlyReads := found.Annotations != nil && found.Annotations.ReadOnlyHint
		switch {
		case slices.Contains(server.Tools, found.Name), server.Tools == nil && onlyReads:
			c.add(found)
		case server.Tools == nil: // a fooled model would call it
			c.unlisted = append(c.unlisted, found.Name)
		}
		listed++
		if listed == maxListed || len(c.offered) == maxTools {
			break
		}
	}
	return c, nil
}

var unfit = regexp.MustCompile(`[^\w-]`)

// add passes over a tool that would make a model's server refuse the whole request.
func (c *Connection) add(found *sdk.Tool) {
	name := text.Head(c.name+separator+unfit.ReplaceAllString(found.Name, "_"), maxName)
	schema, _ := json.Marshal(found.InputSchema) // it was read from JSON
	var shape struct{ Type string }
	if json.Unmarshal(schema, &shape) == nil && shape.Type == "object" && len(schema) <= maxSchema &&
		!slices.ContainsFunc(c.offered, func(o offer) bool { return o.spec.Name == name }) {
		c.offered = append(
			c.offered,
			offer{
				found.Name,
				agent.ToolSpec{
					Name:        name,
					Description: text.Line(found.Description, maxDescription),
					Parameters:  schema,
				},
			},
		)
	}
}

// Names lists the tools, as their server does.
func (c *Connection) Names() (names []string) {
	for _, offered := range c.offered {
		names = append(names, offered.name)
	}
	return names
}

// Unlisted names the tools that are only offered once the operator lists them.
func (c *Connection) Unlisted() []string { return c.unlisted }

func (c *Connection) alive(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := c.session.ListTools(ctx, nil) // newer versions of the protocol have no ping
	return err == nil
}

// Close ends the connection.
func (c *Connection) Close() { _ = c.session.Close() }

func transport(server config.MCPServer) sdk.Transport {
	if server.URL != "" {
		// A redirect would carry the token to a host that the operator did not name.
		client := &http.Client{
			Transport:     bearer(server.Token),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		return &sdk.StreamableClientTransport{
			Endpoint:             server.URL,
			HTTPClient:           client,
			MaxRetries:           -1,
			DisableStandaloneSSE: true,
		}
	}
	command := exec.Command(
		server.Command[0],
		server.Command[1:]...) //nolint:noctx // it lives as long as the connection
	// Huginn's own variables hold its secrets.
	command.Dir = "/"
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	for _, variables := range []map[string]string{server.Env, server.Secrets} {
		for name, value := range variables {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return &sdk.CommandTransport{Command: command, TerminateDuration: 2 * time.Second}
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	if token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(request)
}

type tool struct {
	offer
	connection *Connection
	wrap       func(source, output string) string
}

func (t tool) Spec() agent.ToolSpec { return t.spec }

func (t tool) Call(ctx context.Context, arguments string) (agent.Result, error) {
	var given map[string]json.RawMessage
	if json.Unmarshal([]byte(cmp.Or(strings.TrimSpace(arguments), "{}")), &given) != nil {
		return agent.Result{}, agent.Refuse(
			"%s was not called: the arguments are not a valid JSON object.",
			t.spec.Name,
		)
	}
	c := t.connection
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	result, err := c.session.CallTool(limited, &sdk.CallToolParams{Name: t.name, Arguments: given})
	source := "the server " + c.name
	switch {
	case ctx.Err() != nil:
		return agent.Result{}, context.Cause(ctx)
	case err != nil && errors.Is(limited.Err(), context.DeadlineExceeded):
		return agent.Result{}, agent.Refuse("%s gave no answer within %v. Go on without it.", t.spec.Name, c.timeout)
	case err != nil:
		return agent.Result{}, agent.Refuse(
			"%s failed. Mend the call, or go on without it.\n%s",
			t.spec.Name,
			t.wrap(source, text.Line(err.Error(), 500)),
		)
	case result.IsError:
		return agent.Result{}, agent.Refuse("%s reported an error:\n%s", t.spec.Name, t.wrap(source, output(result)))
	default:
		return agent.Result{Text: t.wrap(source, output(result))}, nil
	}
}

// output is what a result holds as text.
func output(result *sdk.CallToolResult) string {
	var parts []string
	for _, content := range result.Content {
		switch content := content.(type) {
		case *sdk.TextContent:
			parts = append(parts, content.Text)
		case *sdk.ResourceLink:
			parts = append(parts, content.Name+": "+content.URI)
		case *sdk.EmbeddedResource:
			if content.Resource != nil {
				parts = append(parts, cmp.Or(content.Resource.Text, "[A binary resource is left out.]"))
			}
		default:
			parts = append(parts, "[An image or a sound is left out.]")
		}
	}
	structured, _ := json.Marshal(result.StructuredContent)
	if parts == nil && result.StructuredContent != nil {
		return string(structured)
	}
	return cmp.Or(strings.Join(parts, "\n"), "No output.")
}
