package tool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxPatternBytes = 1000
	maxMatches      = 60
	maxMatchBytes   = 10_000
)

// searchTools find files, and lines in them.
type searchTools struct{ *Kit }

func (t searchTools) search() agent.Tool {
	type arguments struct {
		Pattern string `json:"pattern" jsonschema:"A regular expression (RE2) that matches within one line. Start it with (?i) to ignore case."`
		scope
	}
	return newTool(
		"search",
		"Find lines in the repository's text files, except those that git ignores. Matches are shown with their anchors.",
		func(ctx context.Context, a arguments) (string, error) {
			if a.Pattern == "" || len(a.Pattern) > maxPatternBytes || strings.Contains(a.Pattern, "\n") {
				return "", fmt.Errorf("the pattern must be one line of 1 to %d characters", maxPatternBytes)
			}
			top, names, err := t.choose(ctx, a.scope)
			if err != nil {
				return "", err
			}
			return t.find(ctx, a.Pattern, top, names)
		},
	)
}

// find also tries the expression as plain text, since models search for total(items) without escaping it.
func (t searchTools) find(ctx context.Context, expression string, top place, names []string) (string, error) {
	var invalid error
	var searched findings
	for _, attempt := range slices.Compact([]string{expression, regexp.QuoteMeta(expression)}) {
		p, err := compile(attempt)
		if err != nil {
			invalid = err
			continue
		}
		searched, err = scan(ctx, p, top, names)
		switch {
		case err != nil:
			return "", err
		case len(searched.hits) > 0 && attempt != expression:
			return "The pattern was taken as plain text.\n" + searched.failures() + t.showHits(p, searched.hits), nil
		case len(searched.hits) > 0:
			return searched.failures() + t.showHits(p, searched.hits), nil
		}
	}
	if invalid != nil {
		return "", fmt.Errorf(
			"%w. Escape special characters with a backslash; look-around and back-references are not supported",
			invalid,
		)
	}
	unsearched := searched.failures() + searched.omissions()
	if searched.files == 0 {
		return "", errors.New("no file could be searched.\n" + unsearched)
	}
	return fmt.Sprintf("No line matches in %s.\n%s", text.Plural(searched.files, "file"), unsearched), nil
}

// showHits shares the room among the files, so that one with thousands of matches does not hide the rest.
func (t searchTools) showHits(p pattern, hits []hit) string {
	const minPerFile, maxNamed = 3, 20
	total, shown := 0, 0
	for _, h := range hits {
		total += h.count
	}
	perFile := maxMatches
	if total > maxMatches {
		perFile = max(maxMatches/len(hits), minPerFile)
	}
	var out strings.Builder
	var unshown []string
	full := func() bool { return shown == maxMatches || out.Len() > maxMatchBytes }
	for _, h := range hits {
		if full() {
			unshown = append(unshown, fmt.Sprintf("%s (%d)", h.file, h.count))
			continue
		}
		heading, lines := t.matchingLines(p, h)
		fmt.Fprintln(&out, heading)
		left := h.count
		for _, line := range lines {
			out.WriteString(line)
			shown++
			left--
			if left > 0 && (h.count-left == perFile || full()) {
				fmt.Fprintf(&out, "… and %d more in this file\n", left)
				break
			}
		}
	}
	if len(unshown) > 0 {
		fmt.Fprintf(&out, "Also in: %s\n", enumerate(unshown, maxNamed))
	}
	if shown < total {
		fmt.Fprintf(
			&out,
			"Shown: %d of %d lines in %s. To see others, narrow the pattern, path or glob.",
			shown,
			total,
			text.Plural(len(hits), "file"),
		)
	}
	return out.String()
}

// matchingLines gives the first lines of a hit. They have anchors if the file tools can read the file.
func (t searchTools) matchingLines(p pattern, h hit) (heading string, lines []string) {
	content, err := h.file.read()
	if err != nil {
		return h.file.String() + " (too large for the file tools, so without anchors)", h.excerpts
	}
	content = readable(content)
	opened := t.ledger.Open(h.file.String(), content)
	for number := range p.lines(content) {
		lines = append(lines, opened.Line(number))
		if len(lines) == maxMatches {
			break
		}
	}
	return h.file.String(), lines
}
