// Package shape reads and rewrites source files by their structure: what a file means apart from its
// comments and layout, what it declares, which parts of it are tests, and how to make it wrong on purpose.
// Nothing here runs code. A file that cannot be parsed has no structure, and nil is an absent file.
//
// What is particular to a language comes from its lang.Structure.
package shape

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/huginn-bot/huginn/internal/code/syntax"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// file is a parsed file. Its root has no children if it could not be parsed.
type file struct {
	lang.Parsed
	rules  *lang.Structure
	parsed bool
}

func parse(path string, src []byte) file {
	root, err := syntax.Parse(path, src)
	if err != nil {
		root = &lang.Node{}
	}
	f := file{Parsed: lang.Parsed{Src: src, Root: root}, rules: rulesOf(path), parsed: err == nil}
	if f.rules.Adjust != nil {
		f.rules.Adjust(f.Parsed)
	}
	return f
}

// rulesOf gives empty rules for a file in no known language.
func rulesOf(path string) *lang.Structure {
	language := known.LanguageOf(path)
	if language != nil {
		return &language.Structure
	}
	return &lang.Structure{}
}

// ask puts a question about a node to one of the language's rules. A rule that the language lacks answers zero.
func ask[T any](f file, rule func(lang.Parsed, *lang.Node) T, n *lang.Node) (answer T) {
	if rule == nil {
		return answer
	}
	return rule(f.Parsed, n)
}

// apply makes splices that do not overlap.
func apply(src []byte, splices ...lang.Splice) []byte {
	slices.SortStableFunc(splices, func(a, b lang.Splice) int { return cmp.Compare(a.Start, b.Start) })
	out, at := []byte{}, 0
	for _, s := range splices {
		out = append(out, src[at:max(at, s.Start)]...)
		out = append(out, s.Text...)
		at = max(at, s.End)
	}
	return append(out, src[at:]...)
}

// indent is the white space that starts the line which holds the offset.
func indent(src []byte, offset int) string {
	line := src[bytes.LastIndexByte(src[:offset], '\n')+1:]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

// IsCode reports whether a file is in a language whose structure can be read.
func IsCode(path string) bool { return known.LanguageOf(path) != nil }
