// Package role holds all that a model is told: each role's prompt and tools, and the brief with which it enters a stage.
package role

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/model"
)

var (
	//go:embed prompts/*.md languages
	files embed.FS
	//go:embed prompts/shared.txt
	shared string
	//go:embed prompts/guided.txt
	guided string
	// Judge is the prompt of the model that decides about a command.
	//
	//go:embed prompts/judge.txt
	Judge string
)

// Role is a file under prompts: settings between two lines of dashes, then the prompt.
type Role struct {
	// Model is the operator's name for the kind of model that plays it.
	Model string   `yaml:"model"`
	Tools []string `yaml:"tools"`
	// Blind works on the base, without sight of the change.
	Blind bool `yaml:"blind"`

	prompt string
}

// Load reads a role.
func Load(name string) (Role, error) {
	path := "prompts/" + name + ".md"
	data, _ := files.ReadFile(path)
	settings, prompt, found := strings.Cut(strings.TrimPrefix(string(data), "---\n"), "\n---\n")
	if !found {
		return Role{}, fmt.Errorf("there is no role %q", name)
	}
	var role Role
	err := config.Decode(path, []byte(settings), &role)
	role.prompt = prompt
	return role, err
}

// Prompt is the system prompt for a model.
func (r Role) Prompt(profile model.Profile) string {
	prompt := r.prompt + "\n" + shared
	if profile.Prompt == "guided" {
		prompt += "\n" + guided
	}
	return strings.TrimSpace(prompt)
}

// ToolsFor names the working tools for a model.
func (r Role) ToolsFor(profile model.Profile) []string {
	return slices.DeleteFunc(slices.Clone(r.Tools), func(name string) bool { return name == "edit_file" && profile.Edit == "replace" })
}

// Runs reports whether the role runs commands, and so needs the repository's dependencies.
func (r Role) Runs() bool { return slices.Contains(r.Tools, "run_command") }
