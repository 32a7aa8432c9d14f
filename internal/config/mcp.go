package config

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

// MCPServer is a server of the Model Context Protocol whose tools some roles get in some repositories.
type MCPServer struct {
	Name string `yaml:"name" required:"true"`
	// Command is a program and its arguments, to talk to over stdio. Otherwise URL is for streamable HTTP.
	Command []string `yaml:"command"`
	URL     string   `yaml:"url" form:"url"`
	// Env and Secrets are the program's variables, and Token goes to the URL as a bearer token.
	Env     map[string]string `yaml:"env"`
	Secrets map[string]string `yaml:"secrets"`
	Token   string            `yaml:"token"`
	// Repositories are patterns of owner/name, or of a clone's path.
	Repositories []string `yaml:"repositories" required:"true" form:"glob"`
	Roles        []string `yaml:"roles" required:"true"`
	// Tools, if set, are the only ones that are offered. Otherwise those are that the server marks as read-only.
	Tools   []string      `yaml:"tools"`
	Timeout time.Duration `yaml:"timeout" min:"1s" max:"30m"`
}

var serverName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,19}$`)

func (s MCPServer) check() error {
	switch {
	case !serverName.MatchString(s.Name):
		return errors.New("name must be a lower-case word of up to 20 letters, digits and hyphens")
	case (len(s.Command) == 0) == (s.URL == ""):
		return errors.New("give either a command or a url")
	case len(s.Command) == 1 && strings.Contains(s.Command[0], " -"):
		return errors.New("no shell reads the command, so write it as a list: [program, argument, …]")
	}
	return nil
}

// Serves reports whether a role gets the server's tools in a repository. The pattern * is for all of them.
func (s MCPServer) Serves(repository, role string) bool {
	return slices.Contains(s.Roles, role) &&
		(slices.Contains(s.Repositories, "*") || MatchesRepository(s.Repositories, repository))
}

func (o Operator) check() error {
	for i, server := range o.MCP {
		if slices.ContainsFunc(o.MCP[:i], func(other MCPServer) bool { return other.Name == server.Name }) {
			return errors.New("two servers under mcp are named " + server.Name + "; give each its own name")
		}
	}
	return nil
}
