// Package skill reads and writes ways to do a kind of task, in the open SKILL.md format.
package skill

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn/internal/text"
)

// File is the name of a skill's file, in a folder that has the skill's name.
const File = "SKILL.md"

// The first two limits are the format's, in characters. The others are in bytes.
const (
	maxName        = 64
	maxDescription = 1024
	maxFrontMatter = 16 << 10
	maxFile        = 256 << 10
)

// Skill is what a SKILL.md says. Its other fields, allowed-tools among them, change nothing for Huginn.
type Skill struct {
	Name string `yaml:"name" json:"name"`
	// Description says what it does, and when to use it.
	Description string `yaml:"description" json:"description"`
	Body        string `yaml:"-" json:"body"`
}

var (
	validName = regexp.MustCompile(`^[\pL\pN]+(-[\pL\pN]+)*$`)
	fence     = regexp.MustCompile(`(?m)^---[ \t]*$`)
)

// Check says how a skill departs from the format.
func (s Skill) Check() error {
	switch {
	case !validName.MatchString(s.Name) || strings.ContainsFunc(s.Name, unicode.IsUpper) || utf8.RuneCountInString(s.Name) > maxName:
		return fmt.Errorf(
			"the name %q must be 1 to %d lower-case letters and digits, with single hyphens between them",
			text.Line(s.Name, 80),
			maxName,
		)
	case s.Description == "" || utf8.RuneCountInString(s.Description) > maxDescription:
		return fmt.Errorf("the description must have 1 to %d characters", maxDescription)
	}
	return nil
}

// Parse reads a SKILL.md. The description comes back on one line.
func Parse(data []byte) (Skill, error) {
	if len(data) > maxFile {
		return Skill{}, fmt.Errorf("it is larger than %d KB; move the details to files beside it", maxFile>>10)
	}
	decoded, err := text.Decode(data)
	if err != nil {
		return Skill{}, err
	}
	parts := fence.Split(text.Terminal(decoded), 3)
	if len(parts) < 3 || strings.TrimSpace(parts[0]) != "" {
		return Skill{}, errors.New("it must start with a name and a description, as YAML between two lines of ---")
	} else if len(parts[1]) > maxFrontMatter {
		return Skill{}, fmt.Errorf("its YAML is larger than %d KB", maxFrontMatter>>10)
	}
	var s Skill
	err = yaml.Unmarshal([]byte(parts[0]+parts[1]), &s)
	if err != nil { // with what comes before, for the sake of line numbers
		return Skill{}, fmt.Errorf("%s; a value that holds a colon needs quotes", text.Line(err.Error(), 300))
	}
	s.Description = text.Line(s.Description, maxFrontMatter)
	s.Body = strings.TrimRightFunc(strings.TrimLeft(parts[2], "\n"), unicode.IsSpace)
	return s, s.Check()
}

// Markdown writes the skill's SKILL.md.
func (s Skill) Markdown() []byte {
	front, _ := yaml.Marshal(s) // strings cannot fail
	return fmt.Appendf(nil, "---\n%s---\n\n%s\n", front, s.Body)
}
