// Package anchor shows lines under anchors, as in "42kx|text", and edits files by those anchors.
//
// An anchor is a line number and two letters. It names one line for good: it follows the line through
// edits, and is refused once the line has changed. The package reads and writes nothing itself.
package anchor

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Ledger knows every anchor that was shown. Its zero value is empty. It is not safe for concurrent use.
type Ledger struct {
	records map[string]*record
	pending []Delta
}

// Delta is one change to a Ledger, small and free of file text. Exactly one of Sum, Tags and From is set.
type Delta struct {
	Path string `json:"path"`
	// Sum says that the file now has this hash, and Kept where its shown lines went. The rest are gone.
	Sum  string `json:"sum,omitempty"`
	Kept []Run  `json:"kept,omitempty"`
	// Tags are the letters, parted by spaces, under which the lines from Line on were shown.
	Line int    `json:"line,omitempty"`
	Tags string `json:"tags,omitempty"`
	// From is the file's earlier path.
	From string `json:"from,omitempty"`
}

// Run says that Count lines from the line Old on are now found from the line New on.
type Run struct {
	Old   int `json:"old"`
	New   int `json:"new"`
	Count int `json:"count"`
}

// record is what the ledger knows of one path.
type record struct {
	sum string
	// hashes has one for each line of the file with that sum. Deltas leave it out, so after Replay
	// it is nil until the file is opened.
	hashes []uint64
	issued map[anchor]*identity
	shown  map[int]*identity // by present line number
}

// identity is one line, wherever it moves.
type identity struct {
	number int    // 0 once the line is gone
	last   anchor // under which it was last shown
}

// Open starts work on a file whose present content is src. If it was changed from outside, the lines
// that can be found again beyond doubt keep their anchors.
func (l *Ledger) Open(path string, src []byte) *File {
	doc := split(string(src))
	file := &File{ledger: l, record: l.record(path), path: path, src: src, doc: doc}
	hashes := hashLines(doc.lines)
	sum := checksum(src)
	if sum != file.sum {
		l.add(Delta{Path: path, Sum: sum, Kept: file.findAgain(hashes)})
	}
	file.hashes = hashes
	return file
}

// Rename lets anchors follow a file, unless they could be mistaken for some shown at the new path.
func (l *Ledger) Rename(from, to string) {
	if l.records[from] != nil && l.records[to] == nil {
		l.add(Delta{Path: to, From: from})
	}
}

// Flush hands over the deltas since the last call.
func (l *Ledger) Flush() []Delta {
	deltas := l.pending
	l.pending = nil
	return deltas
}

// Replay applies what another ledger's Flush gave. Until a file has been opened again,
// an outside change to it makes all of its anchors stale.
func (l *Ledger) Replay(deltas []Delta) {
	for _, delta := range deltas {
		l.apply(delta)
	}
}

// add is the only way in which a live ledger changes, so a replayed one cannot differ from it.
func (l *Ledger) add(delta Delta) {
	l.apply(delta)
	n := len(l.pending)
	if n > 0 && delta.Tags != "" {
		last := &l.pending[n-1]
		if last.Path == delta.Path && last.Tags != "" && last.Line+strings.Count(last.Tags, " ")+1 == delta.Line {
			last.Tags += " " + delta.Tags
			return
		}
	}
	l.pending = append(l.pending, delta)
}

func (l *Ledger) apply(delta Delta) {
	r := l.record(delta.Path)
	switch {
	case delta.From != "":
		l.records[delta.Path] = l.record(delta.From)
		delete(l.records, delta.From)
	case delta.Sum != "":
		r.sum = delta.Sum
		r.hashes = nil
		r.move(delta.Kept)
	default:
		for i, tag := range strings.Fields(delta.Tags) {
			r.issue(anchor{delta.Line + i, tag})
		}
	}
}

func (l *Ledger) record(path string) *record {
	if l.records == nil {
		l.records = map[string]*record{}
	}
	if l.records[path] == nil {
		l.records[path] = &record{issued: map[anchor]*identity{}, shown: map[int]*identity{}}
	}
	return l.records[path]
}

func (r *record) issue(a anchor) {
	if r.shown[a.number] == nil {
		r.shown[a.number] = &identity{number: a.number}
	}
	r.issued[a] = r.shown[a.number]
	r.issued[a].last = a
}

func (r *record) move(kept []Run) {
	old := r.shown
	r.shown = make(map[int]*identity, len(old))
	for _, id := range old {
		id.number = 0
	}
	for _, run := range kept {
		for i := range run.Count {
			id := old[run.Old+i]
			if id != nil {
				id.number = run.New + i
				r.shown[id.number] = id
			}
		}
	}
}

func checksum(src []byte) string {
	sum := sha256.Sum256(src)
	return hex.EncodeToString(sum[:8])
}
