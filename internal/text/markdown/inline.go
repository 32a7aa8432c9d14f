package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var (
	// word is a run of printable ASCII without brackets or double quotes.
	word = regexp.MustCompile(`[!#-'*-;=?-Z\\^-~]+`)
	// live matches what GitHub acts on outside code: mentions, references and addresses.
	live = regexp.MustCompile(`(?i)@[\w-]|#\d|gh-\d|://|www\.|/(?:issues|pulls?|discussions)/\d`)
	// special matches what may be markup within a line. Words joined by underscores are not.
	special = regexp.MustCompile("[[:alnum:]]+(?:_+[[:alnum:]]+)+|&#?\\w+;|[\\\\`<|\\[\\]_~$*]")
	// opener matches the start of a line that would begin a block, up to the mark that does it.
	opener = regexp.MustCompile(`^(?:[-+=>#:]|\d+[.)](?:\s|$)|\*(?:\s|[*\s]*$))`)

	codeSpans    = parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1))
	inlineParser = parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		codeSpans,
	)
)

// Inline is s on one line, fit for a table cell or a list item. Its code spans are kept, its
// mentions, references and addresses become code, and all else shows as it was written.
func Inline(s string) string {
	src := []byte(strings.Join(strings.Fields(oneLine(s)), " "))
	paragraph := inlineParser.Parse(source.NewReader(src)).FirstChild()
	if paragraph == nil {
		return ""
	}
	return style{code: Code}.paragraph(paragraph, src)
}

// style says how the lines of a paragraph are written.
type style struct {
	code     func(string) string
	emphasis bool
}

// piece is a stretch of a line that is all code or all text.
type piece struct {
	text string
	code bool
}

func (s style) paragraph(node ast.Node, src []byte) string {
	var lines []string
	var pieces []piece
	var pending strings.Builder
	endText := func() {
		pieces = append(pieces, split(pending.String())...)
		pending.Reset()
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		words, isText := child.(*ast.Text)
		if isText {
			pending.Write(words.Value(src))
		} else if strings.TrimSpace(spanContent(child, src)) == "" {
			pending.WriteString(" ")
		} else {
			endText()
			pieces = append(pieces, piece{spanContent(child, src), true})
		}
		if child.NextSibling() == nil || isText && (words.SoftLineBreak() || words.HardLineBreak()) {
			endText()
			line := s.line(pieces)
			if line != "" {
				lines = append(lines, line)
			}
			pieces = nil
		}
	}
	return strings.Join(lines, "\n")
}

func spanContent(node ast.Node, src []byte) string {
	var content strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		content.Write(child.(*ast.Text).Value(src))
	}
	return strings.ReplaceAll(content.String(), "\n", " ")
}

// split sets the live words of s apart as code.
func split(s string) (pieces []piece) {
	done := 0
	for _, place := range word.FindAllStringIndex(s, -1) {
		whole := s[place[0]:place[1]]
		if !live.MatchString(whole) {
			continue
		}
		start := place[1] - len(strings.TrimLeft(whole, "*'"))
		end := place[0] + len(strings.TrimRight(whole, "*'.,;:!?"))
		pieces = append(pieces, piece{text: s[done:start]}, piece{s[start:end], true})
		done = end
	}
	return append(pieces, piece{text: s[done:]})
}

func (s style) line(pieces []piece) string {
	// Code that touches code is written as one span, or their backticks would run together.
	var out, code strings.Builder
	for _, p := range pieces {
		switch {
		case p.code:
			code.WriteString(p.text)
		case p.text != "":
			out.WriteString(s.code(code.String()) + special.ReplaceAllStringFunc(p.text, s.escape))
			code.Reset()
		}
	}
	line := strings.TrimSpace(out.String() + s.code(code.String()))
	if opener.MatchString(line) {
		marked := strings.TrimLeft(line, "0123456789")
		return line[:len(line)-len(marked)] + `\` + marked
	}
	return line
}

func (s style) escape(match string) string {
	switch {
	case match[0] == '&':
		return "&amp;" + match[1:]
	case len(match) > 1, match == "*" && s.emphasis:
		return match
	}
	return escapeMark(match)
}
