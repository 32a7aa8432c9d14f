package text

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Visible cleans markdown and removes what a person who reads it on GitHub does not see, so that
// a model is not told more than they are: HTML comments outside code, and invisible characters.
func Visible(markdown string) string {
	markdown = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(Clean(strings.TrimPrefix(markdown, "\uFEFF")))
	// Comments go first, because an invisible character can decide what is code.
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' &&
			unicode.In(
				r,
				unicode.Cc,
				unicode.Cf,
				unicode.Variation_Selector,
				unicode.Other_Default_Ignorable_Code_Point,
			) {
			return -1
		}
		return r
	}, withoutComments(markdown))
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
				shownFrom, hidden = at+len("-->"), false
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
	reader := parser.NewParser(
		parser.WithBlockParsers(Shallow(parser.DefaultBlockParsers())...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewRawHTMLParser(), 2),
		),
	)
	_ = ast.Walk(
		reader.Parse(source.NewReader([]byte(markdown))),
		func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			switch node := node.(type) {
			case *ast.RawHTML:
				parts = append(parts, node.Segments.Sliced(0, node.Segments.Len())...)
			case *ast.HTMLBlock:
				parts = append(parts, node.Lines().Sliced(0, node.Lines().Len())...)
				if node.HasClosure() {
					parts = append(parts, node.ClosureLine)
				}
			}
			return ast.WalkContinue, nil
		},
	)
	return parts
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
