package testrun

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Class is the part that a file plays in a repository.
type Class string

// The classes.
const (
	// Source is whatever is nothing else. A Rust source file may hold tests too.
	Source Class = "source"
	// TestCode is tests and their helpers.
	TestCode Class = "test"
	// TestData is fixtures, snapshots and golden files, even if they are written as code.
	TestData Class = "test_data"
	// TestSetup decides how tests are found, run or reported.
	TestSetup Class = "test_setup"
	// Manifest is a manifest or a lockfile. See WithSetup.
	Manifest Class = "manifest"
	Prose    Class = "prose"
)

// OfTests reports whether the class is part of the tests, and not of what they test.
func (c Class) OfTests() bool { return c == TestCode || c == TestData || c == TestSetup }

var (
	dataDirs = []string{"testdata", "test_data", "test-data", "fixtures", "__fixtures__", "__snapshots__", "snapshots", "tap-snapshots", "__mocks__"}
	testDirs = []string{"test", "tests", "__tests__", "spec"}

	testName  = regexp.MustCompile(`_test\.(go|py)$|^test_.*\.py$|^tests?\.(py|rs|[cm]?js)$|[._-](test|spec)\.[cm]?[jt]sx?$|Tests?\.(java|kt|cs)$|_(spec|test)\.rb$`)
	setupName = regexp.MustCompile(`^(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|(site|user)customize\.py|.*\.pth|\.taprc|\.babelrc|` +
		`(jest|vitest)\.(config|setup|workspace)\..*|setupTests\..*|go\.env)$`)
	// shadow matches what Python would import in place of the runner, or load as one of its plug-ins.
	shadow       = regexp.MustCompile(`^(src/)?(_?pytest|pluggy|unittest|doctest)(\.py$|/)|\.(dist|egg)-info/|(^|/)(node_modules|\.cargo)/`)
	manifestName = regexp.MustCompile(`^(go\.(mod|sum|work|work\.sum)|pyproject\.toml|setup\.(py|cfg)|requirements.*\.txt|(uv|poetry|pdm|Cargo|yarn|Pipfile)\.lock|` +
		`Pipfile|package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|Cargo\.toml)$`)
	proseName = regexp.MustCompile(`^(README|CHANGELOG|CHANGES|HISTORY|NEWS|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTING|CONTRIBUTORS)([._-][\w-]+)?$`)

	proseExtensions = []string{".md", ".markdown", ".rst", ".adoc"}
	codeExtensions  = append([]string{".go", ".py", ".rs", ".java", ".kt", ".cs", ".rb", ".c", ".cc", ".cpp", ".sh", ".bats"}, javaScript...)
)

// Classify tells a file's class from its path.
func Classify(file string) Class {
	name, extension, dirs := path.Base(file), path.Ext(file), strings.Split(path.Dir(file), "/")
	under := func(names []string) bool {
		return slices.ContainsFunc(dirs, func(dir string) bool { return slices.Contains(names, dir) })
	}
	switch {
	case setupName.MatchString(name), shadow.MatchString(file):
		return TestSetup
	case under(dataDirs), extension == ".snap", extension == ".golden":
		return TestData
	case manifestName.MatchString(name):
		return Manifest
	case testName.MatchString(name), under(testDirs) && slices.Contains(codeExtensions, extension):
		return TestCode
	case isProse(name, dirs):
		return Prose
	case under(testDirs):
		return TestData
	}
	return Source
}

// isProse leaves out Markdown that lies among code, since a program may embed it.
func isProse(name string, dirs []string) bool {
	extension := path.Ext(name)
	marked := slices.Contains(proseExtensions, extension)
	inDocs := slices.Contains(dirs, "docs") || slices.Contains(dirs, "doc")
	return (marked || extension == "" || extension == ".txt") && proseName.MatchString(strings.TrimSuffix(name, extension)) ||
		marked && (dirs[0] == "." || dirs[0] == ".github") ||
		inDocs && (marked || slices.Contains([]string{".txt", ".png", ".jpg", ".gif", ".svg"}, extension)) && name != "CMakeLists.txt"
}
