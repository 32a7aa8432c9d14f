package golang

import (
	"bytes"
	"errors"
	"go/parser"
	"go/scanner"
	"go/token"

	"github.com/huginn-bot/huginn/internal/lang"
)

func syntaxErrors(src []byte) []lang.SyntaxError {
	_, err := parser.ParseFile(token.NewFileSet(), "", src, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	var found []lang.SyntaxError
	for _, item := range list {
		// Pos.Line would follow //line directives.
		line := 1 + bytes.Count(src[:min(item.Pos.Offset, max(len(src)-1, 0))], []byte("\n"))
		found = append(found, lang.SyntaxError{Line: line, Message: item.Msg})
	}
	return found
}
