package syntax

import (
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Scan finds a file's symbols. Of a file with syntax errors it gives what can be made out.
func Scan(path string, src []byte) (symbols lang.Symbols, err error) {
	language := known.LanguageOf(path)
	switch {
	case len(src) > MaxSize:
		err = ErrLimit
	case language != nil && language.Grammar.Scan != nil:
		symbols = language.Grammar.Scan(src)
	default:
		symbols, err = scanGrammar(language, src)
	}
	if err != nil {
		return lang.Symbols{}, fmt.Errorf("%s: %w", path, err)
	}
	return symbols, nil
}

var separators = strings.NewReplacer("::", ".", "->", ".", "#", ".", "(", "", ")", "", "*", "")

// SplitSymbol parts a symbol as people write it, such as pkg.(*Parser).next or Parser::next(), into its
// name and what stands straight before that.
func SplitSymbol(symbol string) (qualifier, name string) {
	parts := strings.Split(separators.Replace(strings.TrimSpace(symbol)), ".")
	if len(parts) > 1 {
		qualifier = parts[len(parts)-2]
	}
	return qualifier, parts[len(parts)-1]
}
