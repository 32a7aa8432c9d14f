package scope

import (
	"iter"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/review"
)

// split cuts a file's change into pieces that each show within size bytes. Together they hold all of its text.
// Their hunks are only for showing: they keep the line range and the digest of the hunk that they were cut from.
func split(file review.File, size int) []review.File {
	if size == 0 || len(file.String()) <= size {
		return []review.File{file}
	}
	const headingBytes, leastRoom = 16, 100
	empty := file
	empty.Hunks = nil
	pieces := []review.File{empty}
	room := max(size-len(empty.String()), leastRoom)
	left := room
	for _, hunk := range file.Hunks {
		heading := len(hunk.Within) + headingBytes
		for portion := range portions(hunk.Text, max(room-heading, leastRoom)) {
			if heading+len(portion) > left && left < room {
				pieces = append(pieces, empty)
				left = room
			}
			hunk.Text = portion
			last := &pieces[len(pieces)-1]
			last.Hunks = append(last.Hunks, hunk)
			left -= heading + len(portion)
		}
	}
	return pieces
}

// portions cuts text after whole lines, or within a line that is longer than size.
func portions(rest string, size int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for len(rest) > size {
			portion := text.Head(rest, size-1)
			end := strings.LastIndexByte(portion, '\n')
			if end >= 0 {
				portion = portion[:end+1]
			}
			rest = rest[len(portion):]
			if !yield(strings.TrimSuffix(portion, "\n") + "\n") {
				return
			}
		}
		yield(rest)
	}
}
