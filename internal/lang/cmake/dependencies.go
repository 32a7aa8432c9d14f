package cmake

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

var (
	//go:embed offline.cmake
	offlineScript string
	//go:embed substitute.sh
	substituteScript string
)

// store is the folder for what a set-up downloads, as a shell word.
const store = `"$HUGINN_DEPS"/cmake`

// library is a common dependency that can be had from the machine or from conda-forge.
type library struct {
	// repository ends its address, config is its name for find_package, and conda is its package.
	repository, config, conda string
}

var libraries = []library{
	{"googletest", "GTest", "gmock"},
	{"catch2", "Catch2", "catch2"},
	{"doctest", "doctest", "doctest"},
	{"fmtlib/fmt", "fmt", "fmt"},
	{"nlohmann/json", "nlohmann_json", "nlohmann_json"},
	{"google/benchmark", "benchmark", "benchmark"},
	{"libeigen/eigen", "Eigen3", "eigen"},
	{"boostorg/boost", "Boost", "libboost-devel"},
}

// addDependencies makes the set-up configure the project once, so that it downloads what it needs while there is a
// network. If that fails, common libraries are taken from elsewhere. If it fails again, the tests' run will say why.
func addDependencies(part *lang.Part, calls []call) {
	substitutes := substitutions(calls)
	if len(substitutes) == 0 && !slices.ContainsFunc(calls, downloads) {
		return
	}
	part.Prepare = []lang.Step{{Dir: ".", Source: lang.Default, Line: "mkdir -p " + store + " && cd " + store +
		" && printf %s " + lang.Quote(offlineScript) + " >offline.cmake" +
		" && printf %s " + lang.Quote(substituteScript) + " >substitute.sh"}}
	// CMake has no other variable that makes it read a script, whoever starts it.
	part.Env = []string{"CMAKE_TOOLCHAIN_FILE=$HUGINN_DEPS/cmake/offline.cmake"}

	suite := part.Suites[0]
	configure := func(s lang.Suite) string {
		line := parseRecipe(s.Command).configureLine(`"$(mktemp -d)"`)
		return lang.WithEnv(s.Env, line+" -DFETCHCONTENT_BASE_DIR="+store)
	}
	lines := []string{configure(suite)}
	if suite.Source != lang.Default && suite.Else != nil {
		lines = append(lines, configure(*suite.Else))
	}
	if len(substitutes) > 0 {
		lines = append(lines, strings.Join(substitutes, "; ")+"; ("+strings.Join(lines, ") || (")+")")
	}
	part.Install = []lang.Step{{Dir: part.Dir, Line: lines[0], Else: lines[1:], Source: suite.Source, Optional: true}}
}

func downloads(c call) bool {
	return hasPrefix(c.name, "fetchcontent_", "cpmaddpackage", "cpmfindpackage")
}

var (
	// wantedVersion finds the version in a tag or in the address of a release.
	wantedVersion = regexp.MustCompile(`(?:^|[ /@#v-])(\d+\.\d+\.\d+)`)
	seriesNumber  = regexp.MustCompile(`^\d+`)
)

// substitutions are the shell lines that provide the common libraries which a project downloads or looks for.
func substitutions(calls []call) (lines []string) {
	for _, l := range libraries {
		for _, c := range calls {
			name, version, uses := l.usedBy(c)
			if uses {
				lines = append(lines, "sh "+store+"/substitute.sh "+lang.Quote(l.config, l.conda, version, name))
			}
		}
	}
	return lang.Distinct(lines)
}

// usedBy gives the name under which a command downloads the library, if it does, and the version that it asks for.
func (l library) usedBy(c call) (name, version string, uses bool) {
	if c.name == "find_package" {
		return "", seriesNumber.FindString(c.arg(1)), c.arg(0) == l.config
	}
	arguments := strings.ToLower(strings.Join(c.args, " "))
	declares := c.name == "fetchcontent_declare" || hasPrefix(c.name, "cpmaddpackage", "cpmfindpackage")
	if !declares || !strings.Contains(arguments, l.repository) {
		return "", "", false
	}
	name = c.arg(slices.Index(c.args, "NAME") + 1)
	if !plainName.MatchString(name) { // as in gh:owner/name@1.2.3
		name = path.Base(l.repository)
	}
	match := wantedVersion.FindStringSubmatch(arguments)
	if match != nil {
		version = match[1]
	}
	return strings.ToLower(name), version, true
}
