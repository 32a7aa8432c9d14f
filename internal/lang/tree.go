package lang

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/huginn-bot/huginn/internal/text"
)

// Source is a commit's files. *gitops.Tree is one.
type Source interface {
	Files() ([]string, error)
	ReadFile(path string) ([]byte, error)
}

// Tree is a commit's files, indexed for finding projects in them.
type Tree struct {
	// Own lists the files outside hidden, vendored and test data folders, outer ones first.
	Own []string
	// Unreadable says which files did not parse, and why.
	Unreadable []string

	source      Source
	files, dirs map[string]bool
	contents    map[string][]byte
}

// DataDirs are the names of folders that hold what tests read.
var DataDirs = []string{
	"testdata", "test_data", "test-data", "fixtures", "__fixtures__", "__snapshots__", "tap-snapshots", "__mocks__",
}

// TestDirs are the names of folders that hold tests.
var TestDirs = []string{"test", "tests", "__tests__", "spec", "testcases", "test_cases", "test-cases", "test cases"}

// Foreign reports whether a folder of this name holds no project or suite of the repository's own.
func Foreign(name string) bool {
	hidden := name != "." && strings.HasPrefix(name, ".")
	vendored := slices.Contains(
		[]string{"node_modules", "vendor", "third_party", "third-party", "thirdparty", "venv"},
		name,
	)
	return hidden || vendored || slices.Contains(DataDirs, name)
}

var aside = regexp.MustCompile(
	`(^|/)_?(examples?|samples?|demos?|docs?|benchmarks?|benches|bench|fuzz|playgrounds?|templates?)(/|$)`,
)

// Aside reports whether a folder is for examples, documents or benchmarks. A project there is only set up if a
// workspace names it.
func Aside(dir string) bool { return aside.MatchString(dir) }

