// Package syntax parses source code: Check finds syntax errors, Parse gives a file's structure, and Scan its symbols.
// All of Huginn's cgo is behind it. What is particular to a language comes from its lang.Grammar.
package syntax

import (
	"context"
	"errors"
	"fmt"
	"time"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/lang/known/parsers"
)

// MaxSize is the most bytes that are parsed.
const MaxSize = 2 << 20

const (
	maxDepth = 2000
	maxTime  = 5 * time.Second
)

// The reasons for which Parse gives no tree.
var (
	ErrLanguage = errors.New("no parser for this kind of file")
	ErrLimit    = errors.New("the file is too large or too deeply nested to parse")
)

// Parse gives the structure of a file. A tree says nothing about validity: what the grammar
// cannot read becomes nodes of the kind "ERROR", and it reads some things that are wrong.
func Parse(path string, src []byte) (*lang.Node, error) {
	var root *lang.Node
	err := withCursor(known.LanguageOf(path), src, func(cursor *sitter.TreeCursor) (err error) {
		root, err = copyNode(cursor, 0)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return root, nil
}

// withCursor lends a cursor at the root of the tree, and frees the C memory afterwards, which the
// garbage collector cannot see.
func withCursor(language *lang.Language, src []byte, use func(*sitter.TreeCursor) error) error {
	if language == nil {
		return ErrLanguage
	}
	if len(src) > MaxSize {
		return ErrLimit
	}
	// A parser that was cancelled or timed out spoils its next parse, so none is reused, and the
	// limit is the parser's own instead of a context's.
	parser := sitter.NewParser()
	defer parser.Close()
	parser.SetLanguage(parsers.ByLanguage[language.Name]())
	parser.SetOperationLimit(int(maxTime.Microseconds()))
	tree, err := parser.ParseCtx(context.Background(), nil, src)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLimit, err)
	}
	defer tree.Close()
	cursor := sitter.NewTreeCursor(tree.RootNode())
	defer cursor.Close()
	return use(cursor)
}

func copyNode(cursor *sitter.TreeCursor, depth int) (*lang.Node, error) {
	if depth > maxDepth {
		return nil, ErrLimit
	}
	source := cursor.CurrentNode()
	end := source.EndPoint()
	node := &lang.Node{
		Kind: source.Type(), Field: cursor.CurrentFieldName(), Named: source.IsNamed(),
		Start: int(source.StartByte()), End: int(source.EndByte()),
		Line: int(source.StartPoint().Row) + 1, EndLine: int(end.Row) + 1,
	}
	if end.Column == 0 && node.EndLine > node.Line {
		node.EndLine--
	}
	if !cursor.GoToFirstChild() {
		return node, nil
	}
	for more := true; more; more = cursor.GoToNextSibling() {
		child, err := copyNode(cursor, depth+1)
		if err != nil {
			return nil, err
		}
		node.Children = append(node.Children, child)
	}
	cursor.GoToParent()
	return node, nil
}
