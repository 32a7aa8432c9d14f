// Package shape reads and rewrites source files by their structure: what a file means apart from its
// comments and layout, what it declares, which parts of it are tests, and how to make it wrong on purpose.
// Nothing here runs code. A file that cannot be parsed has no structure, and nil is an absent file.
package shape

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/code/syntax"
)

// file is a parsed file. Its root has no children if it could not be parsed.
type file struct {
	src      []byte
	language syntax.Language
	root     *syntax.Node
	parsed   bool
}

func parse(path string, src []byte) file {
	root, err := syntax.Parse(path, src)
	if err != nil {
		root = &syntax.Node{}
	}
	return file{src, family(path), root, err == nil}
}

// family is a file's language, with TypeScript counted as JavaScript.
func family(path string) syntax.Language {
	language := syntax.LanguageOf(path)
	if language == syntax.TypeScript || language == syntax.TSX {
		return syntax.JavaScript
	}
	return language
}

func (f file) text(n *syntax.Node) string { return n.Text(f.src) }

func isComment(n *syntax.Node) bool { return strings.HasSuffix(n.Kind, "comment") }

func isString(n *syntax.Node) bool {
	return n.Named && strings.Contains(n.Kind, "string") && n.Kind != "concatenated_string"
}

// parts are a node's named children, without comments. A nil node has none.
func parts(n *syntax.Node) []*syntax.Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Children), func(child *syntax.Node) bool { return !child.Named || isComment(child) })
}

// splice replaces the bytes from start to end.
type splice struct {
	start, end int
	text       string
}

func replace(n *syntax.Node, text string) splice { return splice{n.Start, n.End, text} }

// apply makes splices that do not overlap.
func apply(src []byte, splices ...splice) []byte {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.start, b.start) })
	out, at := []byte{}, 0
	for _, s := range splices {
		out = append(append(out, src[at:max(at, s.start)]...), s.text...)
		at = max(at, s.end)
	}
	return append(out, src[at:]...)
}

// indent is the white space that starts the line which holds the offset.
func indent(src []byte, offset int) string {
	line := src[bytes.LastIndexByte(src[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// IsCode reports whether a file is in a language whose structure can be read.
func IsCode(path string) bool { return family(path) != "" }
