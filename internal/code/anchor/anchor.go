package anchor

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// alphabet lacks q, whose pairs are the least likely to be one token.
const (
	alphabet = "abcdefghijklmnoprstuvwxyz"
	pairs    = len(alphabet) * len(alphabet)
)

type anchor struct {
	number int
	tag    string
}

func (a anchor) String() string { return strconv.Itoa(a.number) + a.tag }

// parse reads as much of an anchor as there is, so that a bare number still says where to look.
func parse(text string) anchor {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "|")
	tag := strings.TrimLeft(text, "0123456789")
	number, err := strconv.Atoi(text[:len(text)-len(tag)])
	if err != nil {
		return anchor{}
	}
	return anchor{number, tag}
}

// anchorOf gives the anchor under which a line is shown, issuing one if need be.
func (f *File) anchorOf(number int) anchor {
	id := f.shown[number]
	if id != nil && id.last.number == number {
		return id.last
	}
	first := int(f.hashes[number-1] % uint64(pairs))
	for try := 0; ; try++ {
		pair := (first + try) % pairs
		// Only a line number that has used up every pair gets a longer tag.
		letters := []byte{alphabet[pair/len(alphabet)], alphabet[pair%len(alphabet)]}
		tag := string(letters) + strings.Repeat("q", try/pairs)
		a := (anchor{number, tag})
		if id != nil && f.issued[a] == id || !f.takenNear(a) {
			f.ledger.add(Delta{Path: f.path, Line: number, Tags: tag})
			return a
		}
	}
}

// takenNear also looks at the neighbours, so that a number that is slightly off names no line.
func (r *record) takenNear(a anchor) bool {
	for number := a.number - margin; number <= a.number+margin; number++ {
		if r.issued[anchor{number, a.tag}] != nil {
			return true
		}
	}
	return false
}

// CheckText refuses new text for the file src if lines of it begin with anchors: one that was shown
// for any file, or made-up ones that count upwards. What src already holds is not held against it.
func (l *Ledger) CheckText(text string, src []byte) error {
	var previous anchor
	for line := range strings.Lines(text) {
		a := parse(line)
		prefix := a.String() + "|"
		if len(a.tag) != 2 || strings.Trim(a.tag, alphabet) != "" || !strings.Contains(line, prefix) ||
			bytes.Contains(src, []byte(prefix)) {
			previous = anchor{}
			continue
		}
		// Neighbours never share their letters, unlike the rows "10ms|" and "11ms|" of a table.
		pasted := previous.number > 0 && a.number == previous.number+1 && a.tag != previous.tag
		for _, r := range l.records {
			pasted = pasted || r.issued[a] != nil
		}
		if pasted {
			return fmt.Errorf("the text holds the anchor %q; send the lines without their anchors", prefix)
		}
		previous = a
	}
	return nil
}
