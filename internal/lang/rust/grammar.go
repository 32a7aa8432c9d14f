package rust

import "github.com/huginn-bot/huginn/internal/lang"

func grammar() lang.Grammar {
	namedType := lang.DefinesName(lang.TypeSymbol)
	return lang.Grammar{
		Identifiers: []string{"identifier", "type_identifier", "field_identifier"},
		Scopes:      []string{"function_item"},
		Preambles:   lang.CStylePreambles,
		Definitions: map[string]lang.SymbolRule{
			"function_item":           lang.DefinesName(lang.FunctionSymbol),
			"macro_definition":        lang.DefinesName(lang.FunctionSymbol),
			"function_signature_item": lang.DefinesName(lang.PrototypeSymbol),
			"struct_item":             namedType,
			"enum_item":               namedType,
			"union_item":              namedType,
			"trait_item":              namedType,
			"type_item":               namedType,
			"const_item":              lang.DefinesName(lang.ValueSymbol),
			"static_item":             lang.DefinesName(lang.ValueSymbol),
			"mod_item":                lang.IfItHasBody(lang.DefinesName(lang.BlockSymbol)),
			"impl_item":               definesImpl,
		},
		Novelties: []lang.Novelty{
			{Pattern: `\b(async)\s*(?:move\s*)?\|`},
			{Pattern: `\b(unsafe)\s+extern\s*(?:"[^"]*"\s*)?\{`},
			{Pattern: `\b(safe)\s+fn\b`},
			{Pattern: `\b(safe|unsafe)\s+static\b`},
			{Pattern: `&\s*(raw[ \t]+(?:const|mut))\b`},
		},
	}
}

// definesImpl names a block by its bare type, which is Parser in &a::Parser<T>.
func definesImpl(node lang.LazyNode, _ []byte) lang.Defined {
	name := node.Child("type")
	for lang.OfKind(name, "generic_type", "reference_type") {
		name = name.Child("type")
	}
	if lang.OfKind(name, "scoped_type_identifier") {
		name = name.Child("name")
	}
	return lang.Defined{Kind: lang.BlockSymbol, Name: name}
}
