package run

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/loop"
)

// Recipe is the settings that get a repository's tests running, as a model found them. It is a stored format.
type Recipe struct {
	Setup    []string          `yaml:"setup" json:"setup,omitempty"`
	Build    []string          `yaml:"build" json:"build,omitempty"`
	Env      map[string]string `yaml:"env" json:"env,omitempty"`
	Services []config.Service  `yaml:"services" json:"services,omitempty"`
	Tests    []config.Suite    `yaml:"tests" json:"tests,omitempty"`
}

// TakesRecipe reports whether a repository's own settings leave open how it is set up and tested.
func TakesRecipe(own config.Repository) bool { return len(own.Setup) == 0 && len(own.Tests) == 0 }

// AddTo gives a repository's settings with the recipe in them. Where both say something, the repository's word holds.
func (r Recipe) AddTo(own config.Repository) config.Repository {
	merged := own
	merged.Setup = r.Setup
	merged.Tests = r.Tests
	if len(own.Build) == 0 {
		merged.Build = r.Build
	}
	if len(r.Env) > 0 {
		merged.Env = maps.Clone(r.Env)
		maps.Copy(merged.Env, own.Env)
	}
	for _, service := range r.Services {
		sameName := func(other config.Service) bool { return other.Name == service.Name }
		if !slices.ContainsFunc(own.Services, sameName) {
			merged.Services = append(slices.Clip(merged.Services), service)
		}
	}
	return merged
}

// Commands lists the recipe's shell commands.
func (r Recipe) Commands() []string {
	commands := slices.Concat(r.Setup, r.Build)
	for _, service := range r.Services {
		commands = append(commands, service.Command, service.Ready)
	}
	for _, suite := range r.Tests {
		commands = append(commands, suite.Command)
	}
	return slices.DeleteFunc(commands, func(command string) bool { return command == "" })
}

// YAML writes the recipe as it would stand in .huginn/config.yml.
func (r Recipe) YAML() string {
	// The JSON has the same keys and leaves out what is empty. None of these steps can fail on strings and lists.
	data, _ := json.Marshal(r)
	var document yaml.Node
	_ = yaml.Unmarshal(data, &document)
	useBlockStyle(&document)
	var written strings.Builder
	encoder := yaml.NewEncoder(&written)
	encoder.SetIndent(2)
	_ = encoder.Encode(&document)
	_ = encoder.Close()
	return written.String()
}

func useBlockStyle(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		useBlockStyle(child)
	}
}

// EnvironmentStage names the stage that searches for a recipe. It belongs to no loop,
// and comes before the run is prepared.
const EnvironmentStage = "environment"

func environmentStage() loop.Stage {
	return loop.Stage{ID: EnvironmentStage, Title: "Getting the tests to run"}
}

// Search is where a run's search for a recipe stands.
type Search struct {
	SearchBegan
	// Tries counts the recipes that the harness has run.
	Tries int
	// Found is the recipe that it accepted.
	Found *Recipe
	// Over is set once the stage has ended.
	Over bool
}

// Searching reports whether the entry under way is into the environment stage.
func (r *Run) Searching() bool { return r.Entry != nil && r.Search != nil && len(r.Loop.Stages) == 0 }

// SearchBegan says that no test passes on the default branch. It holds all that the environment stage is told,
// and none of that comes from the task.
type SearchBegan struct {
	Obstacle Setback `json:"obstacle"`
	// Dropped is the repository's kept recipe, if that has stopped working.
	Dropped  *Recipe           `json:"dropped,omitempty"`
	Context  Context           `json:"context"`
	Settings config.Repository `json:"settings"`
	Model    string            `json:"model"`
}

func (e SearchBegan) apply(r *Run) {
	r.Search = &Search{SearchBegan: e}
	r.Settings = e.Settings
	r.Model = e.Model
}

// RecipeTried is a recipe that the harness has run. One that it accepted is the stage's result.
type RecipeTried struct {
	Recipe   Recipe `json:"recipe"`
	Accepted bool   `json:"accepted,omitempty"`
	// Reason says what the harness saw.
	Reason string `json:"reason"`
}

func (e RecipeTried) apply(r *Run) {
	r.Search.Tries++
	if e.Accepted {
		r.Search.Found = &e.Recipe
		r.Entry.Result = e
	}
}

func (RecipeTried) result() {}
