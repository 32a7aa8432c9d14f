package shape

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// Same reports whether two versions of a file differ in no more than comments, docstrings and layout.
func Same(path string, a, b []byte) bool {
	return bytes.Equal(a, b) && (a == nil) == (b == nil) || Meaning(path, a) == Meaning(path, b) && keepsPresence(path, a, b)
}

// keepsPresence is false if the file is new or gone and that alone may matter, as with Python's __init__.py.
func keepsPresence(file string, a, b []byte) bool {
	return (a == nil) == (b == nil) || family(file) != "" && path.Base(file) != "__init__.py"
}

// Meaning is a file's tokens, with a space between them, and without comments, docstrings and layout.
func Meaning(path string, src []byte) string {
	if f := parse(path, src); f.parsed {
		return f.meaning(f.root)
	}
	return dataMeaning(path, src)
}

func (f file) meaning(nodes ...*syntax.Node) string {
	var out strings.Builder
	for _, n := range nodes {
		if n != nil {
			f.writeMeaning(&out, n)
		}
	}
	return out.String()
}

func (f file) writeMeaning(out *strings.Builder, n *syntax.Node) {
	token := func(text string) {
		if text != "" {
			out.WriteString(text + " ")
		}
	}
	switch {
	case isComment(n):
		if f.isDirective(n) {
			token(strings.TrimSpace(f.text(n)))
		}
	case f.isDocstring(n), !n.Named && (n.Kind == "," || n.Kind == ";"), n.Kind == "line_continuation":
	case isString(n):
		token(f.sameQuotes(f.text(n)))
	case n.Kind == "parenthesized_expression":
		token(strings.TrimSuffix(f.meaning(parts(n)...), " "))
	case len(n.Children) == 0:
		token(strings.TrimSpace(f.text(n)))
	default:
		for _, child := range n.Children {
			f.writeMeaning(out, child)
		}
		// With brackets and separators gone, the ends of nodes are what keeps the structure.
		if len(parts(n)) > 1 && n != f.root && n.Kind != "block" || n.Kind == "block" && f.language == syntax.Python || n.Kind == "tuple" ||
			f.language == syntax.Rust && n.Kind == "expression_statement" {
			token(endOfNode)
		}
	}
}

const endOfNode = "\x00"

func (f file) sameQuotes(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if (f.language == syntax.Python || f.language == syntax.JavaScript) && len(text) > 1 && text[0] == '\'' {
		return `"` + text[1:len(text)-1] + `"`
	}
	return text
}

// isDirective reports whether a comment is read by the compiler or the system.
func (f file) isDirective(comment *syntax.Node) bool {
	text := f.text(comment)
	if f.language == syntax.Go {
		return strings.HasPrefix(text, "//go:") && !strings.HasPrefix(text, "//go:generate") || strings.HasPrefix(text, "//export ") ||
			bytes.Contains(f.src[comment.End:], []byte("\nimport \"C\""))
	}
	return comment.Start == 0 && strings.HasPrefix(text, "#!")
}

// isDocstring reports whether a statement is a bare string, which in Python does nothing.
func (f file) isDocstring(n *syntax.Node) bool {
	if f.language != syntax.Python || n.Kind != "expression_statement" || len(n.Children) != 1 || n.Children[0].Kind != "string" {
		return false
	}
	for part := range n.Walk() {
		if part.Kind == "interpolation" {
			return false
		}
	}
	return true
}

// commentMark starts a comment that runs to the end of the line. It is empty if the kind of file has none.
func commentMark(file string) string {
	switch language := family(file); {
	case language == syntax.Python || language == syntax.Ruby:
		return "#"
	case language != "" || path.Base(file) == "go.mod":
		return "//"
	}
	switch path.Ext(file) {
	case ".toml", ".yml", ".yaml", ".cfg", ".ini", ".sh", ".mk":
		return "#"
	}
	return ""
}

func dataMeaning(file string, src []byte) string {
	var compact bytes.Buffer
	if path.Ext(file) == ".json" && json.Compact(&compact, src) == nil {
		return compact.String()
	}
	mark := commentMark(file)
	if mark == "" {
		return string(src)
	}
	var kept strings.Builder
	for line := range strings.Lines(string(src)) {
		if bare := strings.TrimSpace(line); bare != "" && (!strings.HasPrefix(bare, mark) || strings.HasPrefix(bare, "#!")) {
			kept.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
		}
	}
	return kept.String()
}
