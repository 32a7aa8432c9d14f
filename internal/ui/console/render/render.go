// Package render reads Markdown into a tree, from which a page builds its elements. No HTML is ever made or passed on.
package render

import (
	"bufio"
	"bytes"
	"cmp"
	"html"
	"net/url"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/huginn-bot/huginn/internal/text"
)

// Node is an element, or else a piece of text.
type Node struct {
	// Tag is HTML's name for the element. It is empty for text.
	Tag  string `json:"tag,omitempty" oneof:"p h3 h4 h5 blockquote ul ol li pre hr br code em strong del a table tr th td"`
	Text string `json:"text,omitempty"`
	// URL is a link's. Its scheme is http, https or mailto.
	URL string `json:"url,omitempty"`
	// Start is the number of a numbered list's first item.
	Start    int    `json:"start,omitempty"`
	Children []Node `json:"children,omitempty"`
}

// markdown is GitHub's dialect without the parsers for HTML, which therefore stays text.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(text.Shallow(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser()))...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(extension.GFM),
).Parser()

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// Markdown reads a text. An image becomes a link to it, so that nothing is loaded. A text that would take too long is
// given as it is written.
func Markdown(written string) []Node {
	written = text.Clean(strings.ReplaceAll(written, "\r\n", "\n"))
	if tooCostly(written) {
		return []Node{{Tag: "pre", Text: written}}
	}
	doc := document(written)
	return doc.children(markdown.Parse(source.NewReader(doc)), 0)
}

// The limits. Parsing takes time in the square of the marks, and a table has a cell for each column in each line.
const (
	maxMarks = 8000
	maxCells = 100_000
	maxDepth = 32
	maxURL   = 2000
)

func tooCostly(written string) bool {
	marks, lines, columns := 0, 0, 0
	for _, mark := range "[*_~`<" {
		marks += strings.Count(written, string(mark))
	}
	for line := range strings.Lines(written) {
		lines++
		columns = max(columns, strings.Count(line, "|"))
	}
	return marks > maxMarks || lines*columns > maxCells
}

// document is the text that a syntax tree points into.
type document []byte

// children leaves out the elements below maxDepth, and keeps their text.
func (d document) children(parent ast.Node, depth int) (nodes []Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(nodes, d.convert(child, depth+1)...)
	}
	if depth >= maxDepth {
		return []Node{{Text: plain(nodes)}}
	}
	return nodes
}

// plain is the text of some nodes.
func plain(nodes []Node) string {
	var all strings.Builder
	for _, node := range nodes {
		all.WriteString(node.Text + plain(node.Children))
	}
	return all.String()
}

var tags = map[ast.NodeKind]string{
	ast.KindParagraph:     "p",
	ast.KindBlockquote:    "blockquote",
	ast.KindListItem:      "li",
	ast.KindThematicBreak: "hr",
	ast.KindCodeSpan:      "code",
	gfm.KindStrikethrough: "del",
	gfm.KindTable:         "table",
	gfm.KindTableHeader:   "tr",
	gfm.KindTableRow:      "tr",
}

func (d document) convert(node ast.Node, depth int) []Node {
	element := Node{Tag: tags[node.Kind()], Children: d.children(node, depth)}
	switch node := node.(type) {
	case *ast.Text:
		return d.words(node)
	case *ast.String:
		return []Node{{Text: string(node.Value)}}
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return []Node{{Tag: "pre", Text: string(node.Lines().Value(d))}}
	case *ast.LinkReferenceDefinition: // it is shown, since people use it to hide words
		definition := "[" + string(node.Label) + "]: " + string(node.Destination) + " " + string(node.Title)
		return []Node{{Tag: "p", Text: strings.TrimSpace(definition)}}
	case *ast.Link:
		return link(unescaped(node.Destination), element.Children)
	case *ast.Image:
		label := "Image: " + cmp.Or(plain(element.Children), "untitled")
		return link(unescaped(node.Destination), []Node{{Text: label}})
	case *ast.AutoLink:
		return d.autoLink(node)
	case *gfm.TaskCheckBox:
		return []Node{{Text: either(node.IsChecked, "☑ ", "☐ ")}}
	case *ast.Heading: // the page has the first two levels
		element.Tag = []string{"h3", "h3", "h4", "h5"}[min(node.Level, 4)-1]
	case *ast.List:
		element.Tag = either(node.IsOrdered(), "ol", "ul")
		element.Start = node.Start
	case *ast.Emphasis:
		element.Tag = either(node.Level > 1, "strong", "em")
	case *gfm.TableCell:
		element.Tag = either(node.Parent().Kind() == gfm.KindTableHeader, "th", "td")
	}
	if element.Tag == "" {
		return element.Children
	}
	return []Node{element}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// words keeps each line break, as a comment on GitHub does.
func (d document) words(node *ast.Text) []Node {
	if node.IsRaw() {
		return []Node{{Text: string(node.Value(d))}}
	}
	nodes := []Node{{Text: unescaped(node.Value(d))}}
	if node.SoftLineBreak() || node.HardLineBreak() {
		nodes = append(nodes, Node{Tag: "br"})
	}
	return nodes
}

// unescaped resolves backslashes and entities. Goldmark only does both in one pass when it writes HTML.
func unescaped(written []byte) string {
	if !bytes.ContainsAny(written, `\&`) {
		return string(written)
	}
	var escaped strings.Builder
	out := bufio.NewWriterSize(&escaped, len(written))
	htmlrenderer.DefaultWriter.Write(out, written)
	_ = out.Flush() // a Builder does not fail
	return html.UnescapeString(escaped.String())
}

func (d document) autoLink(node *ast.AutoLink) []Node {
	address := either(node.AutoLinkType == ast.AutoLinkEmail, "mailto:", "") + string(node.URL(d))
	label := []Node{{Text: string(node.Label(d))}}
	if !isSafe(address) {
		return label
	}
	return link(address, label)
}

// link is only one if its address is safe. Otherwise the address follows its label, as text.
func link(address string, label []Node) []Node {
	if !isSafe(address) {
		return append(label, Node{Text: " (" + text.Line(address, 200) + ")"})
	}
	if plain(label) == "" {
		label = []Node{{Text: address}}
	}
	return []Node{{Tag: "a", URL: address, Children: label}}
}

// isSafe is false for a relative address too, which would lead into the console.
func isSafe(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || len(address) > maxURL {
		return false
	}
	isWeb := parsed.Scheme == "http" || parsed.Scheme == "https"
	return isWeb && parsed.Host != "" && parsed.User == nil || parsed.Scheme == "mailto"
}
