package review

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Status is what has become of a finding. The values are a stored format.
type Status string

// The statuses.
const (
	// New is found by this review, and Open by an earlier one.
	New  Status = ""
	Open Status = "open"
	// Fixed means that its code has changed.
	Fixed Status = "fixed"
	// Refuted did not survive a second opinion, and Dismissed not a maintainer's.
	Refuted   Status = "refuted"
	Dismissed Status = "dismissed"
)

// Stands reports whether a finding with this status still asks for a change.
func (s Status) Stands() bool { return s == New || s == Open }

// codeLines reads a file without its indentation, since code keeps its faults when it is indented anew.
func codeLines(content []byte) []string {
	lines := strings.Split(strings.ToValidUTF8(string(content), "?"), "\n")
	for i, line := range lines {
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	return lines
}

// Pin ties a finding to the code that it is about, and gives it its ID. Content is its file's.
func (f Finding) Pin(content []byte) Finding {
	const maxContext = 5
	lines := codeLines(content)
	first := cmp.Or(f.StartLine, f.Line)
	if 0 < first && first <= f.Line && f.Line <= len(lines) {
		start := first - 1
		// A line such as "return err" says nothing without those before it.
		for start > 0 && first-start <= maxContext && len(occurrences(lines, lines[start:f.Line])) > 1 {
			start--
		}
		f.Code = lines[start:f.Line]
	}
	f.ID = digest(f.Path, strings.Join(f.Code, "\n"), f.Title)[:6]
	return f
}

func occurrences(lines, part []string) (ends []int) {
	for end := len(part); end <= len(lines); end++ {
		if slices.Equal(lines[end-len(part):end], part) {
			ends = append(ends, end)
		}
	}
	return ends
}

// Follow carries a pinned finding over to a later version of its file, which is nil if the file is gone.
func (f Finding) Follow(content []byte) Finding {
	ends := occurrences(codeLines(content), f.Code)
	f.Status = Open
	switch {
	case content == nil, len(ends) == 0:
		f.Status = Fixed
	case len(f.Code) > 0:
		// Code that occurs more than once has most likely moved least.
		distance := func(end int) int { return max(end-f.Line, f.Line-end) }
		end := slices.MinFunc(ends, func(a, b int) int { return distance(a) - distance(b) })
		if f.StartLine > 0 {
			f.StartLine += end - f.Line
		}
		f.Line = end
	}
	return f
}

// Repeats reports whether a pinned finding says again what an earlier one said, in whatever words.
// Only a graver and different charge against the same code is news.
func (f Finding) Repeats(earlier Finding) bool {
	shared := min(len(f.Code), len(earlier.Code))
	sameCode := shared > 0 && slices.Equal(f.Code[len(f.Code)-shared:], earlier.Code[len(earlier.Code)-shared:])
	near := f.Line-earlier.Line <= 3 && earlier.Line-f.Line <= 3
	alike := similar(f.Title, earlier.Title)
	return f.Path == earlier.Path &&
		(sameCode && (alike || f.Severity >= earlier.Severity) || alike && near && earlier.Status != Fixed)
}

// similar reports whether most of the longer title's words are in the other.
func similar(a, b string) bool {
	words := func(title string) []string {
		all := strings.FieldsFunc(
			strings.ToLower(title),
			func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) },
		)
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	first, second := words(a), words(b)
	distinct := len(slices.Compact(slices.Sorted(slices.Values(slices.Concat(first, second)))))
	return 2*(len(first)+len(second)-distinct) > max(len(first), len(second))
}
