package anchor

import (
	"hash/fnv"
	"maps"
	"slices"
)

// margin is how many lines on each side make a line's context.
const margin = 2

// window is the hashes of a line and its context, with zeros past the ends of the file.
type window [2*margin + 1]uint64

func hashLines(lines []line) []uint64 {
	hashes := make([]uint64, len(lines))
	for i, line := range lines {
		hash := fnv.New64a()
		hash.Write([]byte(line.text))
		hashes[i] = hash.Sum64()
	}
	return hashes
}

// findAgain follows the shown lines through an outside change. A line is found only if it and its
// context are unchanged, and occur once in the old file and once in the new.
func (r *record) findAgain(hashes []uint64) []Run {
	if len(r.shown) == 0 || r.hashes == nil {
		return nil
	}
	was, is := uniqueWindows(r.hashes), uniqueWindows(hashes)
	var runs []Run
	for _, old := range slices.Sorted(maps.Keys(r.shown)) {
		w := windowAt(r.hashes, old)
		if was[w] != old || is[w] == 0 {
			continue
		}
		n := len(runs) - 1
		if n >= 0 && runs[n].Old+runs[n].Count == old && runs[n].New+runs[n].Count == is[w] {
			runs[n].Count++
		} else {
			runs = append(runs, Run{old, is[w], 1})
		}
	}
	return runs
}

// uniqueWindows maps each window to its line number, or to 0 if it occurs more than once.
func uniqueWindows(hashes []uint64) map[window]int {
	numbers := make(map[window]int, len(hashes))
	for number := 1; number <= len(hashes); number++ {
		w := windowAt(hashes, number)
		_, repeated := numbers[w]
		if repeated {
			numbers[w] = 0
		} else {
			numbers[w] = number
		}
	}
	return numbers
}

func windowAt(hashes []uint64, number int) (w window) {
	for i := range w {
		at := number - 1 - margin + i
		if at >= 0 && at < len(hashes) {
			w[i] = hashes[at]
		}
	}
	return w
}
