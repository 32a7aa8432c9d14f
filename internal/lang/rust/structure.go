package rust

import "github.com/huginn-bot/huginn/internal/lang"

var ownerKinds = []string{"impl_item", "trait_item", "mod_item"}

func structure() lang.Structure {
	value := lang.Binding{Name: "name", Value: "value"}
	return lang.Structure{
		// A block's last expression is its value only if no semicolon follows.
		Tokens: lang.TokenRules{LineComment: "//", MarkedEnds: []string{"expression_statement"}},
		Declarations: lang.DeclarationRules{
			Functions: []string{"function_item"},
			Owners:    ownerKinds,
			Bindings:  map[string]lang.Binding{"const_item": value, "static_item": value},
		},
		Mutations: lang.MutationRules{
			Operations: []string{"binary_expression", "compound_assignment_expr"},
			Numbers:    []string{"integer_literal", "float_literal"},
		},
		Additions: lang.AdditionRules{
			IsImport:   isImport,
			Attributes: []string{"attribute_item"},
			Group:      groupBody,
			Effect:     variableEffect,
		},
		Stub:            stub,
		Trap:            trap,
		Coverage:        coverage,
		Probes:          probes,
		Assertions:      assertions,
		Modules:         lang.ModuleRules{Include: `(#\[.*\] )?(pub(\(\w+\))? )?mod NAME;`},
		CatchAll:        `let _ = (std::)?(panic::)?catch_unwind|Err\(_\) => (\(\)|\{\s*\})`,
		InlineTests:     inlineTests,
		InlineTestOwner: "tests",
	}
}

// isImport takes in attributes too, which the grammar puts beside their items.
func isImport(_ lang.Parsed, n *lang.Node) bool { return n.Is("use_declaration", "attribute_item") }

func groupBody(_ lang.Parsed, n *lang.Node) *lang.Node {
	if n.Kind == "mod_item" {
		return n.Child("body")
	}
	return nil
}

func variableEffect(_ lang.Parsed, n *lang.Node) lang.Effect {
	switch n.Kind {
	case "assignment_expression":
		return lang.Effect{Assigns: n.Child("left")}
	case "parameters", "let_declaration":
		return lang.Effect{Declares: n}
	}
	return lang.Effect{}
}
