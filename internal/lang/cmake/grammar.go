package cmake

import (
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

func grammar() lang.Grammar {
	typeWithBody := lang.IfItHasBody(definesQualified(lang.TypeSymbol))
	return lang.Grammar{
		Identifiers: []string{"identifier", "type_identifier", "field_identifier", "namespace_identifier"},
		Scopes:      []string{"function_definition", "lambda_expression"},
		Preambles:   lang.CStylePreambles,
		Definitions: map[string]lang.SymbolRule{
			"function_definition":  definesDeclarator(lang.FunctionSymbol),
			"type_definition":      definesDeclarator(lang.TypeSymbol),
			"declaration":          definesDeclarator(lang.ValueSymbol),
			"field_declaration":    definesDeclarator(0),
			"struct_specifier":     typeWithBody,
			"union_specifier":      typeWithBody,
			"enum_specifier":       typeWithBody,
			"class_specifier":      typeWithBody,
			"alias_declaration":    lang.DefinesName(lang.TypeSymbol),
			"concept_definition":   lang.DefinesName(lang.TypeSymbol),
			"namespace_definition": lang.DefinesName(lang.BlockSymbol),
			"preproc_def":          lang.DefinesName(lang.ValueSymbol),
			"preproc_function_def": lang.DefinesName(lang.FunctionSymbol),
		},
	}
}

// splitQualified takes Parser::next or Parser<T> apart.
func splitQualified(node lang.LazyNode) (owner, name lang.LazyNode) {
	for lang.OfKind(node, "qualified_identifier", "template_type", "template_function") {
		if node.Kind() == "qualified_identifier" {
			owner = node.Child("scope")
		}
		node = node.Child("name")
	}
	if lang.OfKind(owner, "template_type") {
		owner = owner.Child("name")
	}
	return owner, node
}

func definesQualified(kind lang.SymbolKind) lang.SymbolRule {
	return func(node lang.LazyNode, _ []byte) lang.Defined {
		owner, name := splitQualified(node.Child("name"))
		return lang.Defined{Kind: kind, Name: name, Owner: owner}
	}
}

// definesDeclarator digs a name out of a declaration. One of a function that is neither its definition nor a typedef
// is a prototype.
func definesDeclarator(kind lang.SymbolKind) lang.SymbolRule {
	mayBePrototype := kind != lang.FunctionSymbol && kind != lang.TypeSymbol
	return func(node lang.LazyNode, _ []byte) lang.Defined {
		found := lang.Defined{Kind: kind}
		inner := node.Child("declarator")
		for inner != nil && strings.HasSuffix(inner.Kind(), "_declarator") {
			next := inner.Child("declarator")
			if mayBePrototype && inner.Kind() == "function_declarator" &&
				!lang.OfKind(next, "parenthesized_declarator") {
				found.Kind = lang.PrototypeSymbol
			}
			if next == nil && inner.Parts() > 0 {
				next = inner.Part(inner.Parts() - 1)
			}
			inner = next
		}
		if found.Kind != 0 {
			found.Owner, found.Name = splitQualified(inner)
		}
		return found
	}
}
