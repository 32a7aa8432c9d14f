package python

import (
	_ "embed"

	"github.com/huginn-bot/huginn/internal/lang"
)

//go:embed syntax_errors.py
var syntaxErrorsProgram string

func grammar() lang.Grammar {
	return lang.Grammar{
		Identifiers: []string{"identifier"},
		Scopes:      []string{"function_definition"},
		Definitions: map[string]lang.SymbolRule{
			"function_definition": lang.DefinesName(lang.FunctionSymbol),
			"class_definition":    lang.DefinesName(lang.TypeSymbol),
			"assignment":          lang.DefinesTarget("identifier"),
		},
		Preambles: []string{"#", "@"},
		// Tree-sitter accepts broken indentation. -I and -S keep the repository's modules from being imported.
		ErrorsCommand: []string{"python3", "-I", "-S", "-c", syntaxErrorsProgram},
	}
}
