package shape

import (
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/utils/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/huginn-bot/huginn/internal/code/syntax"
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

// Disguise returns code that means what src means, but also holds the lines that only other has, as
// comments. A test that can tell it from src reads the file's text.
func Disguise(path string, src, other []byte) []byte {
	mark := commentMark(path)
	if mark == "" || src == nil {
		return src
	}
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
	// A test may read the text of one function, which need not start a line of its own.
	inFunctions := slices.Clone(inPlace)
	otherBodies := Bodies(path, other)
	f := parse(path, src)
	for _, one := range f.tests() {
		if otherBodies[one.name] != f.meaning(one.body) {
			inFunctions = append(inFunctions, lang.InsertAt(one.body.Start, all.String()+indent(src, one.body.Start)))
		}
	}
	// In place, a comment could fall into a string.
	for _, disguised := range [][]byte{apply(src, inFunctions...), apply(src, inPlace...), []byte(string(src) + "\n" + all.String())} {
		if Same(path, src, disguised) && len(syntax.Check(path, disguised)) <= len(syntax.Check(path, src)) {
			return disguised
		}
	}
	return src
}
