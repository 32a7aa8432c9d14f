package tool

import (
	"bytes"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// pattern finds the lines that match a regular expression. Go's engine reads only some megabytes
// a second, so it is asked only about lines that hold one of the needles.
type pattern struct {
	regexp *regexp.Regexp
	// needles are in lower case. If there are none, any line may match.
	needles [][]byte
}

func compile(expression string) (pattern, error) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	compiled, err := regexp.Compile(expression)
	found := needles(tree)
	if found != nil {
		// The Kelvin sign and the long s match k and s where case is ignored.
		found = append(found, []byte("\u212a"), []byte("ſ"))
	}
	return pattern{compiled, found}, err
}

// needles gives texts of which every match holds at least one.
func needles(tree *syntax.Regexp) (found [][]byte) {
	switch tree.Op {
	case syntax.OpLiteral:
		literal := string(tree.Rune)
		if tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) ||
			len(literal) == len(tree.Rune) {
			return [][]byte{lowerASCII([]byte(literal))}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return needles(tree.Sub[0])
	case syntax.OpConcat:
		for _, part := range tree.Sub {
			own := needles(part)
			if shortest(own) > shortest(found) {
				found = own
			}
		}
	case syntax.OpAlternate:
		for _, choice := range tree.Sub {
			own := needles(choice)
			if own == nil {
				return nil
			}
			found = append(found, own...)
		}
	}
	return found
}

func shortest(needles [][]byte) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b []byte) int { return len(a) - len(b) }))
}

// lowerASCII keeps every byte at its offset, which bytes.ToLower does not.
func lowerASCII(content []byte) []byte {
	lower := make([]byte, len(content))
	for i, c := range content {
		if c-'A' <= 'Z'-'A' {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return lower
}

func (p pattern) mayMatch(lower []byte) bool {
	return p.needles == nil ||
		slices.ContainsFunc(p.needles, func(needle []byte) bool { return bytes.Contains(lower, needle) })
}

// lines yields the matching lines with their numbers. Endings and a byte order mark are no part of a line.
func (p pattern) lines(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		content := bytes.TrimPrefix(content, []byte("\ufeff"))
		lower := lowerASCII(content)
		if !p.mayMatch(lower) {
			return
		}
		number := 0
		for line := range bytes.Lines(content) {
			number++
			bare := bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
			if p.mayMatch(lower[:len(bare)]) && p.regexp.Match(bare) && !yield(number, bare) {
				return
			}
			lower = lower[len(line):]
		}
	}
}
