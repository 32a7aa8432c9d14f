package cmake_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/lang/cmake"
	"github.com/huginn-bot/huginn/internal/lang/langtest"
	"github.com/huginn-bot/huginn/internal/project"
)

type source = langtest.Files

func read(t *testing.T, tree source) *project.Project {
	t.Helper()
	p, err := project.Read(tree, config.DefaultRepository(config.Limits{}))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

const (
	lists    = "CMakeLists.txt"
	tested   = "project(m C)\nadd_test(NAME t COMMAND t)\n"
	workflow = ".github/workflows/ci.yml"
)

func ci(lines ...string) string {
	return "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: |\n          " +
		strings.Join(lines, "\n          ") + "\n"
}

func TestFind(t *testing.T) {
	// Each suite is shown as its folder and its line, without the words that all have.
	common := strings.NewReplacer(
		"cmake -S ", "", " -B build", "", " -DCMAKE_BUILD_TYPE=Debug", "",
		" && cmake --build build && ctest --test-dir build", ";")
	for name, c := range map[string]struct {
		tree source
		want string
	}{
		"no tests":           {source{lists: "project(m)\nadd_library(m MODULE m.c)"}, ""},
		"only an example's":  {source{"examples/a/" + lists: tested}, ""},
		"only a copy's":      {source{lists: "project(m)", "extern/zlib/" + lists: tested}, ""},
		"plain":              {source{lists: tested, "lib/" + lists: tested}, ".: .;"},
		"in a folder":        {source{"native/" + lists: tested}, "native: .;"},
		"script in a folder": {source{"build/cmake/" + lists: tested}, ".: build/cmake;"},
		"tests apart":        {source{lists: "project(m)", "test/" + lists: tested}, ".: test;"},
		"not told to CTest":  {source{lists: "project(m)\nadd_executable(unit_tests tests/a.c)"}, ".: .;"},
		"options": {
			source{lists: tested + `option(${PROJECT_NAME}_BuildTests "" OFF) option(M_FUZZ_TESTS "" OFF)
				option(NO_TESTS "" OFF) option(M_LATEST "" OFF) if(WITH_TESTS AND TEST t) endif()`},
			".: . -DWITH_TESTS=ON -Dm_BuildTests=ON;",
		},
		"extras": {
			source{lists: tested + `option(M_BUILD_DOCS "" ON) option(M_BENCH "" OFF) option(NO_DOCS "" ON)`},
			".: . -DM_BUILD_DOCS=OFF;",
		},
		"an array": {source{lists: tested, workflow: ci(`export CFLAGS="${flags[*]}"`, "ctest")}, ".: .;"},
		"CI": {
			source{lists: tested, workflow: ci(
				"cmake -B out -G Ninja -D UTILS=ON -DCMAKE_BUILD_TYPE=Release -DM_COVERAGE=ON -DX=$Y",
				"cmake --build out",
				"ctest --test-dir out -j 4 --repeat until-pass:3 -E 'slow$'")},
			".: . -DUTILS=ON; -E 'slow$'",
		},
		"CI in a build folder": {
			source{lists: tested, workflow: ci("mkdir build && cd build", "cmake .. -DA=1", "make", "make test")},
			".: . -DA=1;",
		},
		"a compiler that is not there": {
			source{lists: tested, workflow: ci(
				"export CXX=no-such-c++ A=b", "cmake -B b -DCMAKE_C_COMPILER=no-such-cc -DCMAKE_C_FLAGS=-x",
				"cmake --build b -t test")},
			".: export A=b; .;",
		},
		"a dependency is built first": {
			source{lists: tested, workflow: ci(
				"cmake -S /tmp/zlib -B z -DZ=1", "cmake -B b -DA=1", "cmake -S x -B y", "ctest")},
			".: . -DA=1;",
		},
		"a Makefile": {
			source{lists: tested, "Makefile": "test:\n\tcmake --preset dev\n\tctest --preset dev\n"},
			".: . --preset=dev;",
		},
		"a workflow preset": {
			source{lists: tested, workflow: ci("cmake --workflow --preset all"),
				"CMakePresets.json": `{"workflowPresets": [{"name": "all",
					"steps": [{"type": "configure", "name": "dev"}]}]}`},
			".: . --preset=dev;",
		},
	} {
		var got []string
		for _, suite := range read(t, c.tree).Active() {
			if suite.Runner == cmake.CTest {
				got = append(got, suite.Dir+": "+common.Replace(suite.Line()))
			}
		}
		if strings.Join(got, "\n") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOtherBuildsWaitInReserve(t *testing.T) {
	suites := read(t, source{lists: tested, workflow: ci("cmake -B b -DCMAKE_BUILD_TYPE=Release", "ctest")}).Suites
	if len(suites) != 2 || !suites[1].Reserve || !strings.Contains(suites[1].Command, "=Release") {
		t.Errorf("got %+v", suites)
	}
}

func TestWarningsAreOnlySilencedAsALastResort(t *testing.T) {
	suite := read(t, source{lists: tested + "add_compile_options(-Werror)"}).Suites[0]
	if strings.Contains(suite.Command, "=-w") || suite.Else == nil || !strings.Contains(suite.Else.Command, "=-w") {
		t.Errorf("got %+v", suite)
	}
}

func TestTheLineThatIsShownWorksAsASetting(t *testing.T) {
	tree := source{lists: tested, workflow: ci("cmake -B out -DA=1", "ctest --test-dir out -E slow")}
	line := read(t, tree).Suites[0].Line()
	for _, runner := range []string{"", cmake.CTest} {
		settings := config.DefaultRepository(config.Limits{})
		settings.Tests = []config.Suite{{Runner: runner, Command: line}}
		p, err := project.Read(source{lists: tested}, settings)
		if err != nil {
			t.Fatal(err)
		}
		got := p.Suites[0]
		if got.Runner != cmake.CTest || got.Line() != line || got.Build != nil {
			t.Errorf("with runner %q: got %+v, want %s", runner, got, line)
		}
	}
}

func TestNeeds(t *testing.T) {
	for want, tree := range map[string]source{
		">=3.21": {lists: "cmake_minimum_required(VERSION 3.5...3.30)\n" + tested},
		">=3.28": {lists: tested, "test/" + lists: "cmake_minimum_required(VERSION 3.28.1)"},
		">=3.25": {lists: tested, "CMakePresets.json": `{"version": 6}`},
	} {
		got := read(t, tree).Parts[0].Needs[0].Accepts
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLibrariesThatCannotBeDownloadedHaveSubstitutes(t *testing.T) {
	for script, want := range map[string]string{
		"FetchContent_Declare(Catch GIT_REPOSITORY https://example.com/Catch2.git GIT_TAG v3.5.2)": "Catch2 catch2 3.5.2 catch;",
		"FetchContent_Declare(json URL https://example.com/nlohmann/json/v3.11.3/json.tar.xz)":     "nlohmann_json 3.11.3 json;",
		`CPMAddPackage("gh:doctest/doctest@2.4.9")`:                                                "doctest doctest 2.4.9 doctest;",
		"find_package(Catch2 2.13 REQUIRED)":                                                       "Catch2 catch2 2 '';",
	} {
		got := fmt.Sprint(read(t, source{lists: tested + script}).Installs())
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s in it", script, got, want)
		}
	}
	got := read(t, source{lists: tested}).Installs()
	if len(got) > 0 {
		t.Errorf("a project that needs nothing installs %v", got)
	}
}
