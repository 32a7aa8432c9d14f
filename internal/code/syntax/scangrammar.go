package syntax

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

// grammarScanner walks a tree once. Each question put to a node is a call into C, so it asks few.
type grammarScanner struct {
	lang.Symbols
	src     []byte
	lines   [][]byte
	cursor  *sitter.TreeCursor
	dialect *dialect
	// named holds where the names of definitions start, which are no references.
	named map[uint32]bool
}

// scope is where in the tree the walk is.
type scope struct {
	owner         string
	depth, height int
	inFunction    bool
}

func scanGrammar(language *lang.Language, src []byte) (lang.Symbols, error) {
	s := grammarScanner{src: src, lines: bytes.Split(src, []byte("\n")), named: map[uint32]bool{}}
	err := withLenientCursor(language, src, func(cursor *sitter.TreeCursor) error {
		s.cursor = cursor
		s.dialect = dialectOf(language)
		s.visit(scope{})
		return nil
	})
	return s.Symbols, err
}

func (s *grammarScanner) visit(in scope) {
	node := s.cursor.CurrentNode()
	role := s.dialect.roleOf(node.Symbol())
	if role.identifier {
		start := node.StartByte()
		if !s.named[start] {
			name := string(s.src[start:node.EndByte()])
			s.References = append(s.References, lang.Reference{Key: name, Line: int(node.StartPoint().Row) + 1})
		}
		return
	}
	if role.rule != nil {
		found := role.rule(lazy(node), s.src)
		isLocal := in.inFunction && found.Kind != lang.FunctionSymbol && found.Kind != lang.TypeSymbol
		if found.Name != nil && !isLocal {
			in = s.define(node, found, in)
		}
	}
	in.inFunction = in.inFunction || role.function
	in.height++
	if in.height > maxDepth || !s.cursor.GoToFirstChild() {
		return
	}
	for more := true; more; more = s.cursor.GoToNextSibling() {
		s.visit(in)
	}
	s.cursor.GoToParent()
}

// define gives the scope within the definition.
func (s *grammarScanner) define(node *sitter.Node, found lang.Defined, in scope) scope {
	nameNode := parserNode(found.Name)
	start, end := nameNode.StartByte(), nameNode.EndByte()
	if start == end || end-start > lang.MaxSymbolName || s.named[start] {
		return in
	}
	s.named[start] = true
	name := text.Line(strings.Trim(string(s.src[start:end]), "\"'`"), lang.MaxSymbolName)
	d := lang.Definition{Name: name, Key: name, Kind: found.Kind, Owner: in.owner, Depth: in.depth}
	d.Line = int(nameNode.StartPoint().Row) + 1
	if found.Owner != nil {
		d.Owner = text.Line(string(found.Owner.Bytes(s.src)), lang.MaxSymbolName)
	}
	last := node.EndPoint()
	d.EndLine = int(last.Row) + 1
	if last.Column == 0 {
		d.EndLine = max(d.EndLine-1, d.Line)
	}
	d.Top = s.top(int(node.StartPoint().Row) + 1)
	// The signature starts with the name's line, which also has what the grammar puts outside the node, such as
	// "export".
	from := start - min(nameNode.StartPoint().Column, lang.MaxSignature/2)
	code := lang.OpeningLine(s.src[from:])
	goesOn := found.Kind == lang.FunctionSymbol && bytes.Count(code, []byte("(")) > bytes.Count(code, []byte(")"))
	body := cmp.Or(parserNode(found.Body), node.ChildByFieldName("body"))
	if body != nil && (goesOn || int(body.StartByte()) < int(from)+len(code)) {
		code = s.src[from:max(end, body.StartByte())]
	}
	if bytes.HasPrefix(bytes.TrimSpace(code), []byte("}")) &&
		found.Kind == lang.TypeSymbol { // C's typedef names its struct last
		d.Line = int(node.StartPoint().Row) + 1
		code = slices.Concat(lang.OpeningLine(s.src[node.StartByte():]), []byte(" … "), code)
	}
	d.Signature = lang.Signature(bytes.TrimPrefix(code, []byte("\ufeff")))
	s.Definitions = append(s.Definitions, d)
	in.owner = name
	in.depth++
	return in
}

// top takes in the comments and attributes above a definition's first line, but nothing of the definition before it.
func (s *grammarScanner) top(line int) int {
	taken := 0
	n := len(s.Definitions)
	if n > 0 {
		taken = s.Definitions[n-1].EndLine
		if taken >= line { // which then holds this one
			taken = s.Definitions[n-1].Line
		}
	}
	for line-1 > taken && s.dialect.introduces(s.lines[line-2]) {
		line--
	}
	return line
}

// introduces reports whether a line is a comment or an attribute, which belongs to the definition below it.
func (d *dialect) introduces(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\ufeff")
	return slices.ContainsFunc(d.preambles, func(start string) bool { return bytes.HasPrefix(line, []byte(start)) })
}
