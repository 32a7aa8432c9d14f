package anchor

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxLineBytes = 1000
	maxShowBytes = 24_000
)

// File is one version of a file. Open it again after any change.
type File struct {
	*record
	ledger *Ledger
	path   string
	src    []byte
	doc    document
}

// Len is the number of lines.
func (f *File) Len() int { return len(f.doc.lines) }

// Line shows the line with that number, from 1 to Len, under its anchor.
func (f *File) Line(number int) string {
	return f.anchorOf(number).String() + "|" + display(f.doc.lines[number-1].text, maxLineBytes) + "\n"
}

// Show shows the lines from and to, inclusive, under a heading. It keeps within the file and a limit
// of size, and says which line was the last.
func (f *File) Show(from, to int) (text string, last int) {
	if f.Len() == 0 {
		return f.path + " is empty.\n", 0
	}
	from = min(max(from, 1), f.Len())
	to = min(max(to, from), f.Len())
	var lines strings.Builder
	for last = from - 1; last < to && lines.Len() < maxShowBytes; {
		last++
		lines.WriteString(f.Line(last))
	}
	return fmt.Sprintf("%s lines %d-%d of %d\n%s", f.path, from, last, f.Len(), &lines), last
}

// around shows lines with their context.
func (f *File) around(from, to int) string {
	text, _ := f.Show(min(from, f.Len())-margin, min(to, f.Len())+margin)
	return text
}

// display makes a line safe to print: valid UTF-8, control characters as their pictures, and clipped.
func display(text string, limit int) string {
	clipped := ""
	if len(text) > limit {
		end := limit
		for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		text, clipped = text[:end], fmt.Sprintf("… [%d more bytes]", len(text)-end)
	}
	return strings.Map(standIn, text) + clipped // which also turns each invalid byte into U+FFFD
}

// standIn gives the character under which r is shown.
func standIn(r rune) rune {
	switch {
	case r == '\t' || !unicode.In(r, unicode.Cc, unicode.Bidi_Control):
		return r
	case r < ' ':
		return '␀' + r
	}
	return utf8.RuneError
}

// CheckStandIns refuses a version of a file into which a stand-in was copied in place of the bytes that it stood for.
func CheckStandIns(before, after []byte) error {
	checked := map[rune]bool{}
	for rest := before; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		shown := standIn(r)
		invalid := r == utf8.RuneError && size == 1
		if shown == r && !invalid || r == '\n' || checked[shown] {
			continue
		}
		checked[shown] = true
		mark := []byte(string(shown))
		if bytes.Count(after, mark) > bytes.Count(before, mark) {
			return fmt.Errorf("%c only stands for a byte that cannot be shown, and writing it would damage the file; "+
				"use replace_text on the text beside it", shown)
		}
	}
	return nil
}

// Excerpt shows a line of src and its context under bare numbers, for a version that was never written.
func Excerpt(src []byte, number int) string {
	const maxBytes = 200
	lines := split(string(src)).lines
	number = min(number, len(lines))
	var excerpt strings.Builder
	for n := max(number-margin, 1); n <= min(number+margin, len(lines)); n++ {
		fmt.Fprintf(&excerpt, "%d: %s\n", n, display(lines[n-1].text, maxBytes))
	}
	return excerpt.String()
}
