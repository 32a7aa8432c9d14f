package memory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/learn/skill"
	"github.com/huginn-bot/huginn/internal/store"
	"github.com/huginn-bot/huginn/internal/text"
)

// answer is the model's.
type answer struct {
	Facts  []claim      `json:"facts,omitempty"`
	Retire []retirement `json:"retire,omitempty"`
	Skill  *method      `json:"skill,omitempty"`
}

type claim struct {
	Text     string   `json:"text"`
	Files    []string `json:"files,omitempty" jsonschema:"For a fact about the code: the changed files that it rests on."`
	Quote    string   `json:"quote,omitempty" jsonschema:"For a preference: the maintainer's exact words."`
	Replaces string   `json:"replaces,omitempty" jsonschema:"The id of a known fact."`
}

type retirement struct {
	ID    string `json:"id"`
	Quote string `json:"quote,omitempty" jsonschema:"For a preference: the maintainer's exact words against it."`
}

type method struct {
	Name  string   `json:"name" jsonschema:"A few lower-case words with hyphens."`
	When  string   `json:"when" jsonschema:"What it does and when to use it, in the words that such a task would have."`
	Steps []string `json:"steps"`
	Tools []string `json:"tools,omitempty"`
}

// One lesson changes only so much.
const maxClaims, maxSteps = 8, 12

// checker compares an answer with the evidence.
type checker struct {
	Evidence
	known  []store.Fact
	masker *text.Masker
}

// check gives the part of an answer that the evidence bears out, and the faults of the rest.
func (m *checker) check(a answer) (lesson store.Lesson, err error) {
	var faults []error
	if len(a.Facts) > maxClaims || len(a.Retire) > maxClaims {
		faults = append(faults, fmt.Errorf("a lesson adds at most %d facts, and retires as many", maxClaims))
	}
	for i, c := range first(a.Facts, maxClaims) {
		fact, err := m.ground(c)
		if err == nil && c.Replaces != "" {
			err = m.mayRetire(c.Replaces, c.Quote)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("fact %d: %w", i+1, err))
			continue
		}
		lesson.Keep = append(lesson.Keep, fact)
		if c.Replaces != "" && c.Replaces != fact.ID {
			lesson.Retire = append(lesson.Retire, c.Replaces)
		}
	}
	for _, r := range first(a.Retire, maxClaims) {
		err := m.mayRetire(r.ID, r.Quote)
		if err != nil {
			faults = append(faults, err)
		} else {
			lesson.Retire = append(lesson.Retire, r.ID)
		}
	}
	if a.Skill != nil && len(a.Skill.Steps) > 0 {
		lesson.Skill, err = m.distil(*a.Skill)
	}
	return lesson, errors.Join(append(faults, err)...)
}

// ground ties a claim to a writer's words, or else to merged files.
func (m *checker) ground(c claim) (store.Fact, error) {
	words := m.masker.Mask(c.Text)
	author := m.who(c.Quote)
	if author != "" {
		return New(store.PreferenceFact, words, author, m.source)
	}
	if len(c.Files) == 0 ||
		slices.ContainsFunc(c.Files, func(path string) bool { return !slices.Contains(m.changed, path) }) {
		return store.Fact{}, errors.New(
			"it must rest on files that the merged change touches, and no others, or on an exact quote of a maintainer",
		)
	}
	fact, err := New(store.CodeFact, words, "", m.source)
	fact.Files = slices.Compact(slices.Sorted(slices.Values(c.Files)))
	fact.Digest = (&digests{tree: m.merged}).of(fact.Files)
	return fact, err
}

// who finds the writer who said something, if it is long enough to mean anything.
func (m *checker) who(quote string) string {
	plain := func(s string) string { return strings.Join(strings.Fields(strings.ToLower(s)), " ") }
	for _, said := range m.remarks {
		if len(strings.Fields(quote)) >= minWords-1 && strings.Contains(plain(said.Text), plain(quote)) {
			return said.Author
		}
	}
	return ""
}

func (m *checker) find(id string) (store.Fact, error) {
	i := slices.IndexFunc(m.known, func(f store.Fact) bool { return f.ID == id })
	if i >= 0 {
		return m.known[i], nil
	}
	return store.Fact{}, fmt.Errorf("%q is not the id of a fact that you were shown", text.Line(id, 40))
}

// mayRetire lets only a writer's words undo a writer's words.
func (m *checker) mayRetire(id, quote string) error {
	old, err := m.find(id)
	switch {
	case err != nil:
		return err
	case old.Kind == store.ToldFact:
		return fmt.Errorf("only a maintainer can change %s", id)
	case old.Kind == store.PreferenceFact && m.who(quote) == "":
		return fmt.Errorf("%s is a preference, which only an exact quote of a maintainer can change", id)
	}
	return nil
}

var betweenWords = regexp.MustCompile(`[^a-z0-9]+`)

func (m *checker) distil(a method) (*store.Skill, error) {
	if m.merged == nil {
		return nil, errors.New("no skill can be learnt without a merged change")
	} else if len(a.Steps) > maxSteps {
		return nil, fmt.Errorf("a skill has at most %d steps", maxSteps)
	}
	clean := func(s string) string { return text.Line(text.Visible(m.masker.Mask(s)), MaxLength) }
	s := skill.Skill{
		Name:        strings.Trim(betweenWords.ReplaceAllString(strings.ToLower(clean(a.Name)), "-"), "-"),
		Description: clean(a.When),
		Body:        "## Steps\n",
	}
	for i, step := range a.Steps {
		s.Body += fmt.Sprintf("\n%d. %s", i+1, clean(step))
	}
	unused := func(tool string) bool {
		return !slices.ContainsFunc(m.trail, func(s step) bool { return s.tool == tool })
	}
	tools := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(a.Tools))), unused)
	if len(tools) > 0 {
		s.Body += "\n\n## Tools\n\n" + strings.Join(tools, ", ")
	}
	err := s.Check()
	if err != nil {
		return nil, fmt.Errorf("the skill: %w", err)
	}
	return &store.Skill{Name: s.Name, Description: s.Description, Body: s.Body, Source: m.source}, nil
}
