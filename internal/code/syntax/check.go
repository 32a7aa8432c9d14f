package syntax

import (
	"bytes"
	"fmt"
	"path"

	sitter "github.com/smacker/go-tree-sitter"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Check lists a file's syntax errors in source order. Unless the language's grammar is exact, it may reject valid
// code that is newer than the parser. Check finds nothing in unknown languages, in those whose parser has to run in
// the sandbox, or past the limits of Parse.
func Check(file string, src []byte) []lang.SyntaxError {
	language := known.LanguageOf(file)
	switch {
	case language == nil || language.Grammar.ErrorsCommand != nil || len(src) > MaxSize:
		return nil
	case language.Grammar.Errors != nil:
		return language.Grammar.Errors(src)
	}
	problems := checkGrammar(language, src)
	other := known.LanguageNamed(language.Grammar.SharedExtensions[path.Ext(file)])
	if len(problems) > 0 && other != nil {
		asOther := checkGrammar(other, src)
		if len(asOther) < len(problems) {
			return asOther
		}
	}
	return problems
}

// Introduced lists the problems of after that before did not have, wherever their lines have moved.
func Introduced(before, after []lang.SyntaxError) []lang.SyntaxError {
	earlier := map[string]int{}
	for _, problem := range before {
		earlier[problem.Message]++
	}
	var introduced []lang.SyntaxError
	for _, problem := range after {
		earlier[problem.Message]--
		if earlier[problem.Message] < 0 {
			introduced = append(introduced, problem)
		}
	}
	return introduced
}

func checkGrammar(language *lang.Language, src []byte) []lang.SyntaxError {
	var problems []lang.SyntaxError
	err := withLenientCursor(language, src, func(cursor *sitter.TreeCursor) error {
		for {
			node := cursor.CurrentNode()
			line, found := int(node.StartPoint().Row)+1, len(problems)
			add := func(message string) {
				problems = append(problems, lang.SyntaxError{Line: line, Message: message})
			}
			if node.IsMissing() {
				add(fmt.Sprintf("missing %q", node.Type()))
			} else if node.IsError() {
				add("cannot parse " + opening(src[node.StartByte():node.EndByte()]))
			}
			// Errors inside an error count too: a grammar's false alarm can span the whole file.
			if node.HasError() && cursor.GoToFirstChild() {
				if len(problems) == found && !anySiblingHasError(cursor) {
					add("incomplete " + node.Type()) // a hidden token is missing
				}
				continue
			}
			for !cursor.GoToNextSibling() {
				if !cursor.GoToParent() {
					return nil
				}
			}
		}
	})
	if err != nil {
		return nil
	}
	return problems
}

// anySiblingHasError takes a cursor on a first child, and leaves it there.
func anySiblingHasError(cursor *sitter.TreeCursor) bool {
	found := false
	for more := true; more && !found; more = cursor.GoToNextSibling() {
		node := cursor.CurrentNode()
		found = node.HasError() || node.IsError()
	}
	cursor.GoToParent()
	cursor.GoToFirstChild()
	return found
}

func opening(code []byte) string {
	first, _, _ := bytes.Cut(code, []byte("\n"))
	return fmt.Sprintf("%.40q", bytes.TrimSpace(first))
}
