package webhook

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"
)

// blot stands for something that shows but is not the author's own word, such as code.
const blot = 0x7f

var (
	// Links and emphasis are not parsed: they hide no command, and cost the most on hostile input.
	commentParser = parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewRawHTMLParser(), 2),
		),
	)
	// lineEnds keeps every byte in its place.
	lineEnds = strings.NewReplacer("\r\n", " \n", "\r", "\n", "\uFEFF", "   ")
	// deepNesting matches the markers of more lists and quotes than anyone opens on one line.
	deepNesting = regexp.MustCompile(`(?m)^(?:[ \t]*(?:>|[-+*][ \t]|\d+[.)][ \t])){16}.*`)
	// addresses matches URLs, the targets of links, images, and link definitions, which do not show.
	addresses = regexp.MustCompile(`(?im)(?:://|www\.|mailto:)\S*` +
		`|\]\((?:` + other(`()`) + `|\(` + other(`()`) + `*\))*\)` +
		`|!\[` + other(`\[\]`) + `*\]` +
		`|^ *\[[^\[\]\n]+\]: *\S+(?: +| *\n *)(?:"` + other(`"`) + `*"|'` + other(`'`) + `*'|\(` + other(`()`) + `*\)|["'(]).*`)

	quotingTags = []string{"blockquote", "q", "code", "pre", "kbd", "samp", "tt", "script", "style"}
)

// other matches a character that is none of marks, and lies in the same paragraph.
func other(marks string) string { return `(?:[^\n` + marks + `]|\n *[^\s` + marks + `])` }

// spoken returns a copy of markdown, byte for byte as long, in which only what the author says
// in their own voice is left.
func spoken(markdown string) []byte {
	source := deepNesting.ReplaceAllFunc([]byte(lineEnds.Replace(markdown)), func(line []byte) []byte {
		// Parsing it would take quadratic time. As a quote it holds no command.
		return append([]byte(">"), blots(line[1:])...)
	})
	said := bytes.Clone(source)
	erase(said, ' ')
	keep := func(segments ...text.Segment) {
		for _, s := range segments {
			copy(said[s.Start:s.Stop], source[s.Start:s.Stop])
		}
	}
	_ = ast.Walk(
		commentParser.Parse(text.NewReader(source)),
		func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering || node.Kind() == ast.KindBlockquote {
				return ast.WalkSkipChildren, nil
			}
			switch node := node.(type) {
			case *ast.Text:
				words := said[node.Segment.Start:node.Segment.Stop]
				if node.Parent().Kind() == ast.KindCodeSpan {
					erase(words, blot)
				} else {
					// Here a < is text, and must not be read as HTML below.
					copy(
						words,
						bytes.ReplaceAll(source[node.Segment.Start:node.Segment.Stop], []byte("<"), []byte{blot}),
					)
				}
			case *ast.RawHTML:
				keep(node.Segments.Sliced(0, node.Segments.Len())...)
			case *ast.HTMLBlock:
				keep(node.Lines().Sliced(0, node.Lines().Len())...)
				if node.HasClosure() {
					keep(node.ClosureLine)
				}
			}
			return ast.WalkContinue, nil
		},
	)
	eraseHTML(said)
	return addresses.ReplaceAllFunc(said, blots)
}

// eraseHTML removes tags, comments and the content of quoting elements. Other text stays: a
// command on the line under a pasted <img> is part of an HTML block.
func eraseHTML(said []byte) {
	tokens := html.NewTokenizer(bytes.NewReader(bytes.Clone(said)))
	depth := 0
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		token := said[:len(tokens.Raw())]
		said = said[len(token):]
		switch {
		case kind != html.TextToken:
			erase(token, ' ')
		case depth > 0:
			erase(token, blot)
		}
		name, _ := tokens.TagName()
		if slices.Contains(quotingTags, string(name)) {
			if kind == html.EndTagToken {
				depth = max(depth-1, 0)
			} else {
				depth++
			}
		}
	}
	erase(said, ' ') // an unfinished tag
}

// erase overwrites all but the line ends.
func erase(s []byte, with byte) {
	for i := range s {
		if s[i] != '\n' {
			s[i] = with
		}
	}
}

func blots(s []byte) []byte { return bytes.Repeat([]byte{blot}, len(s)) }
