package jvm

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// sources knows in which file of a checkout each class is written.
type sources struct {
	// files gives the files that declare a top-level class, by its full name. Modules may use the same name.
	files map[string][]string
	// classes gives the full names of the top-level classes of each file.
	classes map[string][]string
	// packages holds the names of the project's own packages.
	packages map[string]bool
	// modules holds the folders that have a build file.
	modules map[string]bool
	root    string
}

var (
	packageStatement = regexp.MustCompile(`(?m)^\s*package\s+([\w.]+)`)
	classStatement   = regexp.MustCompile(`(?m)^(?:@?\w+ +)*(?:class|object) +(\w+)`)
)

func newSources(root string) *sources {
	return &sources{
		files:    map[string][]string{},
		classes:  map[string][]string{},
		packages: map[string]bool{},
		modules:  map[string]bool{},
		root:     root,
	}
}

// readSources walks a suite's folder. The manifests are the names of the files that mark a module.
func readSources(j *lang.Job, manifests ...string) *sources {
	s := newSources(j.Suite.Dir)
	_ = fs.WalkDir(j.Tree.FS(), j.Suite.Dir, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || file == j.Suite.Dir: // what cannot be read declares nothing
		case entry.IsDir() && holdsNoSources(file):
			return fs.SkipDir
		case slices.Contains(manifests, entry.Name()):
			s.modules[path.Dir(file)] = true
		case slices.Contains(codeExtensions, path.Ext(file)):
			s.add(file, lang.Read(j.Tree, file))
		}
		return nil
	})
	return s
}

// holdsNoSources reports whether a folder is for output or other tools. Below src, any name may be a package's.
func holdsNoSources(dir string) bool {
	name := path.Base(dir)
	isOutput := name == "target" || name == "build" || name == "node_modules"
	return strings.HasPrefix(name, ".") || isOutput && !strings.Contains("/"+dir, "/src/")
}

func (s *sources) add(file string, content []byte) {
	code := string(blank(content))
	prefix := ""
	match := packageStatement.FindStringSubmatch(code)
	if match != nil {
		s.packages[match[1]] = true
		prefix = match[1] + "."
	}
	names := append(lang.Captures(classStatement, code), strings.TrimSuffix(path.Base(file), path.Ext(file)))
	for _, name := range lang.Distinct(names) {
		s.files[prefix+name] = append(s.files[prefix+name], file)
		s.classes[file] = append(s.classes[file], prefix+name)
	}
}

// moduleOf is the folder of the module that holds a file.
func (s *sources) moduleOf(file string) string {
	dir := path.Dir(file)
	for dir != s.root && dir != "." && !s.modules[dir] {
		dir = path.Dir(dir)
	}
	return dir
}

// fileOf finds where a class, which may be nested, is written: in the module if it is there. It may be empty.
func (s *sources) fileOf(class, module string) string {
	outer, _, _ := strings.Cut(class, "$")
	for _, file := range s.files[outer] {
		if s.moduleOf(file) == module {
			return file
		}
	}
	if len(s.files[outer]) > 0 {
		return s.files[outer][0]
	}
	return ""
}

// classAtStart gives the top-level class with whose full name a test's name starts, or is empty.
func (s *sources) classAtStart(test string) string {
	for end, next := range test + "." {
		if strings.ContainsRune(".$#", next) && s.files[test[:end]] != nil {
			return test[:end]
		}
	}
	return ""
}

// classesOf gives the top-level classes that a test's name can mean. The name may lack its package.
func (s *sources) classesOf(test string) (classes []string) {
	class := s.classAtStart(test)
	if class != "" {
		return []string{class}
	}
	first := test[:strings.IndexAny(test+".", ".$#")]
	for class := range s.files {
		if strings.HasSuffix(class, "."+first) {
			classes = append(classes, class)
		}
	}
	return lang.Distinct(classes)
}

// owns reports whether a package, which need not exist, would be one of the project's.
func (s *sources) owns(name string) bool {
	for ; strings.Contains(name, "."); name = strings.TrimSuffix(name, path.Ext(name)) {
		if s.packages[name] {
			return true
		}
	}
	return s.packages[name]
}

// notCode matches comments, strings and characters.
var notCode = regexp.MustCompile(
	`(?s)//[^\n]*|/\*.*?\*/|""".*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'` + "|`[^`\n]*`")

// blank replaces comments and strings by spaces, and keeps every offset. Kotlin's quoted names stay.
func blank(content []byte) []byte {
	return notCode.ReplaceAllFunc(content, func(match []byte) []byte {
		if match[0] == '`' {
			return match
		}
		return []byte(strings.Repeat(" ", len(match)))
	})
}
