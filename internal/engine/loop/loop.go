// Package loop reads workflows from YAML, and picks a run's next stage.
package loop

import (
	"embed"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/huginn-bot/huginn/internal/config"
)

// Loop is a workflow. A run pins it in its journal, so the JSON names are a stored format.
type Loop struct {
	Name    string  `yaml:"name" json:"name"`
	Version int     `yaml:"version" json:"version"`
	Stages  []Stage `yaml:"stages" json:"stages"`
}

// Stage is work by a role, a check by the harness, or the one followed by the other.
type Stage struct {
	ID string `yaml:"id" json:"id"`
	// Title tells people what is going on.
	Title string `yaml:"title" json:"title"`
	Role  string `yaml:"role" json:"role,omitempty"`
	Goal  string `yaml:"goal" json:"goal,omitempty"`
	// Consumes is what the role is shown, beside the task.
	Consumes []Artifact `yaml:"consumes" json:"consumes,omitempty"`
	// Produces decides which tool ends the stage.
	Produces Artifact `yaml:"produces" json:"produces,omitempty"`
	Gate     Gate     `yaml:"gate" json:"gate,omitzero"`

	// When names a condition without which the stage is passed over.
	When Condition `yaml:"when" json:"when,omitempty"`
	// Each enters the stage once for each item of a list, and not at all for an empty one.
	Each List `yaml:"each" json:"each,omitempty"`
	// MaxEntries bounds how often a run enters the stage. Zero is no limit.
	MaxEntries int `yaml:"max_entries" json:"max_entries,omitempty"`
	// Optional lets the run go on when the stage gives up or has used up its entries.
	Optional bool `yaml:"optional" json:"optional,omitempty"`
	// Then is the stage that follows, or End. By default it is the next in the list.
	Then string `yaml:"then" json:"then,omitempty"`
}

// Gate is a check by code. If it fails, the run goes to OnFail, or else ends.
type Gate struct {
	Check  string `yaml:"check" json:"check"`
	OnFail string `yaml:"on_fail" json:"on_fail,omitempty"`
}

// End stands in place of a stage's id, and ends the loop.
const End = "end"

// Artifact is something that stages make and read.
type Artifact string

// The artifacts.
const (
	Repro    Artifact = "repro"
	Plan     Artifact = "plan"
	Change   Artifact = "change"
	Proof    Artifact = "proof"
	Cases    Artifact = "cases"
	Findings Artifact = "findings"
	// Ruling is a second opinion on a finding.
	Ruling Artifact = "ruling"
	Answer Artifact = "answer"
)

// List is something that a stage can go through.
type List string

// The lists.
const (
	// Phases are the plan's.
	Phases List = "phase"
	// Parts are the pieces of a change under review.
	Parts List = "part"
	// Charges are a review's new findings that block.
	Charges List = "charge"
)

// Condition is a fact about a run on which a stage can depend.
type Condition string

// The conditions.
const (
	// NeedsRed holds unless a writer asked for a change that fixes no bug.
	NeedsRed Condition = "needs_red"
	// BlindTest holds if there is a failing test, and the repository wants a second one.
	BlindTest Condition = "blind_test"
	// Unreviewed holds if there are commits that the critic has not read.
	Unreviewed Condition = "unreviewed"
)

//go:embed *.yml
var builtIn embed.FS

// BuiltIn returns one of Huginn's own loops.
func BuiltIn(name string) (Loop, error) {
	data, err := builtIn.ReadFile(name + ".yml")
	if err != nil {
		return Loop{}, fmt.Errorf("there is no loop named %q", name)
	}
	return Parse(name+".yml", data)
}

// Parse reads a loop, and checks that its stages fit together.
func Parse(file string, data []byte) (Loop, error) {
	var loop Loop
	if err := config.Decode(file, data, &loop); err != nil {
		return Loop{}, err
	}
	if loop.Name == "" || len(loop.Stages) == 0 {
		return Loop{}, fmt.Errorf("%s: a loop needs a name and at least one stage", file)
	}
	for i, stage := range loop.Stages {
		if err := loop.check(i); err != nil {
			return Loop{}, fmt.Errorf("%s: stage %q: %w", file, stage.ID, err)
		}
	}
	return loop, nil
}

var stageID = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)

func (l Loop) check(i int) error {
	stage := l.Stages[i]
	switch {
	case !stageID.MatchString(stage.ID) || stage.ID == End || l.index(stage.ID) != i:
		return errors.New("its id must be a lower-case word that no other stage has")
	case stage.Role == "" && stage.Gate.Check == "":
		return errors.New("it needs a role or a gate")
	case (stage.Role == "") != (stage.Produces == ""):
		return errors.New("a role and what it produces go together")
	case !slices.Contains([]Condition{"", NeedsRed, BlindTest, Unreviewed}, stage.When):
		return fmt.Errorf("there is no condition %q", stage.When)
	case !slices.Contains([]List{"", Phases, Parts, Charges}, stage.Each):
		return fmt.Errorf("there is no list %q to go through", stage.Each)
	}
	for _, artifact := range append([]Artifact{stage.Produces}, stage.Consumes...) {
		if !slices.Contains([]Artifact{"", Repro, Plan, Change, Proof, Cases, Findings, Ruling, Answer}, artifact) {
			return fmt.Errorf("there is no artifact %q", artifact)
		}
	}
	for _, target := range []string{stage.Then, stage.Gate.OnFail} {
		if target != "" && target != End && l.index(target) < 0 {
			return fmt.Errorf("there is no stage %q to go to", target)
		}
	}
	return nil
}

// Stage finds a stage by its id.
func (l Loop) Stage(id string) Stage {
	if i := l.index(id); i >= 0 {
		return l.Stages[i]
	}
	return Stage{}
}

// Producer is the id of the first stage that makes an artifact, or empty.
func (l Loop) Producer(artifact Artifact) string {
	if i := slices.IndexFunc(l.Stages, func(s Stage) bool { return s.Produces == artifact }); i >= 0 {
		return l.Stages[i].ID
	}
	return ""
}

func (l Loop) index(id string) int {
	return slices.IndexFunc(l.Stages, func(s Stage) bool { return s.ID == id })
}
