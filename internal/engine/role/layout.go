package role

import (
	"fmt"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/text"
)

// Layout lists a repository's files, with the fullest folders folded up until the list is short.
func Layout(files []string) string {
	const maxEntries = 80
	entries := fold(files, "")
	// The smallest folder is opened first, for as long as there is room.
	for {
		best, opened := -1, []entry(nil)
		for i, e := range entries {
			if e.files != nil && (best < 0 || len(e.files) < len(entries[best].files)) {
				inside := fold(e.files, e.name)
				if len(entries)+len(inside) <= maxEntries && len(inside) <= maxEntries/3 {
					best = i
					opened = inside
				}
			}
		}
		if best < 0 {
			break
		}
		entries = slices.Replace(entries, best, best+1, opened...)
	}
	var lines []string
	for _, e := range entries[:min(len(entries), maxEntries)] {
		if e.files != nil {
			e.name += " (" + text.Plural(len(e.files), "file") + ")"
		}
		lines = append(lines, e.name)
	}
	if len(entries) > maxEntries {
		lines = append(lines, fmt.Sprintf("and %d more", len(entries)-maxEntries))
	}
	return strings.Join(lines, "\n")
}

// entry is a file, or a folder with the files in it.
type entry struct {
	name  string
	files []string
}

// fold gives the entries of one folder. Files come in git's order, so a folder's are together.
func fold(files []string, dir string) (entries []entry) {
	for start := 0; start < len(files); {
		name, _, isFolder := strings.Cut(files[start][len(dir):], "/")
		e, end := entry{name: dir + name}, start+1
		if isFolder {
			for e.name += "/"; end < len(files) && strings.HasPrefix(files[end], e.name); end++ {
			}
			e.files = files[start:end]
		}
		entries = append(entries, e)
		start = end
	}
	return entries
}
