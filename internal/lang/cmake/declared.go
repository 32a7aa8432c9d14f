package cmake

import (
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var testTargets = []string{"test", "tests", "check", "RUN_TESTS", "run_tests", "run-tests"}

// adopt takes ctest, and the build targets that start it. It says nothing yet of the project's options.
func adopt(tree *lang.Tree, c lang.Command) (lang.Suite, bool) {
	if !startsTests(tree, c) {
		return lang.Suite{}, false
	}
	p, found := projectAbove(tree, c.Dir)
	if !found {
		return lang.Suite{}, false
	}
	r := recipe{source: ".", configure: []string{debugBuild}}
	if c.Program() == "ctest" {
		r.ctest = ctestWords(c)
	}
	breadth := 2
	if len(r.ctest) > 0 {
		breadth = 1
	}
	if slices.ContainsFunc(includeOptions, func(option string) bool { return slices.Contains(r.ctest, option) }) {
		breadth = 0
	}
	if c.Is("cmake --workflow") {
		r.configure = append(r.configure, workflowPreset(tree, p.dir, c)...)
	}
	return lang.Suite{Runner: CTest, Dir: p.dir, Command: r.line(), Breadth: breadth}, true
}

// complete gives a suite the options of the last command that has configured its project.
func complete(tree *lang.Tree, suite lang.Suite, earlier []lang.Command) lang.Suite {
	p, _ := projectAbove(tree, suite.Dir)
	r := parseRecipe(suite.Command)
	source := p.testSource(tree)
	for _, c := range slices.Backward(earlier) {
		if !configures(c) {
			continue
		}
		named, isOwn := p.sourceOf(tree, c)
		if isOwn {
			source, r.configure = named, declaredSettings(tree, p.dir, c)
			inSuite := func(assignment string) bool { return slices.Contains(suite.Env, assignment) }
			suite.Env = slices.Concat(slices.DeleteFunc(slices.Clone(c.Env), inSuite), suite.Env)
			break
		}
	}
	r.source, r.configure = lang.Relative(p.dir, source), p.withDefaults(tree, r.configure)
	suite.Command, suite.Build = r.line(), nil
	return suite
}

// sourceOf is the folder that a command configures. It is not the project's own if it is a dependency or an example.
func (p project) sourceOf(tree *lang.Tree, c lang.Command) (source string, isOwn bool) {
	argument := sourceArgument(c)
	source = path.Join(c.Dir, argument)
	switch {
	case argument == "" && !isTop(tree, source), variable.MatchString(argument):
		return p.testSource(tree), true
	case !lang.Within(p.dir, source) || !isTop(tree, source):
		return "", false
	}
	local := lang.Relative(p.dir, source)
	return source, !lang.Aside(local) && !bundled.MatchString(local+"/")
}

func startsTests(tree *lang.Tree, c lang.Command) bool {
	switch c.Program() {
	case "ctest":
		return !c.Has("-N", "--show-only", "--version", "--help", "--list-presets",
			"-S", "--script", "--build-and-test")
	case "cmake":
		return c.Has("--workflow") || c.Has("--build") && c.Has("--target", "-t") && c.Has(testTargets...)
	case "ninja":
		return c.Has(testTargets...) && !tree.Has(c.Dir, "meson.build")
	case "make":
		// A Makefile that is not in the repository is one that CMake writes.
		dir := path.Join(append([]string{c.Dir}, c.Values("-C", "--directory")...)...)
		return c.Has(testTargets...) && !tree.Has(dir, "Makefile") && !tree.Has(dir, "Makefile.am")
	}
	return false
}

// projectAbove finds the project that a command belongs to. Its folder is often a build folder, in it or beside it.
func projectAbove(tree *lang.Tree, dir string) (project, bool) {
	if hasPrefix(dir, "..", "/") {
		dir = "."
	}
	for _, p := range slices.Backward(projects(tree)) {
		if lang.Within(p.dir, dir) {
			return p, true
		}
	}
	return project{}, false
}

type presets struct {
	Version         int
	WorkflowPresets []struct {
		Name  string
		Steps []struct{ Type, Name string }
	}
}

const presetsFile = "CMakePresets.json"

// workflowPreset gives the option that configures as a workflow does.
func workflowPreset(tree *lang.Tree, dir string, c lang.Command) []string {
	var file presets
	tree.JSON(path.Join(dir, presetsFile), &file)
	for _, workflow := range file.WorkflowPresets {
		named := c.Has(workflow.Name) || c.Has("--preset") && slices.Contains(c.Values("--preset"), workflow.Name)
		if named && len(workflow.Steps) > 0 {
			return []string{"--preset=" + lang.Quote(workflow.Steps[0].Name)}
		}
	}
	return nil
}

// role keeps the project's own calls from being run as build steps: the runner configures and builds.
func role(c lang.Command) lang.Role {
	switch c.Program() {
	case "cmake", "ctest", "ninja", "cpack", "ccache":
		return lang.Needless
	}
	return lang.Unknown
}

var (
	// variable matches what only a shell or a CI service can work out.
	variable = regexp.MustCompile("\\$[\\w{(]|`")
	setting  = regexp.MustCompile(`^-D([^:=]+)(?::\w+)?=(.*)$`)
	// beside matches the settings that serve something other than the tests' results, or need further tools.
	beside = regexp.MustCompile(`(?i)^CMAKE_(CONFIGURATION_TYPES|INSTALL_PREFIX|MAKE_PROGRAM|OSX_.*)$|` +
		`LAUNCHER|CCACHE|TIDY|CPPCHECK|IWYU|VALGRIND|MEMCHECK|COVERAGE|CODECOV|GCOV|DOXYGEN|` +
		`(^|_)(DOCS?|DOCUMENTATION|BENCH|BENCHMARKS?|FUZZ\w*)$|^VCPKG_`)
	compilerSetting = regexp.MustCompile(`^CMAKE_(C|CXX)_COMPILER$`)
)

// declaredSettings gives those settings of a configure command that can work on this machine.
func declaredSettings(tree *lang.Tree, dir string, c lang.Command) (words []string) {
	all := configureWords(c)
	otherCompiler := slices.ContainsFunc(all, func(word string) bool {
		name, value := splitSetting(word)
		return compilerSetting.MatchString(name) && !installed(value)
	})
	for _, word := range all {
		name, value := splitSetting(word)
		switch {
		case variable.MatchString(word), beside.MatchString(name):
		case otherCompiler && compilerSetting.MatchString(name):
		case strings.HasSuffix(name, "_FLAGS") && (otherCompiler || strings.Contains(value, "libc++")):
		case name == "CMAKE_TOOLCHAIN_FILE" && !tree.Has(dir, value):
		case name != "" && value == "":
		case name != "", strings.HasPrefix(word, "--preset="):
			words = append(words, word)
		}
	}
	return words
}

// splitSetting takes apart a word such as -DNAME:BOOL=ON. The name is empty for any other word.
func splitSetting(word string) (name, value string) {
	match := setting.FindStringSubmatch(lang.Unquote(word))
	if match == nil {
		return "", ""
	}
	return match[1], match[2]
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// bashArray matches the use of an array, which would end the shell that runs the tests.
var bashArray = regexp.MustCompile(`\$\{\w+\[`)

// usableVariables drops the assignments that use an array, or name a compiler which the machine lacks and its flags.
func usableVariables(env []string) []string {
	missing := slices.ContainsFunc(env, func(assignment string) bool {
		name, value, _ := strings.Cut(assignment, "=")
		return (name == "CC" || name == "CXX") && !installed(lang.Unquote(value))
	})
	return slices.DeleteFunc(slices.Clone(env), func(assignment string) bool {
		ofCompiler := hasPrefix(assignment, "CC=", "CXX=", "CFLAGS=", "CXXFLAGS=", "LDFLAGS=")
		return missing && ofCompiler || bashArray.MatchString(assignment)
	})
}
