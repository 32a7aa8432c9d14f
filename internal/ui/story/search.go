package story

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
)

// Match is a line of a transcript that holds what was looked for.
type Match struct {
	// Index is the line's place in the transcript, from 0.
	Index int    `json:"index"`
	Kind  Kind   `json:"kind"`
	Tool  string `json:"tool,omitempty"`
	// Found is the first occurrence as it is written. Before and After are a few words around it.
	Before string `json:"before"`
	Found  string `json:"found"`
	After  string `json:"after"`
}

// Search finds the lines of the transcript that hold a phrase, in any letter case. It gives the first few, and counts
// them all.
func (s *Story) Search(phrase string, limit int) (matches []Match, total int) {
	const before, after = 40, 160
	pattern := regexp.MustCompile("(?i)" + regexp.QuoteMeta(text.Clean(phrase)))
	for i, line := range s.Transcript {
		shown := line.shown()
		at := pattern.FindStringIndex(shown)
		if at == nil {
			continue
		}
		total++
		if len(matches) < limit {
			matches = append(matches, Match{
				Index:  i,
				Kind:   line.Kind,
				Tool:   line.Tool,
				Before: lastWords(shown[:at[0]], before),
				Found:  shown[at[0]:at[1]],
				After:  text.Head(shown[at[1]:], after),
			})
		}
	}
	return matches, total
}

// lastWords is at most so many bytes of the end of a text, from the start of a word if it has one.
func lastWords(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := strings.ToValidUTF8(s[len(s)-limit:], "")
	return "…" + end[strings.IndexAny(end, " \n")+1:]
}

// shown is a line as a reader sees it, so a call's arguments are without JSON's escapes.
func (l Line) shown() string {
	var arguments map[string]json.RawMessage
	if l.Kind != Call || json.Unmarshal([]byte(l.Text), &arguments) != nil {
		return strings.TrimLeft(l.Tool+" "+l.Title+" "+l.Text, " ")
	}
	parts := []string{l.Tool}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := string(arguments[name])
		_ = json.Unmarshal(arguments[name], &value) // what is no string stays as it is written
		parts = append(parts, name, value)
	}
	return strings.Join(parts, " ")
}
