package role

import (
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
)

// Layout lists a repository's files, folding folders up from the bottom until the list is short.
func Layout(files []string) string {
	const maxEntries, maxDepth = 120, 5
	var entries []string
	for depth := maxDepth; depth >= 1 && (entries == nil || len(entries) > maxEntries); depth-- {
		entries = foldAt(files, depth)
	}
	if len(entries) > maxEntries {
		entries = append(entries[:maxEntries], fmt.Sprintf("and %d more", len(entries)-maxEntries))
	}
	return strings.Join(entries, "\n")
}

func foldAt(files []string, depth int) []string {
	entries, counts := []string{}, map[string]int{}
	for _, file := range files {
		if parts := strings.SplitAfterN(file, "/", depth+1); len(parts) > depth {
			file = strings.Join(parts[:depth], "")
		}
		if counts[file]++; counts[file] == 1 {
			entries = append(entries, file)
		}
	}
	for i, entry := range entries {
		if strings.HasSuffix(entry, "/") {
			entries[i] += " (" + text.Plural(counts[entry], "file") + ")"
		}
	}
	return entries
}
