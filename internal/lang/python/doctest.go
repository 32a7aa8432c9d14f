package python

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// doctests finds the docstrings that hold examples, and where each definition's docstring would go.
func doctests(f lang.Parsed) ([]lang.InlineTest, map[string]int) {
	finder := doctestFinder{file: f, places: map[string]int{"docs": 0}}
	finder.visit(f.Root, "docs")
	return finder.tests, finder.places
}

// example matches one with its output, which an empty line ends.
var example = regexp.MustCompile(`>>>.*(\n[ \t]*\S.*)*`)

type doctestFinder struct {
	file   lang.Parsed
	tests  []lang.InlineTest
	places map[string]int
}

// visit reads the body of a module, a class or a function.
func (v *doctestFinder) visit(body *lang.Node, scope string) {
	statements := body.Parts()
	if len(statements) > 0 && isInert(statements[0]) {
		docstring := statements[0]
		examples := strings.Join(example.FindAllString(v.file.Text(docstring), -1), "\n")
		if examples != "" {
			v.tests = append(
				v.tests,
				lang.InlineTest{Scope: scope, Start: docstring.Start, End: docstring.End, Examples: examples},
			)
		}
	}
	for _, statement := range statements {
		if statement.Kind == "decorated_definition" {
			statement = statement.Child("definition")
		}
		inner := statement.Child("body").Parts()
		if !statement.Is("function_definition", "class_definition") || len(inner) == 0 {
			continue
		}
		name := scope + "." + v.file.Text(statement.Child("name"))
		_, startsLine := marginOf(v.file, inner[0])
		// A body on the line of its heading has no place for a docstring.
		if startsLine {
			v.places[name] = inner[0].Start
		}
		v.visit(statement.Child("body"), name)
	}
}
