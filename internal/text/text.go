// Package text makes text from users, repositories and models fit to store and to show.
package text

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const ellipsis = "…"

// Clean replaces NUL and invalid UTF-8, which Postgres refuses, by U+FFFD.
func Clean(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
}

// escapes matches ECMA-48 control sequences, terminated control strings and short escapes.
var escapes = regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]` +
	`|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)` +
	`|\x1b[ -/]*[0-~]`)

// Terminal cleans s and removes whatever could steer a terminal or reorder a line: escape
// sequences, and control characters but newline and tab. Every kind of line end becomes a newline.
func Terminal(s string) string {
	s = Clean(s)
	if strings.ContainsAny(s, "\x1b\u009b") {
		s = escapes.ReplaceAllString(s, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r == '\r':
			return '\n'
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// Reveal cleans s and spells out the characters that a terminal would obey or hide, but for newline and tab.
// It is for what a person approves: Terminal would also drop whatever stands inside an escape sequence.
func Reveal(s string) string {
	var out strings.Builder
	for _, r := range strings.ToValidUTF8(s, "\uFFFD") {
		switch {
		case r == '\n', r == '\t':
			out.WriteRune(r)
		case r < ' ':
			out.WriteRune('␀' + r)
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			fmt.Fprintf(&out, "<U+%04X>", r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line is Terminal on one line of at most limit characters, the last an ellipsis if it was cut.
func Line(s string, limit int) string {
	s = strings.Join(strings.Fields(Terminal(s)), " ")
	switch {
	case limit <= 0:
		return ""
	case utf8.RuneCountInString(s) <= limit:
		return s
	}
	return strings.TrimRight(string([]rune(s)[:limit-1]), " ") + ellipsis
}

// Cut cleans s and keeps it within limit bytes by leaving out its middle, saying how much is
// missing. Where the limit has no room for saying so, only the start is kept.
func Cut(s string, limit int) string {
	s = Clean(s)
	if len(s) <= limit {
		return s
	}
	room := limit - len(gap(len(s)))
	if room <= 0 {
		return Head(s, limit)
	}
	head := Head(s, room/2)
	tail := strings.ToValidUTF8(s[len(s)-(room-len(head)):], "")
	// Whole lines read better, unless that costs most of what is kept.
	end := strings.LastIndexByte(head, '\n')
	if end > len(head)/2 {
		head = head[:end]
	}
	end = strings.IndexByte(tail, '\n')
	if end >= 0 && end < len(tail)/2 {
		tail = tail[end+1:]
	}
	return head + gap(len(s)-len(head)-len(tail)) + tail
}

func gap(size int) string { return fmt.Sprintf("\n[… %s left out …]\n", Plural(size, "byte")) }

// Head is the longest start of s that has at most limit bytes and splits no character.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:max(limit, 0)]
}

// Plural counts a regular English noun: "1 test", "2 fixes", "1,000 retries".
func Plural(n int, noun string) string {
	switch {
	case n == 1:
	case endsInHiss.MatchString(noun):
		noun += "es"
	case endsInConsonantY.MatchString(noun):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return Number(n) + " " + noun
}

var (
	endsInHiss       = regexp.MustCompile(`(?:s|x|z|ch|sh)$`)
	endsInConsonantY = regexp.MustCompile(`[^aeiou]y$`)
)

// Number writes n with its thousands set apart: 1,234.
func Number(n int) string {
	s := strconv.Itoa(n)
	for at := len(s) - 3; at > 0 && s[at-1] != '-'; at -= 3 {
		s = s[:at] + "," + s[at:]
	}
	return s
}

// Suggest returns the choice that word is most likely a slip for, in any letter case, or "".
func Suggest(word string, choices []string) string {
	word = strings.ToLower(word)
	best, least := "", 3
	for _, choice := range choices {
		// One slip is forgiven in a short word and two in a long one.
		allowed := min(1+len(choice)/6, 2)
		if len(word) > len(choice)+allowed*utf8.UTFMax {
			continue
		}
		n := slips(word, strings.ToLower(choice))
		if n <= allowed && n < least && n < len(word) {
			best = choice
			least = n
		}
	}
	return best
}

// slips is the edit distance, with one swap of neighbours counted as a single edit.
func slips(word, choice string) int {
	least := levenshtein.ComputeDistance(word, choice)
	letters := []rune(word)
	for i := 1; i < len(letters); i++ {
		letters[i-1], letters[i] = letters[i], letters[i-1]
		least = min(least, 1+levenshtein.ComputeDistance(string(letters), choice))
		letters[i-1], letters[i] = letters[i], letters[i-1]
	}
	return least
}

// Unknown says that a word is none of the known ones, and which may have been meant.
func Unknown[W ~string](what string, word W, known []W) string {
	words := make([]string, len(known))
	for i, one := range known {
		words[i] = string(one)
	}
	near := Suggest(string(word), words)
	if near != "" {
		return fmt.Sprintf("there is no %s %q; did you mean %q?", what, Line(string(word), 60), near)
	}
	return fmt.Sprintf("there is no %s %q; use one of %s", what, Line(string(word), 60), strings.Join(words, ", "))
}
