package cmake

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// test is one of CTest's tests.
type test struct {
	Name string
	// Command is empty if its program does not exist.
	Command    []string
	Properties []property

	// program is the target that it runs, or nil.
	program *target
}

type property struct {
	Name  string
	Value json.RawMessage
}

// has reports whether a property is set, and is not false.
func (t test) has(name string) bool {
	return slices.ContainsFunc(t.Properties, func(p property) bool {
		return p.Name == name && string(p.Value) != "false"
	})
}

// mustFail ends the name of a test that passes if its command fails. Turning a test round makes it another test.
const mustFail = " (must fail)"

func (t test) caseName() string {
	if t.has("WILL_FAIL") {
		return t.Name + mustFail
	}
	return t.Name
}

// isNamed reports whether a name is the test's, or that of a case within it.
func (t test) isNamed(name string) bool { return naming.Under(name, t.Name) }

// mentions reports whether the test's command names one of the repository's files.
func (t test) mentions(root string, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(file string) bool {
		inside := path.Join(root, file)
		return slices.ContainsFunc(t.Command, func(word string) bool { return strings.HasSuffix(word, inside) })
	})
}

// startsProgram reports whether a test's command is its program, and not a script or a wrapper.
func (b *build) startsProgram(t test) bool {
	return t.program != nil && len(t.Command) > 0 && path.Clean(t.Command[0]) == b.absolute(t.program.file)
}

// ctest is the start of each call of CTest.
func (b *build) ctest() string { return "ctest --test-dir " + lang.Quote(b.inside) + " -C Debug" }

// list asks CTest for the suite's tests, and leaves out those whose program is not built.
func (b *build) list(ctx context.Context) ([]test, []lang.Problem, error) {
	name, inside := b.job.ScratchFile(".json")
	ran, err := b.shell(ctx, join(b.ctest(), b.recipe.ctest...)+" --show-only=json-v1 >"+lang.Quote(inside))
	if err != nil {
		return nil, nil, err
	}
	tests, err := parseList(string(lang.Read(b.job.Scratch, name)))
	switch {
	case ran.TimedOut:
		return nil, []lang.Problem{{Kind: lang.TimedOut, Output: ran.Output}}, nil
	case err != nil:
		said := "CTest did not list its tests.\n" + ran.Output
		return nil, []lang.Problem{{Kind: lang.Environment, Output: said}}, nil
	}
	programs := map[string]*target{}
	for _, r := range b.registered {
		programs[r.name] = r.program
	}
	for i, t := range tests {
		tests[i].program = cmp.Or(b.programOf(t.Command), programs[t.Name])
	}
	return slices.DeleteFunc(tests, func(t test) bool {
		return strings.Contains(t.Name, notBuilt) || t.program != nil && !b.isBuilt(t.program)
	}), nil, nil
}

// parseList reads the output of --show-only=json-v1. Older versions print a line of their own before it.
func parseList(output string) ([]test, error) {
	var list struct{ Tests []test }
	start := max(strings.Index("\n"+output, "\n{"), 0)
	err := json.NewDecoder(strings.NewReader(output[start:])).Decode(&list)
	return list.Tests, err
}
