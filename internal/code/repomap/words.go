package repomap

import (
	"slices"
	"unicode/utf8"
)

// A word is held as a hash. Its lowest bits are left for a count.
const (
	countMask    = 1<<4 - 1
	maxWordBytes = 40
	hashStart    = 2166136261
)

// hash continues an FNV-1a hash. Those of hash/maphash differ between processes, and hash/fnv allocates.
func hash[T string | []byte](sum uint32, text T) uint32 {
	for i := range len(text) {
		sum = (sum ^ uint32(text[i])) * 16777619
	}
	return sum
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' || c >= utf8.RuneSelf }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

// appendWords adds the words of prose or code. A name such as parseURLQuery gives its parts and also the whole,
// which is the same word as parse_url_query. Numbers give none.
func appendWords(words []uint32, text []byte) []uint32 {
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && (isLetter(text[i]) || isDigit(text[i]) || text[i] == '_') {
			i++
		}
		name := text[start:i]
		if len(name) > 1 && len(name) <= maxWordBytes && !isDigit(name[0]) {
			words = appendName(words, name)
		}
	}
	return words
}

func appendName(words []uint32, name []byte) []uint32 {
	var buffer [maxWordBytes]byte
	lower, start, parts := buffer[:0], 0, 0
	for i, c := range name {
		if isLetter(c) {
			if isUpper(c) {
				c += 'a' - 'A'
			}
			lower = append(lower, c)
		}
		if len(lower) > start && endsPart(name, i) {
			if len(lower)-start > 1 {
				words = append(words, word(lower[start:]))
			}
			start = len(lower)
			parts++
		}
	}
	if parts > 1 {
		words = append(words, word(lower))
	}
	return words
}

func endsPart(name []byte, i int) bool {
	return i+1 == len(name) || !isLetter(name[i+1]) ||
		isUpper(name[i+1]) && (isLower(name[i]) || i+2 < len(name) && isLower(name[i+2]))
}

// word drops English endings, so that parse, parses, parsed, parser and parsing are one word.
func word(lower []byte) uint32 {
	const shortestStem = 3
	for _, ending := range [...]string{"s", "ing", "ed", "er", "e", "y", "i"} {
		stem := len(lower) - len(ending)
		if stem >= shortestStem && lower[stem] == ending[0] && string(lower[stem:]) == ending {
			lower = lower[:stem]
		}
	}
	n := len(lower)
	if n > shortestStem && lower[n-1] == lower[n-2] {
		lower = lower[:n-1]
	}
	return hash(hashStart, lower) &^ countMask
}

// appendCounted adds each of the words once, with its count, in ascending order.
func appendCounted(counted, words []uint32) []uint32 {
	slices.Sort(words)
	for i, w := range words {
		if i == 0 || w != words[i-1] {
			counted = append(counted, w+1)
		} else if counted[len(counted)-1]&countMask < countMask {
			counted[len(counted)-1]++
		}
	}
	return counted
}
