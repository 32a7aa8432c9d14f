package shape

import (
	"bytes"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// Same reports whether two versions of a file differ in no more than comments, docstrings and layout.
func Same(path string, a, b []byte) bool {
	if bytes.Equal(a, b) && (a == nil) == (b == nil) {
		return true
	}
	return Meaning(path, a) == Meaning(path, b) && keepsPresence(path, a, b)
}

// keepsPresence is false if the file is new or gone and that alone may matter.
func keepsPresence(file string, a, b []byte) bool {
	if (a == nil) == (b == nil) {
		return true
	}
	return IsCode(file) && !slices.Contains(rulesOf(file).Tokens.MarkerFiles, path.Base(file))
}

// Meaning is a file's tokens, with a space between them, and without comments, docstrings and layout.
func Meaning(path string, src []byte) string {
	f := parse(path, src)
	if f.parsed {
		return f.meaning(f.Root)
	}
	return dataMeaning(path, src)
}

// ValuesOf is the meaning of all that the objects in a file's code hold under a key.
func ValuesOf(path string, src []byte, key string) string {
	f := parse(path, src)
	var values []*lang.Node
	for n := range f.Root.Walk() {
		if strings.Trim(f.Text(n.Child("key")), `"'`) == key {
			values = append(values, n.Child("value"))
		}
	}
	return f.meaning(values...)
}

func (f file) meaning(nodes ...*lang.Node) string {
	var out strings.Builder
	for _, n := range nodes {
		if n != nil {
			f.writeMeaning(&out, n)
		}
	}
	return out.String()
}

func (f file) writeMeaning(out *strings.Builder, n *lang.Node) {
	token := func(text string) {
		if text != "" {
			out.WriteString(text + " ")
		}
	}
	switch {
	case n.IsComment():
		if f.isDirective(n) {
			token(strings.TrimSpace(f.Text(n)))
		}
	case f.isInert(n), f.isSeparator(n):
	case n.IsString():
		token(f.sameQuotes(f.Text(n)))
	case n.Kind == "parenthesized_expression":
		token(strings.TrimSuffix(f.meaning(n.Parts()...), " "))
	case len(n.Children) == 0:
		token(strings.TrimSpace(f.Text(n)))
	default:
		at := n.Start
		for _, child := range n.Children {
			token(f.hiddenToken(at, child.Start))
			f.writeMeaning(out, child)
			at = child.End
		}
		token(f.hiddenToken(at, n.End))
		// With brackets and separators gone, the ends of nodes are what keeps the structure.
		if len(n.Parts()) > 1 && n != f.Root && n.Kind != "block" || n.Is(f.rules.Tokens.MarkedEnds...) {
			token(endOfNode)
		}
	}
}

const endOfNode = "\x00"

func (f file) sameQuotes(text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if f.rules.Tokens.EitherQuote && len(text) > 1 && text[0] == '\'' {
		return `"` + text[1:len(text)-1] + `"`
	}
	return text
}

// hiddenToken is what stands between two nodes, in a language where that may be more than white space.
func (f file) hiddenToken(from, to int) string {
	if !f.rules.Tokens.HiddenTokens || from >= to {
		return ""
	}
	return string(bytes.Trim(f.Src[from:to], " \t\r\n;"))
}

func (f file) isSeparator(n *lang.Node) bool {
	return !n.Named && (n.Kind == "," || n.Kind == ";" && !f.rules.Tokens.SemicolonsMatter)
}

// isDirective reports whether a comment is read by the compiler or the system.
func (f file) isDirective(comment *lang.Node) bool {
	return comment.Start == 0 && strings.HasPrefix(f.Text(comment), "#!") || ask(f, f.rules.Tokens.IsDirective, comment)
}

func (f file) isInert(n *lang.Node) bool {
	return f.rules.Tokens.IsInert != nil && f.rules.Tokens.IsInert(n)
}

// commentMark starts a comment that runs to the end of the line. It is empty if the kind of file has none.
func commentMark(file string) string {
	if IsCode(file) {
		return rulesOf(file).Tokens.LineComment
	}
	for _, language := range known.Languages() {
		tokens := language.Structure.Tokens
		if slices.Contains(tokens.CommentedFiles, path.Base(file)) {
			return tokens.LineComment
		}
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
		bare := strings.TrimSpace(line)
		if bare != "" && (!strings.HasPrefix(bare, mark) || strings.HasPrefix(bare, "#!")) {
			kept.WriteString(strings.TrimRight(line, " \t\r\n") + "\n")
		}
	}
	return kept.String()
}
