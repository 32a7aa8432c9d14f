package syntax

import (
	"path"
	"strings"

	sitter "github.com/smacker/go-tree-sitter"
	"github.com/smacker/go-tree-sitter/c"
	"github.com/smacker/go-tree-sitter/cpp"
	"github.com/smacker/go-tree-sitter/golang"
	"github.com/smacker/go-tree-sitter/java"
	"github.com/smacker/go-tree-sitter/javascript"
	"github.com/smacker/go-tree-sitter/python"
	"github.com/smacker/go-tree-sitter/ruby"
	"github.com/smacker/go-tree-sitter/rust"
	"github.com/smacker/go-tree-sitter/typescript/tsx"
	"github.com/smacker/go-tree-sitter/typescript/typescript"
)

// Language is a programming language that this package can parse.
type Language string

// The languages.
const (
	C          Language = "C"
	CPP        Language = "C++"
	Go         Language = "Go"
	Java       Language = "Java"
	JavaScript Language = "JavaScript"
	Python     Language = "Python"
	Ruby       Language = "Ruby"
	Rust       Language = "Rust"
	TSX        Language = "TSX"
	TypeScript Language = "TypeScript"
)

// LanguageOf tells a file's language from its name. It is empty for any other file.
func LanguageOf(file string) Language {
	switch path.Base(file) {
	case "Gemfile", "Rakefile":
		return Ruby
	}
	switch strings.ToLower(path.Ext(file)) {
	case ".c":
		return C
	case ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx":
		return CPP
	case ".go":
		return Go
	case ".java":
		return Java
	case ".js", ".jsx", ".mjs", ".cjs":
		return JavaScript
	case ".py", ".pyi":
		return Python
	case ".rb", ".rake", ".gemspec":
		return Ruby
	case ".rs":
		return Rust
	case ".tsx":
		return TSX
	case ".ts", ".mts", ".cts":
		return TypeScript
	}
	return ""
}

func (l Language) grammar() *sitter.Language {
	switch l {
	case C:
		return c.GetLanguage()
	case CPP:
		return cpp.GetLanguage()
	case Go:
		return golang.GetLanguage()
	case Java:
		return java.GetLanguage()
	case JavaScript:
		return javascript.GetLanguage()
	case Python:
		return python.GetLanguage()
	case Ruby:
		return ruby.GetLanguage()
	case Rust:
		return rust.GetLanguage()
	case TSX:
		return tsx.GetLanguage()
	case TypeScript:
		return typescript.GetLanguage()
	}
	return nil
}
