package cmake

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

const listsFile = "CMakeLists.txt"

// project is a CMakeLists.txt that no other includes, with all that lies below it.
type project struct {
	// dir holds its code and its tests, and source its top CMakeLists.txt. Both are from the repository's root.
	dir, source string
}

// partFolder matches the folders whose CMakeLists.txt builds what lies beside them.
var partFolder = regexp.MustCompile(`(?i)(^|/)(tests?|src|cmake|build/cmake)$`)

// projects lists the outermost projects of a tree.
func projects(tree *lang.Tree) (found []project) {
	for _, source := range tree.Dirs(listsFile) {
		inner := slices.ContainsFunc(found, func(p project) bool { return lang.Within(p.dir, source) })
		if !inner && !lang.Aside(source) && !bundled.MatchString(source+"/") && isTop(tree, source) {
			found = append(found, project{dir: path.Clean(partFolder.ReplaceAllString(source, "")), source: source})
		}
	}
	return found
}

// isTop reports whether a folder can be configured by itself.
func isTop(tree *lang.Tree, dir string) bool {
	return has(parseScript(tree.Text(dir, listsFile)), "project", "cmake_minimum_required")
}

func has(calls []call, names ...string) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return slices.Contains(names, c.name) })
}

// bundled matches the folders in which C and C++ projects keep copies of others.
var bundled = regexp.MustCompile(`(?i)(^|/)(extern(als?)?|ext|deps|3rd_?party|third_?party|contrib|submodules|` +
	`googletest[^/]*|gtest[^/]*|catch2?|doctest|unity)/`)

// calls gives the commands of all the project's own scripts.
func (p project) calls(tree *lang.Tree) (calls []call) {
	for _, file := range tree.Own {
		local := lang.Relative(p.dir, file)
		if lang.Within(p.dir, file) && isScript(file) && !bundled.MatchString(local) && !lang.Aside(path.Dir(local)) {
			calls = append(calls, parseScript(tree.Text(file))...)
		}
	}
	return calls
}

func isScript(file string) bool { return path.Base(file) == listsFile || path.Ext(file) == ".cmake" }

// testSource is the folder to configure for the tests: theirs if it is a project that the top one leaves out.
func (p project) testSource(tree *lang.Tree) string {
	top := parseScript(tree.Text(p.source, listsFile))
	for _, name := range []string{"test", "tests"} {
		included := slices.ContainsFunc(top, func(c call) bool {
			return c.name == "add_subdirectory" && (path.Base(c.arg(0)) == name || strings.HasSuffix(c.arg(0), "}"))
		})
		if !included && !registersTests(top) && isTop(tree, path.Join(p.dir, name)) {
			return path.Join(p.dir, name)
		}
	}
	return p.source
}

var registering = regexp.MustCompile(`add_tests?$|_discover_tests$|^parseandaddcatchtests$`)

func registersTests(calls []call) bool {
	return slices.ContainsFunc(calls, func(c call) bool { return registering.MatchString(c.name) })
}

// buildsTests reports whether there is a program that is named like a test, though CTest may not be told of it.
func buildsTests(calls []call) bool {
	return slices.ContainsFunc(calls, func(c call) bool {
		return c.name == "add_executable" && slices.ContainsFunc(c.args, namedLikeTest)
	})
}
