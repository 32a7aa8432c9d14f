package anchor

import (
	"errors"
	"fmt"
	"strings"
)

// ReplaceText works out what the file would be with its one occurrence of old replaced. Line endings
// need not match. Errors are as for Edit.
func (f *File) ReplaceText(old, replacement string) (*Change, error) {
	old = strings.ReplaceAll(old, "\r\n", "\n")
	replacement = strings.ReplaceAll(replacement, "\r\n", "\n")
	if old == "" {
		return nil, errors.New(`"old" is empty; give the text to replace`)
	}
	err := f.ledger.CheckText(replacement, f.src)
	if err != nil {
		return nil, err
	}
	was := f.doc.texts()
	flat := strings.Join(was, "\n")
	if !f.doc.open && len(was) > 0 {
		flat += "\n"
	}
	at := strings.Index(flat, old)
	switch {
	case at < 0:
		return nil, f.notFound(old)
	case strings.Contains(flat[at+1:], old):
		return nil, f.ambiguous(flat, old)
	}
	head, tail := flat[:at], flat[at+len(old):]
	var is []string
	flat = head + replacement + tail
	for text := range strings.Lines(flat) {
		is = append(is, strings.TrimSuffix(text, "\n"))
	}
	// Lines that the match only passes through keep their anchors too.
	above, below := strings.Count(head, "\n"), strings.Count(strings.TrimSuffix(tail, "\n"), "\n")
	for above+below < min(len(was), len(is)) && was[above] == is[above] {
		above++
	}
	for above+below < min(len(was), len(is)) && was[len(was)-1-below] == is[len(is)-1-below] {
		below++
	}
	s := splice{start: above, end: len(was) - below, texts: is[above : len(is)-below]}
	return f.change([]splice{s}, !strings.HasSuffix(flat, "\n")), nil
}

func (f *File) ambiguous(flat, old string) error {
	const maxShown = 8
	var lines strings.Builder
	for at, count, previous := 0, 0, 0; count < maxShown; count++ {
		next := strings.Index(flat[at:], old)
		if next < 0 {
			break
		}
		number := 1 + strings.Count(flat[:at+next], "\n")
		if number != previous {
			lines.WriteString("\n" + strings.TrimSuffix(f.Line(number), "\n"))
			previous = number
		}
		at += next + 1
	}
	return fmt.Errorf(
		`"old" occurs %d times; add neighbouring text until it is unique, or use edit_file. The first matches start at:%s`,
		max(strings.Count(flat, old), 2),
		&lines,
	) // Count misses matches that overlap
}

// notFound shows the place that has most of old's lines, spacing aside.
func (f *File) notFound(old string) error {
	const maxCompared, maxShown = 20, 60
	err := f.ledger.CheckText(old, f.src)
	if err != nil {
		return err
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	wanted := split(old).texts()
	probes := make([]string, min(len(wanted), maxCompared))
	for i := range probes {
		probes[i] = squeeze(wanted[i])
	}
	votes, best := map[int]int{}, 0
	for i, line := range f.doc.lines {
		text := squeeze(line.text)
		for offset, probe := range probes {
			start := max(i+1-offset, 1)
			if strings.Contains(text, probe) {
				votes[start] += len(probe)
				if votes[start] > votes[best] {
					best = start
				}
			}
		}
	}
	if best == 0 {
		return errors.New(`"old" is not in the file; read the file and copy the text exactly`)
	}
	return fmt.Errorf("\"old\" is not in the file; it must match exactly, spaces and tabs too. The nearest text:\n%s",
		strings.TrimSuffix(f.around(best, best+min(len(wanted), maxShown)-1), "\n"))
}
