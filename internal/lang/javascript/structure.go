package javascript

import (
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func structure() lang.Structure {
	return lang.Structure{
		Tokens: lang.TokenRules{LineComment: "//", EitherQuote: true},
		Declarations: lang.DeclarationRules{
			Functions:    functionKinds,
			Owners:       []string{"class_declaration", "class"},
			Constructors: []string{"constructor"},
			Bindings: map[string]lang.Binding{
				"variable_declarator":     {Name: "name", Value: "value"},
				"field_definition":        {Name: "property", Value: "value"},
				"public_field_definition": {Name: "name", Value: "value"},
				"assignment_expression":   {Name: "left", Value: "right"},
				"pair":                    {Name: "key", Value: "value"},
			},
			TitledTest: titledTest,
		},
		Mutations: lang.MutationRules{
			Operations: []string{"binary_expression", "augmented_assignment_expression"},
			Numbers:    []string{"number"},
		},
		Additions: lang.AdditionRules{
			IsImport: isImport,
			Group:    groupBody,
			Defines:  definedName,
			Effect:   variableEffect,
		},
		Stub:        stub,
		Trap:        trap,
		Coverage:    coverage,
		Unreachable: unreachable,
		Probes:      probes,
		Assertions:  assertions,
		Modules:     lang.ModuleRules{Include: include, Imports: imports, Exports: exports},
		InlineTests: inSourceTests,
		CatchAll:    `catch\s*(\(\s*\w*[^)]*\))?\s*\{\s*(//.*\s*|/\*.*\*/\s*)*(\}|return\b|continue\b)|\.catch\(\s*\(\w*\)\s*=>\s*(\{\s*\}|null|undefined)`,
	}
}

// inSourceTests finds the blocks that only Vitest runs.
func inSourceTests(f lang.Parsed) (tests []lang.InlineTest, ends map[string]int) {
	for _, n := range f.Root.Parts() {
		if n.Is("if_statement") && f.Compact(n.Child("condition")) == "(import.meta.vitest)" {
			tests = append(tests, lang.InlineTest{Start: n.Start, End: n.End})
		}
	}
	return tests, map[string]int{"": len(f.Src)}
}

// titledTest reads a call that takes a title and a function.
func titledTest(f lang.Parsed, n *lang.Node) (title string, body *lang.Node) {
	if n.Kind != "call_expression" {
		return "", nil
	}
	arguments := n.Child("arguments").Parts()
	function := slices.IndexFunc(arguments, func(argument *lang.Node) bool { return argument.Is(functionKinds...) })
	if function < 1 || !arguments[0].IsString() {
		return "", nil
	}
	return strings.Trim(f.Text(arguments[0]), "'\"`"), arguments[function].Child("body")
}

var requireStatement = regexp.MustCompile(`^const [^=]+= require\([^()]*\)[\w.]*;?$`)

func isImport(f lang.Parsed, n *lang.Node) bool {
	if n.Kind == "lexical_declaration" {
		return requireStatement.MatchString(f.Text(n))
	}
	return n.Is("import_statement", "import_alias")
}

func groupBody(f lang.Parsed, n *lang.Node) *lang.Node {
	if n.Kind != "expression_statement" || !strings.HasPrefix(f.Text(n), "describe") {
		return nil
	}
	_, body := titledTest(f, n.Children[0])
	return body
}

func definedName(f lang.Parsed, n *lang.Node) string {
	name := n.Child("name")
	switch n.Kind {
	case "lexical_declaration":
		declared := n.Parts()
		if len(declared) == 1 {
			name = declared[0].Child("name")
		}
	case "expression_statement":
		title, _ := titledTest(f, n.Children[0])
		if title != "" {
			return title
		}
		left := n.Children[0].Child("left")
		if left.Is("identifier") {
			name = left
		}
	}
	return lang.UnlessSetUp(f.Text(name))
}

func variableEffect(_ lang.Parsed, n *lang.Node) lang.Effect {
	switch n.Kind {
	case "assignment_expression":
		return lang.Effect{Assigns: n.Child("left")}
	case "variable_declarator":
		return lang.Effect{Declares: n.Child("name")}
	case "formal_parameters":
		return lang.Effect{Declares: n}
	}
	return lang.Effect{}
}