// NewTree indexes a commit's files.
func NewTree(source Source) (*Tree, error) {
	files, err := source.Files()
	if err != nil {
		return nil, fmt.Errorf("list the repository's files: %w", err)
	}
	t := &Tree{
		source:   source,
		files:    map[string]bool{},
		dirs:     map[string]bool{".": true},
		contents: map[string][]byte{},
	}
	for _, file := range files {
		t.files[file] = true
		for dir := path.Dir(file); !t.dirs[dir]; dir = path.Dir(dir) {
			t.dirs[dir] = true
		}
		if !slices.ContainsFunc(strings.Split(path.Dir(file), "/"), Foreign) {
			t.Own = append(t.Own, file)
		}
	}
	slices.SortStableFunc(t.Own, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return t, nil
}

// Has reports whether there is a file at the joined path.
func (t *Tree) Has(parts ...string) bool { return t.files[path.Join(parts...)] }

// HasDir reports whether there is a folder at the joined path.
func (t *Tree) HasDir(parts ...string) bool { return t.dirs[path.Join(parts...)] }

// Read is a file's content without a byte order mark, or nil.
func (t *Tree) Read(parts ...string) []byte {
	file := path.Join(parts...)
	content, known := t.contents[file]
	if !known && t.files[file] {
		content, _ = t.source.ReadFile(file) // what cannot be read declares nothing
		content = bytes.TrimPrefix(content, []byte("\uFEFF"))
		t.contents[file] = content
	}
	return content
}

// Text is Read as a string whose lines end in a line feed alone.
func (t *Tree) Text(parts ...string) string {
	return strings.ReplaceAll(string(t.Read(parts...)), "\r\n", "\n")
}

// Glob lists the files, of all that the commit has, that match a pattern.
func (t *Tree) Glob(pattern string) (files []string) {
	for file := range t.files {
		if doublestar.MatchUnvalidated(pattern, file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// Dirs lists the project's own folders that hold a file with one of the names, outer ones first.
func (t *Tree) Dirs(names ...string) (dirs []string) {
	seen := map[string]bool{}
	for _, file := range t.Own {
		dir := path.Dir(file)
		if slices.Contains(names, path.Base(file)) && !seen[dir] {
			seen[dir] = true
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// Nearest is the closest folder, from dir upwards, that holds a file with one of the names, or else the root.
func (t *Tree) Nearest(dir string, names ...string) string {
	for dir != "." && dir != "/" && !slices.ContainsFunc(names, func(name string) bool { return t.Has(dir, name) }) {
		dir = path.Dir(dir)
	}
	return dir
}

// JSON decodes a file if it is there. A value of another type than expected is passed over.
func (t *Tree) JSON(file string, into any) {
	content := t.Read(file)
	var whole json.RawMessage
	err := json.Unmarshal(content, &whole)
	if err != nil {
		t.Complain(file, err)
		return
	}
	_ = json.Unmarshal(content, into)
}

// TOML decodes a file if it is there.
func (t *Tree) TOML(file string, into any) toml.MetaData {
	meta, err := toml.Decode(string(t.Read(file)), into)
	t.Complain(file, err)
	return meta
}

// Complain records why a file that is there could not be read.
func (t *Tree) Complain(file string, err error) {
	if err == nil || !t.Has(file) {
		return
	}
	note := fmt.Sprintf("%s cannot be read: %s.", file, text.Line(err.Error(), 300))
	if !slices.Contains(t.Unreadable, note) {
		t.Unreadable = append(t.Unreadable, note)
	}
}

// Within reports whether a path is a folder, or lies in it.
func Within(dir, file string) bool {
	dir = path.Clean(dir)
	return dir == "." || strings.HasPrefix(file+"/", dir+"/")
}

// Relative is the path of a file that lies within a folder, from there.
func Relative(dir, file string) string {
	if dir == "." {
		return file
	}
	return path.Clean("./" + strings.TrimPrefix(file, dir))
}

// Match reports whether a file matches one of the patterns of Files.
func Match(patterns []string, file string) bool {
	name := path.Base(file)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.Contains(pattern, "/") {
			return doublestar.MatchUnvalidated(pattern, file)
		}
		return doublestar.MatchUnvalidated(pattern, name)
	})
}

// InTests reports whether a folder is one of tests, or lies in one.
func InTests(dir string) bool {
	return slices.ContainsFunc(
		strings.Split(dir, "/"),
		func(name string) bool { return slices.Contains(TestDirs, name) },
	)
}

// Pin finds the version that a folder, or else the root, pins in one of some files or in .tool-versions.
func (t *Tree) Pin(dir, tool string, files ...string) (version, file string) {
	listed := regexp.MustCompile(`(?m)^` + tool + `\s+(\S+)`)
	for _, place := range []string{dir, "."} {
		for _, name := range files {
			match := pinned.FindStringSubmatch(t.Text(place, name))
			if match != nil {
				return match[1], path.Join(place, name)
			}
		}
		match := listed.FindStringSubmatch(t.Text(place, ".tool-versions"))
		if match != nil {
			return match[1], path.Join(place, ".tool-versions")
		}
	}
	return "", ""
}

var (
	pinned  = regexp.MustCompile(`(?m)^\s*([^#\s]+)`)
	numbers = regexp.MustCompile(`^v?(\d+(?:\.\d+)*)`)
)

// Line is the range that holds a version's line of releases, as in "3.12.x". It is empty for a word such as "stable".
func (t Tool) Line(version string) string {
	match := numbers.FindStringSubmatch(version)
	if match == nil {
		return ""
	}
	parts := strings.Split(match[1], ".")
	return strings.Join(parts[:min(len(parts), t.Series)], ".") + ".x"
}

// HasTest reports whether a file lies in a folder of tests, or is named like a test.
func (f Files) HasTest(file string) bool {
	if !slices.Contains(f.Code, path.Ext(file)) {
		return false
	}
	return InTests(f.Place(file)) || Match(f.Tests, file)
}

// Place is the part of a file's folder whose names may tell what the file is for: all of it, up to a source root.
func (f Files) Place(file string) string {
	dir := path.Dir(file)
	for _, root := range f.SourceRoots {
		above, _, found := strings.Cut("/"+dir+"/", "/"+root+"/")
		if found {
			dir = path.Join(".", above, root)
		}
	}
	return dir
}
