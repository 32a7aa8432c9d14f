package syntax

import (
	"slices"
	"sync"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known/parsers"
)

// dialect is a language's grammar, indexed by the numbers that its parser gives to the kinds of node.
type dialect struct {
	roles []role
	// preambles are how the lines of comments and attributes start.
	preambles []string
}

type role struct {
	identifier bool
	// function is set if values defined within the node are local.
	function bool
	rule     lang.SymbolRule
}

// dialects holds a *dialect for the name of each language that has been scanned.
var dialects sync.Map

func dialectOf(language *lang.Language) *dialect {
	made, found := dialects.Load(language.Name)
	if found {
		return made.(*dialect)
	}
	grammar := language.Grammar
	parser := parsers.ByLanguage[language.Name]()
	d := &dialect{roles: make([]role, parser.SymbolCount()), preambles: grammar.Preambles}
	for i := range d.roles {
		if parser.SymbolType(sitter.Symbol(i)) != sitter.SymbolTypeRegular {
			continue
		}
		kind := parser.SymbolName(sitter.Symbol(i))
		d.roles[i] = role{
			identifier: slices.Contains(grammar.Identifiers, kind),
			function:   slices.Contains(grammar.Scopes, kind),
			rule:       grammar.Definitions[kind],
		}
	}
	dialects.Store(language.Name, d)
	return d
}

func (d *dialect) roleOf(symbol sitter.Symbol) role {
	if int(symbol) >= len(d.roles) { // an error node
		return role{}
	}
	return d.roles[symbol]
}

// lazyNode shows one of the parser's nodes to a language's rules.
type lazyNode struct{ node *sitter.Node }

func lazy(node *sitter.Node) lang.LazyNode {
	if node == nil {
		return nil
	}
	return lazyNode{node}
}

// parserNode is the reverse of lazy.
func parserNode(node lang.LazyNode) *sitter.Node {
	shown, _ := node.(lazyNode)
	return shown.node
}

func (l lazyNode) Kind() string                     { return l.node.Type() }
func (l lazyNode) Child(field string) lang.LazyNode { return lazy(l.node.ChildByFieldName(field)) }
func (l lazyNode) Part(i int) lang.LazyNode         { return lazy(l.node.NamedChild(i)) }
func (l lazyNode) Parts() int                       { return int(l.node.NamedChildCount()) }
func (l lazyNode) Bytes(src []byte) []byte          { return src[l.node.StartByte():l.node.EndByte()] }
