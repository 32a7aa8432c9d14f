package javascript

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	scriptNovelties = []lang.Novelty{
		{Pattern: `\b((?:await[ \t]+)?using)[ \t]+[\w$]+\s*(?:=|of\b)`, Older: "const"},
	}
	typeScriptNovelties = []lang.Novelty{
		{Pattern: `\bexport\s+(type)\s*\*`},
		{Pattern: `[<,]\s*(in[ \t]+out|in|out)\s+[\w$]+\s*(?:[,>=]|extends\b)`},
		{Pattern: `\(\s*((?:await[ \t]+)?using)[ \t]+[\w$]+\s+of\b`, Older: "const"},
	}

	functionValueKinds = []string{"arrow_function", "function_expression", "generator_function"}
	functionKinds      = slices.Concat(functionValueKinds,
		[]string{"function_declaration", "generator_function_declaration", "method_definition"})
	identifierKinds = []string{
		"identifier", "type_identifier", "property_identifier", "private_property_identifier",
		"shorthand_property_identifier", "shorthand_property_identifier_pattern",
	}
)

func grammar(novelties []lang.Novelty) lang.Grammar {
	function := lang.DefinesName(lang.FunctionSymbol)
	prototype := lang.DefinesName(lang.PrototypeSymbol)
	namedType := lang.DefinesName(lang.TypeSymbol)
	return lang.Grammar{
		Identifiers: identifierKinds,
		Scopes:      functionKinds,
		Preambles:   lang.CStylePreambles,
		Novelties:   novelties,
		Definitions: map[string]lang.SymbolRule{
			"function_declaration":           function,
			"generator_function_declaration": function,
			"method_definition":              function,
			"function_signature":             prototype,
			"method_signature":               prototype,
			"abstract_method_signature":      prototype,
			"class_declaration":              namedType,
			"abstract_class_declaration":     namedType,
			"class":                          namedType,
			"interface_declaration":          namedType,
			"type_alias_declaration":         namedType,
			"enum_declaration":               namedType,
			"internal_module":                lang.DefinesName(lang.BlockSymbol),
			"module":                         lang.DefinesName(lang.BlockSymbol),
			"variable_declarator":            definesBound("name", "value", lang.ValueSymbol),
			"assignment_expression":          definesBound("left", "right", 0),
			"pair":                           definesBound("key", "value", 0),
			"field_definition":               definesBound("property", "value", 0),
			"public_field_definition":        definesBound("name", "value", 0),
			"call_expression":                definesSpec,
		},
	}
}

// definesBound is for the ways in which a function gets a name. Anything else that is bound is of the kind
// otherwise, if that is set.
func definesBound(nameField, valueField string, otherwise lang.SymbolKind) lang.SymbolRule {
	return func(node lang.LazyNode, src []byte) lang.Defined {
		found := lang.Defined{Kind: otherwise, Name: node.Child(nameField)}
		value := node.Child(valueField)
		switch {
		case lang.OfKind(value, functionValueKinds...):
			found.Kind = lang.FunctionSymbol
			found.Body = value.Child("body")
		case otherwise == 0, value != nil && bytes.HasPrefix(value.Bytes(src), []byte("require(")):
			return lang.Defined{}
		}
		if lang.OfKind(found.Name, "member_expression") {
			found.Owner, found.Name = boundMember(found.Name, value, src)
		}
		if !lang.OfKind(found.Name, identifierKinds...) && !lang.OfKind(found.Name, "string") {
			return lang.Defined{}
		}
		return found
	}
}

// boundMember names what is assigned to the like of Stack.prototype.push or module.exports.
func boundMember(member, value lang.LazyNode, src []byte) (owner, name lang.LazyNode) {
	object := member.Child("object")
	name = member.Child("property")
	if lang.OfKind(object, "member_expression") && bytes.HasSuffix(object.Bytes(src), []byte(".prototype")) {
		return object.Child("object"), name
	}
	if name != nil && value != nil && string(name.Bytes(src)) == "exports" {
		return nil, cmp.Or(value.Child("name"), name)
	}
	return nil, name
}

// definesSpec finds the like of it("adds", () => {}).
func definesSpec(call lang.LazyNode, src []byte) lang.Defined {
	callee := call.Child("function")
	if lang.OfKind(callee, "member_expression") {
		callee = callee.Child("property")
	}
	arguments := call.Child("arguments")
	title := lang.SpecTitle(callee, arguments, src)
	if title == nil || !lang.OfKind(arguments.Part(arguments.Parts()-1), functionValueKinds...) {
		return lang.Defined{}
	}
	return lang.Defined{Kind: lang.FunctionSymbol, Name: title}
}
