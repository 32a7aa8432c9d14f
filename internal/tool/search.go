package tool

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/huginn-bot/huginn/agent"
	"github.com/huginn-bot/huginn/internal/text"
)

const (
	maxPatternBytes = 1000
	maxMatches      = 60
	maxMatchBytes   = 10_000
)

// hit is a file with the number of its lines that match.
type hit struct {
	file  place
	count int
}

func (k *Kit) search() agent.Tool {
	type arguments struct {
		Pattern string `json:"pattern" jsonschema:"A regular expression (RE2) that matches within one line. Start it with (?i) to ignore case."`
		scope
	}
	return newTool("search", "Find lines in the repository's text files, except those that git ignores. Matches are shown with their anchors.",
		func(ctx context.Context, a arguments) (string, error) {
			if a.Pattern == "" || len(a.Pattern) > maxPatternBytes || strings.Contains(a.Pattern, "\n") {
				return "", fmt.Errorf("the pattern must be one line of 1 to %d characters", maxPatternBytes)
			}
			top, names, err := k.choose(ctx, a.scope)
			if err != nil {
				return "", err
			}
			if names[0] == top.name { // the reason for skipping a file matters when it is the only one
				if _, _, err := k.load(ctx, a.Path); err != nil {
					return "", err
				}
			}
			return k.find(ctx, a.Pattern, top, names)
		})
}

// find also tries the expression as plain text, since models search for total(items) without escaping it.
func (k *Kit) find(ctx context.Context, expression string, top place, names []string) (string, error) {
	var invalid error
	for _, attempt := range slices.Compact([]string{expression, regexp.QuoteMeta(expression)}) {
		p, err := compile(attempt)
		if err != nil {
			invalid = err
			continue
		}
		switch hits, err := scan(ctx, p, top, names); {
		case err != nil:
			return "", err
		case len(hits) > 0 && attempt != expression:
			return "The pattern was taken as plain text.\n" + k.showHits(p, hits), nil
		case len(hits) > 0:
			return k.showHits(p, hits), nil
		}
	}
	if invalid != nil {
		return "", fmt.Errorf("%w. Escape special characters with a backslash; look-around and back-references are not supported", invalid)
	}
	return fmt.Sprintf("No line matches in %s.", text.Plural(len(names), "file")), nil
}

// scan skips links and files that are binary, too large or unreadable.
func scan(ctx context.Context, p pattern, top place, names []string) ([]hit, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, surveyTimeout, errors.New("the search took too long; narrow it with a path, a glob or a plainer pattern"))
	defer cancel()
	hits := make([]hit, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(names) && ctx.Err() == nil; i++ {
		hits[i].file = place{top.folder, top.scratch, names[i]}
		group.Go(func() error {
			if content, err := hits[i].file.read(); err == nil && !isBinary(content) {
				for range p.lines(content) {
					hits[i].count++
				}
			}
			return context.Cause(ctx)
		})
	}
	if group.Wait() != nil || ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return slices.DeleteFunc(hits, func(h hit) bool { return h.count == 0 }), nil
}

// showHits shares the room among the files, so that one with thousands of matches does not hide the rest.
func (k *Kit) showHits(p pattern, hits []hit) string {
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
		content, _ := h.file.read() // it was read a moment ago, and no content has no lines
		opened, left := k.ledger.Open(h.file.String(), content), h.count
		fmt.Fprintln(&out, h.file)
		for number := range p.lines(content) {
			out.WriteString(opened.Line(number))
			if shown, left = shown+1, left-1; left > 0 && (h.count-left == perFile || full()) {
				fmt.Fprintf(&out, "… and %d more in this file\n", left)
				break
			}
		}
	}
	if len(unshown) > 0 {
		fmt.Fprintf(&out, "Also in: %s\n", enumerate(unshown, maxNamed))
	}
	if shown < total {
		fmt.Fprintf(&out, "Shown: %d of %d lines in %s. To see others, narrow the pattern, path or glob.", shown, total, text.Plural(len(hits), "file"))
	}
	return out.String()
}
