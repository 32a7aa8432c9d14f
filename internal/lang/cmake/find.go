package cmake

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// find gives a part for each project that has tests.
func find(tree *lang.Tree, declared lang.Declared) (parts []lang.Part) {
	for _, p := range projects(tree) {
		calls := p.calls(tree)
		if !registersTests(calls) && !buildsTests(calls) {
			continue
		}
		part := lang.Part{Dir: p.dir, Needs: []lang.Need{p.need(tree)}, Suites: p.suites(tree, declared)}
		addDependencies(&part, calls)
		parts = append(parts, part)
	}
	return parts
}

// suites starts with the project's declared way to run CTest, or else with a build that has its tests turned on.
// The first is a debug build, which is quick and in which assert() works. Those that are declared wait in reserve.
func (p project) suites(tree *lang.Tree, declared lang.Declared) []lang.Suite {
	plain := recipe{source: lang.Relative(p.dir, p.testSource(tree)), configure: p.withDefaults(tree, nil)}
	fallback := lang.Suite{Runner: CTest, Dir: p.dir, Command: plain.line(), Source: lang.Default}

	if slices.ContainsFunc(p.calls(tree), forbidsWarnings) {
		// The machine's compiler may warn of more than the one that the project was written for.
		plain.configure = append(plain.configure, "-DCMAKE_C_FLAGS=-w", "-DCMAKE_CXX_FLAGS=-w")
		fallback.Else = &lang.Suite{Runner: CTest, Dir: p.dir, Command: plain.line(), Source: lang.Default}
	}

	suites := declared.Suites(p.dir, nil, nil)
	if len(suites) == 0 {
		return []lang.Suite{fallback}
	}
	for i := range suites {
		// The other steps of a job are about the project's own build folder, which is never made.
		suites[i].Build, suites[i].Checks = nil, nil
		suites[i].Env = usableVariables(suites[i].Env)
		suites[i].Reserve = true
	}
	first := suites[0]
	first.Reserve = false
	first.Command = parseRecipe(first.Command).forDebugging().line()
	first.Else = &fallback
	if first.Line() == fallback.Line() {
		first.Else = fallback.Else
	}
	return append([]lang.Suite{first}, suites...)
}

func forbidsWarnings(c call) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		return strings.Contains(arg, "-Werror") || strings.HasSuffix(arg, "COMPILE_WARNING_AS_ERROR")
	})
}

// withDefaults adds what the settings leave open: it is a debug build, the tests are on, and the extras are off.
func (p project) withDefaults(tree *lang.Tree, words []string) []string {
	words = slices.Clone(words)
	if !slices.ContainsFunc(words, sets(buildType)) {
		words = append(words, debugBuild)
	}
	suggest := func(names []string, value string) {
		for _, name := range names {
			if !slices.ContainsFunc(words, sets(name)) {
				words = append(words, "-D"+name+"="+value)
			}
		}
	}
	calls := p.calls(tree)
	suggest(testSwitches(calls), "ON")
	suggest(extraSwitches(calls), "OFF")
	return words
}

// oldestCMake is the first whose ctest has --output-junit.
const oldestCMake = "3.21"

var (
	leadingVersion = regexp.MustCompile(`^\d+\.\d+`)
	// presetsNeed gives the first CMake that reads each version of the presets file.
	presetsNeed = map[int]string{4: "3.23", 5: "3.24", 6: "3.25", 7: "3.27", 8: "3.28", 9: "3.30", 10: "3.31"}
)

// need is the oldest CMake that both the project and the runner can use.
func (p project) need(tree *lang.Tree) lang.Need {
	oldest, source := oldestCMake, lang.Default
	raise := func(version, file string) {
		if slices.Compare(numbers(version), numbers(oldest)) > 0 {
			oldest, source = version, file
		}
	}
	for _, file := range tree.Own {
		if path.Base(file) != listsFile || !lang.Within(p.dir, file) || lang.Aside(path.Dir(file)) {
			continue
		}
		for _, c := range parseScript(tree.Text(file)) {
			if c.name == "cmake_minimum_required" {
				raise(leadingVersion.FindString(c.arg(1)), file)
			}
		}
	}
	var file presets
	tree.JSON(path.Join(p.source, presetsFile), &file)
	raise(presetsNeed[file.Version], path.Join(p.source, presetsFile))

	tool := lang.Tool{Package: "cmake", Ask: "cmake --version", Series: 2}
	need := lang.Need{Tool: tool, Accepts: ">=" + oldest, Source: source}
	// CMake 4 has dropped the behaviour that many older projects rely on.
	if strings.HasPrefix(oldest, "3.") {
		need.Prefer = "3.31"
	}
	return need
}

func numbers(version string) (parts []int) {
	for part := range strings.SplitSeq(version, ".") {
		number, _ := strconv.Atoi(part) // no version counts as the oldest
		parts = append(parts, number)
	}
	return parts
}
