package python

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func structure() lang.Structure {
	return lang.Structure{
		Tokens: lang.TokenRules{
			LineComment: "#",
			MarkerFiles: []string{"__init__.py"},
			IsInert:     isInert,
			EitherQuote: true,
			MarkedEnds:  []string{"block", "tuple", "expression_list"},
		},
		Declarations: lang.DeclarationRules{
			Functions:    []string{"function_definition"},
			Owners:       []string{"class_definition"},
			Constructors: []string{"__init__", "__new__"},
			Bindings: map[string]lang.Binding{
				"assignment": {Name: "left", Value: "right"},
				"pair":       {Name: "key", Value: "value"},
			},
		},
		Mutations: lang.MutationRules{
			Operations: []string{
				"binary_operator",
				"comparison_operator",
				"boolean_operator",
				"augmented_assignment",
			},
			WrongOperators: map[string]string{"//": "*", "and": "or", "or": "and", "in": "not in", "is": "is not"},
			Numbers:        []string{"integer", "float"},
		},
		Additions: lang.AdditionRules{
			IsImport:     isImport,
			Group:        groupBody,
			Defines:      definedName,
			Effect:       variableEffect,
			LoadsPlugins: loadsPlugins,
		},
		Stub:        stub,
		Trap:        trap,
		Coverage:    coverage,
		Unreachable: unreachable,
		Probes:      probes,
		Assertions:  assertions,
		Modules:     lang.ModuleRules{Imports: imports, Exports: exports},
		CatchAll:    `except( +(Base)?Exception( +as +\w+)?)? *:\s*(#.*\s*)*(pass|return|continue|break|\.\.\.)|suppress\((Base)?Exception\)`,
		InlineTests: doctests,
	}
}

// isInert is true of a backslash that joins lines, and of a statement that is a bare string.
func isInert(n *lang.Node) bool {
	if n.Kind == "line_continuation" {
		return true
	}
	isString := n.Kind == "expression_statement" && len(n.Children) == 1 && n.Children[0].Kind == "string"
	return isString && !n.Holds("interpolation")
}

func isImport(_ lang.Parsed, n *lang.Node) bool {
	return n.Is("import_statement", "import_from_statement", "future_import_statement")
}

func loadsPlugins(f lang.Parsed, n *lang.Node) bool {
	return strings.Contains(f.Text(n), "pytest_") || strings.Contains(f.Text(n), "*")
}

func groupBody(_ lang.Parsed, n *lang.Node) *lang.Node {
	if n.Kind == "decorated_definition" {
		n = n.Child("definition")
	}
	if n.Is("class_definition") {
		return n.Child("body")
	}
	return nil
}

func definedName(f lang.Parsed, n *lang.Node) string {
	name := n.Child("name")
	switch n.Kind {
	case "decorated_definition":
		if strings.Contains(f.Text(n), "autouse") {
			return ""
		}
		name = n.Child("definition").Child("name")
	case "expression_statement":
		left := n.Children[0].Child("left")
		if left.Is("identifier") {
			name = left
		}
	}
	lower := strings.ToLower(f.Text(name))
	if strings.HasPrefix(lower, "pytest") || strings.HasPrefix(lower, "collect_ignore") {
		return ""
	}
	return lang.UnlessSetUp(f.Text(name))
}

func variableEffect(f lang.Parsed, n *lang.Node) lang.Effect {
	switch n.Kind {
	case "assignment", "augmented_assignment":
		left := n.Child("left")
		if strings.ContainsAny(f.Text(left), ".[") {
			return lang.Effect{Assigns: left}
		}
		return lang.Effect{Declares: left}
	case "parameters":
		return lang.Effect{Declares: n}
	case "call":
		return lang.Effect{Patches: f.Text(n.Child("function")) == "setattr"}
	}
	return lang.Effect{}
}
