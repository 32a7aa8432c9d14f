package python

import (
	"path"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	requirementsComment = regexp.MustCompile(`(^|\s)#.*`)
	requirementsInclude = regexp.MustCompile(`^(?:-r|--requirement)[\s=]*(\S+)$`)
)

// eachAlone is the lesser install for pip's arguments, since one package that cannot be had makes pip install none.
// There is none if an option, such as an index or a hash, limits what may be installed.
func (m manifests) eachAlone(dir string, words []string) string {
	reader := requirementsReader{tree: m.tree, seen: map[string]bool{}}
	for i := 0; i < len(words); i++ {
		line := lang.Unquote(words[i])
		takesValue := line == "-r" || line == "--requirement" || line == "-e"
		if takesValue && i+1 < len(words) {
			i++
			line += " " + lang.Unquote(words[i])
		}
		reader.readLine(dir, line)
	}
	if reader.isRestricted || len(reader.packages) < 2 {
		return ""
	}
	return oneByOne(reader.packages)
}

// requirementsReader lists the packages in requirements files, and in those that they include.
type requirementsReader struct {
	tree     *lang.Tree
	seen     map[string]bool
	packages []string
	// isRestricted is set by an option, and by a file or a variable that may hold one.
	isRestricted bool
}

func (r *requirementsReader) readLine(dir, line string) {
	line = strings.TrimSpace(requirementsComment.ReplaceAllString(line, ""))
	included := requirementsInclude.FindStringSubmatch(line)
	switch {
	case included != nil:
		r.readFile(path.Join(dir, included[1]))
	case line == "", strings.HasPrefix(line, "-e"): // the project itself has an install of its own
	case strings.HasPrefix(line, "-"), strings.Contains(line, " --"), strings.ContainsAny(line, `\$`):
		r.isRestricted = true
	case !ownFolder.MatchString(line):
		r.packages = append(r.packages, line)
	}
}

func (r *requirementsReader) readFile(file string) {
	if r.seen[file] {
		return
	}
	r.seen[file] = true
	if !r.tree.Has(".", file) {
		r.isRestricted = true
	}
	for line := range strings.Lines(r.tree.Text(".", file)) {
		r.readLine(path.Dir(file), line)
	}
}
