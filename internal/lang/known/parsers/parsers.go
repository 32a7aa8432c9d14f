// Package parsers links the tree-sitter parser of each grammar. It is apart from the ecosystems' folders because
// parsers need cgo and tens of megabytes of C, which a package that only asks about a toolchain should not get.
package parsers

import (
	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/kotlin"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/ruby"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// ByLanguage gives a language's parser by the language's name.
var ByLanguage = map[string]func() *sitter.Language{
	"C":          c.GetLanguage,
	"C++":        cpp.GetLanguage,
	"Go":         golang.GetLanguage,
	"Java":       java.GetLanguage,
	"JavaScript": javascript.GetLanguage,
	"Kotlin":     kotlin.GetLanguage,
	"Python":     python.GetLanguage,
	"Ruby":       ruby.GetLanguage,
	"Rust":       rust.GetLanguage,
	"TSX":        tsx.GetLanguage,
	"TypeScript": typescript.GetLanguage,
}
