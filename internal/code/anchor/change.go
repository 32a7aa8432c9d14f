package anchor

import (
	"fmt"
	"slices"
	"strings"
)

// Change is a file's next version, which the ledger does not know until Commit.
type Change struct {
	// After is the new content.
	After []byte

	file    *File
	splices []splice
	kept    []Run
}

func (f *File) change(splices []splice, open bool) *Change {
	c := &Change{file: f, splices: splices}
	doc := document{bom: f.doc.bom, open: open}
	keep := func(start, end int) {
		if start < end {
			c.kept = append(c.kept, Run{start + 1, len(doc.lines) + 1, end - start})
			doc.lines = append(doc.lines, f.doc.lines[start:end]...)
		}
	}
	next := 0
	for _, s := range splices {
		keep(next, s.start)
		doc.lines = append(doc.lines, f.doc.dress(s.start, s.end, s.texts)...)
		next = s.end
	}
	keep(next, f.Len())
	c.After = doc.bytes()
	return c
}

// Commit tells the ledger that After was written. It describes the change: what was removed, the new
// lines with their context, and any that look like a neighbour typed again.
func (c *Change) Commit() string {
	old := c.file
	old.ledger.add(Delta{Path: old.path, Sum: checksum(c.After), Kept: c.kept})
	file := old.ledger.Open(old.path, c.After)
	var notes strings.Builder
	var hunks [][2]int
	shift := 0
	for _, s := range c.splices {
		from, to := s.start+shift+1, s.start+shift+len(s.texts)
		shift += len(s.texts) - (s.end - s.start)
		notes.WriteString(old.removed(s) + file.repeats(from, to, old.doc.lines[s.start:s.end]))
		n := len(hunks) - 1
		if n >= 0 && from-hunks[n][1] <= 2*margin+1 {
			hunks[n][1] = to
		} else {
			hunks = append(hunks, [2]int{from, to})
		}
	}
	var report strings.Builder
	for _, hunk := range hunks {
		report.WriteString(file.hunk(hunk[0], hunk[1]))
	}
	return report.String() + notes.String()
}

// Become tells the ledger that a program has rewritten parts of lines, and gives the numbers of the lines that changed.
// The others keep their anchors. If lines came or went, all from the first change to the last count as changed.
func (f *File) Become(after []byte) (changed []int) {
	was, is := f.doc.lines, split(string(after)).lines
	var kept []Run
	keep := func(old, now int) {
		n := len(kept) - 1
		if n >= 0 && kept[n].Old+kept[n].Count == old+1 && kept[n].New+kept[n].Count == now+1 {
			kept[n].Count++
		} else {
			kept = append(kept, Run{old + 1, now + 1, 1})
		}
	}
	head, tail := 0, 0
	for head < min(len(was), len(is)) && was[head].text == is[head].text {
		head++
	}
	for head+tail < min(len(was), len(is)) && was[len(was)-1-tail].text == is[len(is)-1-tail].text {
		tail++
	}
	for i := range is {
		switch {
		case i >= len(is)-tail:
			keep(i+len(was)-len(is), i)
		case i < head || len(was) == len(is) && was[i].text == is[i].text:
			keep(i, i)
		default:
			changed = append(changed, i+1)
		}
	}
	f.ledger.add(Delta{Path: f.path, Sum: checksum(after), Kept: kept})
	f.ledger.Open(f.path, after)
	return changed
}

// hunk shows only the ends of a long run of new lines. The model wrote the rest, so they count as seen.
func (f *File) hunk(from, to int) string {
	const maxLines, atEachEnd = 40, 8
	if to-from < maxLines {
		return f.around(from, to)
	}
	for number := from; number <= min(to, f.Len()); number++ {
		f.anchorOf(number)
	}
	return f.around(from, from+atEachEnd) + f.around(to-atEachEnd, to)
}

func (f *File) removed(s splice) string {
	quote := func(index int) string { return "`" + display(strings.TrimSpace(f.doc.lines[index].text), 100) + "`" }
	count := s.end - s.start
	switch count {
	case 0:
		return ""
	case 1:
		return "The old line was " + quote(s.start) + "\n"
	default:
		return fmt.Sprintf("The %d old lines were %s to %s\n", count, quote(s.start), quote(s.end-1))
	}
}

// repeats warns if the new lines from and to begin with the lines above them or end with those below,
// unless the removed lines did too.
func (f *File) repeats(from, to int, removed []line) string {
	const maxRepeat = 5
	if to > f.Len() {
		return ""
	}
	same := func(a, b []line) bool {
		return slices.EqualFunc(a, b, func(a, b line) bool { return a.text == b.text }) &&
			slices.ContainsFunc(a, func(l line) bool { return strings.TrimSpace(l.text) != "" })
	}
	above, added, below := f.doc.lines[:from-1], f.doc.lines[from-1:to], f.doc.lines[to:]
	for n := 1; n <= min(len(added), maxRepeat); n++ {
		head := func(lines []line) []line { return lines[:min(n, len(lines))] }
		tail := func(lines []line) []line { return lines[max(len(lines)-n, 0):] }
		if same(head(added), tail(above)) && !same(head(added), head(removed)) {
			return fmt.Sprintf(
				"Warning: the new text at %s repeats what is just above it. Delete it if you did not mean that.\n",
				f.anchorOf(from),
			)
		}
		if same(tail(added), head(below)) && !same(tail(added), tail(removed)) {
			return fmt.Sprintf(
				"Warning: the new text at %s repeats what is just below it. Delete it if you did not mean that.\n",
				f.anchorOf(to-n+1),
			)
		}
	}
	return ""
}
