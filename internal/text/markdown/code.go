// Package markdown makes untrusted text inert for GitHub. What it returns notifies nobody, refers
// to and closes no issue, loads nothing, shows no credential of a known shape, and cannot break out of
// the place where it is put.
//
// Hidden markers must start with "<!-- huginn": that is the one string altered even inside code.
package markdown

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
	"github.com/huginn-bot/huginn/internal/text/credential"
)

const zeroWidthSpace = "\u200B"

var (
	markerStart  = regexp.MustCompile(`(?i)<(!--\s*huginn)`)
	languageName = regexp.MustCompile(`^[\w+#.-]{1,32}$`)
	punctuation  = regexp.MustCompile(`[[:punct:]]`)

	// GitHub's parser does not count the backticks of a very long delimiter, so none may be needed.
	longRun = strings.Repeat("`", 64)

	// entities stand in where a backslash would leave a telling character in the source.
	entities = map[string]string{"<": "&lt;", "`": "&grave;", "|": "&vert;"}
)

// Code is s as a code span on one line, also fit for a table cell. It is empty if s is blank.
func Code(s string) string {
	s = oneLine(s)
	if !strings.Contains(s, "|") {
		return span(s)
	}
	// In a span, a bar needs a backslash inside a table and shows that backslash outside one.
	return "<code>" + punctuation.ReplaceAllStringFunc(s, escapeMark) + "</code>"
}

// Block is s as a fenced code block, without a final newline. It must start a line, and every line
// of it must be indented alike. A language that is not a plain name is left out.
func Block(language, s string) string {
	if !languageName.MatchString(language) {
		language = ""
	}
	s = verbatim(strings.TrimSuffix(postable(s), "\n"))
	fence := strings.Repeat("`", max(3, longestRun(s, '`')+1))
	if s == "" {
		return fence + language + "\n" + fence
	}
	return fence + language + "\n" + s + "\n" + fence
}

func span(s string) string {
	if strings.TrimSpace(s) == "" {
		return ""
	}
	s = verbatim(s)
	delimiter := strings.Repeat("`", longestRun(s, '`')+1)
	if len(delimiter) > 1 || s[0] == ' ' && s[len(s)-1] == ' ' {
		s = " " + s + " "
	}
	return delimiter + s + delimiter
}

// verbatim breaks up the two things that are not safe even as code.
func verbatim(s string) string {
	s = strings.ReplaceAll(s, longRun, longRun+zeroWidthSpace)
	return markerStart.ReplaceAllString(s, "<"+zeroWidthSpace+"$1")
}

// postable is the first step for every text: nothing in it steers a terminal, and its credentials are masked.
func postable(s string) string { return credential.Mask(text.Terminal(s)) }

func oneLine(s string) string { return strings.ReplaceAll(postable(s), "\n", " ") }

func escapeMark(mark string) string {
	entity, found := entities[mark]
	if found {
		return entity
	}
	return `\` + mark
}

func longestRun(s string, mark byte) (longest int) {
	run := 0
	for i := range len(s) {
		run++
		if s[i] != mark {
			run = 0
		}
		longest = max(longest, run)
	}
	return longest
}
