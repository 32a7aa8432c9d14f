package lang

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/huginn-bot/huginn/internal/text"
)

// Command is one command of a project's scripts. Its Env and Words are shell text, with their quotes and variables.
type Command struct {
	// Dir is relative to the repository's root.
	Dir string
	// Env holds assignments.
	Env   []string
	Words []string
	// Source says where it is written.
	Source string
	// Action, with its inputs, is set instead of Words for a step of a workflow that uses one.
	Action string
	With   map[string]string
}

// Program is the name of the program, without its folder.
func (c Command) Program() string {
	if len(c.Words) == 0 {
		return ""
	}
	return path.Base(Unquote(c.Words[0]))
}

// Arg is the value of the word at an index, or empty.
func (c Command) Arg(index int) string {
	if index < 0 || index >= len(c.Words) {
		return ""
	}
	return Unquote(c.Words[index])
}

// Is reports whether the command starts with one of the phrases, as in "npm ci".
func (c Command) Is(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		words := strings.Fields(phrase)
		if c.Program() != words[0] {
			return false
		}
		for i, word := range words[1:] {
			if c.Arg(i+1) != word {
				return false
			}
		}
		return true
	})
}

// Has reports whether one of the words is among the arguments, alone or with "=value".
func (c Command) Has(words ...string) bool {
	return slices.ContainsFunc(c.Words, func(word string) bool {
		name, _, _ := strings.Cut(Unquote(word), "=")
		return slices.Contains(words, name)
	})
}

// Values lists what an option was given, by any of its names.
func (c Command) Values(names ...string) (values []string) {
	for i := range c.Words {
		name, value, joined := strings.Cut(c.Arg(i), "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			values = append(values, value)
		case i+1 < len(c.Words):
			values = append(values, c.Arg(i+1))
		}
	}
	return values
}

// Step is the command as one shell line.
func (c Command) Step() Step {
	return Step{Dir: c.Dir, Line: WithEnv(c.Env, strings.Join(c.Words, " ")), Source: c.Source}
}

// Instead is the expansion of a wrapper: the same command with other words.
func (c Command) Instead(words ...string) ([]Script, bool) {
	return []Script{{Dir: c.Dir, Text: strings.Join(words, " ")}}, true
}

// WithEnv puts assignments before a shell line, in the form that people would write.
func WithEnv(env []string, line string) string {
	inline := strings.Join(append(slices.Clone(env), line), " ")
	if !strings.ContainsAny(inline, "$;&|(\n") {
		return inline
	}
	return Exports(env) + line
}

// Exports are the shell statements that set variables for all that follows.
func Exports(env []string) string {
	var statements strings.Builder
	for _, assignment := range env {
		statements.WriteString("export " + assignment + "; ")
	}
	return statements.String()
}

// Script is shell text that a command stands for.
type Script struct {
	Dir, Text string
	// Env holds assignments, as in Command.
	Env []string
	// Name is that of the script or the target, and tells what its commands are for. Source is as in Command.
	// Both are inherited if they are empty.
	Name, Source string
}

// Role is what a command is for.
type Role int

// The roles. Where several commands must be kept or left together, the later role in this list counts.
const (
	// Unknown is a toolchain's answer for a command that is not its own.
	Unknown Role = iota
	// Needless commands only print, or do what the test command does anyway.
	Needless
	// Builds is the role of every command that has no other.
	Builds
	Checks
	Installs
	Tests
	// Unusable commands need the machine, a person or an outside service, or never end.
	Unusable
	// Releases publish or deploy. They are never run.
	Releases
)

// Declared is what a project says about itself in its task runners and its CI, as far as it concerns one toolchain.
type Declared interface {
	// Suites gives the suites of the project in a folder. They come from the first of the scripts, or else from the
	// first other declaration, that runs tests there. The fallback, which may be nil, is the ecosystem's default.
	Suites(dir string, scripts []Script, fallback *Suite) []Suite
	// Installs lists the toolchain's install commands for the project in a folder, from the same places.
	Installs(dir string, scripts []Script) []Command
	// Steps gives those of a script's commands that have a role.
	Steps(script Script, role Role) []Step
	// Inputs lists the values that workflows give to an input of an action, such as a version, for a whole matrix.
	Inputs(name string) []string
}

// Quote makes shell words of values.
func Quote(values ...string) string { return text.Shell(values...) }

// Unquote is a shell word's value. A word that only a shell can work out is returned as it is.
func Unquote(word string) string {
	if !strings.ContainsAny(word, `'"\`) || strings.ContainsAny(word, "$`") {
		return word
	}
	for parsed, err := range syntax.NewParser().WordsSeq(strings.NewReader(word)) {
		if err != nil {
			break
		}
		// With no variables and no way to read folders, nothing is left to expand but quotes.
		fields, err := expand.Fields(&expand.Config{}, parsed)
		if err == nil && len(fields) == 1 {
			return fields[0]
		}
	}
	return word
}

// Options describes a program's options, by names that spaces separate.
type Options struct {
	// Valued take the next word as their value. Dropped are left out, with their values.
	Valued, Dropped string
	// IsTarget, if set, tells which other words select tests. The rest may be values, and stay among the options.
	IsTarget func(word string) bool
}

// Split divides a program's arguments into options and the other words. A bare "--" is left out.
func (o Options) Split(words []string) (options, others []string) {
	valued, dropped := strings.Fields(o.Valued), strings.Fields(o.Dropped)
	for i := 0; i < len(words); i++ {
		name, _, joined := strings.Cut(Unquote(words[i]), "=")
		if name == "--" {
			continue
		}
		if !strings.HasPrefix(name, "-") && (o.IsTarget == nil || o.IsTarget(Unquote(words[i]))) {
			others = append(others, words[i])
			continue
		}
		option := words[i : i+1]
		if !joined && slices.Contains(valued, name) && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			option = words[i : i+2]
			i++
		}
		if !slices.Contains(dropped, name) {
			options = append(options, option...)
		}
	}
	return options, others
}

// Skip returns the words from the first that is no option: the command that a wrapper starts.
func (o Options) Skip(words []string) []string {
	valued := strings.Fields(o.Valued)
	for len(words) > 0 && strings.HasPrefix(words[0], "-") {
		if slices.Contains(valued, words[0]) && len(words) > 1 {
			words = words[1:]
		}
		words = words[1:]
	}
	return words
}
