package anchor

import (
	"cmp"
	"strings"
)

const bom = "\ufeff"

// document is a file split so that bytes gives it back exactly.
type document struct {
	bom   string
	lines []line
	// open is set when the file lacks a final newline. Its last line has an ending all the same,
	// for when something comes to follow it.
	open bool
}

type line struct{ text, ending string }

func split(src string) document {
	var doc document
	rest, found := strings.CutPrefix(src, bom)
	if found {
		doc.bom = bom
		src = rest
	}
	doc.lines = make([]line, 0, strings.Count(src, "\n")+1)
	ending := "\n"
	for text := range strings.Lines(src) {
		switch {
		case strings.HasSuffix(text, "\r\n"):
			text = text[:len(text)-2]
			ending = "\r\n"
		case strings.HasSuffix(text, "\n"):
			text = text[:len(text)-1]
			ending = "\n"
		default:
			doc.open = true
		}
		doc.lines = append(doc.lines, line{text, ending})
	}
	return doc
}

func (d document) bytes() []byte {
	out := []byte(d.bom)
	for i, line := range d.lines {
		out = append(out, line.text...)
		// A blank last line would vanish without its ending.
		if !d.open || i < len(d.lines)-1 || line.text == "" {
			out = append(out, line.ending...)
		}
	}
	return out
}

func (d document) texts() []string {
	texts := make([]string, len(d.lines))
	for i, line := range d.lines {
		texts[i] = line.text
	}
	return texts
}

// dress gives endings to the lines that take the place of d.lines[start:end]. If their number is the
// same, each keeps its place's; otherwise a retyped line keeps its own and a new one follows the line above.
func (d document) dress(start, end int, texts []string) []line {
	old := d.lines[start:end]
	retyped := map[string][]string{}
	for _, line := range old {
		retyped[line.text] = append(retyped[line.text], line.ending)
	}
	ending := "\n"
	if len(old) > 0 {
		ending = old[0].ending
	} else if len(d.lines) > 0 {
		ending = d.lines[max(start-1, 0)].ending
	}
	lines := make([]line, len(texts))
	for i, text := range texts {
		own := retyped[text]
		if len(old) == len(texts) {
			ending = old[i].ending
		} else if len(own) > 0 {
			ending = own[0]
			retyped[text] = own[1:]
		}
		lines[i] = line{text, ending}
	}
	return lines
}

// Conform gives content the BOM, line endings and final newline of the file old, which it is to replace.
func Conform(old []byte, content string) []byte {
	was, doc := split(string(old)), split(content)
	doc.bom = cmp.Or(was.bom, doc.bom)
	hasEndings := len(was.lines) > 1 || len(was.lines) == 1 && !was.open
	if hasEndings {
		doc.lines = was.dress(0, len(was.lines), doc.texts())
		doc.open = was.open
	}
	return doc.bytes()
}
