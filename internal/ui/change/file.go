package change

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/review"
)

// File is one file's part of a change.
type File struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	Kind    string `json:"kind" oneof:"added modified deleted renamed"`
	// Becomes is set if the file is new as a program or a link, or its mode changes.
	Becomes string `json:"becomes,omitempty" oneof:"file program link submodule"`
	Binary  bool   `json:"binary,omitempty"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Diff holds the unified hunks, and Patch the header too.
	Diff  string `json:"diff"`
	Patch string `json:"-"`
	// Write is set if the file is one of a person's work tree.
	Write *run.Write `json:"-"`
}

var (
	fileStart = regexp.MustCompile(`(?m)^diff --git `)
	newMode   = regexp.MustCompile(`(?m)^new (file )?mode (\d+)$`)
	modes     = map[string]string{"100644": "file", "100755": "program", "120000": "link", "160000": "submodule"}
)

// splitDiff gives each file's patch. It does not count lines, since the journal's copy of a diff may be cut.
func splitDiff(diff string) (patches []string) {
	starts := append(fileStart.FindAllStringIndex(diff, -1), []int{len(diff)})
	for i := range len(starts) - 1 {
		patches = append(patches, diff[starts[i][0]:starts[i+1][0]])
	}
	return patches
}

func parseDiff(diff string) (files []File) {
	for _, patch := range splitDiff(diff) {
		files = append(files, parseFile(patch))
	}
	return files
}

// byPath makes one file of those with the same path: one that was written twice, or that changes its type.
func byPath(files []File) (merged []File) {
	places := map[string]int{}
	for _, file := range files {
		at, seen := places[file.Path]
		if seen {
			merged[at] = merged[at].followedBy(file)
		} else {
			places[file.Path] = len(merged)
			merged = append(merged, file)
		}
	}
	return merged
}

func (f File) followedBy(next File) File {
	switch {
	case next.Kind == "deleted":
		f.Kind = "deleted"
	case f.Kind == "deleted":
		f.Kind = "modified"
	}
	f.Becomes = cmp.Or(next.Becomes, f.Becomes)
	f.Binary = f.Binary || next.Binary
	f.Added += next.Added
	f.Removed += next.Removed
	f.Diff += next.Diff
	f.Patch += next.Patch
	f.Write = next.Write
	return f
}

func parseFile(patch string) File {
	header := patch
	i := strings.Index("\n"+patch, "\n@@ ")
	if i >= 0 {
		header = patch[:i]
	}
	hunks := patch[len(header):]
	file := File{
		Kind:    "modified",
		Diff:    hunks,
		Added:   strings.Count(hunks, "\n+"),
		Removed: strings.Count(hunks, "\n-"),
		Patch:   patch,
	}
	named, err := review.ParseDiff(header)
	if err == nil && len(named) == 1 {
		file.Path = named[0].Path
		file.OldPath = named[0].OldPath
		file.Binary = named[0].Binary
	} else {
		file.Path, _, _ = strings.Cut(strings.TrimPrefix(header, "diff --git "), "\n")
	}
	mode := newMode.FindStringSubmatch(header)
	if mode != nil && (mode[1] == "" || modes[mode[2]] != "file") {
		file.Becomes = modes[mode[2]]
	}
	switch {
	case file.OldPath != "":
		file.Kind = "renamed"
	case strings.Contains(header, "\ndeleted file mode "):
		file.Kind = "deleted"
	case mode != nil && mode[1] != "", strings.HasPrefix(hunks, "@@ -0,0 "):
		file.Kind = "added"
	}
	return file
}

func fileOf(write run.Write) File {
	file := parseFile(write.Diff)
	file.Path = write.Path
	file.Write = &write
	switch write.Kind {
	case run.Deleted:
		file.Kind = "deleted"
	case run.Symlink:
		file.Becomes = "link"
	}
	return file
}
