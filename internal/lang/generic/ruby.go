package generic

import "github.com/huginn-bot/huginn/internal/lang"

func ruby() lang.Language {
	return lang.Language{
		Name:       "Ruby",
		Extensions: []string{".rb", ".rake", ".gemspec"},
		FileNames:  []string{"Gemfile", "Rakefile"},
		Grammar: lang.Grammar{
			Identifiers: []string{"identifier", "constant"},
			Scopes:      []string{"method", "singleton_method"},
			Preambles:   []string{"#", "@"},
			Definitions: map[string]lang.SymbolRule{
				"method":           rubyDefines(lang.FunctionSymbol),
				"singleton_method": rubyDefines(lang.FunctionSymbol),
				"class":            rubyDefines(lang.TypeSymbol),
				"module":           rubyDefines(lang.TypeSymbol),
				"assignment":       lang.DefinesTarget("constant"),
				"call":             rubySpec,
			},
		},
		Structure: lang.Structure{
			Tokens: lang.TokenRules{LineComment: "#"},
			Declarations: lang.DeclarationRules{
				Owners: []string{"class"},
				Bindings: map[string]lang.Binding{
					"assignment": {Name: "left", Value: "right"},
					"pair":       {Name: "key", Value: "value"},
				},
			},
			Mutations: lang.MutationRules{Numbers: []string{"integer", "float"}},
			Additions: lang.AdditionRules{Effect: rubyEffect},
		},
	}
}

// rubyDefines takes a name such as Shop::Order apart.
func rubyDefines(kind lang.SymbolKind) lang.SymbolRule {
	return func(node lang.LazyNode, _ []byte) lang.Defined {
		name := node.Child("name")
		if lang.OfKind(name, "scope_resolution") {
			return lang.Defined{Kind: kind, Name: name.Child("name"), Owner: name.Child("scope")}
		}
		return lang.Defined{Kind: kind, Name: name}
	}
}

// rubySpec finds the like of: it "adds" do.
func rubySpec(call lang.LazyNode, src []byte) lang.Defined {
	if call.Child("block") == nil {
		return lang.Defined{}
	}
	title := lang.SpecTitle(call.Child("method"), call.Child("arguments"), src)
	return lang.Defined{Kind: lang.FunctionSymbol, Name: title}
}

func rubyEffect(_ lang.Parsed, n *lang.Node) lang.Effect {
	if n.Kind == "assignment" {
		return lang.Effect{Assigns: n.Child("left")}
	}
	return lang.Effect{}
}
