package lang

import "slices"

// Grammar says how a language's syntax errors and symbols are found. Its tree-sitter parser is linked by the
// package known/parsers.
type Grammar struct {
	// Identifiers are the kinds of node that refer to a name.
	Identifiers []string
	// Scopes are the kinds of node within which values are local.
	Scopes []string
	// Definitions has a rule for each kind of node that may define a name.
	Definitions map[string]SymbolRule
	// Preambles are how the lines of comments and attributes above a definition start.
	Preambles []string
	// Novelties are valid code that the parser is too old to read.
	Novelties []Novelty
	// SharedExtensions gives, for an extension, another language that such a file may be in.
	SharedExtensions map[string]string

	// Scan, if set, finds symbols in place of the rules above.
	Scan func(src []byte) Symbols
	// Errors, if set, is the language's own parser, which unlike tree-sitter's is exact.
	Errors func(src []byte) []SyntaxError
	// ErrorsCommand, if set, is an exact parser that runs in the sandbox. It reads source from standard input, and
	// prints the line and the message of its first error, if there is one.
	ErrorsCommand []string
	// Rejects, if set, gives a shell line that fails for a file that does not parse, and ends with NotFound if it
	// cannot tell. It confirms what tree-sitter suspects.
	Rejects func(file string) string
}

// Exact reports whether syntax errors are found by the language's own parser.
func (g Grammar) Exact() bool { return g.Errors != nil || g.ErrorsCommand != nil }

// SyntaxError is a place where source does not parse.
type SyntaxError struct {
	// Line counts from 1.
	Line int
	// Message holds no position, so it stays the same when the line moves.
	Message string
}

// Novelty is valid code that is newer than its parser. With the group of the regular expression Pattern overwritten
// by Older and then by spaces, it reads as code of the same shape that the parser knows.
type Novelty struct{ Pattern, Older string }

// CStylePreambles start the comments and attributes of languages whose comments are like C's.
var CStylePreambles = []string{"//", "/*", "* ", "*/", "*\r", "@", "#[", "template"}

// LazyNode is a node that is still in the parser's memory. Scanning a repository uses these, since copying whole
// trees into Nodes takes several times as long. Each method gives nil for a node that is not there.
type LazyNode interface {
	Kind() string
	Child(field string) LazyNode
	// Part is a named child, counted from 0, and Parts their number.
	Part(i int) LazyNode
	Parts() int
	// Bytes is the node's part of the source.
	Bytes(src []byte) []byte
}

// OfKind reports whether a node is there, and of one of the kinds.
func OfKind(node LazyNode, kinds ...string) bool {
	return node != nil && slices.Contains(kinds, node.Kind())
}

// SymbolRule looks at a node that may be a definition.
type SymbolRule func(node LazyNode, src []byte) Defined

// Defined is what a node defines. It has no Name if that is nothing. Owner and Body are set where they are not the
// enclosing definition and the node's field "body".
type Defined struct {
	Kind              SymbolKind
	Name, Owner, Body LazyNode
}

// DefinesName is the rule for a node that has its name in the field "name".
func DefinesName(kind SymbolKind) SymbolRule {
	return func(node LazyNode, _ []byte) Defined {
		return Defined{Kind: kind, Name: node.Child("name")}
	}
}

// IfItHasBody limits a rule for nodes that, without a body, only mention a name.
func IfItHasBody(rule SymbolRule) SymbolRule {
	return func(node LazyNode, src []byte) Defined {
		if node.Child("body") == nil {
			return Defined{}
		}
		return rule(node, src)
	}
}

// DefinesTarget is the rule for an assignment, which defines a value if its left side is of the given kind.
func DefinesTarget(kind string) SymbolRule {
	return func(node LazyNode, _ []byte) Defined {
		name := node.Child("left")
		if OfKind(name, kind) {
			return Defined{Kind: ValueSymbol, Name: name}
		}
		return Defined{}
	}
}

// SpecTitle gives the title of a call like it("adds", …), or nil for any other call. Such calls are all the
// structure that many test files have.
func SpecTitle(callee, arguments LazyNode, src []byte) LazyNode {
	if callee == nil || arguments == nil {
		return nil
	}
	switch string(callee.Bytes(src)) {
	case "describe", "context", "suite", "it", "test", "specify":
		title := arguments.Part(0)
		if OfKind(title, "string", "template_string") {
			return title
		}
	}
	return nil
}
