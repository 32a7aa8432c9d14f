package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/huginn-bot/huginn/internal/text"
)

// proseParser knows neither HTML nor links, so both stay text.
var proseParser = parser.NewParser(codeSpans, parser.WithBlockParsers(text.Shallow([]util.PrioritizedValue{
	util.Prioritized(parser.NewThematicBreakParser(), 1),
	util.Prioritized(parser.NewListParser(), 2),
	util.Prioritized(parser.NewListItemParser(), 3),
	util.Prioritized(parser.NewCodeBlockParser(), 4),
	util.Prioritized(parser.NewATXHeadingParser(), 5),
	util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
	util.Prioritized(parser.NewBlockquoteParser(), 7),
	util.Prioritized(parser.NewParagraphParser(), 8),
})...))

// activeLanguages are the fences that GitHub draws or offers to commit, instead of showing them.
var activeLanguages = []string{"suggestion", "mermaid", "math", "geojson", "topojson", "stl"}

// Prose is s as paragraphs, without a final newline. Code, lists, quotes and starred emphasis are
// kept, headings become bold lines, and the rest is treated as by Inline. Put a blank line around it.
//
// The result is written afresh from the parsed text, so nothing in it is left open.
func Prose(s string) string {
	src := []byte(postable(strings.TrimPrefix(s, "\uFEFF")) + "\n")
	return blocks(proseParser.Parse(source.NewReader(src)), src)
}

func blocks(parent ast.Node, src []byte) string {
	var written []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		s := block(node, src)
		if s != "" {
			written = append(written, s)
		}
	}
	return strings.Join(written, "\n\n")
}

func block(node ast.Node, src []byte) string {
	switch node := node.(type) {
	case *ast.Heading:
		title := (style{code: span}).paragraph(node, src)
		if title != "" {
			return "**" + title + "**"
		}
		return ""
	case *ast.FencedCodeBlock:
		language := string(node.Language(src))
		if slices.Contains(activeLanguages, strings.ToLower(language)) {
			language = ""
		}
		return Block(language, string(node.Lines().Value(src)))
	case *ast.CodeBlock:
		return Block("", string(node.Lines().Value(src)))
	case *ast.Blockquote:
		return indent(blocks(node, src), "> ", "> ")
	case *ast.List:
		return list(node, src)
	}
	return style{code: span, emphasis: true}.paragraph(node, src)
}

func list(node *ast.List, src []byte) string {
	const largestNumber = 999_999_999 // a longer one starts no item
	var items []string
	for item := node.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "- "
		if node.IsOrdered() {
			marker = strconv.Itoa(min(node.Start+len(items), largestNumber)) + ". "
		}
		s := indent(blocks(item, src), marker, strings.Repeat(" ", len(marker)))
		if s != "" {
			items = append(items, s)
		}
	}
	return strings.Join(items, "\n")
}

// indent puts first before the first line of s and rest before the others.
func indent(s, first, rest string) string {
	var out strings.Builder
	prefix := first
	for line := range strings.Lines(s) {
		if line == "\n" {
			prefix = strings.TrimRight(prefix, " ")
		}
		out.WriteString(prefix + line)
		prefix = rest
	}
	return out.String()
}
