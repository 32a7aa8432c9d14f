package text

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Visible cleans markdown and removes what a person who reads it on GitHub does not see: HTML comments outside code,
// and invisible characters. It is for instructions and names. Report is for text in which those characters may matter.
func Visible(markdown string) string {
	markdown = unixLines(Clean(strings.TrimPrefix(markdown, byteOrderMark)))
	// Comments go first, because an invisible character can decide what is code.
	return strings.Map(func(r rune) rune {
		if invisible(r) {
			return -1
		}
		return r
	}, withoutComments(markdown))
}

// WithoutCode is markdown with spaces in place of its code and without its HTML comments. What is left is where GitHub
// looks for references.
func WithoutCode(markdown string) string {
	prose := []byte(withoutComments(unixLines(Clean(markdown))))
	var code []source.Segment
	walk(prose, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			code = append(code, node.Lines().Sliced(0, node.Lines().Len())...)
		case *ast.Text:
			if node.Parent().Kind() == ast.KindCodeSpan {
				code = append(code, node.Segment)
			}
		}
	})
	for _, part := range code {
		for at := part.Start; at < part.Stop; at++ {
			if prose[at] != '\n' {
				prose[at] = ' '
			}
		}
	}
	return string(prose)
}

// withoutComments reads as a browser does: a comment hides everything up to a "-->" that is
// itself raw HTML, or else to the end.
func withoutComments(markdown string) string {
	if !strings.Contains(markdown, "<!--") {
		return markdown
	}
	var out strings.Builder
	shownFrom, hidden := 0, false
	for _, html := range rawHTML(markdown) {
		for at := html.Start; at < html.Stop; at++ {
			rest := markdown[at:html.Stop]
			switch {
			case !hidden && strings.HasPrefix(rest, "<!--"):
				out.WriteString(markdown[shownFrom:at])
				hidden = true
			case hidden && strings.HasPrefix(rest, "-->"):
				shownFrom = at + len("-->")
				hidden = false
			}
		}
	}
	if !hidden {
		out.WriteString(markdown[shownFrom:])
	}
	return out.String()
}

// rawHTML lists, in order, the parts of markdown that reach the browser as they are.
func rawHTML(markdown string) (parts []source.Segment) {
	walk([]byte(markdown), func(node ast.Node) {
		switch node := node.(type) {
		case *ast.RawHTML:
			parts = append(parts, node.Segments.Sliced(0, node.Segments.Len())...)
		case *ast.HTMLBlock:
			parts = append(parts, node.Lines().Sliced(0, node.Lines().Len())...)
			if node.HasClosure() {
				parts = append(parts, node.ClosureLine)
			}
		}
	})
	return parts
}

// walk visits the blocks, code spans and HTML of markdown, in order.
func walk(markdown []byte, visit func(ast.Node)) {
	reader := parser.NewParser(
		parser.WithBlockParsers(Shallow(parser.DefaultBlockParsers())...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewRawHTMLParser(), 2),
		),
	)
	_ = ast.Walk(reader.Parse(source.NewReader(markdown)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
}

// Shallow makes goldmark's block parsers read lists and quotes nested more than eight deep as
// plain text. Unbounded nesting takes quadratic time.
func Shallow(parsers []util.PrioritizedValue) []util.PrioritizedValue {
	for i, p := range parsers {
		if p.Value == parser.NewListParser() || p.Value == parser.NewBlockquoteParser() {
			parsers[i].Value = shallow{p.Value.(parser.BlockParser)}
		}
	}
	return parsers
}

type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader source.Reader, context parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindList || node.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= 8 {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, context)
}
