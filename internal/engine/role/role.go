// Package role holds all that a model is told: each role's prompt and tools, and the brief with which it enters a
// stage.
package role

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/tool"
)

var (
	//go:embed prompts/*.md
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

// Role is one as a model plays it.
type Role struct{ loop.Role }

// Names lists Huginn's own roles.
func Names() (names []string) {
	entries, _ := files.ReadDir("prompts") // the folder is there
	for _, entry := range entries {
		name, isRole := strings.CutSuffix(entry.Name(), ".md")
		if isRole {
			names = append(names, name)
		}
	}
	return names
}

// Load gives one of a loop's own roles, or else one of Huginn's.
func Load(name string, own map[string]loop.Role) (Role, error) {
	role, found := own[name]
	if found {
		return Role{role}, nil
	}
	path := "prompts/" + name + ".md"
	data, err := files.ReadFile(path)
	if err != nil {
		return Role{}, fmt.Errorf("there is no role %q", name)
	}
	role, err = Parse(path, data)
	return Role{role}, err
}

// The tools that the engine makes itself, beside the kit's.
const (
	MapTool        = tool.MapName
	DelegateTool   = "delegate"
	CompareTool    = "compare"
	DependencyTool = "add_dependency"
)

const maxPrompt = 20_000

// Parse reads a role's file: settings between two lines of dashes, then the prompt.
func Parse(file string, data []byte) (role loop.Role, err error) {
	settings, prompt, err := config.FrontMatter(file, data)
	if err != nil {
		return role, err
	}
	report, err := config.DecodeAndReport(file, settings, &role)
	if err != nil {
		return role, err
	}
	role.Prompt = strings.TrimSpace(prompt)
	if role.Prompt == "" || len(role.Prompt) > maxPrompt {
		report.At(
			"",
			"the prompt goes below the second line of ---, and may have up to %s bytes",
			text.Number(maxPrompt),
		)
	}
	if len(role.Tools) == 1 { // other programs' files have them in one line, with commas
		role.Tools = strings.FieldsFunc(role.Tools[0], func(r rune) bool { return r == ',' || r == ' ' })
	}
	known := append(tool.Names(), MapTool, DelegateTool, CompareTool, DependencyTool)
	if len(role.Tools) == 0 {
		report.At("tools", "list the role's tools, such as tools: [read_file, search, list_files]")
	}
	for _, name := range role.Tools {
		if !slices.Contains(known, name) {
			report.At("tools", "%s", text.Unknown("tool", name, known))
		}
	}
	return role, report.Err()
}

// System is the system prompt for a model.
func (r Role) System(profile model.Profile) string {
	prompt := r.Prompt + "\n\n" + shared
	if profile.Prompt == "guided" && slices.Contains(r.Tools, "read_file") { // the guide is to the file tools
		prompt += "\n" + guided
	}
	return strings.TrimSpace(prompt)
}

// TeamSystem is the system prompt of stages that share one. Each is told its role in its brief.
func TeamSystem() string {
	return "You are Huginn, and work on a repository in stages. Your stage's goal says who you are in this one.\n\n" +
		strings.TrimSpace(shared)
}

// ToolsFor names the working tools for a model. One that needs guiding gets only the plain ones.
func (r Role) ToolsFor(profile model.Profile) []string {
	return slices.DeleteFunc(slices.Clone(r.Tools), func(name string) bool {
		return name == "edit_file" && profile.Edit == "replace" ||
			profile.Prompt == "guided" && (intricate(name) || name == DelegateTool)
	})
}

func intricate(name string) bool { return name == "debug" || strings.HasPrefix(name, "lsp_") }

// Runs reports whether the role runs commands.
func (r Role) Runs() bool { return slices.Contains(r.Tools, "run_command") }

// Compares reports whether the role runs things without the change and with it.
func (r Role) Compares() bool { return slices.Contains(r.Tools, CompareTool) }

// Criticises reports whether the role judges the work of others.
func (r Role) Criticises() bool { return r.Model == "critic" }

// Builds reports whether the role's tools need the repository's dependencies.
func (r Role) Builds() bool { return r.Runs() || slices.ContainsFunc(r.Tools, intricate) }
