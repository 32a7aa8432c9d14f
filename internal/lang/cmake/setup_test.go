//go:build slow

package cmake_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/huginn-bot/huginn/internal/check/testrun"
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/sandbox/sandboxtest"
)

// The download cannot succeed, so the framework must come from conda-forge. So must CMake, on most machines.
const downloading = `cmake_minimum_required(VERSION 3.28)
project(shop CXX)
set(CMAKE_CXX_STANDARD 17)
include(FetchContent)
FetchContent_Declare(%[1]s GIT_REPOSITORY file:///absent/%[1]s.git GIT_TAG %[2]s)
FetchContent_MakeAvailable(%[1]s)
enable_testing()
add_executable(unit tests/unit.cc)
target_link_libraries(unit %[3]s)
add_test(NAME unit COMMAND unit)
`

const titledCases = `
TEST_CASE("passes") { PART("a") { CHECK(1 == 1); } PART("b") { CHECK(2 == 2); } }
TEST_CASE("fails in one part") { PART("a") { CHECK(1 == 2); } PART("b") { CHECK(2 == 2); } }
TEST_CASE("passes, too") { CHECK(1 == 1); }
`

func TestFrameworksFromTheSetup(t *testing.T) {
	for _, framework := range []struct{ name, tag, target, header string }{
		{"Catch2", "v3.4.0", "Catch2::Catch2WithMain", "#include <catch2/catch_test_macros.hpp>\n#define PART SECTION"},
		{
			"doctest", "v2.4.11", "doctest::doctest",
			"#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n#define PART SUBCASE",
		},
	} {
		t.Run(framework.name, func(t *testing.T) {
			result := setUpAndRun(t, files{
				lists:           fmt.Sprintf(downloading, framework.name, framework.tag, framework.target),
				"tests/unit.cc": framework.header + titledCases,
			})
			const want = "unit assertion, unit > passes passed, unit > fails in one part assertion, " +
				"unit > passes, too passed, canary failed"
			got := summary(result)
			if got != want {
				t.Errorf("got %q, want %q\n%+v", got, want, result)
			}
		})
	}
}

func setUpAndRun(t *testing.T, tree files) lang.Result {
	t.Helper()
	repo := sandboxtest.NewRepo(t)
	commit := repo.Add("", tree)
	installer := setup.Installer{
		Machine: &setup.Machine{Sandbox: sandboxtest.Sandbox(t), Settings: sandboxtest.Settings},
		Mirror:  repo.Mirror, Trusted: commit, Shared: t.TempDir(), Private: t.TempDir(),
	}
	workspace, err := repo.Checkout(t.Context(), filepath.Join(t.TempDir(), "checkout"), commit)
	if err != nil {
		t.Fatal(err)
	}
	box, err := installer.Open(t.Context(), workspace, commit, false)
	failed, isSetup := errors.AsType[*sandbox.SetupError](err)
	if isSetup {
		t.Fatalf("the set-up failed: %s", failed.Output)
	} else if err != nil {
		t.Fatal(err)
	}
	request := lang.Request{Canary: true, Timeout: 5 * time.Minute}
	result, err := testrun.Run(t.Context(), box, read(t, source(tree)).Suites[0], request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}
