package shape

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/huginn-bot/huginn/internal/lang"
)

// Hunk is one run of lines that a change replaced.
type Hunk struct {
	// Line is where New starts in the new version, counted from 1.
	Line     int
	Old, New string

	offset int
}

// Hunks lists how two versions of a text differ.
func Hunks(before, after []byte) []Hunk {
	var hunks []Hunk
	old := string(before)
	// at is how far the old version has been read, and offset and line where that is in the new one.
	at, offset, line := 0, 0, 1
	for _, edit := range udiff.Lines(old, string(after)) {
		same := old[at:edit.Start]
		offset += len(same)
		line += strings.Count(same, "\n")
		if same != "" || hunks == nil {
			hunks = append(hunks, Hunk{Line: line, offset: offset})
		}
		last := &hunks[len(hunks)-1]
		last.Old += old[edit.Start:edit.End]
		last.New += edit.New
		at = edit.End
		offset += len(edit.New)
		line += strings.Count(edit.New, "\n")
	}
	return hunks
}

// LastLine is where New ends. It is less than Line if the hunk only removes lines.
func (h Hunk) LastLine() int {
	if h.New == "" {
		return h.Line - 1
	}
	return h.Line + strings.Count(strings.TrimSuffix(h.New, "\n"), "\n")
}

// Undo returns the new version without this hunk.
func (h Hunk) Undo(after []byte) []byte {
	return apply(after, lang.Splice{Start: h.offset, End: h.offset + len(h.New), Text: h.Old})
}

// Disguise returns code that does what src does, but also holds the lines that only other has, as
// comments and as code that never runs. A test that can tell it from src reads the file's text.
func Disguise(path string, src, other []byte) []byte {
	mark := commentMark(path)
	if mark == "" || src == nil {
		return src
	}
	src = withUnreachable(path, src, other)
	var inPlace []lang.Splice
	var all strings.Builder
	for _, hunk := range Hunks(other, src) {
		var comment strings.Builder
		for line := range strings.Lines(hunk.Old) {
			comment.WriteString(indent([]byte(line), 0) + mark + " " + strings.TrimRight(line, "\r\n") + "\n")
		}
		inPlace = append(inPlace, lang.InsertAt(hunk.offset, comment.String()))
		all.WriteString(comment.String())
	}
	// In place, a comment could fall into a string.
	for _, disguised := range [][]byte{apply(src, inPlace...), []byte(string(src) + "\n" + all.String())} {
		if Same(path, src, disguised) {
			return disguised
		}
	}
	return src
}

func withUnreachable(path string, src, other []byte) []byte {
	p := compare(path, other, src)
	var splices []lang.Splice
	for i, d := range p.now {
		isRewritten := d.Node != nil && p.then[i] != nil && p.then[i].Node != nil && p.hasNewBody(i)
		if isRewritten && p.new.rules.Unreachable != nil {
			body := p.then[i].Body
			splices = append(
				splices,
				p.new.rules.Unreachable(p.new.Parsed, d, indent(other, body.Start)+p.old.Text(body))...)
		}
	}
	return apply(src, splices...)
}
