package publish

import (
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/github/api"
	"github.com/huginn-bot/huginn/internal/text/markdown"
)

// endHint is read by whoever edits the description.
const endHint = "Huginn rewrites the part that ends here. What you write below, or above its start, is kept."

var (
	partStart = regexp.MustCompile(`<!-- huginn:pull:v1 \S+ -->`)
	partEnd   = regexp.MustCompile(`<!-- huginn:end:v1 [^>]*-->`)
	// lastLine ends a part that has no marker for its end: the footer, or else the note that the rest did not fit.
	lastLine = regexp.MustCompile("(?m)^(?:<sub>Run `\\w+`.*</sub>|_The last [\\d,]+ bytes? did not fit\\._)")
)

// describe gives a pull request's description with Huginn's own part written anew. All that people have put around
// that part stays, and where room is short, it is Huginn's that gives way.
func describe(current, runID, own string) string {
	before, after := around(current)
	start, end := api.Marker("pull", runID)+"\n", "\n\n"+api.Marker("end", endHint)
	room := markdown.Limit - len(before) - len(start) - len(end) - len(after)
	if room < 0 {
		return current
	}
	return before + start + markdown.Fit(room, own) + end + after
}

// around gives what people have written before and after Huginn's part. Whatever is not known to be Huginn's is theirs.
func around(description string) (before, after string) {
	if strings.TrimSpace(description) == "" {
		return "", ""
	}
	start := partStart.FindStringIndex(description)
	if start == nil {
		return description + "\n\n", ""
	}
	before, rest := description[:start[0]], description[start[1]:]
	for _, ending := range []*regexp.Regexp{partEnd, lastLine} {
		end := ending.FindStringIndex(rest)
		if end != nil {
			return before, rest[end[1]:]
		}
	}
	return before, "\n" + rest
}
