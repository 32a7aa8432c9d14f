package shape

import (
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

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
	line, offset, open := 1, 0, false
	for _, part := range diff.DoWithTimeout(string(before), string(after), 5*time.Second) {
		if part.Type != diffmatchpatch.DiffEqual && !open {
			hunks = append(hunks, Hunk{Line: line, offset: offset})
		}
		open = part.Type != diffmatchpatch.DiffEqual
		switch part.Type {
		case diffmatchpatch.DiffDelete:
			hunks[len(hunks)-1].Old += part.Text
			continue
		case diffmatchpatch.DiffInsert:
			hunks[len(hunks)-1].New += part.Text
		}
		line, offset = line+strings.Count(part.Text, "\n"), offset+len(part.Text)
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
			splices = append(splices, p.new.rules.Unreachable(p.new.Parsed, d, indent(other, body.Start)+p.old.Text(body))...)
		}
	}
	return apply(src, splices...)
}
