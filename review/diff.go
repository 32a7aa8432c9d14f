package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// File is one file of a diff.
type File struct {
	// Path is the file's new name, unless it was deleted. OldPath is set if it was renamed.
	Path, OldPath   string
	Deleted, Binary bool
	Hunks           []Hunk
}

// Hunk is a run of changed lines, with the lines around them.
type Hunk struct {
	// First and Last are its lines in the new file.
	First, Last int
	// Within is git's guess at the function that it is in.
	Within string
	// Text has each line of the new file with its number.
	Text string
	// Digest stays the same wherever the change moves in its file, and whatever surrounds it.
	Digest string
}

// header matches the lines that name files, up to the next hunk.
var header = regexp.MustCompile(`(?m)^diff --git .*\n(?:[^@\n].*\n)*`)

// ParseDiff reads a diff as git writes it.
func ParseDiff(diff string) ([]File, error) {
	if strings.Contains(diff, `\\"`) { // gitdiff misses the end of a quoted name that ends in a backslash
		diff = header.ReplaceAllStringFunc(
			diff,
			func(lines string) string { return strings.ReplaceAll(lines, `\\`, `\134`) },
		)
	}
	parsed, _, err := gitdiff.Parse(strings.NewReader(diff))
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	files := make([]File, len(parsed))
	for i, p := range parsed {
		files[i] = File{Path: cmp.Or(p.NewName, p.OldName), Deleted: p.IsDelete, Binary: p.IsBinary}
		if p.IsRename {
			files[i].OldPath = p.OldName
		}
		for _, fragment := range p.TextFragments {
			files[i].Hunks = append(files[i].Hunks, hunkOf(files[i].Path, fragment))
		}
	}
	return files, nil
}

func hunkOf(path string, fragment *gitdiff.TextFragment) Hunk {
	var text, changed strings.Builder
	number := int(fragment.NewPosition)
	for _, line := range fragment.Lines {
		content := line.Op.String() + strings.TrimRight(line.Line, "\r\n") + "\n"
		if line.Op != gitdiff.OpContext {
			changed.WriteString(content)
		}
		if line.Op == gitdiff.OpDelete {
			text.WriteString("      " + content)
			continue
		}
		fmt.Fprintf(&text, "%5d %s", number, content)
		number++
	}
	return Hunk{
		First:  int(fragment.NewPosition),
		Last:   number - 1,
		Within: fragment.Comment,
		Text:   text.String(),
		Digest: digest(path, changed.String()),
	}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:5])
}

// String shows the file's change to a reader who has to name line numbers.
func (f File) String() string {
	var out strings.Builder
	out.WriteString("=== " + f.Path)
	if f.Deleted {
		out.WriteString(" (deleted)")
	} else if f.OldPath != "" {
		out.WriteString(" (renamed from " + f.OldPath + ")")
	}
	if f.Binary && len(f.Hunks) == 0 {
		out.WriteString(" (binary)")
	}
	out.WriteString("\n")
	for i, hunk := range f.Hunks {
		if i > 0 || hunk.Within != "" {
			out.WriteString(strings.TrimRight("    …  "+hunk.Within, " ") + "\n")
		}
		out.WriteString(hunk.Text)
	}
	return out.String()
}

// Holds reports whether all of a finding's lines lie in one hunk. Only there does GitHub take a comment.
func (f File) Holds(finding Finding) bool {
	first := cmp.Or(finding.StartLine, finding.Line)
	return !f.Binary && f.Path == finding.Path && 0 < first && first <= finding.Line &&
		slices.ContainsFunc(f.Hunks, func(h Hunk) bool { return h.First <= first && finding.Line <= h.Last })
}
