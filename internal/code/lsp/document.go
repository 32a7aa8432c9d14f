package lsp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const bom = "\ufeff"

// document is one version of a file. Its lines end at a line feed, like an anchor's, and the first begins after any
// byte order mark.
type document struct {
	path, content string
	version       int
}

// otherBreaks end a line for some servers. Each is one UTF-16 unit, as is what stands in for it.
var otherBreaks = strings.NewReplacer("\r\n", "\r\n", "\r", " ", "\u2028", " ", "\u2029", " ")

// sent is the text that a server gets, in which it counts lines and characters as the document does.
func (d *document) sent() string {
	return otherBreaks.Replace(
		string([]rune(strings.TrimPrefix(d.content, bom))),
	) // an invalid byte becomes one character
}

// starts gives each line's offset.
func (d *document) starts() []int {
	starts := []int{len(d.content) - len(strings.TrimPrefix(d.content, bom))}
	for i := range len(d.content) {
		if d.content[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

// lineAt is the line that begins at an offset, without its ending.
func (d *document) lineAt(start int) string {
	line, _, ended := strings.Cut(d.content[start:], "\n")
	if ended {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}

// offset puts a position that is past the end of its line, or of the file, at that end.
func (d *document) offset(starts []int, at position) int {
	if at.Line >= len(starts) {
		return len(d.content)
	}
	start := starts[max(at.Line, 0)]
	line, units := d.lineAt(start), 0
	for i, r := range line {
		if units >= at.Character {
			return start + i
		}
		units += utf16.RuneLen(r)
	}
	return start + len(line)
}

// find gives the place of a name on a line, counted from 1. In "order.total" that is the place of total.
// A bare name means one that does not follow a dot, if the line has such a one.
func (d *document) find(number int, name string) (position, error) {
	starts := d.starts()
	if number < 1 || number > len(starts) {
		return position{}, fmt.Errorf("%s has no line %d", d.path, number)
	}
	line, word := d.lineAt(starts[number-1]), lastWord(name)
	found := occurrences(line, name)
	if word == "" || len(found) == 0 {
		return position{}, fmt.Errorf(
			"%.80q is not a name on that line, which reads: %.200s",
			name,
			strings.TrimSpace(line),
		)
	}
	bare := slices.IndexFunc(found, func(at int) bool { return !strings.HasSuffix(line[:at], ".") })
	before := line[:found[max(bare, 0)]+len(name)-len(word)]
	return position{number - 1, len(utf16.Encode([]rune(before)))}, nil
}

// edited gives the content with the edits made. All of them refer to it as it is now.
func (d *document) edited(edits []textEdit) (string, error) {
	type splice struct {
		start, end int
		text       string
	}
	starts, splices := d.starts(), make([]splice, len(edits))
	for i, edit := range edits {
		splices[i] = splice{d.offset(starts, edit.Range.Start), d.offset(starts, edit.Range.End), edit.NewText}
	}
	slices.SortStableFunc(
		splices,
		func(a, b splice) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) },
	)
	var after strings.Builder
	next := 0
	for _, s := range slices.Compact(splices) { // a file that is in two projects is edited by each
		if s.start < next || s.end < s.start {
			return "", errors.New("the server's edits of " + d.path + " overlap")
		}
		after.WriteString(d.content[next:s.start] + s.text)
		next = s.end
	}
	return after.String() + d.content[next:], nil
}

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.L, unicode.N, unicode.M)
}

// lastWord is the name with which a text ends.
func lastWord(name string) string { return name[len(strings.TrimRightFunc(name, inWord)):] }

// occurrences gives the offsets at which a name stands, and is not part of a longer one.
func occurrences(text, name string) (offsets []int) {
	first, _ := utf8.DecodeRuneInString(name)
	for from := 0; name != ""; {
		at := strings.Index(text[from:], name)
		if at < 0 {
			break
		}
		at, from = from+at, from+at+len(name)
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[from:])
		if !inWord(after) && (!inWord(before) || !inWord(first)) {
			offsets = append(offsets, at)
		}
	}
	return offsets
}
