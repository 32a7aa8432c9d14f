package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"

	"github.com/huginn-bot/huginn/internal/text"
)

// Limit is the size in bytes that comments, bodies and the output of check runs can all have.
const Limit = 65535

const blankLine = "\n\n"

var blockParser = parser.NewParser(parser.WithBlockParsers(text.Shallow(parser.DefaultBlockParsers())...))

// Fit joins sections of Markdown with blank lines, in at most limit bytes. Empty ones are passed
// over. What does not fit is taken from the end, so markers and the verdict go first; an open
// fence or <details> is closed, and a last line says how much is missing. A suggestion is kept whole or not at all.
func Fit(limit int, sections ...string) string {
	sections = slices.DeleteFunc(slices.Clone(sections), func(s string) bool { return strings.TrimSpace(s) == "" })
	for i, section := range sections {
		sections[i] = strings.Trim(text.Clean(section), "\n")
	}
	whole := strings.Join(sections, blankLine)
	if len(whole) <= limit {
		return whole
	}
	for room := limit - len(omission(len(whole))); room > 0; {
		kept, closing := cut(text.Head(whole, room))
		fitted := strings.TrimLeft(kept+closing+omission(len(whole)-len(kept)), "\n")
		if len(fitted) <= limit {
			return fitted
		}
		room = len(kept) - (len(fitted) - limit)
	}
	return ""
}

func omission(size int) string {
	return blankLine + "_The last " + text.Plural(size, "byte") + " did not fit._"
}

// cut takes the start of a document back to where it can end, and says what must then be closed.
func cut(start string) (kept, closing string) {
	lineStart := strings.LastIndexByte(start, '\n') + 1
	kept = start[:lineStart]
	details, last := leftOpen(kept)
	switch last := last.(type) {
	case *ast.FencedCodeBlock:
		opening := strings.TrimLeft(kept[last.Pos():], " ")
		fence := opening[:len(opening)-len(strings.TrimLeft(opening, opening[:1]))]
		if strings.HasPrefix(opening[len(fence):], "suggestion") { // half of one would damage the code
			kept = strings.TrimRight(kept[:last.Pos()], "\n ")
			break
		}
		if !strings.Contains(start[lineStart:], fence) {
			kept = start
		}
		kept = strings.TrimSuffix(kept, "\n")
		closing = "\n" + fence
	case *ast.HTMLBlock:
		kept = strings.TrimRight(kept[:last.Lines().At(0).Start], "\n ")
	default:
		kept = strings.TrimRight(kept+wholeWords(start[lineStart:]), "\n ")
	}
	return kept, closing + strings.Repeat(blankLine+"</details>", details)
}

// wholeWords is what can be kept of an unfinished line. Half a code span would bring its content to life.
func wholeWords(line string) string {
	markup := strings.IndexAny(line, "`~<[")
	if markup >= 0 {
		line = line[:markup]
	}
	return line[:max(strings.LastIndexByte(line, ' '), 0)]
}

// leftOpen counts the <details> that markdown leaves open, and finds the block that would take in
// a paragraph written after it.
func leftOpen(markdown string) (details int, last ast.Node) {
	src := []byte(markdown + "\nx")
	document := blockParser.Parse(source.NewReader(src))
	for node := document.FirstChild(); node != document.LastChild(); node = node.NextSibling() {
		if node.Kind() == ast.KindHTMLBlock {
			html := string(node.Lines().Value(src))
			details += strings.Count(html, "<details") - strings.Count(html, "</details>")
		}
	}
	return max(details, 0), document.LastChild()
}
